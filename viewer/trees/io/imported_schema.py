"""The shapes that the arrays of an imported tree must have. What is in them is for validation to judge."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError

#: A letter stands for one length: of the triangles (n), the nodes (m), a node's children (k) or the items (r).
SHAPES: dict[str, tuple[str | int, ...]] = {
    "triangles": ("n", 3, 3),
    "bounds": ("m", 2, 3),
    "children": ("m", "k"),
    "first": ("m",),
    "count": ("m",),
    "items": ("r",),
}
MAX_CHILDREN = 4096
#: Stands for any index that is no whole number, or is too large to add to.
_ABSURD = 2**40


def checked_tables(tables: Mapping[str, Any]) -> dict[str, Array]:
    """Copies of the arrays, with coordinates as float64 and indices as int64."""
    lengths: dict[str, int] = {}
    checked = {}
    for name, shape in SHAPES.items():
        if name not in tables:
            raise SettingError(f"the tree has no `{name}`")
        table = _with_shape(name, _numbers(name, tables[name]), shape, lengths)
        if name in ("triangles", "bounds"):
            checked[name] = table.astype(float)
        else:
            checked[name] = _indices(table, are_links=name == "children")
    if not lengths["m"] or lengths["k"] > MAX_CHILDREN:
        raise SettingError(f"a tree needs a root, and at most {MAX_CHILDREN} children to a node")
    if not lengths["k"]:
        checked["children"] = np.full((lengths["m"], 1), -1)
    return checked


def _with_shape(name: str, table: Array, shape: Sequence[str | int], lengths: dict[str, int]) -> Array:
    """Check a table's shape. The first table to use a letter enters its length in `lengths`, for the rest to match."""
    if table.shape == (0,):  # an empty list does not show the shape of its rows
        table = table.reshape(0, *(side if isinstance(side, int) else 0 for side in shape[1:]))
    if table.ndim == len(shape):
        sides = zip(shape, table.shape, strict=True)
        expected = tuple(side if isinstance(side, int) else lengths.setdefault(side, found) for side, found in sides)
        if table.shape == expected:
            return table
    wanted = ", ".join(str(lengths.get("m", "m") if side == "m" else side) for side in shape)
    raise SettingError(f"`{name}` must have the shape ({wanted}), not {table.shape}")


def _numbers(name: str, given: Any) -> Array:
    try:
        if name == "children" and isinstance(given, list) and all(isinstance(row, list) for row in given):
            # Nodes may list different numbers of children, so short rows are padded.
            width = min(max(map(len, given), default=0), MAX_CHILDREN + 1)
            given = [row if len(row) == width else row + [-1] * (width - len(row)) for row in given]
        table = np.asarray(given)
        return table if table.dtype.kind in "iuf" else np.asarray(given, float)  # JSON's null becomes NaN
    except (ValueError, TypeError, OverflowError):
        raise SettingError(f"`{name}` is not an array of numbers with rows of one length") from None


def _indices(table: Array, are_links: bool) -> Array:
    if table.dtype.kind == "i" and table.itemsize < 8:
        return table.astype(np.int64, order="C")
    wide = table.astype(float)
    is_index = (np.abs(wide) < _ABSURD) & (wide == np.floor(wide))
    indices = np.where(is_index, wide, _ABSURD).astype(np.int64, order="C")
    if are_links:
        # A builder that uses an unsigned type marks a missing child by what -1 wraps round to.
        wrapped = np.iinfo(table.dtype).max if table.dtype.kind == "u" else 2**32 - 1
        indices[(wide == float(wrapped)) & (indices >= len(table))] = -1
    return indices
