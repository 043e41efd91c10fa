"""Which side of a plane a polygon is on.

Planes are thick, as in Ericson, "Real-Time Collision Detection" (2005), chapter 8: a corner close to a plane counts as
lying in it. One tolerance for a whole scene will not do, so there are two, and both come from the polygons at hand.

- *Slack* is how far a polygon may cross a plane without being cut, which avoids slivers. A node uses the least slack of
  any of its polygons, so a wide sea is cut exactly where it meets a small ring.
- *Thickness* is how far rounding to float32 may have moved a face out of the plane that it was modelled in. A polygon
  that is parallel to a plane, and within that distance, lies in it. This keeps a decal in its wall.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.trees.bsp.fragments import Faces
from viewer.trees.geometry.polygons import Plane, dot, plane_at, point_of, signed_distance

#: A polygon's side of a plane. These are bit flags.
ON = 0
BEHIND = 1
IN_FRONT = 2
ACROSS = BEHIND | IN_FRONT

#: The kinds of convex set. A leaf stores its kind in place of a plane's index.
SOLID = -1  # the polygons all face away from each other
ROOM = -2  # they all face each other
NOT_CONVEX = 0

#: In place of a member, for a plane that is not the plane of any.
NO_FACE = -1
#: Planes count as parallel if the cosine between them is above this, which is within 0.8 degrees.
PARALLEL = 0.9999
#: Above this, which is within 0.01 degrees, only rounding may have tilted one plane against the other.
SAME_DIRECTION = 1 - 1.5e-8


class Group(NamedTuple):
    """The polygons of one node: `polygons[members[start : start + size]]`. A *member* is a number below `size`."""

    polygons: Array
    corners: Array
    members: Array
    start: int
    size: int
    slack: float  # the least that any member has
    max_slack: float  # the most that any member has
    finest_member: int  # the first that has the least


class GroupSlack(NamedTuple):
    """The last three fields of a `Group`."""

    least: float
    most: float
    finest_member: int


@inline
def larger(a: float, b: float) -> float:
    """One instruction. Numba's `max` takes several, since it looks out for what is not a number."""
    return a if a > b else b


@inline
def smaller(a: float, b: float) -> float:
    return a if a < b else b


@inline
def slack_among(polygons: Array, members: Array, start: int, size: int, faces: Faces) -> GroupSlack:
    least = np.inf
    most = 0.0
    finest_member = 0
    for member in range(size):
        slack = faces.slack[polygons[members[start + member]]["source"]]
        most = larger(most, slack)
        if slack < least:
            least = slack
            finest_member = member
    return GroupSlack(least, most, finest_member)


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
    side = (BEHIND if behind > group.slack else ON) | (IN_FRONT if in_front > group.slack else ON)
    farthest = larger(behind, in_front)
    if side == ON:
        return ON, farthest

    # A parallel polygon within the thickness is in the plane too. No face is thicker than `max_slack`, so the first
    # test spares most polygons the look-ups.
    if farthest <= larger(group.max_slack, plane_thickness):
        thickness = max(plane_thickness, thickness_of(faces, polygon["source"]))
        if farthest <= thickness and abs(dot(plane, plane_at(faces.planes, polygon["source"]))) > PARALLEL:
            return ON, farthest

    if side == ACROSS:
        return ACROSS, _overshoot_of_cut(group, member, plane)
    return side, smaller(behind, in_front)


@inline
def reach_of(group: Group, member: int, plane: Plane) -> tuple[float, float]:
    """How far a member reaches behind a plane, and how far in front of it."""
    polygon = polygon_of(group, member)
    lowest = highest = 0.0
    for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
        distance = signed_distance(plane, point_of(group.corners[unsigned(corner)]))
        lowest = smaller(distance, lowest)
        highest = larger(distance, highest)
    return -lowest, highest


@inline
def _overshoot_of_cut(group: Group, member: int, plane: Plane) -> float:
    """A corner within the slack of the plane goes to both pieces, so it overshoots in one of them."""
    polygon = polygon_of(group, member)
    overshoot = 0.0
    for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
        distance = abs(signed_distance(plane, point_of(group.corners[unsigned(corner)])))
        overshoot = larger(overshoot, distance if distance <= group.slack else 0.0)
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
def largest_coplanar_face(group: Group, faces: Faces, member: int) -> tuple[Plane, float]:
    """The plane of the largest triangle that a member lies in, and its thickness.

    A small decal's own plane, carried across the wall that it lies on, would miss the wall's corners by rounding.
    """
    best = polygon_of(group, member)["source"]
    best_area = 2 * faces.areas[best]  # a triangle of much the same size would be no more accurate
    for other in range(group.size):
        triangle = polygon_of(group, other)["source"]
        if faces.areas[triangle] > best_area:
            plane = plane_at(faces.planes, triangle)
            parallel = abs(dot(plane, plane_at(faces.planes, best))) > PARALLEL
            if parallel:
                side, _ = side_of(group, faces, member, plane, thickness_of(faces, triangle))
                if side == ON:
                    best = triangle
                    best_area = faces.areas[triangle]
    return plane_at(faces.planes, best), thickness_of(faces, best)
