"""The box round the part of a triangle that lies in another box. It errs towards keeping too much.

A corner is a float64 box of no size, so a wall is one lane of a box and a polygon's box is a `minimum`.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    below,
    blend,
    double,
    half_maxima,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    single,
    store,
)
from viewer.trees.boxes import HIGH, nothing, rounded_down

_ROOM = 16  # each wall adds a corner, and rounding might add more
#: Walls stand back by this share of the triangle's coordinates, which is more than a cut's rounding.
_ALLOWANCE = 1e-13


@helper
def new_corners() -> Array:
    """Scratch space for two polygons."""
    return np.zeros((2 * _ROOM + 2, WIDTH))


@inline
def is_empty(box: Lanes) -> bool:
    return not box[0] <= -box[HIGH]


@helper
def clipped_box(triangles: Array, triangle: int, box: Lanes, corners: Array) -> Lanes:
    first, count, _ = _clip_to_box(triangles, triangle, box, corners)
    union = double(nothing())
    for corner in range(first, first + count):
        union = minimum(union, load(corners, corner))
    return maximum(rounded_down(union), box)


@inline
def split_box(
    triangles: Array, triangle: int, box: Lanes, axis: int, position: float, corners: Array
) -> tuple[Lanes, Lanes]:
    """The boxes round the parts below and above a plane. Either may be empty."""
    first, count, allowance = _clip_to_box(triangles, triangle, box, corners)
    lower = upper = nothing64 = double(nothing())
    last = first + max(count - 1, 0)
    for corner in range(first, first + count):
        here, there = load(corners, last), load(corners, corner)
        rise, next_rise = (
            corners[unsigned(last), unsigned(axis)] - position,
            corners[unsigned(corner), unsigned(axis)] - position,
        )
        lower = minimum(lower, there if next_rise <= allowance else nothing64)
        upper = minimum(upper, there if next_rise >= -allowance else nothing64)
        if (rise < 0) != (next_rise < 0):
            crossing = here + (there - here) * (rise / (rise - next_rise))
            lower, upper = minimum(lower, crossing), minimum(upper, crossing)
        last = corner
    lower_half, upper_half = halves(box, axis, position)
    return maximum(rounded_down(lower), lower_half), maximum(rounded_down(upper), upper_half)


@inline
def halves(box: Lanes, axis: int, position: float) -> tuple[Lanes, Lanes]:
    """A box cut by a plane that passes through it."""
    return blend(1 << HIGH + axis, -position, box), blend(1 << axis, position, box)


@inline
def _clip_to_box(triangles: Array, triangle: int, box: Lanes, corners: Array) -> tuple[int, int, float]:
    """Returns the polygon's first corner, its number of corners, and how far the walls stood back."""
    for corner in range(3):
        for axis in range(3):
            value = triangles[unsigned(triangle), corner, axis]
            corners[corner, axis], corners[corner, HIGH + axis] = value, -value
    whole = minimum(minimum(load(corners, 0), load(corners, 1)), load(corners, 2))
    sizes = half_maxima(magnitude(single(whole)))
    allowance = _ALLOWANCE * max(sizes[0], sizes[HIGH])
    walls = double(box) - allowance
    first, count, crossed = 0, 3, below(whole, walls)
    while crossed and count:
        lane = lowest_bit(crossed)
        count = _clip_to_wall(corners, first, count, lane, walls[lane], _ROOM - first)
        first, crossed = _ROOM - first, crossed ^ 1 << lane
    return first, count, allowance


@inline
def _clip_to_wall(corners: Array, first: int, count: int, lane: int, wall: float, out: int) -> int:
    last, written = first + count - 1, 0
    for corner in range(first, first + count):
        here, there = load(corners, last), load(corners, corner)
        rise, next_rise = (
            corners[unsigned(last), unsigned(lane)] - wall,
            corners[unsigned(corner), unsigned(lane)] - wall,
        )
        store(corners, out + written, here + (there - here) * (rise / (rise - next_rise)))
        written += (rise < 0) != (next_rise < 0)
        store(corners, out + written, there)
        written, last = min(written + (next_rise >= 0), _ROOM - 2), corner
    return written
