"""The convex cells of a tree of planes."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged
from viewer.trees.geometry.polygons import (
    CORNER,
    FRONT,
    PLANE,
    Plane,
    along,
    axis_plane,
    clip,
    cross,
    dot,
    minus,
    plane_at,
    plane_through,
    points_of,
    set_corner,
    set_plane,
    signed_distance,
)

#: Drawn cells reach this share of the scene's size beyond it, so that a flat scene's have some thickness.
MARGIN = 0.005
_FACE = np.dtype([("count", np.int64), ("node", np.int64)])


def plane_sections(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int
) -> tuple[Array, Array, Array]:
    """Each chosen node's plane, clipped to its cell: all the corners, and each polygon's number of them and node."""
    margin = MARGIN * np.linalg.norm(box[1] - box[0])
    corners, faces = _polygons(nodes, planes, parent, box + [[-margin], [margin]], chosen, levels, False)
    return points_of(corners), faces["count"], faces["node"]


def cell_faces(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int
) -> tuple[Array, Array, Array]:
    """Likewise for the faces of each chosen node's cell."""
    corners, faces = _polygons(nodes, planes, parent, thickened(box, MARGIN), chosen, levels, True)
    return points_of(corners), faces["count"], faces["node"]


def thickened(box: Array, share: float) -> Array:
    margin = share * np.linalg.norm(box[1] - box[0])
    thick: Array = box + np.outer([-margin, margin], box[1] - box[0] < margin)
    return thick


@kernel
def cell_boxes(nodes: Array, planes: Array, box: Array, slack: float = 0.0) -> Array:
    """A child's box is the one round what the plane leaves of its parent's. Parents come before their children.

    Whatever passes a cell's planes by no more than `slack` passes the walls of its box by no more than that either.
    """
    boxes = np.empty((len(nodes), 2, 3))
    for axis in range(3):
        boxes[0, 0, axis], boxes[0, 1, axis] = box[0, axis], box[1, axis]
    for at in range(len(nodes)):
        if nodes[at]["split"] >= 0:
            plane = plane_at(planes, nodes[at]["split"])
            _cut_box(boxes, at, turned(plane), slack, nodes[at]["child"])
            _cut_box(boxes, at, plane, slack, nodes[at]["child"] + 1)
    return boxes


@inline
def _cut_box(boxes: Array, at: int, plane: Plane, slack: float, out: int) -> None:
    """Keep what is in front. On each axis that begins where the plane can first be passed, with the others helping."""
    for axis in range(3):
        low, high = boxes[at, 0, axis], boxes[at, 1, axis]
        # A little slack across a plane is a long way along an axis that nearly lies in it, so it is added before the
        # division. The part that the box's own wall is allowed is taken off.
        rest = plane[3] + slack * (1 - abs(plane[axis]))
        for other in range(3):
            if other != axis:
                rest += max(plane[other] * boxes[at, 0, other], plane[other] * boxes[at, 1, other])
                rest += slack * abs(plane[other])
        limit = min(max(-rest / plane[axis], low), high)
        boxes[out, 0, axis], boxes[out, 1, axis] = limit if plane[axis] > 0 else low, limit if plane[axis] < 0 else high


@kernel
def _polygons(
    nodes: Array, planes: Array, parent: Array, box: Array, chosen: Array, levels: int, every_wall: bool
) -> tuple[Array, Array]:
    room = levels + 12  # every cut adds at most one corner
    work, walls = np.empty(2 * room, CORNER), np.empty(room, PLANE)
    corners, faces, corner_count, face_count = np.empty(room, CORNER), np.empty(16, _FACE), 0, 0
    for node in chosen:
        wall_count = find_walls(nodes, planes, parent, box, node, walls)
        for wall in range(wall_count if every_wall else 1):
            plane = turned(plane_at(walls, wall)) if every_wall else plane_at(planes, nodes[node]["split"])
            first, count = section(plane, walls[:wall_count], box, work)
            if count >= 3:
                if corner_count + count > len(corners):
                    corners = enlarged(corners, corner_count + count)
                if face_count == len(faces):
                    faces = enlarged(faces, face_count)
                for corner in range(count):
                    corners[corner_count + corner] = work[first + corner]
                faces[face_count]["count"], faces[face_count]["node"] = count, node
                corner_count, face_count = corner_count + count, face_count + 1
    return corners[:corner_count], faces[:face_count]


@inline
def find_walls(nodes: Array, planes: Array, parent: Array, box: Array, node: int, walls: Array) -> int:
    """The planes that a node's cell lies in front of. The nearest come first, as they cut the most."""
    count = 0
    while node > 0:
        above = nodes[parent[node]]
        plane = plane_at(planes, above["split"])
        set_plane(walls, count, turned(plane) if node == above["child"] else plane)
        count, node = count + 1, parent[node]
    for axis in range(3):
        set_plane(walls, count + 2 * axis, axis_plane(axis, box[0, axis]))
        set_plane(walls, count + 2 * axis + 1, turned(axis_plane(axis, box[1, axis])))
    return count + 6


@inline
def section(plane: Plane, walls: Array, box: Array, work: Array) -> tuple[int, int]:
    """Cut a large square down by each wall, swapping between the halves of `work`. Returns first corner and count."""
    low, high = (box[0, 0], box[0, 1], box[0, 2]), (box[1, 0], box[1, 1], box[1, 2])
    diagonal, room = minus(high, low), len(work) // 2
    size, middle = np.sqrt(dot(diagonal, diagonal)), along(low, diagonal, 0.5)
    _square(plane, along(middle, plane[:3], -signed_distance(plane, middle)), size, work)
    first, count = 0, 4
    for wall in range(len(walls)):
        if count >= 3:
            count = clip(work, first, count, plane_at(walls, wall), FRONT, 1e-9 * size, 0, room - first)
            first = room - first
    return first, count


@inline
def turned(plane: Plane) -> Plane:
    return -plane[0], -plane[1], -plane[2], -plane[3]


@inline
def _square(plane: Plane, middle: tuple[float, float, float], reach: float, work: Array) -> None:
    across = plane_through(middle, cross(plane, (1.0, 0.0, 0.0) if abs(plane[0]) < 0.6 else (0.0, 1.0, 0.0)))[:3]
    upward = cross(plane, across)
    for corner in range(4):
        sign = reach if corner < 2 else -reach
        set_corner(work, corner, along(middle, upward if corner % 2 else across, sign), 0)
