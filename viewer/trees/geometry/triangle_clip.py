"""The box round the part of a triangle that lies in another box. It errs towards keeping too much.

A corner is a float64 box of no size, so a wall is one lane of a box and a polygon's box is a `minimum`.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    blend,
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
from viewer.trees.geometry.aabb import HIGH, empty_aabb, rounded_down

_ROOM = 16  # each wall adds a corner, and rounding might add more
#: Walls stand back by this share of the triangle's coordinates, which is more than a cut's rounding.
_ALLOWANCE = 1e-13


class Polygon(NamedTuple):
    """Some rows of the scratch space."""

    first: int
    end: int
    allowance: float  # how far the walls stood back


@helper
def new_corners() -> Array:
    """Scratch space for two polygons."""
    return np.zeros((2 * _ROOM + 2, WIDTH))


@inline
def is_empty(box: Lanes) -> bool:
    return not box[0] <= -box[HIGH]


@helper
def clipped_box(triangles: Array, triangle: int, box: Lanes, corners: Array) -> Lanes:
    polygon, union = clip_triangle(triangles, triangle, box, corners), to_float64(empty_aabb())
    for corner in range(polygon.first, polygon.end):
        union = minimum(union, load(corners, corner))
    return maximum(rounded_down(union), box)


@inline
def split_box(polygon: Polygon, box: Lanes, axis: int, position: float, corners: Array) -> tuple[Lanes, Lanes]:
    """The boxes, within a box, round a polygon's parts below and above a plane. Either may be empty."""
    lower = upper = none = to_float64(empty_aabb())
    last = polygon.end - 1
    for corner in range(polygon.first, polygon.end):
        rise, next_rise, crossing = _edge(corners, last, corner, axis, position)
        if (rise < 0) != (next_rise < 0):
            lower, upper = minimum(lower, crossing), minimum(upper, crossing)
        lower = minimum(lower, load(corners, corner) if next_rise <= polygon.allowance else none)
        upper = minimum(upper, load(corners, corner) if next_rise >= -polygon.allowance else none)
        last = corner
    lower_half, upper_half = halves(box, axis, position)
    return maximum(rounded_down(lower), lower_half), maximum(rounded_down(upper), upper_half)


@inline
def halves(box: Lanes, axis: int, position: float) -> tuple[Lanes, Lanes]:
    """A box cut by a plane that passes through it."""
    return blend(1 << HIGH + axis, -position, box), blend(1 << axis, position, box)


@inline
def clip_triangle(triangles: Array, triangle: int, box: Lanes, corners: Array) -> Polygon:
    for corner in range(3):
        for axis in range(3):
            value = triangles[unsigned(triangle), corner, axis]
            corners[corner, axis], corners[corner, HIGH + axis] = value, -value
    whole = minimum(minimum(load(corners, 0), load(corners, 1)), load(corners, 2))
    sizes = half_maxima(magnitude(to_float32(whole)))
    allowance = _ALLOWANCE * max(sizes[0], sizes[HIGH])
    walls = to_float64(box) - allowance
    first, count, crossed = 0, 3, less_than(whole, walls)
    while crossed and count:
        lane = lowest_bit(crossed)
        count = _clip_to_wall(corners, first, count, lane, walls[lane], _ROOM - first)
        first, crossed = _ROOM - first, crossed ^ 1 << lane
    return Polygon(first, first + count, allowance)


@inline
def _clip_to_wall(corners: Array, first: int, count: int, lane: int, wall: float, out: int) -> int:
    last, written = first + count - 1, 0
    for corner in range(first, first + count):
        rise, next_rise, crossing = _edge(corners, last, corner, lane, wall)
        store(corners, out + written, crossing)
        written += (rise < 0) != (next_rise < 0)
        store(corners, out + written, load(corners, corner))
        written, last = min(written + (next_rise >= 0), _ROOM - 2), corner
    return written


@inline
def _edge(corners: Array, start: int, end: int, lane: int, wall: float) -> tuple[float, float, Lanes]:
    """How far each end of an edge is beyond a wall, and where its line meets the wall."""
    rise, next_rise = corners[unsigned(start), unsigned(lane)] - wall, corners[unsigned(end), unsigned(lane)] - wall
    here = load(corners, start)
    return rise, next_rise, here + (load(corners, end) - here) * (rise / (rise - next_rise))
