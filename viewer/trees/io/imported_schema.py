"""The shapes that the arrays of an imported tree must have. What is in them is for validation to judge."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError

Shape = tuple[str | int, ...]

#: A letter stands for one length: of the triangles (n), the vertices (v), the nodes (m), a node's children (k) or the
#: items (r).
SHAPES: dict[str, Shape] = {
    "triangles": ("n", 3, 3),
    "vertices": ("v", 3),
    "faces": ("n", 3),
    "bounds": ("m", 2, 3),
    "planes": ("m", 4),
    "split": ("m",),
    "axis": ("m",),
    "children": ("m", "k"),
    "first": ("m",),
    "count": ("m",),
    "items": ("r",),
}
#: The keys that can say where the nodes are: those of a box tree, a BSP and a kd-tree. The first that is there is used.
REGION_KEYS = (("bounds",), ("planes",), ("split", "axis"))
_LINK_KEYS = ("children", "first", "count", "items")
_COORDINATE_KEYS = ("bounds", "planes", "split")
MAX_CHILDREN = 4096
#: Stands for any index that is no whole number, or is too large to add to.
_ABSURD = 2**40
#: Numbers in a list have no type, so they are taken for the float32 and int32 that nearly every tracer uses.
_BYTES_OF_A_LISTED_NUMBER = 4


def checked_tables(tables: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of the arrays, with the shorthands written out, coordinates as float64 and indices as int64.

    The result always has `triangles`, `items` and `memory_bytes`, and for `without_unused_memory` it has
    `bytes_a_node`. Keys that are not known here are passed on.
    """
    checked = {name: value for name, value in tables.items() if name not in SHAPES}
    checked["triangles"] = _triangles(tables)

    lengths: dict[str, int] = {}
    sizes: dict[str, int] = {}
    for name in (*region_keys(tables), *_LINK_KEYS):
        if name == "items" and name not in tables:
            checked[name] = np.arange(len(checked["triangles"]), dtype=np.int64)
            continue
        table = _shaped(tables, name, lengths)
        checked[name] = _as_float64(table) if name in _COORDINATE_KEYS else _indices(table, name == "children")
        is_typed = isinstance(tables[name], np.ndarray)
        sizes[name] = table.nbytes if is_typed else table.size * _BYTES_OF_A_LISTED_NUMBER
    checked["memory_bytes"] = _byte_count(tables.get("memory_bytes", sum(sizes.values())))

    if not lengths["m"] or lengths["k"] > MAX_CHILDREN:
        raise SettingError(f"a tree needs a root, and at most {MAX_CHILDREN} children to a node")
    node_bytes = sum(size for name, size in sizes.items() if name != "items")
    checked["bytes_a_node"] = 0 if "memory_bytes" in tables else node_bytes // lengths["m"]
    if not lengths["k"]:
        checked["children"] = np.full((lengths["m"], 1 if "bounds" in checked else 2), -1)
    if "bounds" not in checked and checked["children"].shape[1] != 2:
        shape = checked["children"].shape
        raise SettingError(f"`children` must have the shape ({shape[0]}, 2) in a kd-tree or a BSP, not {shape}")
    return checked


def without_unused_memory(checked: Mapping[str, Any], is_reached: Array) -> dict[str, Any]:
    """Take the nodes that are not reached off `memory_bytes`, unless the user gave that figure."""
    unused_bytes = checked["bytes_a_node"] * np.count_nonzero(~is_reached)
    return {**checked, "memory_bytes": np.array(checked["memory_bytes"] - unused_bytes)}


def region_keys(tables: Mapping[str, Any]) -> tuple[str, ...]:
    """The row of `REGION_KEYS` that a tree uses."""
    for keys in REGION_KEYS:
        if keys[0] in tables:
            return keys
    raise SettingError("the tree has no `bounds`, nor a kd-tree's `axis` and `split`, nor a BSP's `planes`")


def tables_to_save(checked: Mapping[str, Array]) -> dict[str, Array]:
    """The tree's arrays as they were given, so that saving mends nothing."""
    return {name: checked[name] for name in (*region_keys(checked), *_LINK_KEYS, "memory_bytes")}


def float_table(tables: Mapping[str, Any], name: str) -> Array:
    """A copy of one of the arrays, of any shape, as float64."""
    if name not in tables:
        raise SettingError(f"the tree has no `{name}`")
    return _as_float64(_numbers(name, tables[name]))


def _triangles(tables: Mapping[str, Any]) -> Array:
    if "triangles" in tables:
        return _as_float64(_shaped(tables, "triangles", {}))
    if "vertices" not in tables and "faces" not in tables:
        raise SettingError("the tree has no `triangles`, nor `vertices` and `faces`")
    vertices = _as_float64(_shaped(tables, "vertices", {}))
    given_faces = _shaped(tables, "faces", {})
    faces = _indices(given_faces, are_links=False)
    astray = np.argwhere((faces < 0) | (faces >= len(vertices)))
    if len(astray):
        row, corner = astray[0]
        raise SettingError(
            f"row {row} of `faces` has the vertex {given_faces[row, corner]}, and there are {len(vertices):,}"
        )
    triangles: Array = vertices[faces]
    return triangles


def _shaped(tables: Mapping[str, Any], name: str, lengths: dict[str, int]) -> Array:
    """One of the arrays, in its own type and in the shape that `SHAPES` gives."""
    if name not in tables:
        raise SettingError(f"the tree has no `{name}`")
    table = _numbers(name, tables[name])
    if name == "bounds" and table.shape[1:] == (6,):
        table = table.reshape(-1, 2, 3)
    return _with_shape(name, table, SHAPES[name], lengths)


def _byte_count(given: Any) -> Array:
    number = _numbers("memory_bytes", given)
    if number.size != 1 or not 0 <= number.item() < 2**62 or number.item() % 1:
        raise SettingError("`memory_bytes` must be one whole number, zero or more")
    return np.array(number.item(), np.int64)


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
        if table.dtype.kind == "c":
            raise TypeError("complex numbers")
        return table if table.dtype.kind in "iuf" else np.asarray(given, float)  # JSON's null becomes NaN
    except (ValueError, TypeError, OverflowError):
        raise SettingError(f"`{name}` is not an array of numbers with rows of one length") from None


def _as_float64(table: Array) -> Array:
    """Memory that was never written may hold signalling NaNs. They are for validation to report, not for NumPy."""
    with np.errstate(invalid="ignore"):
        return table.astype(float)


def _indices(table: Array, are_links: bool) -> Array:
    if table.dtype.kind == "i" and table.itemsize < 8:
        return table.astype(np.int64, order="C")
    wide = _as_float64(table)
    is_index = (np.abs(wide) < _ABSURD) & (wide == np.floor(wide))
    indices = np.where(is_index, wide, _ABSURD).astype(np.int64, order="C")
    if are_links:
        # A builder that uses an unsigned type marks a missing child by what -1 wraps round to.
        wrapped = np.iinfo(table.dtype).max if table.dtype.kind == "u" else 2**32 - 1
        indices[(wide == float(wrapped)) & (indices >= len(table))] = -1
    return indices
