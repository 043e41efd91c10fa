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
from viewer.trees.planetree.cells import find_walls, flipped, section, thickened

#: A cell on the stack, and the range of its faces.
_CELL = np.dtype([("node", np.int64), ("start", np.int64), ("end", np.int64)])
#: Everything is in front of this plane, so clipping by it copies a polygon.
_KEEP_ALL = (0.0, 0.0, 0.0, 1.0)


class _Faces(NamedTuple):
    """The faces of the cells on the stack, end to end, with the top cell's last."""

    walls: Array  # the plane of each face, facing into its cell
    starts: Array  # face k has the corners from `starts[k]` up to `starts[k + 1]`
    corners: Array  # those before the first face's are scratch space


def cell_areas(nodes: Array, planes: Array, box: Array, levels: int) -> Array:
    return _areas(nodes, planes, thickened(box, 1e-7), levels)


@kernel
def _areas(nodes: Array, planes: Array, box: Array, levels: int) -> Array:
    """A child's faces are its parent's, clipped to its side of the plane, and the polygon of the cut itself."""
    areas = np.zeros(len(nodes))
    stack = np.empty(levels + 2, _CELL)
    scratch_size = 2 * (levels + 12)
    faces = _Faces(np.empty(8, PLANE), np.full(8, scratch_size), np.empty(4 * scratch_size, CORNER))

    # The root's cell is the box. The root has no ancestors, so any array of integers can stand in for the parents.
    sides = np.empty(6, PLANE)
    face_count = 0
    for side in range(find_walls(nodes, planes, nodes["child"], box, 0, sides)):
        wall = plane_at(sides, side)
        first, count = section(wall, sides, box, faces.corners[:scratch_size])
        face_count = _add_face(faces, face_count, wall, first, count, _KEEP_ALL, 0.0)
    areas[0] = _total_area(faces, 0, face_count)
    _set_cell(stack[0], 0, 0, face_count)
    stack_size = 1

    slack = 1e-12 * np.sqrt(areas[0])
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]["node"]
        start = stack[stack_size]["start"]
        end = stack[stack_size]["end"]
        if nodes[node]["split"] < 0 or areas[node] == 0:
            continue

        # Make room for the faces of both children.
        if 3 * end + 3 > len(faces.walls):
            faces = _Faces(enlarged(faces.walls, 3 * end + 3), enlarged(faces.starts, 3 * end + 3), faces.corners)
        if 5 * faces.starts[end] > len(faces.corners):
            faces = _Faces(faces.walls, faces.starts, enlarged(faces.corners, 5 * faces.starts[end]))

        plane = plane_at(planes, nodes[node]["split"])
        cut_first, cut_count = section(plane, faces.walls[start:end], box, faces.corners[:scratch_size])
        face_count = end
        for side in range(2):
            child = nodes[node]["child"] + side
            inward = plane if side else flipped(plane)
            first_face = face_count
            for face in range(start, end):
                first = faces.starts[face]
                count = faces.starts[face + 1] - first
                face_count = _add_face(faces, face_count, plane_at(faces.walls, face), first, count, inward, slack)
            face_count = _add_face(faces, face_count, inward, cut_first, cut_count, _KEEP_ALL, 0.0)
            areas[child] = _total_area(faces, first_face, face_count)
            _set_cell(stack[stack_size], child, first_face, face_count)
            stack_size += 1
    return areas


@inline
def _add_face(faces: _Faces, face_count: int, wall: Plane, first: int, count: int, inward: Plane, slack: float) -> int:
    """Add what a polygon on a wall has in front of the plane `inward`, if anything. Returns the number of faces."""
    start = faces.starts[face_count]
    kept = clip(faces.corners, first, count, inward, FRONT, slack, 0, start) if count else 0
    set_plane(faces.walls, face_count, wall)
    faces.starts[face_count + 1] = start + kept
    return face_count + 1 if kept >= 3 else face_count


@inline
def _set_cell(cell: Any, node: int, start: int, end: int) -> None:
    cell["node"] = node
    cell["start"] = start
    cell["end"] = end


@inline
def _total_area(faces: _Faces, start: int, end: int) -> float:
    """The area of a range of faces, each taken as a fan of triangles."""
    area = 0.0
    for face in range(start, end):
        vector_area = (0.0, 0.0, 0.0)
        apex = point_of(faces.corners[faces.starts[face]])
        for corner in range(faces.starts[face] + 2, faces.starts[face + 1]):
            edge = minus(point_of(faces.corners[corner - 1]), apex)
            next_edge = minus(point_of(faces.corners[corner]), apex)
            vector_area = along(vector_area, cross(edge, next_edge), 0.5)
        area += np.sqrt(dot(vector_area, vector_area))
    return area
