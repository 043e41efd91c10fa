"""Boxes as eight lanes, (low x, y, z, 0, minus high x, y, z, 0), so that their union is one `minimum`."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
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
from viewer.base.tables import scramble
from viewer.base.threads import parallel_map
from viewer.trees.tree import Soup

HIGH = 4  # the lane at which the negated high corner starts
LOW_HALF = (1 << HIGH) - 1
BOXES_PER_TASK = 65_536


def triangle_boxes(soup: Soup) -> Array:
    """A row of lanes for each usable triangle."""
    boxes = np.empty((len(soup.usable), WIDTH), np.float32)
    spans = [slice(start, start + BOXES_PER_TASK) for start in range(0, len(boxes), BOXES_PER_TASK)]
    parallel_map(lambda span: _fill_boxes(soup.triangles, soup.usable[span], boxes[span]), spans)
    return boxes


def low_and_high(boxes: Array) -> Array:
    """Rows of lanes as ordinary (n, 2, 3) boxes."""
    plain: Array = boxes.reshape(-1, 2, HIGH)[:, :, :3] * np.array([[1], [-1]], np.float32)
    return plain


@kernel
def _fill_boxes(triangles: Array, numbers: Array, boxes: Array) -> None:
    for row in range(len(numbers)):
        at = numbers[row]
        for axis in range(3):
            a, b, c = triangles[at, 0, axis], triangles[at, 1, axis], triangles[at, 2, axis]
            boxes[row, axis], boxes[row, HIGH + axis] = round_down(min(a, b, c)), round_down(-max(a, b, c))
        boxes[row, HIGH - 1] = boxes[row, WIDTH - 1] = 0


@inline
def round_down(value: float) -> float:
    """A float32 no greater than the value, so that a box never loses part of its triangle."""
    nearest, below = np.float32(value), np.float32(value - abs(value) * 1.2e-7 - 1e-44)
    return nearest if nearest <= value else below  # type: ignore[return-value]


@inline
def rounded_down(box: Lanes) -> Lanes:
    """`round_down` in every lane."""
    nearest = to_float32(box)
    return blend(less_than(box, to_float64(nearest)), nearest - magnitude(nearest) * 1.2e-7 - 1e-44, nearest)


@kernel
def enclosing_lanes(boxes: Array) -> Array:
    """One row: the union of all, or a point if there are none."""
    union, result = empty_aabb() if len(boxes) else splat(0.0), np.empty((1, WIDTH), np.float32)
    for row in range(len(boxes)):
        union = minimum(union, load(boxes, row))
    store(result, 0, union)
    return result


@inline
def empty_aabb() -> Lanes:
    """The box that adds nothing to a union."""
    return splat(np.inf)


@inline
def centre(box: Lanes) -> Lanes:
    """The middle, as a box of no size."""
    return (box - swap_halves(box)) * 0.5


@inline
def sides(box: Lanes) -> Lanes:
    return (box + swap_halves(box)) * -1.0


@inline
def lows(box: Lanes) -> Lanes:
    """The low corner, in both halves."""
    return blend(LOW_HALF, box, swap_halves(box))


@inline
def highs(box: Lanes) -> Lanes:
    return lows(swap_halves(box)) * -1.0


@inline
def positions_of(box: Lanes) -> Lanes:
    """The low corner and then the high one, not negated."""
    return blend(LOW_HALF, box, box * -1.0)


@inline
def longest_axis(box: Lanes) -> int:
    size = sides(box)
    return 0 if size[0] >= max(size[1], size[2]) else 1 if size[1] >= size[2] else 2


@inline
def median_centre(boxes: Array, start: int, end: int, axis: int, keys: Array) -> float:
    """By quickselect, in `keys`. Of two middle ones it is the higher."""
    for row in range(start, end):
        keys[unsigned(row - start)] = centre(load(boxes, row))[axis]
    low, high, middle = 0, end - start, (end - start) // 2
    while True:
        pivot = keys[low + scramble(low ^ high << 32) % (high - low)]
        less = _move_to_front(keys, low, high, pivot, False)
        if middle < less:
            high = less
        else:
            low = _move_to_front(keys, less, high, pivot, True)
            if middle < low:
                return float(pivot)


@inline
def _move_to_front(keys: Array, start: int, end: int, pivot: float, or_equal: bool) -> int:
    for place in range(unsigned(start), unsigned(end)):
        key = keys[place]
        keys[place], keys[unsigned(start)] = keys[unsigned(start)], key
        start += (key < pivot) | (or_equal & (key == pivot))
    return start


@inline
def half_area(box: Lanes) -> float:
    size = sides(box)
    x, y, z = np.float64(size[0]), np.float64(size[1]), np.float64(size[2])
    return x * (y + z) + y * z
