"""Builds a BVH by the chosen method, and puts its nodes into the arrays that a `Bvh` holds."""

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import kernel
from viewer.trees.building.parallel import build_top_down, child_pairs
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


def build(soup: Soup, method: str, parameters: Parameters) -> Bvh:
    if method == "morton":
        return _build_linear(soup, parameters)
    if method == "reinsertion":
        return optimized(_build_top_down(soup, "sah", parameters._replace(max_depth=0)))
    return _build_top_down(soup, method, parameters)


def _build_linear(soup: Soup, parameters: Parameters) -> Bvh:
    order, codes = morton_order(soup, triangle_boxes(soup))
    items = soup.usable[order]
    children, first, count, axis = _columns(split_by_codes(codes, parameters))
    bounds = fitted_bounds(soup.triangles, children, first, count, items)
    return Bvh(soup, bounds, children, first, count, items, axis)


def _build_top_down(soup: Soup, method: str, parameters: Parameters) -> Bvh:
    builder = BvhBuilder.of(soup, method, parameters)
    joined = build_top_down(builder.root, len(soup.usable), builder.build_subtree, WHOLE_SUBTREE)
    children, first, count, axis = _columns(joined.nodes)
    items = builder.items
    bounds = np.zeros((len(joined.nodes), 2, 3), np.float32)
    if len(items):  # the root of an empty tree keeps a box of no size
        for subtree_bounds, places in zip(joined.tables, joined.places, strict=True):
            _scatter_bounds(subtree_bounds, places, bounds)
    if len(items) > len(soup.usable):
        items, first = _without_spare_rows(items, first, count)
    return Bvh(soup, bounds, children, first, count, items, axis)


def _columns(nodes: Array) -> tuple[Array, Array, Array, Array]:
    """The children, first item, item count and split axis of each node, as separate arrays."""
    return child_pairs(nodes), nodes["first"].copy(), nodes["count"].copy(), nodes["split"].copy()


def _without_spare_rows(items: Array, first: Array, count: Array) -> tuple[Array, Array]:
    """Drop the rows that spatial splits did not use. Returns the items, and each node's new first item."""
    used = np.zeros(len(items) + 1, bool)
    used[ranges(first, count)] = True
    new_row = np.cumsum(used) - used
    return items[used[:-1]], new_row[first].astype(np.int32)


@kernel
def _scatter_bounds(boxes: Array, places: Array, bounds: Array) -> None:
    """Copy a subtree's boxes, which are rows of lanes, to its nodes' places in the whole tree."""
    for row in range(len(places)):
        node = places[row]
        for axis in range(3):
            bounds[node, 0, axis] = boxes[row, axis]
            bounds[node, 1, axis] = -boxes[row, HIGH + axis]
