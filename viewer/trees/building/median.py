"""The median of some boxes' centroids, found in linear time by quickselect (Hoare, "Algorithm 65: Find", 1961)."""

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import load
from viewer.base.tables import scramble
from viewer.trees.geometry.aabb import centroid


@inline
def median_centroid(boxes: Array, start: int, end: int, axis: int, keys: Array) -> float:
    """The median on one axis. Of two middle values it is the higher. `keys` is scratch space, one number a box."""
    for row in range(start, end):
        keys[unsigned(row - start)] = centroid(load(boxes, row))[axis]
    middle = (end - start) // 2
    low = 0
    high = end - start
    while True:
        # A hash picks the pivot, so that sorted input is not slow and yet every run does the same.
        pivot = keys[low + scramble(low ^ (high << 32)) % (high - low)]
        smaller_end = _move_to_front(keys, low, high, pivot, False)
        if middle < smaller_end:
            high = smaller_end
            continue
        equal_end = _move_to_front(keys, smaller_end, high, pivot, True)
        if middle < equal_end:
            return float(pivot)
        low = equal_end


@inline
def _move_to_front(keys: Array, start: int, end: int, pivot: float, or_equal: bool) -> int:
    """Move the keys below the pivot (or equal to it) to the front, without branching. Returns where they end."""
    front_end = start
    for row in range(unsigned(start), unsigned(end)):
        key = keys[row]
        keys[row] = keys[unsigned(front_end)]
        keys[unsigned(front_end)] = key
        front_end += (key < pivot) | (or_equal & (key == pivot))
    return front_end
