"""Arrays that are quick to fill for the first time.

The system maps fresh memory a page at a time, when it is first written. With ordinary pages of 4 KiB that can take
longer than the work that fills the array. NumPy asks Linux for huge pages for an array of 4 MiB or more, but gets them
only for the part that lies between two huge pages' boundaries.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from viewer.base.arrays import Array

CACHE_LINE = 64
HUGE_PAGE = 2 << 20


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line. One that fills at least half a huge page gets whole huge pages."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    unit = HUGE_PAGE if size >= HUGE_PAGE // 2 else CACHE_LINE
    unit_count = math.ceil(size / unit) + 1  # the extra one leaves room to move the start to a boundary
    memory = np.empty(unit_count * unit, np.uint8)
    start = -memory.ctypes.data % unit
    return memory[start : start + size].view(dtype).reshape(shape)
