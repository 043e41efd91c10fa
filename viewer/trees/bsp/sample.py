"""Some of a group's polygons in float32, and what eight planes at once would do to them."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import WIDTH, Lanes, exceeds, less_equal, load, maximum, minimum, splat
from viewer.trees.bsp.classify import (
    BEHIND,
    IN_FRONT,
    NOT_CONVEX,
    ROOM,
    SOLID,
    Group,
    face_plane,
    larger,
    polygon_of,
    side_of,
    smaller,
    thickness_of,
)
from viewer.trees.bsp.fragments import Faces
from viewer.trees.geometry.polygons import Plane, cross, dot, minus, point_of, signed_distance
from viewer.trees.trace.intersect import Vector

SAMPLE_SIZE = 512
#: `following` is the next corner round the polygon, and `exact` the row among the group's corners.
_CORNER = np.dtype([*((axis, np.float32) for axis in "xyz"), ("following", np.int32), ("exact", np.int32)])
#: `cut_by` has a bit for each of the planes last counted. `slack` is the group's, unless float32 is too coarse for it.
_POLYGON = np.dtype([*((name, np.int32) for name in ("first", "count", "member", "cut_by")), ("slack", np.float32)])
#: The error of a height that is computed in float32, as a share of the largest coordinate.
_HEIGHT_ERROR = 5e-7
#: Rows of `Sample.lanes`: a plane in each column, the corners that it was laid through, and its cost.
PLANES, ANCHORS, COSTS = 0, 4, 16
FACE_CORNERS = 4  # of a face, only so many are looked at for crossings
_FAR = 3e38

Vectors = tuple[Lanes, Lanes, Lanes]
# The same code serves for a vector in each lane.
dot_each = cast(Callable[[Vectors, Vectors | Vector | Plane], Lanes], dot)
cross_each = cast(Callable[[Vectors, Vectors | Plane], Vectors], cross)
minus_each = cast(Callable[[Vectors, Vectors], Vectors], minus)


class Sample(NamedTuple):
    """Measured from a corner of the finest polygon, so float32 will do. The arrays are reused from node to node."""

    corners: Array
    polygons: Array
    lanes: Array
    anchors: Array  # the numbers of the corners in the rows from ANCHORS
    owners: Array  # the polygon that each lane's first corner is from
    cut: Array  # the polygons that the best plane so far would cut
    size: int
    origin: Vector


@helper
def empty_sample(leaf_size: int) -> Sample:
    room = max(SAMPLE_SIZE, leaf_size)
    corners, polygons, lanes = np.empty(6 * room, _CORNER), np.empty(room, _POLYGON), np.zeros((COSTS + 1, WIDTH), "f4")
    anchors, owners, cut = (
        np.zeros((WIDTH, FACE_CORNERS), np.int32),
        np.zeros(WIDTH, np.int32),
        np.empty(room + 1, np.int32),
    )
    return Sample(corners, polygons, lanes, anchors, owners, cut, 0, (0.0, 0.0, 0.0))


@inline
def take_sample(group: Group, wanted: int, sample: Sample) -> tuple[int, Vector]:
    """Up to `wanted` polygons, evenly spread, and as many as there is room for. Returns their number and origin."""
    origin = point_of(group.corners[polygon_of(group, group.finest_member)["first"]])
    wanted, length = min(wanted, group.size), 0
    stride = group.size / wanted
    for number in range(wanted):
        member = int(number * stride)
        polygon = polygon_of(group, member)
        first, count = polygon["first"], polygon["count"]
        if length + count > len(sample.corners):
            return number, origin
        entry = sample.polygons[unsigned(number)]
        entry["first"], entry["count"], entry["member"] = length, count, member
        largest = 0.0
        for corner in range(first, first + count):
            row = sample.corners[unsigned(length)]
            x, y, z = minus(point_of(group.corners[unsigned(corner)]), origin)
            row["x"], row["y"], row["z"] = x, y, z
            largest = larger(larger(largest, abs(x)), larger(abs(y), abs(z)))
            row["following"], row["exact"], length = length + 1, corner, length + 1
        sample.corners[unsigned(length - 1)]["following"] = length - count
        entry["slack"] = larger(group.slack, smaller(group.coarsest, _HEIGHT_ERROR * largest))
    return wanted, origin


@inline
def set_lane(sample: Sample, lane: int, plane: Plane) -> None:
    sample.lanes[PLANES, lane], sample.lanes[PLANES + 1, lane], sample.lanes[PLANES + 2, lane] = plane[:3]
    sample.lanes[PLANES + 3, lane] = signed_distance(plane, sample.origin)


@inline
def vectors_at(lanes: Array, row: int) -> Vectors:
    return load(lanes, row), load(lanes, row + 1), load(lanes, row + 2)


@inline
def _heights(normals: Vectors, offsets: Lanes, corner: Any) -> Lanes:
    """A corner's height over each of eight planes."""
    x, y, z = normals
    heights: Lanes = (x * corner["x"] + y * corner["y"]) + (z * corner["z"] + offsets)
    return heights


