"""Planes, convex polygons, and the clipping of a polygon by a plane.

Clipping follows Sutherland and Hodgman, "Reentrant Polygon Clipping" (1974), with a plane that has some thickness.
"""

from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.trees.trace.intersect import Vector

#: A unit normal (x, y, z), which points to the front, and an offset w. The plane is where dot(normal, p) + w = 0.
Plane = tuple[float, float, float, float]
PLANE = np.dtype([("x", float), ("y", float), ("z", float), ("w", float)])
#: An eye in homogeneous coordinates. Its w is 1, or 0 for the eye at infinity of an orthographic view.
Viewpoint = tuple[float, float, float, float]
#: A polygon's corner. `line` names the line on which its next edge lies, so that T-junctions can be found by it.
CORNER = np.dtype([("x", float), ("y", float), ("z", float), ("line", np.int64)])

#: The side of a plane that `clip` keeps.
FRONT = 1
BACK = -1


def points_of(corners: Array) -> Array:
    """CORNERs as plain points, (n, 3)."""
    return corners.view(float).reshape(-1, 4)[:, :3]


def measured_from(origin: Array, viewpoint: Array) -> Viewpoint:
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
    """The area of the triangle between two edges, or zero if it is so thin that its normal is noise."""
    normal = cross(to_b, to_c)
    area = np.sqrt(dot(normal, normal)) / 2
    return area if area > 1e-12 * max(dot(to_b, to_b), dot(to_c, to_c)) else 0.0


@inline
def signed_distance(plane: Plane, point: Vector) -> float:
    """How far a point lies in front of a plane."""
    return dot(plane, point) + plane[3]


@inline
def axis_plane(axis: int, position: float) -> Plane:
    """The plane that is square to an axis at a position along it, and faces up that axis."""
    x = 1.0 if axis == 0 else 0.0
    y = 1.0 if axis == 1 else 0.0
    z = 1.0 if axis == 2 else 0.0
    return x, y, z, -position


@inline
def plane_through(point: Vector, normal: Vector) -> Plane:
    """The plane through a point with a given normal. It is NaN if the normal has no length."""
    scale = 1 / np.sqrt(dot(normal, normal))
    return normal[0] * scale, normal[1] * scale, normal[2] * scale, -dot(normal, point) * scale


@inline
def clip(corners: Array, first: int, count: int, plane: Plane, side: int, slack: float, line: int, out: int) -> int:
    """Write the part of a polygon on one side of a plane at `corners[out:]`, and return its number of corners.

    Corners within `slack` of the plane count as on it. The new edge lies on `line`. Winding is kept, and both sides
    compute the very same new corners.
    """
    # A height is a distance from the plane, positive on the side that is kept.
    written = out
    here = corners[first]
    previous_height = signed_distance(plane, point_of(corners[first + count - 1])) * side
    height = signed_distance(plane, point_of(here)) * side
    for step in range(1, count + 1):
        following = corners[first + (step if step < count else 0)]
        next_height = signed_distance(plane, point_of(following)) * side

        # Keep a corner that is inside. One on the plane goes to the front piece, and to the back piece only if it is
        # next to a corner inside that piece. Otherwise the two would overlap where several in a row are on the plane.
        if height > slack or (height >= -slack and (side == FRONT or max(previous_height, next_height) > slack)):
            next_is_outside = next_height < (-slack if side == FRONT else slack)
            starts_cut = height <= slack and next_is_outside
            set_corner(corners, written, point_of(here), line if starts_cut else here["line"])
            written += 1

        # Add a corner where the edge passes through the plane. If it is on its way out, the cut starts there.
        if min(height, next_height) < -slack and max(height, next_height) > slack:
            t = height / (height - next_height)
            crossing = along(point_of(here), minus(point_of(following), point_of(here)), t)
            set_corner(corners, written, crossing, line if height > 0 else here["line"])
            written += 1

        here = following
        previous_height = height
        height = next_height
    return written - out
