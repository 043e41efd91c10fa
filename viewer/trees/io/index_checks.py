"""Checks on a tree from a file. Kernels trust their indices, so nothing reaches them without these."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.trees.soup import Soup


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise SapwoodError(f"the tree is damaged: {otherwise}")


def table(tables: Mapping[str, Array], name: str, dtype: DTypeLike, *row_shape: int) -> Array:
    """One of a file's arrays, which must have this type, and rows of this shape."""
    require(name in tables, f"it has no `{name}`")
    found = tables[name]
    has_shape = found.ndim > 0 and found.shape[1:] == row_shape
    require(found.dtype == dtype and has_shape, f"`{name}` has the wrong type or shape")
    return np.ascontiguousarray(found)


def within(starts: Array, counts: Array | int, length: int) -> bool:
    """Whether all the runs lie inside a table."""
    return bool(np.all((starts >= 0) & (np.asarray(counts) >= 0) & (starts.astype(np.int64) + counts <= length)))


def check_structure(soup: Soup, children: Array, first: Array, count: Array, items: Array) -> None:
    """Every node but the root has one parent, which comes before it, and every number is in range."""
    parents, _ = np.nonzero(children >= 0)
    below = children[children >= 0]
    require(len(children) and children.min() >= -1 and within(below, 1, len(children)), "a child is out of range")
    has_one_parent = np.bincount(below, minlength=len(children))[1:] == 1
    require((below > parents).all() and has_one_parent.all(), "its nodes do not form a tree")
    require(within(first, count, len(items)), "a node's items are out of range")
    require(within(items, 1, len(soup.triangles)), "a triangle is out of range")