@inline
def count_sides(sample: Sample) -> tuple[Lanes, Lanes, Lanes]:
    """For eight planes: how many polygons reach behind, how many in front, and how many do both."""
    normals, offsets = vectors_at(sample.lanes, PLANES), load(sample.lanes, PLANES + 3)
    behind = in_front = across = splat(0.0)
    for number in range(sample.size):
        polygon = sample.polygons[unsigned(number)]
        at, last = polygon["first"], polygon["first"] + polygon["count"] - 1
        lowest = highest = _heights(normals, offsets, sample.corners[unsigned(at)])
        while True:  # three more corners at a time, so that triangles and quads take the same branches
            for step in range(1, 4):
                rise = _heights(normals, offsets, sample.corners[unsigned(min(at + step, last))])
                lowest, highest = minimum(lowest, rise), maximum(highest, rise)
            at += 3
            if at >= last:
                break
        slack = splat(polygon["slack"])
        back, front = exceeds(splat(0.0) - slack, lowest), exceeds(highest, slack)
        behind, in_front, across = behind + back, in_front + front, across + back * front
        polygon["cut_by"] = less_equal(splat(1.0), back * front)
    return behind, in_front, across


@inline
def count_crossings(group: Group, face_planes: Array, sample: Sample, wanted: int) -> Lanes:
    """How many of the polygons that a face's plane cuts pass through the face itself, for the lanes in a mask.

    Both meet the line that their planes share, and they cross if the two stretches of it overlap.
    """
    normal, offset = vectors_at(sample.lanes, PLANES), load(sample.lanes, PLANES + 3)
    crossings = splat(0.0)
    for number in range(sample.size):
        polygon = sample.polygons[unsigned(number)]
        if not polygon["cut_by"] & wanted:
            continue
        other = face_plane(group, face_planes, polygon["member"])
        line, other_offset = cross_each(normal, other), signed_distance(other, sample.origin)

        face = _no_passage()
        point = vectors_at(sample.lanes, ANCHORS + 3 * (FACE_CORNERS - 1))
        last = dot_each(point, other) + other_offset, dot_each(line, point)
        for corner in range(FACE_CORNERS):
            point = vectors_at(sample.lanes, ANCHORS + 3 * corner)
            here = dot_each(point, other) + other_offset, dot_each(line, point)
            face, last = _with_edge(face, last, here), here

        cut = _no_passage()
        spot = point_of(sample.corners[unsigned(polygon["first"] + polygon["count"] - 1)])
        last = dot_each(normal, spot) + offset, dot_each(line, spot)
        for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
            spot = point_of(sample.corners[unsigned(corner)])
            here = dot_each(normal, spot) + offset, dot_each(line, spot)
            cut, last = _with_edge(cut, last, here), here

        overlap = minimum(face.end, cut.end) - maximum(face.start, cut.start)
        depth = minimum(minimum(face.above, face.below), minimum(cut.above, cut.below))
        crossings = crossings + exceeds(minimum(overlap, depth), polygon["slack"])
    return crossings


class _Passage(NamedTuple):
    """How a polygon passes through a plane: over which stretch of a line in it, and how far to either side."""

    start: Lanes
    end: Lanes
    above: Lanes
    below: Lanes


@inline
def _no_passage() -> _Passage:
    return _Passage(splat(_FAR), splat(-_FAR), splat(0.0), splat(0.0))


@inline
def _with_edge(passage: _Passage, last: tuple[Lanes, Lanes], here: tuple[Lanes, Lanes]) -> _Passage:
    """Each end of the edge is given as its height over the plane and its place along the line."""
    (last_rise, last_place), (rise, place) = last, here
    change = exceeds(last_rise, 0.0) - exceeds(rise, 0.0)
    passes = change * change
    point, out_of_reach = (place + (last_place - place) * rise / (rise - last_rise)) * passes, (passes - 1.0) * _FAR
    return _Passage(
        minimum(point - out_of_reach, passage.start),  # these pass over a NaN on the left
        maximum(point + out_of_reach, passage.end),
        maximum(rise, passage.above),
        maximum(rise * -1.0, passage.below),
    )


@inline
def convexity(group: Group, faces: Faces, sample: Sample) -> int:
    """SOLID or ROOM if no polygon's plane has others on both of its sides, and all agree; otherwise NOT_CONVEX.

    A ray meets such a set at most twice, once from each side, so facing alone orders it.
    """
    if sample.size < group.size:
        return NOT_CONVEX
    face_planes = faces.planes
    any_behind = any_in_front = False
    batches = (group.size + WIDTH - 1) // WIDTH
    for batch in range(batches):
        for lane in range(WIDTH):
            set_lane(sample, lane, face_plane(group, face_planes, min(batch + lane * batches, group.size - 1)))
        behind, in_front, _ = count_sides(sample)
        any_behind |= less_equal(splat(1.0), behind) > 0
        any_in_front |= less_equal(splat(1.0), in_front) > 0
        if any_behind and any_in_front:
            return NOT_CONVEX
    if not (any_behind or any_in_front):  # all in one plane, where file order must hold whichever way they face
        for member in range(1, group.size):
            if dot(face_plane(group, face_planes, 0), face_plane(group, face_planes, member)) < 0:
                return NOT_CONVEX
    if _is_too_coarse(sample, group.slack) and _any_face_has(group, faces, BEHIND if any_in_front else IN_FRONT):
        return NOT_CONVEX
    return ROOM if any_in_front else SOLID


@inline
def _is_too_coarse(sample: Sample, slack: float) -> bool:
    """Whether float32 may have hidden that a large polygon crosses the plane of a small one."""
    coarsest = 0.0
    for number in range(sample.size):
        coarsest = max(coarsest, sample.polygons[number]["slack"])
    return bool(coarsest > np.float32(slack))


@inline
def _any_face_has(group: Group, faces: Faces, side: int) -> bool:
    """In float64: whether any member reaches to the given side of another's plane."""
    for member in range(group.size):
        plane = face_plane(group, faces.planes, member)
        thickness = thickness_of(faces, polygon_of(group, member)["source"])
        for other in range(group.size):
            if other != member and side_of(group, faces, other, plane, thickness)[0] & side:
                return True
    return False
