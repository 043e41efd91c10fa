"""Boxes as eight lanes, (low x, y, z, 0, minus high x, y, z, 0), so that their union is one `minimum`."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.simd import WIDTH, Lanes, splat, swap_halves
from viewer.base.threads import parallel_map
from viewer.trees.tree import Soup

HIGH = 4  # the lane at which the negated high corner starts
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
def nothing() -> Lanes:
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
def half_area(box: Lanes) -> float:
    size = sides(box)
    x, y, z = np.float64(size[0]), np.float64(size[1]), np.float64(size[2])
    return x * (y + z) + y * z
