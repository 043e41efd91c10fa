"""The convex polygons that a BSP is built from, and what each inherits from the triangle that it was cut out of.

A *fragment* is such a polygon: at first a whole triangle, and later perhaps a piece of one. A table of fragments is
*packed* if their corners follow each other in order, with no gaps.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets, polygon_edges
from viewer.base.jit import inline, kernel
from viewer.base.tables import scramble
from viewer.base.threads import parallel_map
from viewer.trees.geometry.polygons import (
    CORNER,
    PLANE,
    area_of,
    cross,
    dot,
    minus,
    plane_through,
    points_of,
    set_corner,
    set_plane,
)
from viewer.trees.soup import Soup
from viewer.trees.trace.intersect import Vector

#: A polygon has `count` corners from `first`, and is part of the triangle `source`.
POLYGON = np.dtype([("first", np.int32), ("count", np.int32), ("source", np.int32)])

#: A triangle's slack is the `sliver` parameter times the least of three lengths: the scene's extent, this many times
#: its own size,
OWN_SIZE_SLACK = 1000
#: and this many times its largest coordinate.
COORDINATE_SLACK = 100
#: How far rounding to float32 can move the corners of a face apart, as a share of their coordinates.
FLOAT32_ROUNDING = 2.5e-7
_POLYGONS_PER_TASK = 32_768


class Fragments(NamedTuple):
    """Polygons and their corners. Each corner has an integer that names the line of the edge that leaves it.

    A triangle's edge is named by a hash of its two ends, so its neighbour across that edge finds the same name. The
    edges that cuts make have negative names. `t_junctions` uses the names to find the edges that share a line.
    """

    polygons: Array
    corners: Array


class Faces(NamedTuple):
    """What every fragment inherits, indexed by its triangle. A thin fragment could not give an accurate plane."""

    planes: Array
    areas: Array
    slack: Array  # how far a plane may be crossed near it without a cut
    rounding: Array  # how far it may lie from the plane that it was modelled in


def describe_faces(soup: Soup, sliver: float) -> Faces:
    low, high = soup.box
    extent = float((high - low).max())
    return _describe(soup.triangles, soup.origin, sliver, extent)


@kernel
def _describe(triangles: Array, origin: Array, sliver: float, extent: float) -> Faces:
    count = len(triangles)
    faces = Faces(np.empty(count, PLANE), np.empty(count), np.empty(count), np.empty(count))
    for triangle in range(count):
        a = corner_of(triangles, triangle, 0)
        to_b = minus(corner_of(triangles, triangle, 1), a)
        to_c = minus(corner_of(triangles, triangle, 2), a)
        set_plane(faces.planes, triangle, plane_through(a, cross(to_b, to_c)))
        faces.areas[triangle] = area_of(to_b, to_c)

        size = np.sqrt(max(dot(to_b, to_b), dot(to_c, to_c)))
        largest = _largest_coordinate(triangles, triangle, origin)
        faces.slack[triangle] = sliver * min(extent, OWN_SIZE_SLACK * size, COORDINATE_SLACK * largest)

        faces.rounding[triangle] = FLOAT32_ROUNDING * largest
        for axis in range(3):
            if to_b[axis] == 0 and to_c[axis] == 0:  # square to an axis: rounding the other two leaves it in its plane
                faces.rounding[triangle] = FLOAT32_ROUNDING * abs(a[axis] + origin[axis])
    return faces


@inline
def _largest_coordinate(triangles: Array, triangle: int, origin: Array) -> float:
    largest = 0.0
    for corner in range(3):
        for axis in range(3):
            largest = max(largest, abs(triangles[triangle, corner, axis] + origin[axis]))
    return largest


def whole_triangles(triangles: Array, numbers: Array, room: float) -> Fragments:
    """The triangles with the given numbers as packed fragments, with a share of `room` to spare after them."""
    rows = len(numbers) + int(room * len(numbers))
    fragments = Fragments(np.empty(rows, POLYGON), np.empty(3 * rows, CORNER))

    def fill_from(start: int) -> None:
        _fill(fragments, start, triangles, numbers[start : start + _POLYGONS_PER_TASK])

    parallel_map(fill_from, range(0, len(numbers), _POLYGONS_PER_TASK))
    return fragments


@kernel
def _fill(fragments: Fragments, start: int, triangles: Array, numbers: Array) -> None:
    for row, triangle in enumerate(numbers, start):
        polygon = fragments.polygons[row]
        polygon["first"] = 3 * row
        polygon["count"] = 3
        polygon["source"] = triangle
        next_hash = _hash_point(corner_of(triangles, triangle, 0))
        for k in (2, 1, 0):
            point = corner_of(triangles, triangle, k)
            point_hash = _hash_point(point)
            line = point_hash + next_hash  # a sum is the same in either direction
            set_corner(fragments.corners, 3 * row + k, point, line)
            next_hash = point_hash


@inline
def corner_of(triangles: Array, triangle: int, k: int) -> Vector:
    return triangles[triangle, k, 0], triangles[triangle, k, 1], triangles[triangle, k, 2]


@inline
def _hash_point(point: Vector) -> int:
    result = 0
    for coordinate in point:
        bits = np.float64(coordinate + 0.0).view(np.int64)  # adding zero turns -0 into 0
        result = scramble(result ^ int(bits))
    return result


@kernel
def packed(polygons: Array, corners: Array, chosen: Array, room: float) -> Fragments:
    """Some polygons with their corners in order and nothing between them, and a share of `room` to spare."""
    total = 0
    for polygon in chosen:
        total += polygons[polygon]["count"]
    rows = len(chosen) + int(room * len(chosen))
    written = 0
    result = Fragments(np.empty(rows, POLYGON), np.empty(total + int(room * total), CORNER))
    for row, polygon in enumerate(chosen):
        result.polygons[row] = polygons[polygon]
        result.polygons[row]["first"] = written
        for corner in range(polygons[polygon]["first"], polygons[polygon]["first"] + polygons[polygon]["count"]):
            result.corners[written] = corners[corner]
            written += 1
    return result


def joined(parts: list[Fragments]) -> Fragments:
    """Packed fragments laid end to end."""
    rows = offsets([len(part.polygons) for part in parts]).tolist()
    corners = offsets([len(part.corners) for part in parts]).tolist()
    whole = Fragments(np.empty(rows[-1], POLYGON), np.empty(corners[-1], CORNER))
    parallel_map(lambda part: _copy(parts[part], whole, rows[part], corners[part]), range(len(parts)))
    return whole


@kernel
def _copy(part: Fragments, whole: Fragments, first_row: int, first_corner: int) -> None:
    for row in range(len(part.polygons)):
        whole.polygons[first_row + row] = part.polygons[row]
        whole.polygons[first_row + row]["first"] += first_corner
    for corner in range(len(part.corners)):
        whole.corners[first_corner + corner] = part.corners[corner]


def cut_edges(fragments: Fragments, shown: Array | None = None) -> tuple[Array, Array]:
    """The starts and ends of the edges that cuts made, in packed fragments. `shown` is a mask of the polygons."""
    polygons, corners = fragments
    following = polygon_edges(polygons["count"])
    cut = corners["line"] < 0
    if shown is not None:
        cut = cut & np.repeat(shown, polygons["count"])
    return points_of(corners)[cut], points_of(corners)[following[cut]]
