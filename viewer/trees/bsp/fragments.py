"""The convex polygons that a BSP is built from. Each remembers the triangle that it was cut out of."""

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
from viewer.trees.trace.intersect import Vector
from viewer.trees.tree import Soup

POLYGON = np.dtype([("first", np.int32), ("count", np.int32), ("source", np.int32)])

#: However large the scene, a triangle's slack is no more than the sliver share of this many times its own size,
OWN_SIZE_SLACK = 1000
#: nor of this many times its largest coordinate.
COORDINATE_SLACK = 100
#: How far rounding to float32 can move the corners of a face apart, as a share of their coordinates.
FLOAT32_ROUNDING = 2.5e-7
_SHARE = 32_768  # polygons that are worth a task of their own


class Fragments(NamedTuple):
    """A triangle's edge lies on a line named after its two ends, as its neighbour's does. Cuts have negative lines."""

    polygons: Array
    corners: Array


class Faces(NamedTuple):
    """What every fragment inherits, by the number of its triangle. Its plane is never computed again."""

    planes: Array
    areas: Array
    slack: Array  # how far a plane may be crossed near it without a cut
    rounding: Array  # how far it may lie from the plane that it was modelled in


def describe_faces(soup: Soup, sliver: float) -> Faces:
    return _describe(soup.triangles, soup.origin, sliver, float((soup.box[1] - soup.box[0]).max()))


@kernel
def _describe(triangles: Array, origin: Array, sliver: float, extent: float) -> Faces:
    count = len(triangles)
    faces = Faces(np.empty(count, PLANE), np.empty(count), np.empty(count), np.empty(count))
    for at in range(count):
        a = corner_of(triangles, at, 0)
        to_b, to_c = minus(corner_of(triangles, at, 1), a), minus(corner_of(triangles, at, 2), a)
        set_plane(faces.planes, at, plane_through(a, cross(to_b, to_c)))
        faces.areas[at] = area_of(to_b, to_c)

        size = np.sqrt(max(dot(to_b, to_b), dot(to_c, to_c)))
        largest = _largest_coordinate(triangles, at, origin)
        faces.slack[at] = sliver * min(extent, OWN_SIZE_SLACK * size, COORDINATE_SLACK * largest)

        faces.rounding[at] = FLOAT32_ROUNDING * largest
        for axis in range(3):
            if to_b[axis] == 0 and to_c[axis] == 0:  # square to an axis: rounding the other two leaves it in its plane
                faces.rounding[at] = FLOAT32_ROUNDING * abs(a[axis] + origin[axis])
    return faces


@inline
def _largest_coordinate(triangles: Array, triangle: int, origin: Array) -> float:
    largest = 0.0
    for corner in range(3):
        for axis in range(3):
            largest = max(largest, abs(triangles[triangle, corner, axis] + origin[axis]))
    return largest


def whole_triangles(triangles: Array, numbers: Array, room: float) -> Fragments:
    """Packed, with a share of `room` to spare after them."""
    rows = len(numbers) + int(room * len(numbers))
    fragments, shares = Fragments(np.empty(rows, POLYGON), np.empty(3 * rows, CORNER)), range(0, len(numbers), _SHARE)
    parallel_map(lambda start: _fill(fragments, start, triangles, numbers[start : start + _SHARE]), shares)
    return fragments


@kernel
def _fill(fragments: Fragments, start: int, triangles: Array, numbers: Array) -> None:
    for row, at in enumerate(numbers, start):
        polygon = fragments.polygons[row]
        polygon["first"], polygon["count"], polygon["source"] = 3 * row, 3, at
        last = _name_of(corner_of(triangles, at, 0))
        for k in (2, 1, 0):
            name = _name_of(corner_of(triangles, at, k))
            set_corner(fragments.corners, 3 * row + k, corner_of(triangles, at, k), name + last)
            last = name


@inline
def corner_of(triangles: Array, triangle: int, k: int) -> Vector:
    return triangles[triangle, k, 0], triangles[triangle, k, 1], triangles[triangle, k, 2]


@inline
def _name_of(point: Vector) -> int:
    name = 0
    for coordinate in point:
        name = scramble(name ^ int(np.float64(coordinate + 0.0).view(np.int64)))  # adding zero turns -0 into 0
    return name


@kernel
def packed(polygons: Array, corners: Array, chosen: Array, room: float) -> Fragments:
    """Some polygons with their corners in order and nothing between them, and a share of `room` to spare."""
    total = 0
    for at in chosen:
        total += polygons[at]["count"]
    rows, written = len(chosen) + int(room * len(chosen)), 0
    result = Fragments(np.empty(rows, POLYGON), np.empty(total + int(room * total), CORNER))
    for row, at in enumerate(chosen):
        result.polygons[row] = polygons[at]
        result.polygons[row]["first"] = written
        for corner in range(polygons[at]["first"], polygons[at]["first"] + polygons[at]["count"]):
            result.corners[written] = corners[corner]
            written += 1
    return result


def joined(parts: list[Fragments]) -> Fragments:
    """Packed fragments laid end to end."""
    rows, starts = (offsets([len(table) for table in tables]).tolist() for tables in zip(*parts, strict=True))
    whole = Fragments(np.empty(rows[-1], POLYGON), np.empty(starts[-1], CORNER))
    parallel_map(lambda at: _copy(parts[at], whole, rows[at], starts[at]), range(len(parts)))
    return whole


@kernel
def _copy(part: Fragments, whole: Fragments, first_row: int, first_corner: int) -> None:
    for row in range(len(part.polygons)):
        whole.polygons[first_row + row] = part.polygons[row]
        whole.polygons[first_row + row]["first"] += first_corner
    for corner in range(len(part.corners)):
        whole.corners[first_corner + corner] = part.corners[corner]


def cut_edges(fragments: Fragments, shown: Array | None = None) -> tuple[Array, Array]:
    """The starts and ends of the edges that cuts made, in packed fragments; if a mask is given, in its polygons."""
    polygons, corners = fragments
    following = polygon_edges(polygons["count"])
    cut = (corners["line"] < 0) & (True if shown is None else np.repeat(shown, polygons["count"]))
    return points_of(corners)[cut], points_of(corners)[following[cut]]
