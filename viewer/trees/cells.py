"""The convex cells of a tree of planes."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel
from viewer.base.tables import enlarged
from viewer.trees.polygons import (
    BACK,
    CORNER,
    FRONT,
    Plane,
    along,
    clip,
    cross,
    dot,
    height,
    minus,
    plane_at,
    plane_through,
    points_of,
    set_corner,
)


def plane_sections(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int
) -> tuple[Array, Array]:
    """Each chosen node's plane, clipped to its cell: all the corners, and how many each polygon has."""
    margin = 0.005 * np.linalg.norm(box[1] - box[0])  # so that a flat scene's cells have some thickness
    corners, counts = _sections(nodes, planes, parent, np.array([box[0] - margin, box[1] + margin]), chosen, levels)
    return points_of(corners), counts


@kernel
def _sections(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int
) -> tuple[Array, Array]:
    room = levels + 12  # every cut adds at most one corner
    work, result, counts = np.empty(2 * room, CORNER), np.empty(room, CORNER), np.zeros(len(chosen), np.int64)
    written = 0
    for number, node in enumerate(chosen):
        first, count, slack = _section_of_box(plane_at(planes, nodes[node]["split"]), box, work, room)
        while node > 0 and count >= 3:
            above = nodes[parent[node]]
            side = BACK if node == above["child"] else FRONT
            count = clip(work, first, count, plane_at(planes, above["split"]), side, slack, 0, room - first)
            first, node = room - first, parent[node]
        if count >= 3:
            if written + count > len(result):
                result = enlarged(result, written + count)
            for corner in range(count):
                result[written + corner] = work[first + corner]
            counts[number], written = count, written + count
    return result[:written], counts


@helper
def _section_of_box(plane: Plane, box: Array, work: Array, room: int) -> tuple[int, int, float]:
    """Cut a large square down to the box, swapping between the halves of `work`. Returns first, count and a slack."""
    low, high = (box[0, 0], box[0, 1], box[0, 2]), (box[1, 0], box[1, 1], box[1, 2])
    diagonal = minus(high, low)
    size, middle = np.sqrt(dot(diagonal, diagonal)), along(low, diagonal, 0.5)
    _square(plane, along(middle, plane[:3], -height(plane, middle)), size, work)
    first, count, slack = 0, 4, 1e-9 * size
    for face in range(6):
        axis, side = face // 2, BACK if face % 2 else FRONT
        wall = (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), -box[face % 2, axis])
        if count >= 3:
            count, first = clip(work, first, count, wall, side, slack, 0, room - first), room - first
    return first, count, slack


@inline
def _square(plane: Plane, middle: tuple[float, float, float], reach: float, work: Array) -> None:
    across = plane_through(middle, cross(plane, (1.0, 0.0, 0.0) if abs(plane[0]) < 0.6 else (0.0, 1.0, 0.0)))[:3]
    upward = cross(plane, across)
    for corner in range(4):
        sign = reach if corner < 2 else -reach
        set_corner(work, corner, along(middle, upward if corner % 2 else across, sign), 0)
