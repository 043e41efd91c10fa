"""Front-to-back culling, as in Doom: near side first, and skip any subtree whose box is out of view or hidden.

After Gordon and Chen, "Front-to-Back Display of BSP Trees" (1991). This is the painter's walk in reverse:

    visit(node):
        if the box of its subtree is outside the frustum, or wholly covered on screen, return
        visit(near child)
        mark the pixels of its own opaque polygons as covered
        visit(far child)
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.trees.bsp import coverage_buffer
from viewer.trees.bsp.coverage_buffer import cover, is_covered
from viewer.trees.bsp.fragments import Fragments
from viewer.trees.bsp.painter_order import sees_front
from viewer.trees.bsp.tree import Bsp
from viewer.trees.geometry.polygons import CORNER, FRONT, Viewpoint, clip, plane_at, point_of
from viewer.trees.records import ROOT
from viewer.trees.trace.intersect import Vector

#: What became of a node. Those below a skipped one are never reached.
UNREACHED, KEPT, OUTSIDE, HIDDEN = range(4)
#: What a triangle hides: nothing if it is see-through, and otherwise what is behind its front or either side.
SEE_THROUGH, ONE_SIDED, TWO_SIDED = range(3)


class Screen(NamedTuple):
    eye: Viewpoint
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
    boxes = _subtree_boxes(tree.nodes, tree.fragments)
    face_planes = tree.arrangement.face_planes
    fates = _walk(
        tree.nodes, tree.planes, boxes, tree.fragments, face_planes, solidity[tree.items], screen, len(tree.levels)
    )

    # A node that was never reached shares the fate of the ancestor that was skipped.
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
    face_planes: Array,
    solidity: Array,
    screen: Screen,
    levels: int,
) -> Array:
    """The fate of each node. A kept node is popped twice: once to test its box, and once to cover its polygons."""
    fates = np.full(len(nodes), UNREACHED, np.int8)
    max_corners = 3
    for polygon in fragments.polygons:
        max_corners = max(max_corners, polygon["count"])
    scratch = np.empty(3 * max_corners, CORNER)
    outline = np.empty((2 * max_corners, 2))

    stack = np.empty(2 * levels + 1, np.int32)
    stack[0] = ROOT
    stack_size = 1
    while stack_size:
        stack_size -= 1
        index = stack[stack_size]
        node = nodes[index]
        if fates[index] == KEPT:  # back from the near side, so now its own polygons hide what is beyond
            for polygon in range(node["first"], node["first"] + node["count"]):
                is_front_face = sees_front(plane_at(face_planes, polygon), screen.eye)
                if solidity[polygon] == TWO_SIDED or (solidity[polygon] == ONE_SIDED and is_front_face):
                    _cover_polygon(fragments, polygon, screen, scratch, outline)
            continue

        is_empty = boxes[index, 0, 0] > boxes[index, 1, 0]
        if is_empty:
            continue
        fates[index] = _fate_of_box(boxes, index, screen)
        if fates[index] != KEPT:
            continue
        if node["split"] < 0:
            stack[stack_size] = index
            stack_size += 1
        else:
            near_side = 1 if sees_front(plane_at(planes, node["split"]), screen.eye) else 0
            stack[stack_size] = node["child"] + 1 - near_side
            stack[stack_size + 1] = index
            stack[stack_size + 2] = node["child"] + near_side
            stack_size += 3
    return fates


@inline
def _clip_space(screen: Screen, point: Vector, column: int) -> float:
    """One of a point's four coordinates in clip space."""
    matrix = screen.projection
    return float(
        point[0] * matrix[0, column] + point[1] * matrix[1, column] + point[2] * matrix[2, column] + matrix[3, column]
    )


@inline
def _fate_of_box(boxes: Array, index: int, screen: Screen) -> int:
    """OUTSIDE, HIDDEN or KEPT."""
    shared_outcode = 0b111111  # a bit for each plane of the frustum that all corners so far are outside
    too_near = False
    left = bottom = 1.0
    right = top = -1.0
    for corner in range(8):
        point = boxes[index, corner & 1, 0], boxes[index, corner >> 1 & 1, 1], boxes[index, corner >> 2, 2]
        x = _clip_space(screen, point, 0)
        y = _clip_space(screen, point, 1)
        z = _clip_space(screen, point, 2)
        w = _clip_space(screen, point, 3)
        shared_outcode &= (x < -w) | (x > w) << 1 | (y < -w) << 2 | (y > w) << 3 | (z < 0) << 4 | (z > w) << 5
        too_near = too_near or z > w
        left = min(left, x / w)
        right = max(right, x / w)
        bottom = min(bottom, y / w)
        top = max(top, y / w)
    if shared_outcode:
        return OUTSIDE
    if too_near:  # it reaches behind the eye, so its corners do not bound it on screen
        left = -1.0
        right = 1.0
        bottom = -1.0
        top = 1.0
    first_column, last_column = _cell_range(left, right, screen.width)
    first_row, last_row = _cell_range(bottom, top, len(screen.cells))
    return HIDDEN if is_covered(screen.cells, first_column, last_column, first_row, last_row) else KEPT


@inline
def _cell_range(low: float, high: float, cells: int) -> tuple[int, int]:
    """The cells of a range in normalised device coordinates, with one to spare at each end for the GPU's rounding."""
    start = (max(low, -1.0) + 1) / 2 * cells
    end = (min(high, 1.0) + 1) / 2 * cells
    return max(int(start) - 1, 0), min(int(end) + 2, cells)


@inline
def _cover_polygon(fragments: Fragments, index: int, screen: Screen, scratch: Array, outline: Array) -> None:
    """Clip a polygon by the near plane, project it, and mark its cells as covered."""
    first = fragments.polygons[index]["first"]
    count = fragments.polygons[index]["count"]
    matrix = screen.projection
    for corner in range(count):
        scratch[corner] = fragments.corners[first + corner]
    near_plane = (
        matrix[0, 3] - matrix[0, 2],
        matrix[1, 3] - matrix[1, 2],
        matrix[2, 3] - matrix[2, 2],
        matrix[3, 3] - matrix[3, 2],
    )
    kept = clip(scratch, 0, count, near_plane, FRONT, 0.0, 0, count)
    for corner in range(kept):
        point = point_of(scratch[count + corner])
        twice_w = 2 * _clip_space(screen, point, 3)
        outline[corner, 0] = (_clip_space(screen, point, 0) / twice_w + 0.5) * screen.width
        outline[corner, 1] = (_clip_space(screen, point, 1) / twice_w + 0.5) * len(screen.cells)
    cover(screen.cells, screen.width, outline, kept)


@kernel
def _subtree_boxes(nodes: Array, fragments: Fragments) -> Array:
    """The AABB of the polygons in each subtree. Going backwards meets children before their parents."""
    boxes = np.empty((len(nodes), 2, 3))
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        child_count = 2 if node["split"] >= 0 else 0
        for axis in range(3):
            low = np.inf
            high = -np.inf
            for child in range(node["child"], node["child"] + child_count):
                low = min(low, boxes[child, 0, axis])
                high = max(high, boxes[child, 1, axis])
            for number in range(node["first"], node["first"] + node["count"]):
                polygon = fragments.polygons[number]
                for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
                    position = point_of(fragments.corners[corner])[axis]
                    low = min(low, position)
                    high = max(high, position)
            boxes[index, 0, axis] = low
            boxes[index, 1, axis] = high
    return boxes
