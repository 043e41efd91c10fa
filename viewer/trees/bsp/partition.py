"""Sorting a group of polygons to the two sides of a plane, cutting those that cross it."""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.jit import inline
from viewer.trees.bsp.classify import (
    ACROSS,
    BEHIND,
    IN_FRONT,
    ON,
    Group,
    larger,
    polygon_of,
    reach_of,
    side_of,
    thickness_of,
)
from viewer.trees.bsp.fragments import Faces
from viewer.trees.geometry.polygons import BACK, FRONT, Plane, clip


class Tally(NamedTuple):
    behind: int  # counting those that will be cut, as does `in_front`
    in_front: int
    cuts: int
    new_corners: int  # the most that the cuts can write
    overshoot: float  # the farthest that any polygon reaches to a side that it is not put on


class Used(NamedTuple):
    """How full the builder's tables are."""

    polygons: int
    corners: int
    held: int


@inline
def mark_sides(group: Group, faces: Faces, plane: Plane, thickness: float, splitter: int, sides: Array) -> Tally:
    """Note each member's side. The splitter is on its plane by identity: a test could say otherwise by rounding."""
    while True:
        behind = in_front = cuts = new_corners = 0
        overshoot = thickest = 0.0
        for member in range(group.size):
            if member == splitter:
                side, beyond = ON, max(reach_of(group, member, plane))
            else:
                side, beyond = side_of(group, faces, member, plane, thickness)
            sides[member] = side
            overshoot = larger(overshoot, beyond)
            behind += side & BEHIND > 0
            in_front += side & IN_FRONT > 0
            if side == ACROSS:
                cuts += 1
                new_corners += 4 * polygon_of(group, member)["count"]
            elif side == ON and group.coarsest > group.slack:
                thickest = max(thickest, thickness_of(faces, polygon_of(group, member)["source"]))
        if thickest <= max(thickness, group.slack):
            return Tally(behind, in_front, cuts, new_corners, overshoot)
        thickness = thickest  # a thicker face turned out to lie in the plane, and its decals must join it


@inline
def partition(group: Group, plane: Plane, sides: Array, tally: Tally, held: Array, used: Used, line: int) -> Used:
    """Replace the members by those in front and then those behind, and add those on the plane to `held`.

    Each list keeps its order, so coplanar polygons stay in file order. The cuts lie on `line`, `line - 1` and so on.
    """
    polygons, members = group.polygons, group.members
    polygon_count, corner_count, held_count = used
    front, back = group.start, group.start + group.size
    for member in range(group.size):
        at, side = members[group.start + member], sides[member]
        members[front] = members[back] = held[held_count] = at
        if side == ACROSS:
            first, count = polygons[at]["first"], polygons[at]["count"]
            polygons[polygon_count] = polygons[at]
            for piece, keep in ((polygon_count, BACK), (at + 0, FRONT)):
                polygons[piece]["first"] = corner_count
                polygons[piece]["count"] = clip(
                    group.corners, first, count, plane, keep, group.slack, line, corner_count
                )
                corner_count += polygons[piece]["count"]
            members[back] = polygon_count
            polygon_count, line = polygon_count + 1, line - 1
        front, back, held_count = front + (side & IN_FRONT > 0), back + (side & BEHIND > 0), held_count + (side == ON)
    for member in range(tally.behind):
        members[front + member] = members[group.start + group.size + member]
    return Used(polygon_count, corner_count, held_count)
