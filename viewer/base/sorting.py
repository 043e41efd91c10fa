"""Sorting that is quick enough to do for every frame."""

import numpy as np

from viewer.base.arrays import Array


def stable_argsort(values: Array) -> Array:
    """The order of some numbers, to float32 precision, with ties as they were.

    NumPy sorts integers with vector instructions, several times as fast as it does a stable argsort. So each value goes
    into the high half of a 64-bit key, and its index into the low half.
    """
    bits = values.astype(np.float32).view(np.int32)
    # A negative float's bits count the wrong way, so all but its sign are flipped.
    ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)
    keys = ordered.astype(np.int64) << 32 | np.arange(len(values))
    keys.sort()
    return np.asarray(keys & 0xFFFFFFFF)
