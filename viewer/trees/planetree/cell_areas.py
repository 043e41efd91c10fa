"""The surface area of every convex cell of a tree of planes, found by cutting the root's box down the tree."""

from typing import Any, NamedTuple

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
    clip,
    cross,
    dot,
    minus,
    plane_at,
    point_of,
    set_plane,
)
from viewer.trees.planetree.cells import find_walls, section, thickened, turned

_WAITING = np.dtype([("node", np.int64), ("start", np.int64), ("end", np.int64)])
_EVERYWHERE = (0.0, 0.0, 0.0, 1.0)  # all is in front of it


class _Faces(NamedTuple):
    """Those of the waiting cells lie end to end, the next cell's last. Face k has the corners from `starts[k]` on."""

    walls: Array
    starts: Array
    corners: Array  # those before the first face's are scratch space


def cell_areas(nodes: Array, planes: Array, box: Array, levels: int) -> Array:
    return _areas(nodes, planes, thickened(box, 1e-7), levels)


@kernel
def _areas(nodes: Array, planes: Array, box: Array, levels: int) -> Array:
    areas, waiting, scratch = np.zeros(len(nodes)), np.empty(levels + 2, _WAITING), 2 * (levels + 12)
    faces = _Faces(np.empty(8, PLANE), np.full(8, scratch), np.empty(4 * scratch, CORNER))
    sides, count = np.empty(6, PLANE), 0
    for side in range(find_walls(nodes, planes, nodes["child"], box, 0, sides)):
        first, corners = section(plane_at(sides, side), sides, box, faces.corners[:scratch])
        count = _add_face(faces, count, plane_at(sides, side), first, corners, _EVERYWHERE, 0.0)
    areas[0], height = _settle(faces, waiting[0], 0, 0, count), 1
    slack = 1e-12 * np.sqrt(areas[0])
    while height:
        height -= 1
        at, start, end = waiting[height]["node"], waiting[height]["start"], waiting[height]["end"]
        if nodes[at]["split"] < 0 or not areas[at]:
            continue
        if 3 * end + 3 > len(faces.walls):
            faces = _Faces(enlarged(faces.walls, 3 * end + 3), enlarged(faces.starts, 3 * end + 3), faces.corners)
        if 5 * faces.starts[end] > len(faces.corners):
            faces = _Faces(faces.walls, faces.starts, enlarged(faces.corners, 5 * faces.starts[end]))
        plane, count = plane_at(planes, nodes[at]["split"]), end
        cut, cut_corners = section(plane, faces.walls[start:end], box, faces.corners[:scratch])
        for side in range(2):
            child, inward, first_face = nodes[at]["child"] + side, plane if side else turned(plane), count
            for face in range(start, end):
                first, corners = faces.starts[face], faces.starts[face + 1] - faces.starts[face]
                count = _add_face(faces, count, plane_at(faces.walls, face), first, corners, inward, slack)
            count = _add_face(faces, count, inward, cut, cut_corners, _EVERYWHERE, 0.0)
            areas[child], height = _settle(faces, waiting[height], child, first_face, count), height + 1
    return areas


@inline
def _add_face(faces: _Faces, count: int, wall: Plane, first: int, corners: int, inward: Plane, slack: float) -> int:
    """Add what a polygon on a wall has in front of another plane, if anything. Returns the number of faces."""
    kept = clip(faces.corners, first, corners, inward, FRONT, slack, 0, faces.starts[count]) if corners else 0
    set_plane(faces.walls, count, wall)
    faces.starts[count + 1] = faces.starts[count] + kept
    return count + (kept >= 3)


@inline
def _settle(faces: _Faces, entry: Any, node: int, start: int, end: int) -> float:
    """Let a cell wait for its turn. Returns its area."""
    entry["node"], entry["start"], entry["end"], area = node, start, end, 0.0
    for face in range(start, end):
        total, apex = (0.0, 0.0, 0.0), point_of(faces.corners[faces.starts[face]])
        for at in range(faces.starts[face] + 2, faces.starts[face + 1]):
            one, other = minus(point_of(faces.corners[at - 1]), apex), minus(point_of(faces.corners[at]), apex)
            total = along(total, cross(one, other), 0.5)
        area += np.sqrt(dot(total, total))
    return area
