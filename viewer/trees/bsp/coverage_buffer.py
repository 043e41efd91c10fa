"""A record of which parts of the screen are already hidden. Doom kept the same thing as a list of columns.

The screen is a grid of cells, with one bit for each. A row of cells is packed into 64-bit words.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline

_FULL = -1  # all 64 bits


def blank(width: int, height: int) -> Array:
    return np.zeros((height, (width + 63) // 64), np.int64)


@inline
def _span_mask(word: int, start: int, end: int) -> int:
    """Those bits of one word of a row that stand for the cells from `start` to `end`."""
    first_bit = max(start - 64 * word, 0)
    last_bit = min(end - 1 - 64 * word, 63)
    from_first = _FULL << first_bit
    after_last = (_FULL << last_bit) << 1  # in two steps, because a shift by 64 is undefined
    return from_first & ~after_last


@inline
def is_covered(cells: Array, left: int, right: int, bottom: int, top: int) -> bool:
    for row in range(bottom, top):
        for word in range(left // 64, (right + 63) // 64):
            if _span_mask(word, left, right) & ~cells[row, word]:
                return False
    return True


@inline
def cover(cells: Array, width: int, outline: Array, count: int) -> None:
    """Set the cells whose middles lie in a convex polygon, the first `count` rows of x and y in `outline`."""
    lowest = np.inf
    highest = -np.inf
    for corner in range(count):
        lowest = min(lowest, outline[corner, 1])
        highest = max(highest, outline[corner, 1])
    for row in range(_cell_from(lowest, len(cells)), _cell_from(highest, len(cells))):
        # Find where the polygon's edges cross the middle of this row, and fill the span between them.
        left = np.inf
        right = -np.inf
        y = row + 0.5
        for corner in range(count):
            low = corner
            high = corner + 1 if corner + 1 < count else 0
            if outline[low, 1] > outline[high, 1]:  # so that two neighbours compute the very same crossing
                low, high = high, low
            if outline[low, 1] <= y < outline[high, 1]:
                t = (y - outline[low, 1]) / (outline[high, 1] - outline[low, 1])
                x = outline[low, 0] + t * (outline[high, 0] - outline[low, 0])
                left = min(left, x)
                right = max(right, x)
        start = _cell_from(left, width)
        end = _cell_from(right, width)
        if start < end:
            for word in range(start // 64, (end + 63) // 64):
                cells[row, word] |= _span_mask(word, start, end)


@inline
def _cell_from(position: float, cells: int) -> int:
    """The first cell whose middle is at or past a position."""
    return int(np.ceil(min(max(position - 0.5, 0.0), cells)))
