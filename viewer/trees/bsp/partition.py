"""Sorting a group of polygons to the two sides of a plane, and cutting those that cross it.

`mark_sides` only looks and counts, so that the builder can still reject the plane, or make room. `partition` then acts.
"""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.jit import inline, widen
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


class SideCounts(NamedTuple):
    """What a plane does to a group. A polygon that it cuts counts on both sides."""

    behind: int
    in_front: int
    cuts: int
    new_corners: int  # the most that the cuts can write
    overshoot: float  # the farthest that any polygon reaches to a side that it is not put on


class Used(NamedTuple):
    """How many rows of the builder's tables are in use."""

    polygons: int
    corners: int
    items: int


@inline
def mark_sides(group: Group, faces: Faces, plane: Plane, thickness: float, splitter: int, sides: Array) -> SideCounts:
    """Write each member's side of a plane to `sides`. `splitter` is the member whose plane it is, or NO_FACE."""
    while True:
        behind = in_front = cuts = new_corners = 0
        overshoot = 0.0
        thickest = 0.0  # of the faces in the plane
        for member in range(group.size):
            if member == splitter:  # it is in its own plane, though rounding could make a test say otherwise
                side = ON
                member_overshoot = max(reach_of(group, member, plane))
            else:
                side, member_overshoot = side_of(group, faces, member, plane, thickness)
            sides[member] = side
            overshoot = larger(overshoot, member_overshoot)
            behind += (side & BEHIND) != 0
            in_front += (side & IN_FRONT) != 0
            if side == ACROSS:
                cuts += 1
                new_corners += 4 * polygon_of(group, member)["count"]  # two pieces, of at most two corners an edge
            elif side == ON and group.max_slack > group.slack:
                thickest = max(thickest, thickness_of(faces, polygon_of(group, member)["source"]))
        if thickest <= max(thickness, group.slack):
            return SideCounts(behind, in_front, cuts, new_corners, overshoot)
        # A thicker face turned out to lie in the plane. Its decals must join it, so start again with its thickness.
        thickness = thickest


@inline
def partition(
    group: Group, plane: Plane, sides: Array, counts: SideCounts, items: Array, used: Used, line: int
) -> Used:
    """Replace the group's members by those in front and then those behind, and add those in the plane to `items`.

    Each list keeps its order, so coplanar polygons stay in file order. The edges that the cuts make are labelled
    `line`, `line - 1` and so on, as `Fragments` explains.
    """
    polygons = group.polygons
    members = group.members
    polygon_count, corner_count, item_count = used

    # The front list overwrites the members that have been read. The back list is collected beyond the group's end.
    front_end = group.start
    back_start = group.start + group.size
    back_end = back_start
    for member in range(group.size):
        polygon = widen(members[group.start + member])
        side = sides[member]

        # To save branches, the polygon is written to all three lists. Only those that it belongs to grow.
        members[front_end] = polygon
        members[back_end] = polygon
        items[item_count] = polygon
        if side == ACROSS:
            # The front piece takes over the polygon's row, and the back piece gets a new one.
            first = polygons[polygon]["first"]
            count = polygons[polygon]["count"]
            back_piece = polygon_count
            polygons[back_piece] = polygons[polygon]
            for piece, kept_side in ((back_piece, BACK), (polygon, FRONT)):
                piece_corners = clip(group.corners, first, count, plane, kept_side, group.slack, line, corner_count)
                polygons[piece]["first"] = corner_count
                polygons[piece]["count"] = piece_corners
                corner_count += piece_corners
            members[back_end] = back_piece
            polygon_count += 1
            line -= 1
        front_end += (side & IN_FRONT) != 0
        back_end += (side & BEHIND) != 0
        item_count += side == ON

    # Close the gap between the two lists.
    for member in range(counts.behind):
        members[front_end + member] = members[back_start + member]
    return Used(polygon_count, corner_count, item_count)
