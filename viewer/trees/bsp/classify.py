"""Which side of a plane polygons are on: exactly for one plane, or in float32 for eight at once."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, Lanes, exceeds, load, maximum, minimum, splat
from viewer.trees.bsp.fragments import Faces
from viewer.trees.polygons import Plane, dot, height, minus, plane_at, point_of
from viewer.trees.rays import Vector

ON, BEHIND, IN_FRONT, ACROSS = range(4)
#: Leaves whose polygons all face away from each other, or all towards each other.
SOLID, ROOM = -1, -2
NOT_CONVEX = 0

SAMPLED = np.dtype([("x", np.float32), ("y", np.float32), ("z", np.float32), ("ends_polygon", np.int32)])


class Group(NamedTuple):
    """The polygons of one node: `polygons[members[start : start + size]]`."""

    polygons: Array
    corners: Array
    members: Array
    start: int
    size: int
    slack: float


class Sample(NamedTuple):
    """Some of a group's polygons, copied to scratch space and measured from a point among them, so float32 will do."""

    length: int
    polygon_count: int
    origin: Vector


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
def take_sample(group: Group, wanted: int, scratch: Array) -> Sample:
    """Up to `wanted` polygons, evenly spread, and as many as the scratch space holds."""
    origin = point_of(group.corners[group.polygons[group.members[group.start]]["first"]])
    wanted, length = min(wanted, group.size), 0
    stride = group.size / wanted
    for number in range(wanted):
        polygon = group.polygons[group.members[group.start + int(number * stride)]]
        if length + polygon["count"] > len(scratch):
            return Sample(length, number, origin)
        for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
            row = scratch[length]
            row["x"], row["y"], row["z"] = minus(point_of(group.corners[corner]), origin)
            row["ends_polygon"], length = False, length + 1
        scratch[length - 1]["ends_polygon"] = True
    return Sample(length, wanted, origin)


@inline
def set_lane(lanes: Array, lane: int, plane: Plane, sample: Sample) -> None:
    """`lanes` is four rows of eight: a plane in each column."""
    lanes[0, lane], lanes[1, lane], lanes[2, lane] = plane[:3]
    lanes[3, lane] = height(plane, sample.origin)


@inline
def count_sides(lanes: Array, scratch: Array, sample: Sample, slack: float) -> tuple[Lanes, Lanes, Lanes]:
    """For eight planes: how many polygons reach behind, how many in front, and how many do both."""
    x, y, z, w = load(lanes, 0), load(lanes, 1), load(lanes, 2), load(lanes, 3)
    behind = in_front = across = lowest = highest = splat(0.0)
    for at in range(sample.length):
        corner = scratch[at]
        rise = (x * corner["x"] + y * corner["y"]) + (z * corner["z"] + w)
        lowest, highest = minimum(lowest, rise), maximum(highest, rise)
        if corner["ends_polygon"]:
            back, front = exceeds(splat(-slack), lowest), exceeds(highest, slack)
            behind, in_front, across = behind + back, in_front + front, across + back * front
            lowest = highest = splat(0.0)
    return behind, in_front, across


@inline
def convexity(group: Group, faces: Faces, scratch: Array, lanes: Array) -> int:
    """SOLID or ROOM if no polygon's plane has others on both of its sides, and all agree; otherwise NOT_CONVEX.

    A ray meets such a set at most twice, once from each side, so facing alone orders it.
    """
    # Most groups are far from convex, and a small sample shows it.
    if group.size > 4 * WIDTH and _convex_kind(group, faces, WIDTH, scratch, lanes) == NOT_CONVEX:
        return NOT_CONVEX
    return _convex_kind(group, faces, group.size, scratch, lanes)


@inline
def _convex_kind(group: Group, faces: Faces, plane_count: int, scratch: Array, lanes: Array) -> int:
    sample = take_sample(group, plane_count, scratch)
    if sample.polygon_count < plane_count:
        return NOT_CONVEX
    any_behind = any_in_front = False
    for batch in range(0, plane_count, WIDTH):
        for lane in range(WIDTH):
            set_lane(lanes, lane, face_plane(group, faces, min(batch + lane, group.size - 1)), sample)
        behind, in_front, _ = count_sides(lanes, scratch, sample, group.slack)
        for lane in range(WIDTH):
            any_behind, any_in_front = any_behind or behind[lane] > 0, any_in_front or in_front[lane] > 0
        if any_behind and any_in_front:
            return NOT_CONVEX
    if not (any_behind or any_in_front):  # all in one plane, where file order must hold whichever way they face
        for member in range(1, plane_count):
            if dot(face_plane(group, faces, 0), face_plane(group, faces, member)) < 0:
                return NOT_CONVEX
    return ROOM if any_in_front else SOLID


@inline
def face_plane(group: Group, faces: Faces, member: int) -> Plane:
    return plane_at(faces.planes, group.polygons[group.members[group.start + member]]["source"])
