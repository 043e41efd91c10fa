"""A tree of boxes with any number of children to a node."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.box_lanes import MAX_STACK, trace_lanes
from viewer.trees.box_packets import trace_packets
from viewer.trees.box_rays import trace_rays
from viewer.trees.box_rows import MAX_PACKED, BoxRows, lay_out
from viewer.trees.checks import check_structure, require, table
from viewer.trees.queries import SCATTERED, Log, Rays, Trace
from viewer.trees.tree import Hits, Soup, Tree


class BoxTree(Tree):
    """`bounds` (m, 2, 3) are measured from the soup's origin. Children are in rising order along `axis`.

    With an axis of -1 a ray takes them in the order given. An octree has `box_rows.OCTANTS` there.
    """

    overlaps = True

    def __init__(
        self, soup: Soup, bounds: Array, children: Array, first: Array, count: Array, items: Array, axis: Array
    ) -> None:
        super().__init__(soup, children, first, count, items)
        self.bounds, self.axis = bounds, axis

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array], width: int = 2) -> Self:
        first, count, items, axis = (table(tables, name, np.int32) for name in ("first", "count", "items", "axis"))
        bounds, children = table(tables, "bounds", np.float32, 2, 3), table(tables, "children", np.int32, width)
        require(len(first) == len(count) == len(axis) == len(bounds) == len(children), "its tables differ in length")
        check_structure(soup, children, first, count, items)
        return cls(soup, bounds, children, first, count, items, axis)

    def tables(self) -> dict[str, Array]:
        shared = {"children": self.children, "first": self.first, "count": self.count, "items": self.items}
        return shared | {"bounds": self.bounds, "axis": self.axis}

    @property
    def boxes(self) -> Array:
        return self.bounds

    @cached_property
    def _rows(self) -> BoxRows:
        return lay_out(self.soup.triangles, self.bounds, self.children, self.first, self.count, self.items, self.axis)

    @cached_property
    def _fits_lanes(self) -> bool:
        """Whether every node has two children or none, and only leaves hold items."""
        if self.children.shape[1] != 2 or self._rows.stack_size > MAX_STACK or self.count.max() >= MAX_PACKED:
            return False
        one, other = self.children.T >= 0
        return bool((one == other).all() and not (one & (self.count > 0)).any())

    def tracer(self) -> Trace:
        rows = self._rows

        def trace(rays: Rays, hits: Hits, log: Log | None) -> None:
            if rays.row_length != SCATTERED:
                trace_packets(rows, rays, hits, log)
            elif log is None and self._fits_lanes:
                trace_lanes(rows, rays, hits)
            else:
                trace_rays(rows, rays, hits, log)

        return trace
