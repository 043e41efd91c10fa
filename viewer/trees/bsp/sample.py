"""A float32 sample of a node's polygons, and SIMD tests of eight planes against it at once.

The search for a plane spends nearly all of its time here. `count_sides` and `count_crossings` give it the terms of its
cost, and `convexity` tells the builder whether a group can be a leaf. A `Lanes` value has one number for each plane.
"""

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
_CORNER = np.dtype(
    [
        ("x", np.float32),
        ("y", np.float32),
        ("z", np.float32),
        ("following", np.int32),  # the next corner round the polygon
        ("exact", np.int32),  # its row among the group's float64 corners
    ]
)
_POLYGON = np.dtype(
    [
        ("first", np.int32),
        ("count", np.int32),
        ("member", np.int32),
        ("cut_by", np.int32),  # a bit for each of the planes last counted
        ("slack", np.float32),  # the group's, unless float32 is too coarse for that
    ]
)
#: The error of a height that is computed in float32, as a share of the largest coordinate.
_HEIGHT_ERROR = 5e-7
#: `Sample.lanes` has a column for each plane. These are the first rows of what it holds.
PLANES = 0  # x, y, z and w
ANCHORS = 4  # x, y and z of each of the corners that the plane was laid through
COSTS = 16
FACE_CORNERS = 4  # only so many corners of a face are looked at for crossings
_FAR = 3e38  # nearly the largest float32

Vectors = tuple[Lanes, Lanes, Lanes]
# The same code serves for a vector in each lane.
dot_each = cast(Callable[[Vectors, Vectors | Vector | Plane], Lanes], dot)
cross_each = cast(Callable[[Vectors, Vectors | Plane], Vectors], cross)
minus_each = cast(Callable[[Vectors, Vectors], Vectors], minus)


class Sample(NamedTuple):
    """Some of a group's polygons, and the eight planes being tried. The arrays are reused from node to node.

    Corners are measured from `origin`, a corner of the polygon with the least slack, so that float32 is precise where
    it matters.
    """

    corners: Array
    polygons: Array
    lanes: Array  # a column for each of the eight planes, with the rows PLANES, ANCHORS and COSTS
    anchors: Array  # the numbers of the corners in the rows from ANCHORS
    owners: Array  # the polygon that each lane's first corner is from
    cut: Array  # the polygons that the best plane so far would cut
    size: int
    origin: Vector


@helper
def empty_sample(leaf_size: int) -> Sample:
    capacity = max(SAMPLE_SIZE, leaf_size)
    corners = np.empty(6 * capacity, _CORNER)
    polygons = np.empty(capacity, _POLYGON)
    lanes = np.zeros((COSTS + 1, WIDTH), np.float32)
    anchors = np.zeros((WIDTH, FACE_CORNERS), np.int32)
    owners = np.zeros(WIDTH, np.int32)
    cut = np.empty(capacity + 1, np.int32)
    return Sample(corners, polygons, lanes, anchors, owners, cut, 0, (0.0, 0.0, 0.0))


@inline
def take_sample(group: Group, wanted: int, sample: Sample) -> tuple[int, Vector]:
    """Up to `wanted` polygons, evenly spread, and as many as fit. Returns their number and origin."""
    origin = point_of(group.corners[polygon_of(group, group.finest_member)["first"]])
    wanted = min(wanted, group.size)
    corner_count = 0
    stride = group.size / wanted
    for number in range(wanted):
        member = int(number * stride)
        polygon = polygon_of(group, member)
        first = polygon["first"]
        count = polygon["count"]
        if corner_count + count > len(sample.corners):
            return number, origin
        entry = sample.polygons[unsigned(number)]
        entry["first"] = corner_count
        entry["count"] = count
        entry["member"] = member
        largest = 0.0
        for corner in range(first, first + count):
            row = sample.corners[unsigned(corner_count)]
            x, y, z = minus(point_of(group.corners[unsigned(corner)]), origin)
            row["x"] = x
            row["y"] = y
            row["z"] = z
            largest = larger(larger(largest, abs(x)), larger(abs(y), abs(z)))
            row["following"] = corner_count + 1
            row["exact"] = corner
            corner_count += 1
        sample.corners[unsigned(corner_count - 1)]["following"] = corner_count - count  # close the ring
        entry["slack"] = larger(group.slack, smaller(group.max_slack, _HEIGHT_ERROR * largest))
    return wanted, origin


@inline
def set_lane(sample: Sample, lane: int, plane: Plane) -> None:
    """Put a plane in a lane, measured from the sample's origin."""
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
    normals = vectors_at(sample.lanes, PLANES)
    offsets = load(sample.lanes, PLANES + 3)
    behind = in_front = across = splat(0.0)
    for number in range(sample.size):
        polygon = sample.polygons[unsigned(number)]
        corner = polygon["first"]
        last = polygon["first"] + polygon["count"] - 1
        lowest = highest = _heights(normals, offsets, sample.corners[unsigned(corner)])
        while True:  # three more corners at a time, so that triangles and quads take the same branches
            for step in range(1, 4):
                height = _heights(normals, offsets, sample.corners[unsigned(min(corner + step, last))])
                lowest = minimum(lowest, height)
                highest = maximum(highest, height)
            corner += 3
            if corner >= last:
                break
        slack = splat(polygon["slack"])
        is_behind = exceeds(splat(0.0) - slack, lowest)  # 1 or 0 in each lane
        is_in_front = exceeds(highest, slack)
        is_cut = is_behind * is_in_front
        behind = behind + is_behind
        in_front = in_front + is_in_front
        across = across + is_cut
        polygon["cut_by"] = less_equal(splat(1.0), is_cut)
    return behind, in_front, across


