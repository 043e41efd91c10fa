"""A box tree that was built elsewhere, and may be broken.

Its links are made safe. Its boxes stay as they are, wrong or not, so that rays go wrong here as they do in the
builder's own tracer.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.boxtree.child_order import sorted_along_axes
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.io.imported_links import safe_links
from viewer.trees.io.imported_schema import checked_tables, tables_to_save, without_unused_memory
from viewer.trees.kinds import FILE_KIND
from viewer.trees.soup import Soup


class ImportedTree(BoxTree):
    kind = FILE_KIND
    method = "imported"
    child_order = "distance"

    def __init__(self, tables: Mapping[str, Any]) -> None:
        """`tables` has the keys of `Tree.from_arrays`."""
        given = checked_tables(tables)
        soup = Soup.of(given["triangles"])
        links = safe_links(given)
        is_far_off = soup.origin.any()
        with np.errstate(all="ignore"):
            bounds = _rounded_outwards(given["bounds"] - soup.origin if is_far_off else given["bounds"])
            self.slack = _rounding_at(soup.origin, given["bounds"][links.reached]) if is_far_off else 0.0
        no_axis = np.full(len(bounds), -1, np.int32)
        super().__init__(soup, bounds, links.children, links.first, links.counts, links.items, no_axis)
        self._given = without_unused_memory(given, links.reached)
        self._links = links
        self.cut_faults = links.faults
        self.remarks = links.remarks

    def children_along_axes(self) -> tuple[Array, Array]:
        return sorted_along_axes(self.children, self.bounds)

    def counts(self) -> dict[str, Any]:
        return super().counts() | self._links.figures()

    @property
    def memory_bytes(self) -> int:
        return int(self._given["memory_bytes"])

    def tables(self) -> dict[str, Array]:
        return tables_to_save(self._given)


def _rounding_at(origin: Array, bounds: Array) -> float:
    """What rounding may have taken off float32 boxes far from zero. Measuring them from `origin` would hide it."""
    in_float32 = np.array_equal(bounds, bounds.astype(np.float32), equal_nan=True)
    return float(np.finfo(np.float32).eps * np.abs(origin).max()) if in_float32 else 0.0


def _rounded_outwards(bounds: Array) -> Array:
    """The boxes as float32, none of them smaller than before."""
    single = bounds.astype(np.float32)
    lows = single[:, 0]
    highs = single[:, 1]
    np.nextafter(lows, np.float32(-np.inf), out=lows, where=lows > bounds[:, 0])
    np.nextafter(highs, np.float32(np.inf), out=highs, where=highs < bounds[:, 1])
    return single
