"""Tests of rays against single triangles, with bounds on what float32 arithmetic could have made of each.

The test is that of Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection" (1997), in float64. Its
terms are triple products, so the rounding error of each is at most a few ulps of the product of its vectors' lengths.
The same bound holds for the other usual tests, such as Woop's and the Plücker test.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.captured.rays import CapturedRays

#: The relative error that a float32 tracer is allowed. It is several roundings, with room for an instance's transform.
FLOAT32_ERROR = 8 * 2.0**-24


class TriangleTests(NamedTuple):
    """One entry for each pair of a ray and a triangle."""

    t: Array  # where the ray meets the triangle's plane
    t_error: Array
    surely_inside: Array  # every correct tracer finds that the ray's line passes through the triangle
    maybe_inside: Array  # some correct tracer might
    from_behind: Array
    position_error: Array  # how well the ray's place is known, in the scene's units


def intersect_with_error(rays: CapturedRays, rows: Array, triangles: Array) -> TriangleTests:
    """Test each of some rays against its own triangle. `triangles` has the shape (len(rows), 3, 3), in world space."""
    origins = rays.origins[rows]
    directions = rays.directions[rows]
    edge1 = triangles[:, 1] - triangles[:, 0]
    edge2 = triangles[:, 2] - triangles[:, 0]
    to_origin = origins - triangles[:, 0]

    # These are the barycentric coordinates, not yet divided by the determinant.
    p = np.cross(directions, edge2)
    q = np.cross(to_origin, edge1)
    determinant = _dot(edge1, p)
    side = np.where(determinant < 0, -1.0, 1.0)
    u = _dot(to_origin, p) * side
    v = _dot(directions, q) * side
    w = np.abs(determinant) - u - v
    least = np.minimum(np.minimum(u, v), w)

    longest_edge = np.maximum(np.maximum(lengths(edge1), lengths(edge2)), lengths(edge2 - edge1))
    coordinate_size = lengths(origins) + lengths(triangles[:, 0]) + longest_edge
    position_error = error_of_position(rays, coordinate_size, lengths(directions))
    edge_error = position_error * longest_edge * lengths(directions)
    return TriangleTests(
        t=_dot(edge2, q) / determinant,
        t_error=position_error * longest_edge**2 / np.abs(determinant) + rays.rounding.absolute,
        surely_inside=least > edge_error,
        maybe_inside=least >= -edge_error,
        from_behind=determinant < 0,
        position_error=position_error,
    )


def error_of_position(rays: CapturedRays, coordinate_size: Array, direction_length: Array) -> Array:
    """How far a point on a ray may be from where the tracer had it, where coordinates are about this large."""
    relative = FLOAT32_ERROR + 2 * rays.rounding.relative
    # An error in the direction grows with t.
    absolute = 2 * rays.rounding.absolute * (1 + coordinate_size / direction_length)
    error: Array = relative * coordinate_size + absolute
    return error


def lengths(vectors: Array) -> Array:
    return np.sqrt(_dot(vectors, vectors))


def _dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("ij,ij->i", a, b)
    return products
