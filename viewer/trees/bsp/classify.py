"""Which side of a plane polygons are on."""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.trees.bsp.fragments import Faces
from viewer.trees.polygons import Plane, dot, height, plane_at, point_of

ON, BEHIND, IN_FRONT, ACROSS = range(4)
#: Leaves whose polygons all face away from each other, or all towards each other.
SOLID, ROOM = -1, -2
NOT_CONVEX = 0


class Group(NamedTuple):
    """The polygons of one node: `polygons[members[start : start + size]]`."""

    polygons: Array
    corners: Array
    members: Array
    start: int
    size: int
    slack: float


@inline
def largest_slack(polygons: Array, members: Array, start: int, count: int, faces: Faces) -> float:
    slack = 0.0
    for member in range(start, start + count):
        slack = max(slack, faces.slack[polygons[members[member]]["source"]])
    return slack


@inline
def side_of(corners: Array, first: int, count: int, plane: Plane, slack: float) -> int:
    side = ON
    for corner in range(first, first + count):
        rise = height(plane, point_of(corners[unsigned(corner)]))
        side |= (rise < -slack) * BEHIND | (rise > slack) * IN_FRONT
    return side


@inline
def face_plane(group: Group, face_planes: Array, member: int) -> Plane:
    return plane_at(face_planes, group.polygons[unsigned(group.members[unsigned(group.start + member)])]["source"])


@inline
def steadiest_plane(group: Group, faces: Faces, member: int) -> Plane:
    """The plane of the largest triangle that a member lies in.

    A small decal's own plane, carried across the wall that it lies on, would miss the wall's corners by rounding.
    """
    polygon, best = group.polygons[group.members[group.start + member]], face_plane(group, faces.planes, member)
    best_area = 2 * faces.areas[polygon["source"]]
    for other in range(group.size):
        area = faces.areas[group.polygons[group.members[group.start + other]]["source"]]
        if area > best_area:
            plane = face_plane(group, faces.planes, other)
            parallel = abs(dot(plane, best)) > 0.9999
            if parallel and side_of(group.corners, polygon["first"], polygon["count"], plane, group.slack) == ON:
                best, best_area = plane, area
    return best
