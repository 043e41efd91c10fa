"""Which side of a plane polygons are on.

Two tolerances decide it, and both come from the polygons at hand. A polygon may cross a plane uncut by the *slack* of
the finest polygon in its group, so a wide sea is cut exactly where it meets a small ring. A polygon that is parallel to
a plane lies in it within the *thickness* that rounding gives to the faces there, so a decal stays in its wall.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.trees.bsp.fragments import Faces
from viewer.trees.geometry.polygons import Plane, dot, plane_at, point_of, signed_distance

ON, BEHIND, IN_FRONT, ACROSS = range(4)
#: Leaves whose polygons all face away from each other, or all towards each other.
SOLID, ROOM = -1, -2
NOT_CONVEX = 0
NO_FACE = -1
#: Planes count as parallel if the cosine between them is above this, which is within 0.8 degrees.
PARALLEL = 0.9999
#: Above this, which is within 0.01 degrees, only rounding may have tilted one plane against the other.
SAME_DIRECTION = 1 - 1.5e-8


class Group(NamedTuple):
    """The polygons of one node: `polygons[members[start : start + size]]`."""

    polygons: Array
    corners: Array
    members: Array
    start: int
    size: int
    slack: float  # the least that any member has
    coarsest: float  # the most that any member has
    finest_member: int  # the first that has the least


@inline
def larger(a: float, b: float) -> float:
    """One instruction. Numba's `max` takes several, since it looks out for what is not a number."""
    return a if a > b else b


@inline
def smaller(a: float, b: float) -> float:
    return a if a < b else b


@inline
def slack_among(polygons: Array, members: Array, start: int, size: int, faces: Faces) -> tuple[float, float, int]:
    """A group's `slack`, `coarsest` and `finest_member`."""
    least, most, finest_member = np.inf, 0.0, 0
    for member in range(size):
        slack = faces.slack[polygons[members[start + member]]["source"]]
        most = larger(most, slack)
        if slack < least:
            least, finest_member = slack, member
    return least, most, finest_member


@inline
def polygon_of(group: Group, member: int) -> Any:
    return group.polygons[unsigned(group.members[unsigned(group.start + member)])]


@inline
def thickness_of(faces: Faces, triangle: int) -> float:
    thickness: float = min(faces.rounding[triangle], faces.slack[triangle])
    return thickness


@inline
def side_of(group: Group, faces: Faces, member: int, plane: Plane, plane_thickness: float) -> tuple[int, float]:
    """A member's side, and its overshoot: how far it reaches to a side that it is not counted on."""
    polygon = polygon_of(group, member)
    behind, in_front = reach_of(group, member, plane)
    side = (behind > group.slack) * BEHIND | (in_front > group.slack) * IN_FRONT
    farthest = larger(behind, in_front)
    if side == ON:
        return ON, farthest
    if farthest <= larger(group.coarsest, plane_thickness):  # no face is thicker, so most polygons skip the look-ups
        thickness = max(plane_thickness, thickness_of(faces, polygon["source"]))
        if farthest <= thickness and abs(dot(plane, plane_at(faces.planes, polygon["source"]))) > PARALLEL:
            return ON, farthest
    if side != ACROSS:
        return side, smaller(behind, in_front)
    return ACROSS, _overshoot_of_cut(group, member, plane)


@inline
def reach_of(group: Group, member: int, plane: Plane) -> tuple[float, float]:
    """How far a member reaches behind a plane, and how far in front of it."""
    polygon = polygon_of(group, member)
    lowest = highest = 0.0
    for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
        rise = signed_distance(plane, point_of(group.corners[unsigned(corner)]))
        lowest, highest = smaller(rise, lowest), larger(rise, highest)
    return -lowest, highest


@inline
def _overshoot_of_cut(group: Group, member: int, plane: Plane) -> float:
    """A corner within the slack of the plane goes to both pieces, so it overshoots in one of them."""
    polygon, overshoot = polygon_of(group, member), 0.0
    for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
        distance = abs(signed_distance(plane, point_of(group.corners[unsigned(corner)])))
        overshoot = larger(overshoot, distance * (distance <= group.slack))
    return overshoot


@inline
def face_plane(group: Group, face_planes: Array, member: int) -> Plane:
    return plane_at(face_planes, polygon_of(group, member)["source"])


@inline
def face_along(group: Group, faces: Faces, plane: Plane, sides: Array) -> int:
    """A member whose own plane is this one but for rounding, or NO_FACE. `sides` are the members' sides of the plane.

    A plane that was laid through corners of a wall and its decals would part them at random. The wall's plane does not.
    """
    for member in range(group.size):
        touches = (sides[member] == ON) | (sides[member] == ACROSS)
        if touches and abs(dot(plane, face_plane(group, faces.planes, member))) > SAME_DIRECTION:
            return member
    return NO_FACE


@inline
def steadiest_plane(group: Group, faces: Faces, member: int) -> tuple[Plane, float]:
    """The plane of the largest triangle that a member lies in, and its thickness.

    A small decal's own plane, carried across the wall that it lies on, would miss the wall's corners by rounding.
    """
    best = polygon_of(group, member)["source"]
    best_area = 2 * faces.areas[best]
    for other in range(group.size):
        triangle = polygon_of(group, other)["source"]
        if faces.areas[triangle] > best_area:
            plane = plane_at(faces.planes, triangle)
            parallel = abs(dot(plane, plane_at(faces.planes, best))) > PARALLEL
            if parallel and side_of(group, faces, member, plane, thickness_of(faces, triangle))[0] == ON:
                best, best_area = triangle, faces.areas[triangle]
    return plane_at(faces.planes, best), thickness_of(faces, best)
