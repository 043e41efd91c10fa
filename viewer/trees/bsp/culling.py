"""Front-to-back culling, as in Doom: near side first, and skip any subtree whose box is out of view or hidden."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.trees.bsp import coverage_buffer
from viewer.trees.bsp.coverage_buffer import cover, is_covered
from viewer.trees.bsp.fragments import Fragments
from viewer.trees.bsp.painter_order import sees_front
from viewer.trees.bsp.tree import Bsp
from viewer.trees.geometry.polygons import CORNER, FRONT, Plane, clip, plane_at, point_of
from viewer.trees.trace.intersect import Vector

#: What became of a node. Those below a skipped one are never reached.
UNREACHED, KEPT, OUTSIDE, HIDDEN = range(4)
#: What a triangle hides: nothing if it is see-through, and otherwise what is behind its front or either side.
SEE_THROUGH, ONE_SIDED, TWO_SIDED = range(3)


class Screen(NamedTuple):
    eye: Plane
    projection: Array  # from the tree's space to clip space, for row vectors, with reversed depth
    width: int
    cells: Array


class Culled(NamedTuple):
    fates: Array  # for each node
    boxes: Array  # round each node's subtree, in world space
    polygon_fates: Array


def cull(tree: Bsp, solidity: Array, viewpoint: Array, eye: Array, projection: Array, size: tuple[int, int]) -> Culled:
    """`projection` takes points measured from `eye`. What is hidden is tracked on a grid of `size` cells."""
    shifted = projection.copy()
    shifted[3] += (tree.soup.origin - eye) @ projection[:3]
    width, height = size
    screen = Screen(tree.local(viewpoint), shifted, width, coverage_buffer.blank(width, height))
    boxes, facing = _subtree_boxes(tree.nodes, tree.fragments), tree.arrangement.face_planes
    fates = _walk(
        tree.nodes, tree.planes, boxes, tree.fragments, facing, solidity[tree.items], screen, len(tree.levels)
    )
    inherited = fates.copy()
    for level in tree.levels[1:]:
        inherited[level] = np.where(fates[level] == UNREACHED, inherited[tree.parent[level]], fates[level])
    return Culled(fates, boxes + tree.soup.origin, inherited[tree.arrangement.owners])


@kernel
def _walk(
    nodes: Array,
    planes: Array,
    boxes: Array,
    fragments: Fragments,
    facing: Array,
    solidity: Array,
    screen: Screen,
    levels: int,
) -> Array:
    fates, stack = np.full(len(nodes), UNREACHED, np.int8), np.empty(2 * levels + 1, np.int32)
    most = 3
    for polygon in fragments.polygons:
        most = max(most, polygon["count"])
    work, outline = np.empty(3 * most, CORNER), np.empty((2 * most, 2))
    stack[0], size = 0, 1
    while size:
        size -= 1
        at = stack[size]
        node = nodes[at]
        if fates[at] == KEPT:  # back from the near side, so now its own polygons hide what is beyond
            for polygon in range(node["first"], node["first"] + node["count"]):
                front = sees_front(plane_at(facing, polygon), screen.eye)
                if solidity[polygon] == TWO_SIDED or (solidity[polygon] == ONE_SIDED and front):
                    _cover_polygon(fragments, polygon, screen, work, outline)
        elif boxes[at, 0, 0] <= boxes[at, 1, 0]:
            fates[at] = _fate_of_box(boxes, at, screen)
            if fates[at] == KEPT and node["split"] < 0:
                size += 1
            elif fates[at] == KEPT:
                in_front = sees_front(plane_at(planes, node["split"]), screen.eye)
                stack[size], stack[size + 1], stack[size + 2] = (
                    node["child"] + 1 - in_front,
                    at,
                    node["child"] + in_front,
                )
                size += 3
    return fates


@inline
def _clip_space(screen: Screen, point: Vector, column: int) -> float:
    matrix = screen.projection
    return float(
        point[0] * matrix[0, column] + point[1] * matrix[1, column] + point[2] * matrix[2, column] + matrix[3, column]
    )


@inline
def _fate_of_box(boxes: Array, at: int, screen: Screen) -> int:
    beyond_all, too_near = 0b111111, False
    left = bottom = 1.0
    right = top = -1.0
    for corner in range(8):
        point = boxes[at, corner & 1, 0], boxes[at, corner >> 1 & 1, 1], boxes[at, corner >> 2, 2]
        x, y = _clip_space(screen, point, 0), _clip_space(screen, point, 1)
        z, w = _clip_space(screen, point, 2), _clip_space(screen, point, 3)
        beyond_all &= (x < -w) | (x > w) << 1 | (y < -w) << 2 | (y > w) << 3 | (z < 0) << 4 | (z > w) << 5
        too_near = too_near or z > w
        left, right, bottom, top = min(left, x / w), max(right, x / w), min(bottom, y / w), max(top, y / w)
    if beyond_all:
        return OUTSIDE
    if too_near:  # it reaches behind the eye, so its corners do not bound it on screen
        left, right, bottom, top = -1.0, 1.0, -1.0, 1.0
    first_column, last_column = _cells_round(left, right, screen.width)
    first_row, last_row = _cells_round(bottom, top, len(screen.cells))
    return HIDDEN if is_covered(screen.cells, first_column, last_column, first_row, last_row) else KEPT


@inline
def _cells_round(low: float, high: float, cells: int) -> tuple[int, int]:
    """With a cell to spare at each end, for the GPU's rounding."""
    start, end = (max(low, -1.0) + 1) / 2 * cells, (min(high, 1.0) + 1) / 2 * cells
    return max(int(start) - 1, 0), min(int(end) + 2, cells)


@inline
def _cover_polygon(fragments: Fragments, at: int, screen: Screen, work: Array, outline: Array) -> None:
    first, count, m = fragments.polygons[at]["first"], fragments.polygons[at]["count"], screen.projection
    for corner in range(count):
        work[corner] = fragments.corners[first + corner]
    near_plane = m[0, 3] - m[0, 2], m[1, 3] - m[1, 2], m[2, 3] - m[2, 2], m[3, 3] - m[3, 2]
    kept = clip(work, 0, count, near_plane, FRONT, 0.0, 0, count)
    for corner in range(kept):
        point = point_of(work[count + corner])
        half_w = 2 * _clip_space(screen, point, 3)
        outline[corner, 0] = (_clip_space(screen, point, 0) / half_w + 0.5) * screen.width
        outline[corner, 1] = (_clip_space(screen, point, 1) / half_w + 0.5) * len(screen.cells)
    cover(screen.cells, screen.width, outline, kept)


@kernel
def _subtree_boxes(nodes: Array, fragments: Fragments) -> Array:
    boxes = np.empty((len(nodes), 2, 3))
    for at in range(len(nodes) - 1, -1, -1):
        node = nodes[at]
        for axis in range(3):
            low, high = np.inf, -np.inf
            for child in range(node["child"], node["child"] + 2 * (node["split"] >= 0)):
                low, high = min(low, boxes[child, 0, axis]), max(high, boxes[child, 1, axis])
            for number in range(node["first"], node["first"] + node["count"]):
                polygon = fragments.polygons[number]
                for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
                    position = point_of(fragments.corners[corner])[axis]
                    low, high = min(low, position), max(high, position)
            boxes[at, 0, axis], boxes[at, 1, axis] = low, high
    return boxes
