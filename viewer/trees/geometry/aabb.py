"""Axis-aligned bounding boxes (AABBs) as the builders hold them: one SIMD value of eight lanes each.

    lane:   0      1      2      3    4        5        6        7
            low x  low y  low z  0    -high x  -high y  -high z  0

Because the high corner is negated, the union of two boxes is one `minimum` and their intersection is one `maximum`.
A point is held as a box of no size, so the same `minimum` adds it to a box.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.halves import first_halves, load_vertices, second_halves
from viewer.base.jit import inline, kernel
from viewer.base.simd import (
    WIDTH,
    Lanes,
    aligned_rows,
    blend,
    less_than,
    load,
    magnitude,
    minimum,
    splat,
    store,
    swap_halves,
    to_float32,
    to_float64,
)
from viewer.base.threads import parallel_map
from viewer.trees.soup import Soup

#: The lane at which the negated high corner starts.
HIGH = 4
#: The set of lanes that hold the low corner, for `blend`.
LOW_HALF = (1 << HIGH) - 1
BOXES_PER_TASK = 65_536
#: Multiplying by these turns a point, given in both halves, into a box of no size.
_SIGNS = np.array([1, 1, 1, 0, -1, -1, -1, 0], float)

#: A step of this fraction of a number, plus the tiny one for numbers near zero, always reaches another float32.
_RELATIVE_STEP = 1.2e-7
_TINY_STEP = 1e-44


def triangle_boxes(soup: Soup) -> Array:
    """The box of each usable triangle, as rows of float32 lanes."""
    boxes = aligned_rows(len(soup.usable), np.float32)
    chunks = [slice(start, start + BOXES_PER_TASK) for start in range(0, len(boxes), BOXES_PER_TASK)]
    parallel_map(lambda chunk: _fill_boxes(soup.triangles, soup.usable[chunk], boxes[chunk]), chunks)
    return boxes


@kernel
def _fill_boxes(triangles: Array, items: Array, boxes: Array) -> None:
    for row in range(len(items)):
        store(boxes, row, triangle_box(triangles, items[row]))


@inline
def triangle_box(triangles: Array, triangle: int) -> Lanes:
    a, b, c = load_vertices(triangles, triangle)
    signs = load(_SIGNS, 0)
    return round_outwards(minimum(minimum(a * signs, b * signs), c * signs))


def low_and_high(boxes: Array) -> Array:
    """Rows of lanes as ordinary boxes, with the shape (n, 2, 3)."""
    plain: Array = boxes.reshape(-1, 2, HIGH)[:, :, :3] * np.array([[1], [-1]], np.float32)
    return plain


@kernel
def union_of(boxes: Array) -> Array:
    """The box round all the boxes, as an array of one row. If there are none, it is the point at the origin."""
    union = empty_aabb() if len(boxes) else splat(0.0)
    for row in range(len(boxes)):
        union = minimum(union, load(boxes, row))
    result = np.empty((1, WIDTH), np.float32)
    store(result, 0, union)
    return result


@inline
def round_down(value: float) -> float:
    """A float32 no greater than the value, so that a box never loses part of its triangle."""
    nearest = np.float32(value)
    below = np.float32(value - abs(value) * _RELATIVE_STEP - _TINY_STEP)
    return nearest if nearest <= value else below  # type: ignore[return-value]


@inline
def round_outwards(box: Lanes) -> Lanes:
    """A float32 box that contains a float64 one. `round_down` in every lane moves both corners outwards."""
    nearest = to_float32(box)
    below = to_float32(box - magnitude(box) * _RELATIVE_STEP - _TINY_STEP)
    rounded_up = less_than(box, to_float64(nearest))
    return blend(rounded_up, below, nearest)


@inline
def empty_aabb() -> Lanes:
    """The box that adds nothing to a union."""
    return splat(np.inf)


@inline
def is_empty(box: Lanes) -> bool:
    """For a box that is empty on every axis or on none, as the results of clipping are."""
    return not box[0] <= -box[HIGH]


@inline
def centroid(box: Lanes) -> Lanes:
    """The middle of a box, as a box of no size."""
    return (box - swap_halves(box)) * 0.5


@inline
def two_centroids(one: Lanes, other: Lanes) -> Lanes:
    """The middles of two boxes as plain points, one in each half."""
    return (first_halves(one, other) - second_halves(one, other)) * 0.5


@inline
def extent(box: Lanes) -> Lanes:
    """The size along each axis, in both halves."""
    return (box + swap_halves(box)) * -1.0


@inline
def low_corner(box: Lanes) -> Lanes:
    """The low corner, in both halves."""
    return blend(LOW_HALF, box, swap_halves(box))


@inline
def high_corner(box: Lanes) -> Lanes:
    """The high corner, in both halves and not negated."""
    return low_corner(swap_halves(box)) * -1.0


@inline
def both_corners(box: Lanes) -> Lanes:
    """The low corner and then the high one, not negated."""
    return blend(LOW_HALF, box, box * -1.0)


@inline
def longest_axis(box: Lanes) -> int:
    size = extent(box)
    if size[0] >= max(size[1], size[2]):
        return 0
    return 1 if size[1] >= size[2] else 2


@inline
def half_area(box: Lanes) -> float:
    """Half of the surface area. The SAH needs only ratios of areas, so the factor of two is left out."""
    size = extent(box)
    x, y, z = np.float64(size[0]), np.float64(size[1]), np.float64(size[2])
    return x * (y + z) + y * z


@inline
def half_areas(x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """`half_area` for a box in each lane, from its sizes. It is in float64, where no product can overflow."""
    wide_x = to_float64(x)
    wide_y = to_float64(y)
    wide_z = to_float64(z)
    return wide_x * (wide_y + wide_z) + wide_y * wide_z


@inline
def straddles(box: Lanes, axis: int, position: float) -> bool:
    """Whether the box reaches strictly to both sides of a plane."""
    return (box[axis] < position) & (position < -box[HIGH + axis])


@inline
def split_aabb(box: Lanes, axis: int, position: float) -> tuple[Lanes, Lanes]:
    """The parts of a box below and above a plane that passes through it."""
    below = blend(1 << (HIGH + axis), -position, box)
    above = blend(1 << axis, position, box)
    return below, above
