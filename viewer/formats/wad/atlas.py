"""Packs a map's textures into one square texture, an atlas, so that one draw call can use them all."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError

MAX_SIDE = 8192


def pack(pictures: list[Array]) -> tuple[Array, list[tuple[int, int]]]:
    """Returns the atlas, and the x and y of each picture in it.

    Each picture is repeated to fill a slot whose sides are powers of two. When the slots are placed largest first, each
    starts at a multiple of its own size, so neighbours do not bleed into each other's mipmaps.
    """
    slots = [(_power_of_two(each.shape[0]), _power_of_two(each.shape[1])) for each in pictures]
    side = max(map(max, slots), default=1)
    while (corners := _place_on_shelves(slots, side)) is None:
        side *= 2
    if side > MAX_SIDE:
        raise SapwoodError(f"its textures do not fit the limit of {MAX_SIDE:,} texels square")

    atlas = np.zeros((side, side, 4), np.uint8)
    for pixels, (height, width), (x, y) in zip(pictures, slots, corners, strict=True):
        margins = (0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)
        atlas[y : y + height, x : x + width] = np.pad(pixels, margins, "wrap")
    return atlas, corners


def _place_on_shelves(slots: list[tuple[int, int]], side: int) -> list[tuple[int, int]] | None:
    """The corner of each slot, in rows that each hold slots of one height. None if they do not fit."""
    corners = [(0, 0)] * len(slots)
    x = y = shelf_height = 0
    for number in sorted(range(len(slots)), key=slots.__getitem__, reverse=True):
        height, width = slots[number]
        if height != shelf_height or x + width > side:
            x = 0
            y += shelf_height
            shelf_height = height
        corners[number] = (x, y)
        x += width
    return corners if y + shelf_height <= side else None


def _power_of_two(length: int) -> int:
    """The smallest that is no less than `length`."""
    return 1 << (length - 1).bit_length()
