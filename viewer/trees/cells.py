"""The convex cells of a tree of planes."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged
from viewer.trees.polygons import (
    CORNER,
    FRONT,
    PLANE,
    Plane,
    along,
    axis_plane,
    clip,
    cross,
    dot,
    height,
    minus,
    plane_at,
    plane_through,
    point_of,
    points_of,
    set_corner,
    set_plane,
)

#: Drawn cells reach this share of the scene's size beyond it, so that a flat scene's have some thickness.
MARGIN = 0.005
_SPAN = np.dtype([("first", np.int64), ("count", np.int64)])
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
    corners, faces = _polygons(nodes, planes, parent, _thickened(box, MARGIN), chosen, levels, True)
    return points_of(corners), faces["count"], faces["node"]


def cell_areas(nodes: Array, planes: Array, box: Array, levels: int) -> Array:
    return _areas(nodes, planes, _thickened(box, 1e-7), levels)


def _thickened(box: Array, share: float) -> Array:
    margin = share * np.linalg.norm(box[1] - box[0])
    thick: Array = box + np.outer([-margin, margin], box[1] - box[0] < margin)
    return thick


@kernel
def _areas(nodes: Array, planes: Array, box: Array, levels: int) -> Array:
    """Depth first. The faces of the waiting cells lie end to end, each with its wall, and the next cell's last."""
    areas, waiting, room = np.zeros(len(nodes)), np.empty((levels + 2, 3), np.int64), levels + 12
    walls, spans, corners = np.empty(8, PLANE), np.empty(8, _SPAN), np.empty(8 * room, CORNER)
    wall_count, used = _find_walls(nodes, planes, nodes["child"], box, 0, walls), 2 * room  # before that is scratch
    for wall in range(wall_count):
        first, count = _section(plane_at(walls, wall), walls[:wall_count], box, corners[: 2 * room])
        count = clip(corners, first, count, plane_at(walls, wall), FRONT, np.inf, 0, used) if count else 0
        spans[wall]["first"], spans[wall]["count"], used = used, count, used + count
        areas[0] += _area(corners, used - count, count)
    slack = 1e-12 * np.sqrt(areas[0])
    waiting[0, 0], waiting[0, 1], waiting[0, 2], height = 0, 0, wall_count, 1
    while height:
        height -= 1
        at, start, end = waiting[height, 0], waiting[height, 1], waiting[height, 2]
        if nodes[at]["split"] < 0:
            continue
        plane, used = plane_at(planes, nodes[at]["split"]), spans[end - 1]["first"] + spans[end - 1]["count"]
        cut, cut_count = _section(plane, walls[start:end], box, corners[: 2 * room])
        if end + 2 * (end - start + 1) > len(walls):
            walls, spans = enlarged(walls, 3 * end + 2), enlarged(spans, 3 * end + 2)
        needed = used + 4 * (used - spans[start]["first"]) + 2 * room
        if needed > len(corners):
            corners = enlarged(corners, needed)
        faces = end
        for side in range(2):
            child, inward = nodes[at]["child"] + side, plane if side else _turned(plane)
            waiting[height, 0], waiting[height, 1] = child, faces
            for face in range(start, end + 1):  # the last is the cut, which is kept whole
                first, count = (spans[face]["first"], spans[face]["count"]) if face < end else (cut, cut_count)
                count = (
                    clip(corners, first, count, inward, FRONT, slack if face < end else np.inf, 0, used) if count else 0
                )
                if count >= 3 or face == end:
                    set_plane(walls, faces, plane_at(walls, face) if face < end else inward)
                    spans[faces]["first"], spans[faces]["count"] = used, count
                    areas[child], used, faces = areas[child] + _area(corners, used, count), used + count, faces + 1
            waiting[height, 2], height = faces, height + 1
    return areas


@inline
def _area(corners: Array, first: int, count: int) -> float:
    total, apex = (0.0, 0.0, 0.0), point_of(corners[first])
    for at in range(first + 2, first + count):
        total = along(total, cross(minus(point_of(corners[at - 1]), apex), minus(point_of(corners[at]), apex)), 0.5)
    return float(np.sqrt(dot(total, total)))


@kernel
def cell_boxes(nodes: Array, planes: Array, box: Array) -> Array:
    """A child's box is the one round what the plane leaves of its parent's. Parents come before their children."""
    boxes = np.empty((len(nodes), 2, 3))
    for axis in range(3):
        boxes[0, 0, axis], boxes[0, 1, axis] = box[0, axis], box[1, axis]
    for at in range(len(nodes)):
        if nodes[at]["split"] >= 0:
            plane = plane_at(planes, nodes[at]["split"])
            _cut_box(boxes, at, _turned(plane), nodes[at]["child"])
            _cut_box(boxes, at, plane, nodes[at]["child"] + 1)
    return boxes


@inline
def _cut_box(boxes: Array, at: int, plane: Plane, out: int) -> None:
    """Keep what is in front. On each axis that begins where the plane can first be passed, with the others helping."""
    for axis in range(3):
        rest, low, high = plane[3], boxes[at, 0, axis], boxes[at, 1, axis]
        for other in range(3):
            if other != axis:
                rest += max(plane[other] * boxes[at, 0, other], plane[other] * boxes[at, 1, other])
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
        wall_count = _find_walls(nodes, planes, parent, box, node, walls)
        for wall in range(wall_count if every_wall else 1):
            plane = _turned(plane_at(walls, wall)) if every_wall else plane_at(planes, nodes[node]["split"])
            first, count = _section(plane, walls[:wall_count], box, work)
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
def _find_walls(nodes: Array, planes: Array, parent: Array, box: Array, node: int, walls: Array) -> int:
    """The planes that a node's cell lies in front of. The nearest come first, as they cut the most."""
    count = 0
    while node > 0:
        above = nodes[parent[node]]
        plane = plane_at(planes, above["split"])
        set_plane(walls, count, _turned(plane) if node == above["child"] else plane)
        count, node = count + 1, parent[node]
    for axis in range(3):
        set_plane(walls, count + 2 * axis, axis_plane(axis, box[0, axis]))
        set_plane(walls, count + 2 * axis + 1, _turned(axis_plane(axis, box[1, axis])))
    return count + 6


@inline
def _section(plane: Plane, walls: Array, box: Array, work: Array) -> tuple[int, int]:
    """Cut a large square down by each wall, swapping between the halves of `work`. Returns first corner and count."""
    low, high = (box[0, 0], box[0, 1], box[0, 2]), (box[1, 0], box[1, 1], box[1, 2])
    diagonal, room = minus(high, low), len(work) // 2
    size, middle = np.sqrt(dot(diagonal, diagonal)), along(low, diagonal, 0.5)
    _square(plane, along(middle, plane[:3], -height(plane, middle)), size, work)
    first, count = 0, 4
    for wall in range(len(walls)):
        if count >= 3:
            count = clip(work, first, count, plane_at(walls, wall), FRONT, 1e-9 * size, 0, room - first)
            first = room - first
    return first, count


@inline
def _turned(plane: Plane) -> Plane:
    return -plane[0], -plane[1], -plane[2], -plane[3]


@inline
def _square(plane: Plane, middle: tuple[float, float, float], reach: float, work: Array) -> None:
    across = plane_through(middle, cross(plane, (1.0, 0.0, 0.0) if abs(plane[0]) < 0.6 else (0.0, 1.0, 0.0)))[:3]
    upward = cross(plane, across)
    for corner in range(4):
        sign = reach if corner < 2 else -reach
        set_corner(work, corner, along(middle, upward if corner % 2 else across, sign), 0)
