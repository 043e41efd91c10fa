"""The shapes that the arrays of an imported tree must have. What is in them is for validation to judge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError

#: A letter stands for a length that all who name it share.
FORMS = {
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
    """Copies, as float64 and int64."""
    lengths: dict[str | int, int] = {2: 2, 3: 3}
    checked = {}
    for name, form in FORMS.items():
        if name not in tables:
            raise SettingError(f"the tree has no `{name}`")
        table = _numbers(name, tables[name])
        if table.shape == (0,):  # as an empty list comes
            table = table.reshape(0, *(side if isinstance(side, int) else 0 for side in form[1:]))
        if table.ndim != len(form) or table.shape != tuple(map(lengths.setdefault, form, table.shape)):
            wanted = ", ".join(str(lengths.get(side, side) if side == "m" else side) for side in form)
            raise SettingError(f"`{name}` must have the shape ({wanted}), not {table.shape}")
        checked[name] = table.astype(float) if name in ("triangles", "bounds") else _indices(table, name == "children")
    if not lengths["m"] or lengths["k"] > MAX_CHILDREN:
        raise SettingError(f"a tree needs a root, and at most {MAX_CHILDREN} children to a node")
    if not lengths["k"]:
        checked["children"] = np.full((lengths["m"], 1), -1)
    return checked


def _numbers(name: str, given: Any) -> Array:
    try:
        if name == "children" and isinstance(given, list) and all(isinstance(row, list) for row in given):
            width = min(max(map(len, given), default=0), MAX_CHILDREN + 1)  # a leaf may simply list none
            given = [row if len(row) == width else row + [-1] * (width - len(row)) for row in given]
        table = np.asarray(given)
        return table if table.dtype.kind in "iuf" else np.asarray(given, float)  # JSON's null is not a number
    except (ValueError, TypeError, OverflowError):
        raise SettingError(f"`{name}` is not an array of numbers with rows of one length") from None


def _indices(table: Array, are_links: bool) -> Array:
    if table.dtype.kind == "i" and table.itemsize < 8:
        return table.astype(np.int64, order="C")
    wide = table.astype(float)
    indices = np.where((np.abs(wide) < _ABSURD) & (wide == np.floor(wide)), wide, _ABSURD).astype(np.int64, order="C")
    if are_links:  # what -1 becomes in an unsigned type
        wrapped = np.iinfo(table.dtype).max if table.dtype.kind == "u" else 2**32 - 1
        indices[(wide == float(wrapped)) & (indices >= len(table))] = -1
    return indices
