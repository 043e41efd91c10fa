"""Finds the box round the part of a triangle that lies inside another box, erring towards keeping too much.

The triangle is clipped to one wall of the box after another, as in Sutherland and Hodgman, "Reentrant Polygon
Clipping" (1974).

Each vertex is held as a float64 box of no size (see `aabb`). The box round a polygon is then the `minimum` of its
vertices, and all six walls are alike: a vertex is inside a wall when its value in that wall's lane is no smaller.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    half_maxima,
    less_than,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    store,
    to_float32,
    to_float64,
)
from viewer.trees.geometry.aabb import HIGH, empty_aabb, round_outwards, split_aabb

#: Each of the six walls adds at most one vertex to the triangle's three, but rounding might add more.
_MAX_VERTICES = 16
#: The walls move outwards by this fraction of the triangle's coordinates, which is more than a cut's rounding error.
_RELATIVE_TOLERANCE = 1e-13


class Polygon(NamedTuple):
    """A clipped triangle. Its vertices are the rows from `start` to `end` of the clip buffer."""

    start: int
    end: int
    tolerance: float  # how far the walls were moved outwards


@helper
def new_clip_buffer() -> Array:
    """Scratch space for two polygons. Clipping to a wall reads one and writes the other."""
    return np.zeros((2 * _MAX_VERTICES + 2, WIDTH))


@helper
def clipped_bounds(triangles: Array, triangle: int, box: Lanes, vertices: Array) -> Lanes:
    """The box round the part of a triangle that is inside `box`. It may be empty."""
    polygon = clip_triangle(triangles, triangle, box, vertices)
    bounds = to_float64(empty_aabb())
    for vertex in range(polygon.start, polygon.end):
        bounds = minimum(bounds, load(vertices, vertex))
    return maximum(round_outwards(bounds), box)


@inline
def split_polygon_bounds(
    polygon: Polygon, box: Lanes, axis: int, position: float, vertices: Array
) -> tuple[Lanes, Lanes]:
    """The boxes round a polygon's parts below and above a plane, both kept within `box`. Either may be empty."""
    empty = to_float64(empty_aabb())
    below = empty
    above = empty
    previous = polygon.end - 1
    for vertex in range(polygon.start, polygon.end):
        previous_distance, distance, crossing = _intersect_edge(vertices, previous, vertex, axis, position)
        if (previous_distance < 0) != (distance < 0):
            below = minimum(below, crossing)
            above = minimum(above, crossing)
        # A vertex within the tolerance of the plane belongs to both sides.
        below = minimum(below, load(vertices, vertex) if distance <= polygon.tolerance else empty)
        above = minimum(above, load(vertices, vertex) if distance >= -polygon.tolerance else empty)
        previous = vertex
    box_below, box_above = split_aabb(box, axis, position)
    return maximum(round_outwards(below), box_below), maximum(round_outwards(above), box_above)


@inline
def clip_triangle(triangles: Array, triangle: int, box: Lanes, vertices: Array) -> Polygon:
    """Clip a triangle to a box, leaving the polygon in `vertices`, which comes from `new_clip_buffer`."""
    for vertex in range(3):
        for axis in range(3):
            value = triangles[unsigned(triangle), vertex, axis]
            vertices[vertex, axis] = value
            vertices[vertex, HIGH + axis] = -value
    bounds = minimum(minimum(load(vertices, 0), load(vertices, 1)), load(vertices, 2))
    largest = half_maxima(magnitude(to_float32(bounds)))
    tolerance = _RELATIVE_TOLERANCE * max(largest[0], largest[HIGH])
    walls = to_float64(box) - tolerance

    start = 0
    count = 3
    crossed_walls = less_than(bounds, walls)
    while crossed_walls and count:
        lane = lowest_bit(crossed_walls)
        crossed_walls ^= 1 << lane
        other_half = _MAX_VERTICES - start
        count = _clip_to_wall(vertices, start, count, lane, walls[lane], other_half)
        start = other_half
    return Polygon(start, start + count, tolerance)


@inline
def _clip_to_wall(vertices: Array, start: int, count: int, lane: int, wall: float, output: int) -> int:
    """Write the part of a polygon that is inside a wall to the rows from `output`, and return its number of vertices.

    To avoid branches, every point is stored, but `written` moves past only those that are to be kept.
    """
    written = 0
    previous = start + count - 1
    for vertex in range(start, start + count):
        previous_distance, distance, crossing = _intersect_edge(vertices, previous, vertex, lane, wall)
        store(vertices, output + written, crossing)
        written += (previous_distance < 0) != (distance < 0)
        store(vertices, output + written, load(vertices, vertex))
        written += distance >= 0
        written = min(written, _MAX_VERTICES - 2)
        previous = vertex
    return written


@inline
def _intersect_edge(vertices: Array, start: int, end: int, lane: int, wall: float) -> tuple[float, float, Lanes]:
    """The signed distances of an edge's two ends from a wall, and the point where its line meets the wall."""
    start_distance = vertices[unsigned(start), unsigned(lane)] - wall
    end_distance = vertices[unsigned(end), unsigned(lane)] - wall
    fraction = start_distance / (start_distance - end_distance)
    origin = load(vertices, start)
    crossing = origin + (load(vertices, end) - origin) * fraction
    return start_distance, end_distance, crossing
