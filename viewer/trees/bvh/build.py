"""The front door to the BVH builders."""

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import kernel
from viewer.trees.building.parallel import child_pairs, grow
from viewer.trees.bvh.lbvh import split_by_codes, z_order
from viewer.trees.bvh.top_down import Growth
from viewer.trees.bvh.tree import Bvh, fitted_bounds
from viewer.trees.geometry.aabb import HIGH, triangle_boxes
from viewer.trees.tree import Parameters, Soup

WHOLE_SUBTREE = 16_384

restore = Bvh.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> Bvh:
    if method == "morton":
        rows, codes = z_order(soup, triangle_boxes(soup))
        nodes, items = split_by_codes(codes, parameters), soup.usable[rows]
        children, first, count, axis = _columns(nodes)
        return Bvh(
            soup, fitted_bounds(soup.triangles, children, first, count, items), children, first, count, items, axis
        )
    growth = Growth.of(soup, method, parameters)
    nodes, tables, places = grow(growth.root, len(soup.usable), growth.step, WHOLE_SUBTREE)
    (children, first, count, axis), items = _columns(nodes), growth.items
    bounds = np.zeros((len(nodes), 2, 3), np.float32)
    for table, place in zip(tables, places, strict=True) if len(items) else ():
        _place_bounds(table, place, bounds)
    if len(items) > len(soup.usable):  # close the gaps that were left for cuts
        held = np.zeros(len(items) + 1, bool)
        held[ranges(first, count)] = True
        items, first = items[held[:-1]], (np.cumsum(held) - held)[first].astype(np.int32)
    return Bvh(soup, bounds, children, first, count, items, axis)


def _columns(nodes: Array) -> tuple[Array, Array, Array, Array]:
    return child_pairs(nodes), nodes["first"].copy(), nodes["count"].copy(), nodes["split"].copy()


@kernel
def _place_bounds(boxes: Array, places: Array, bounds: Array) -> None:
    for row in range(len(places)):
        for axis in range(3):
            bounds[places[row], 0, axis], bounds[places[row], 1, axis] = boxes[row, axis], -boxes[row, HIGH + axis]
