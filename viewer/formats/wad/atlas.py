"""Many small pictures in one square."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError

MAX_SIDE = 8192


def pack(pictures: list[Array]) -> tuple[Array, list[tuple[int, int]]]:
    """The square, and the x and y of each picture in it.

    Each is repeated to fill a slot whose sides are powers of two. Taken largest first, slots start at multiples of
    their own size, so their mipmaps stay apart.
    """
    slots = [(_rounded_up(each.shape[0]), _rounded_up(each.shape[1])) for each in pictures]
    side = max(map(max, slots), default=1)
    while (corners := _shelved(slots, side)) is None:
        side *= 2
    if side > MAX_SIDE:
        raise SapwoodError(f"its textures do not fit the limit of {MAX_SIDE:,} texels square")
    atlas = np.zeros((side, side, 4), np.uint8)
    for pixels, (height, width), (x, y) in zip(pictures, slots, corners, strict=True):
        margins = (0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)
        atlas[y : y + height, x : x + width] = np.pad(pixels, margins, "wrap")
    return atlas, corners


def _shelved(slots: list[tuple[int, int]], side: int) -> list[tuple[int, int]] | None:
    """In rows of one height each. None if they do not fit."""
    corners, x, y, shelf = [(0, 0)] * len(slots), 0, 0, 0
    for number in sorted(range(len(slots)), key=slots.__getitem__, reverse=True):
        height, width = slots[number]
        if height != shelf or x + width > side:
            x, y, shelf = 0, y + shelf, height
        corners[number], x = (x, y), x + width
    return corners if y + shelf <= side else None


def _rounded_up(length: int) -> int:
    return 1 << (length - 1).bit_length()
