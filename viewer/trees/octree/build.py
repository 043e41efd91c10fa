"""An octree: a cube that is split into eight wherever it holds too many triangles. Empty octants are left out.

It is built as a kd-tree that halves x, y and z in turn. Every three levels of that are then collapsed into one.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.memory import aligned_empty
from viewer.trees.boxtree import packed_nodes
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.geometry.aabb import HIGH, low_and_high, triangle_boxes, union_of
from viewer.trees.kd.top_down import OCTANTS, KdBuilder
from viewer.trees.parameters import Parameters
from viewer.trees.records import ROOT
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

    # There is room for every node of the kd-tree. The rows that are never written take up no memory.
    kept = aligned_empty((len(kd_nodes),), np.int32)
    children = aligned_empty((len(kd_nodes), 8), np.int32)
    bounds = aligned_empty((len(kd_nodes), 2, 3), np.float32)
    bounds[ROOT] = low_and_high(cube)[0]
    node_count = _collapse(kd_nodes, planes, kept, children, bounds)
    first = kd_nodes["first"][kept[:node_count]]
    count = kd_nodes["count"][kept[:node_count]]
    axis = np.full(node_count, packed_nodes.OCTANTS, np.int32)
    return Octree(soup, bounds[:node_count], children[:node_count], first, count, items, axis)


@kernel
def _collapse(kd_nodes: Array, planes: Array, kept: Array, children: Array, bounds: Array) -> int:
    """Write the octree's nodes in breadth-first order, and return their number. The root's box must be there already.

    `kept` gets the kd-tree's node that each one is.
    """
    kept[ROOT] = ROOT
    node_count = 1
    node = 0
    while node < node_count:
        children[node] = -1
        if kd_nodes[kept[node]]["child"] >= 0:
            for octant in range(8):
                kd_node = _find_octant(kd_nodes, planes, kept[node], bounds[node], octant, bounds[node_count])
                if kd_nodes[kd_node]["child"] >= 0 or kd_nodes[kd_node]["count"] > 0:
                    kept[node_count] = kd_node
                    children[node, octant] = node_count
                    node_count += 1
        node += 1
    return node_count


@inline
def _find_octant(kd_nodes: Array, planes: Array, kd_node: int, cube: Array, octant: int, box: Array) -> int:
    """The kd-tree's node for an octant of a cube, or the empty leaf on the way there. It also fills the octant's box.

    Bit k of the octant's number is set if it is the upper half on axis k.
    """
    for axis in range(3):
        if kd_nodes[kd_node]["child"] < 0:
            break
        is_upper = (octant >> axis) & 1
        middle = -planes[kd_nodes[kd_node]["split"]]["w"]
        box[0, axis] = middle if is_upper else cube[0, axis]
        box[1, axis] = cube[1, axis] if is_upper else middle
        kd_node = kd_nodes[kd_node]["child"] + is_upper
    return kd_node


def _bounding_cube(box: Array) -> Array:
    """It shares the box's low corner, so a scene on a floor fills the bottom cells and not the middle ones."""
    low, high = low_and_high(box)[0]
    side = (high - low).max()
    cube = box.copy()
    cube[0, HIGH : HIGH + 3] = -np.maximum(low + side, high)  # rounding must not leave the cube short of the box
    return cube
