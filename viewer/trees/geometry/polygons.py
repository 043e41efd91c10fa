"""Planes and convex polygons, and the cut of one by the other."""

from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.trees.trace.intersect import Vector

#: The points where x, y, z (a unit normal) and w sum to zero against (x, y, z, 1). The normal points to the front.
Plane = tuple[float, float, float, float]
PLANE = np.dtype([("x", float), ("y", float), ("z", float), ("w", float)])
#: `line` names the straight line on which the edge to the next corner lies. Crack repair matches edges by it.
CORNER = np.dtype([("x", float), ("y", float), ("z", float), ("line", np.int64)])

FRONT, BACK = 1, -1


def points_of(corners: Array) -> Array:
    """CORNERs as plain points, (n, 3)."""
    return corners.view(float).reshape(-1, 4)[:, :3]


def measured_from(origin: Array, viewpoint: Array) -> Plane:
    """A homogeneous point as kernels take it, in the space of planes that are measured from an origin."""
    x, y, z = (viewpoint[:3] - origin * viewpoint[3]).tolist()
    return x, y, z, float(viewpoint[3])


@inline
def point_of(corner: Any) -> Vector:
    return corner["x"], corner["y"], corner["z"]


@inline
def plane_at(planes: Array, row: int) -> Plane:
    plane = planes[unsigned(row)]
    return plane["x"], plane["y"], plane["z"], plane["w"]


@inline
def set_plane(planes: Array, row: int, plane: Plane) -> None:
    planes[row]["x"], planes[row]["y"], planes[row]["z"], planes[row]["w"] = plane


@inline
def set_corner(corners: Array, row: int, point: Vector, line: int) -> None:
    corners[row]["x"], corners[row]["y"], corners[row]["z"] = point
    corners[row]["line"] = line


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def along(start: Vector, step: Vector, times: float) -> Vector:
    return start[0] + step[0] * times, start[1] + step[1] * times, start[2] + step[2] * times


@inline
def dot(a: Vector | Plane, b: Vector | Plane) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector | Plane, b: Vector | Plane) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def area_of(to_b: Vector, to_c: Vector) -> float:
    """Of the triangle between two edges; zero if it is so thin that its normal is noise."""
    normal = cross(to_b, to_c)
    area = np.sqrt(dot(normal, normal)) / 2
    return area if area > 1e-12 * max(dot(to_b, to_b), dot(to_c, to_c)) else 0.0


@inline
def signed_distance(plane: Plane, point: Vector) -> float:
    """How far a point lies in front of a plane."""
    return dot(plane, point) + plane[3]


@inline
def axis_plane(axis: int, position: float) -> Plane:
    return 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), -position


@inline
def plane_through(point: Vector, normal: Vector) -> Plane:
    """Not a number if the normal has no length."""
    scale = 1 / np.sqrt(dot(normal, normal))
    return normal[0] * scale, normal[1] * scale, normal[2] * scale, -dot(normal, point) * scale


@inline
def clip(corners: Array, first: int, count: int, plane: Plane, side: int, slack: float, line: int, out: int) -> int:
    """Write the part of a polygon on one side of a plane at `corners[out:]`, and return its number of corners.

    Corners within `slack` of the plane count as on it. The new edge lies on `line`. Winding is kept, and both sides
    compute the very same new corners.
    """
    written = out
    here = corners[first]
    last_height, here_height = (
        signed_distance(plane, point_of(corners[first + count - 1])) * side,
        signed_distance(plane, point_of(here)) * side,
    )
    for step in range(1, count + 1):
        there = corners[first + (step if step < count else 0)]
        there_height = signed_distance(plane, point_of(there)) * side
        # Of several corners in a row on the plane, the back takes only its neighbour, or the pieces would overlap.
        if here_height > slack or (here_height >= -slack and (side == FRONT or max(last_height, there_height) > slack)):
            along_cut = here_height <= slack and there_height < (-slack if side == FRONT else slack)
            set_corner(corners, written, point_of(here), line if along_cut else here["line"])
            written += 1
        if min(here_height, there_height) < -slack and max(here_height, there_height) > slack:
            share = here_height / (here_height - there_height)
            crossing = along(point_of(here), minus(point_of(there), point_of(here)), share)
            set_corner(corners, written, crossing, line if here_height > 0 else here["line"])
            written += 1
        here, last_height, here_height = there, here_height, there_height
    return written - out
