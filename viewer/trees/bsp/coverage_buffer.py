"""Which parts of the screen are already hidden, one bit to a cell. Doom kept the same thing as a list of columns."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline

_FULL = -1  # all 64 bits


def blank(width: int, height: int) -> Array:
    return np.zeros((height, (width + 63) // 64), np.int64)


@inline
def _bits(word: int, start: int, end: int) -> int:
    """Those bits of one word of a row that stand for the cells from `start` to `end`."""
    return (_FULL << max(start - 64 * word, 0)) & ~(_FULL << min(end - 1 - 64 * word, 63) << 1)


@inline
def is_covered(cells: Array, left: int, right: int, bottom: int, top: int) -> bool:
    for row in range(bottom, top):
        for word in range(left // 64, (right + 63) // 64):
            if _bits(word, left, right) & ~cells[row, word]:
                return False
    return True


@inline
def cover(cells: Array, width: int, outline: Array, count: int) -> None:
    """Set the cells whose middles lie in a convex polygon, the first `count` rows of x and y in `outline`."""
    lowest, highest = np.inf, -np.inf
    for corner in range(count):
        lowest, highest = min(lowest, outline[corner, 1]), max(highest, outline[corner, 1])
    for row in range(_cell_from(lowest, len(cells)), _cell_from(highest, len(cells))):
        left, right, y = np.inf, -np.inf, row + 0.5
        for corner in range(count):
            low, high = corner, corner + 1 if corner + 1 < count else 0
            if outline[low, 1] > outline[high, 1]:  # so that two neighbours compute the very same crossing
                low, high = high, low
            if outline[low, 1] <= y < outline[high, 1]:
                share = (y - outline[low, 1]) / (outline[high, 1] - outline[low, 1])
                x = outline[low, 0] + share * (outline[high, 0] - outline[low, 0])
                left, right = min(left, x), max(right, x)
        start, end = _cell_from(left, width), _cell_from(right, width)
        if start < end:
            for word in range(start // 64, (end + 63) // 64):
                cells[row, word] |= _bits(word, start, end)


@inline
def _cell_from(position: float, cells: int) -> int:
    """The first cell whose middle is at or past a position."""
    return int(np.ceil(min(max(position - 0.5, 0.0), cells)))
