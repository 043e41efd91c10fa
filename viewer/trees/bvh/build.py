"""Builds a BVH by the chosen method, and puts its nodes into the arrays that a `Bvh` holds."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import kernel, unsigned
from viewer.base.memory import aligned_empty
from viewer.trees.building.parallel import child_pairs, grow_subtrees
from viewer.trees.bvh.lbvh import morton_order, split_by_codes
from viewer.trees.bvh.refit import fitted_bounds
from viewer.trees.bvh.reinsertion import optimized
from viewer.trees.bvh.top_down import BvhBuilder
from viewer.trees.bvh.tree import Bvh
from viewer.trees.geometry.aabb import HIGH, triangle_boxes
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

#: One thread builds the whole of a subtree that has no more triangles than this.
WHOLE_SUBTREE = 16_384

restore = Bvh.from_tables


class NodeColumns(NamedTuple):
    """The arrays of a `Bvh` that have a row for each node."""

    bounds: Array
    children: Array
    first: Array
    items_held: Array
    axis: Array

    @classmethod
    def empty(cls, capacity: int) -> "NodeColumns":
        return cls(
            bounds=aligned_empty((capacity, 2, 3), np.float32),
            children=aligned_empty((capacity, 2), np.int32),
            first=aligned_empty((capacity,), np.int32),
            items_held=aligned_empty((capacity,), np.int32),
            axis=aligned_empty((capacity,), np.int32),
        )


def build(soup: Soup, method: str, parameters: Parameters) -> Bvh:
    if method == "morton":
        return _build_linear(soup, parameters)
    if method == "reinsertion":
        return optimized(_build_top_down(soup, "sah", parameters._replace(max_depth=0)))
    return _build_top_down(soup, method, parameters)


def _build_linear(soup: Soup, parameters: Parameters) -> Bvh:
    order, codes = morton_order(soup, triangle_boxes(soup))
    items = soup.usable[order]
    nodes = split_by_codes(codes, parameters)
    children = child_pairs(nodes)
    first = nodes["first"].copy()
    count = nodes["count"].copy()
    bounds = fitted_bounds(soup.triangles, children, first, count, items)
    return Bvh(soup, bounds, children, first, count, items, nodes["split"].copy())


def _build_top_down(soup: Soup, method: str, parameters: Parameters) -> Bvh:
    builder = BvhBuilder.of(soup, method, parameters)
    items = builder.items
    # Each subtree is copied to its place as soon as it is built, so that the next can use the same memory.
    # There is room for a leaf for every item. The rows that are never written take up no memory.
    columns = NodeColumns.empty(2 * len(items) + 1)
    for subtree in grow_subtrees(builder.root, len(soup.usable), builder.build_subtree, WHOLE_SUBTREE):
        _copy_subtree(subtree.nodes, subtree.tables, subtree.root, subtree.offset, columns)
        node_count = subtree.end
    bounds, children, first, count, axis = (column[:node_count] for column in columns)
    if not len(items):
        bounds[:] = 0  # the root of an empty tree has a box of no size
    if len(items) > len(soup.usable):
        items, first = _without_spare_rows(items, first, count)
    return Bvh(soup, bounds, children, first, count, items, axis)


def _without_spare_rows(items: Array, first: Array, count: Array) -> tuple[Array, Array]:
    """Drop the rows that spatial splits did not use. Returns the items, and each node's new first item."""
    used = np.zeros(len(items) + 1, bool)
    used[ranges(first, count)] = True
    new_row = np.cumsum(used) - used
    return items[used[:-1]], new_row[first].astype(np.int32)


@kernel
def _copy_subtree(nodes: Array, boxes: Array, root: int, offset: int, columns: NodeColumns) -> None:
    """Copy a subtree's nodes, and their boxes, which are rows of lanes. See `PlacedSubtree` for where they go."""
    for row in range(len(nodes)):
        node = nodes[row]
        place = unsigned(offset + row if row else root)
        is_inner = node["split"] >= 0
        left = node["child"] + offset * is_inner  # a leaf's child stays -1
        columns.children[place, 0] = left
        columns.children[place, 1] = left + is_inner
        columns.first[place] = node["first"]
        columns.items_held[place] = node["count"]
        columns.axis[place] = node["split"]
        for axis in range(3):
            columns.bounds[place, 0, axis] = boxes[row, axis]
            columns.bounds[place, 1, axis] = -boxes[row, HIGH + axis]