@inline
def count_crossings(group: Group, face_planes: Array, sample: Sample, wanted: int) -> Lanes:
    """How many of the polygons that a face's plane cuts pass through the face itself, for the lanes in a mask.

    Both meet the line that their planes share, and they cross if their two intervals on it overlap. This is the
    test of Möller, "A Fast Triangle-Triangle Intersection Test" (1997).
    """
    normal = vectors_at(sample.lanes, PLANES)
    offset = load(sample.lanes, PLANES + 3)
    crossings = splat(0.0)
    for number in range(sample.size):
        polygon = sample.polygons[unsigned(number)]
        if not polygon["cut_by"] & wanted:
            continue
        other = face_plane(group, face_planes, polygon["member"])
        line = cross_each(normal, other)
        other_offset = signed_distance(other, sample.origin)

        # How the candidate face passes through the polygon's plane.
        face = _no_passage()
        point = vectors_at(sample.lanes, ANCHORS + 3 * (FACE_CORNERS - 1))
        last = dot_each(point, other) + other_offset, dot_each(line, point)
        for corner in range(FACE_CORNERS):
            point = vectors_at(sample.lanes, ANCHORS + 3 * corner)
            here = dot_each(point, other) + other_offset, dot_each(line, point)
            face = _with_edge(face, last, here)
            last = here

        # How the polygon passes through the candidate plane.
        cut = _no_passage()
        position = point_of(sample.corners[unsigned(polygon["first"] + polygon["count"] - 1)])
        last = dot_each(normal, position) + offset, dot_each(line, position)
        for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
            position = point_of(sample.corners[unsigned(corner)])
            here = dot_each(normal, position) + offset, dot_each(line, position)
            cut = _with_edge(cut, last, here)
            last = here

        overlap = minimum(face.end, cut.end) - maximum(face.start, cut.start)
        depth = minimum(minimum(face.above, face.below), minimum(cut.above, cut.below))
        crossings = crossings + exceeds(minimum(overlap, depth), polygon["slack"])
    return crossings


class _Passage(NamedTuple):
    """How a polygon passes through a plane: over which interval of a line in it, and how far to either side."""

    start: Lanes
    end: Lanes
    above: Lanes
    below: Lanes


@inline
def _no_passage() -> _Passage:
    return _Passage(splat(_FAR), splat(-_FAR), splat(0.0), splat(0.0))


@inline
def _with_edge(passage: _Passage, last: tuple[Lanes, Lanes], here: tuple[Lanes, Lanes]) -> _Passage:
    """Add an edge, each end of which is given as its height over the plane and its place along the line."""
    last_height, last_place = last
    height, place = here
    change = exceeds(last_height, 0.0) - exceeds(height, 0.0)
    passes = change * change  # 1 where the edge passes through the plane, and 0 elsewhere
    point = (place + (last_place - place) * height / (height - last_height)) * passes
    out_of_reach = (passes - 1.0) * _FAR  # moves the point of an edge that does not pass to where it changes nothing
    return _Passage(
        minimum(point - out_of_reach, passage.start),  # `minimum` and `maximum` ignore a NaN in their first argument
        maximum(point + out_of_reach, passage.end),
        maximum(height, passage.above),
        maximum(height * -1.0, passage.below),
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
        # A batch takes faces from all over the group, so that the first is likely to show that it is not convex.
        for lane in range(WIDTH):
            set_lane(sample, lane, face_plane(group, face_planes, min(batch + lane * batches, group.size - 1)))
        behind, in_front, _ = count_sides(sample)
        any_behind |= less_equal(splat(1.0), behind) > 0
        any_in_front |= less_equal(splat(1.0), in_front) > 0
        if any_behind and any_in_front:  # in a solid all are behind each other, and in a room all are in front
            return NOT_CONVEX
    if not (any_behind or any_in_front):  # all in one plane, where file order must hold whichever way they face
        for member in range(1, group.size):
            if dot(face_plane(group, face_planes, 0), face_plane(group, face_planes, member)) < 0:
                return NOT_CONVEX
    wrong_side = BEHIND if any_in_front else IN_FRONT
    if _is_too_coarse(sample, group.slack) and _any_reaches_side(group, faces, wrong_side):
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
def _any_reaches_side(group: Group, faces: Faces, side: int) -> bool:
    """In float64: whether any member reaches to the given side of another's plane."""
    for member in range(group.size):
        plane = face_plane(group, faces.planes, member)
        thickness = thickness_of(faces, polygon_of(group, member)["source"])
        for other in range(group.size):
            if other != member:
                other_side, _ = side_of(group, faces, other, plane, thickness)
                if other_side & side:
                    return True
    return False
