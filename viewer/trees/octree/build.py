"""An octree: a cube that is split into eight wherever it holds too many triangles. Empty octants are left out.

It is built as a kd-tree that halves x, y and z in turn. Every three levels of that are then collapsed into one.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.boxtree import packed_nodes
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.geometry.aabb import HIGH, low_and_high, triangle_boxes, union_of
from viewer.trees.kd.top_down import OCTANTS, KdBuilder
from viewer.trees.parameters import Parameters
from viewer.trees.planetree.cells import cell_boxes
from viewer.trees.soup import Soup
from viewer.trees.tree import READABLE_CELLS

#: Float32 can halve a cube no more often than this and keep some digits for the triangles.
MAX_LEVELS = 20


class Octree(BoxTree):
    clips = True
    overlaps = False

    @cached_property
    def readable_levels(self) -> tuple[int, int]:
        totals = np.cumsum([len(level) for level in self.levels])
        return 0, int(totals.searchsorted(READABLE_CELLS, "right")) - 1


def restore(soup: Soup, tables: Mapping[str, Array]) -> Octree:
    return Octree.from_tables(soup, tables, width=8)


def build(soup: Soup, method: str, parameters: Parameters) -> Octree:
    boxes = triangle_boxes(soup)
    cube = _bounding_cube(union_of(boxes))
    # A surface meets about four of a cell's octants, so it needs about log4(n) levels. The default allows three more.
    default_levels = len(boxes).bit_length() // 2 + 3
    levels = min(parameters.max_depth or default_levels, MAX_LEVELS)
    kd_parameters = parameters._replace(max_depth=3 * levels)
    kd_nodes, planes, items = KdBuilder.of(soup.triangles, boxes, soup.usable, OCTANTS, kd_parameters, cube).build()

    kept, children = _collapse(kd_nodes)
    root_box = low_and_high(cube)[0].astype(float)
    bounds = cell_boxes(kd_nodes, planes, root_box)[kept].astype(np.float32)
    axis = np.full(len(kept), packed_nodes.OCTANTS, np.int32)
    return Octree(soup, bounds, children, kd_nodes["first"][kept], kd_nodes["count"][kept], items, axis)


def _collapse(kd_nodes: Array) -> tuple[Array, Array]:
    """For each node of the octree, in breadth-first order: the kd-tree's node that it is, and its eight children."""
    # Both arrays get one more entry, so that the index -1, which means no node, has no child and is not occupied.
    first_child = np.append(kd_nodes["child"], -1)
    is_occupied = np.append((kd_nodes["child"] >= 0) | (kd_nodes["count"] > 0), False)
    kept = []
    children = []
    level = np.zeros(1, np.int32)
    node_count = 1
    while len(level):
        is_inner = first_child[level] >= 0
        octants = level[is_inner, None]
        for _axis in range(3):
            below = first_child[octants]
            above = np.where(below >= 0, below + 1, -1)
            octants = np.hstack([below, above])
        present = is_occupied[octants]
        new_numbers = node_count - 1 + np.cumsum(present).reshape(-1, 8)
        level_children = np.full((len(level), 8), -1, np.int32)
        level_children[is_inner] = np.where(present, new_numbers, -1)
        kept.append(level)
        children.append(level_children)
        level = octants[present]
        node_count += len(level)
    return np.concatenate(kept), np.concatenate(children)


def _bounding_cube(box: Array) -> Array:
    """It shares the box's low corner, so a scene on a floor fills the bottom cells and not the middle ones."""
    low, high = low_and_high(box)[0]
    side = (high - low).max()
    cube = box.copy()
    cube[0, HIGH : HIGH + 3] = -np.maximum(low + side, high)  # rounding must not leave the cube short of the box
    return cube
