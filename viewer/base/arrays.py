"""Small NumPy idioms that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

#: Corner k of a box takes its high bound on the axes whose bit is set in k.
_CORNER_BITS = np.array([[k >> axis & 1 for axis in range(3)] for k in range(8)])
#: The corners of each face of a box, counter-clockwise from outside.
BOX_FACES = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
BOX_EDGES = np.array([(corner, corner | bit) for bit in (1, 2, 4) for corner in range(8) if not corner & bit])


def offsets(counts: Array | list[int]) -> Array:
    """Where each of the runs starts when they are laid end to end, and lastly where they end."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def ranges(starts: Array, counts: Array) -> Array:
    """`arange(start, start + count)` for every pair, concatenated."""
    placed = offsets(counts)
    numbers: Array = np.repeat(starts - placed[:-1], counts)
    numbers += np.arange(placed[-1])
    return numbers


def polygon_edges(counts: Array) -> Array:
    """For each corner of polygons laid end to end, the corner that follows it."""
    starts = offsets(counts)
    following = np.arange(1, starts[-1] + 1)
    following[starts[1:] - 1] = starts[:-1]
    return following


def unit(vectors: Array) -> Array:
    """The vectors along the last axis scaled to length one. Zero vectors stay zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Array = vectors / np.where(lengths > 0, lengths, 1)
    return scaled


def box_corners(boxes: Array) -> Array:
    """The eight corners (..., 8, 3) of boxes (..., 2, 3)."""
    return np.where(_CORNER_BITS, boxes[..., 1:, :], boxes[..., :1, :])


def enclosing_box(points: Array) -> Array:
    """The box (2, 3) round any array of points; a point at the origin if there are none."""
    columns = points.reshape(-1, 3).T  # NumPy reduces long columns far faster than short rows
    return np.array([(column.min(), column.max()) for column in columns], float).T if points.size else np.zeros((2, 3))


def far_off_origin(boxes: Array) -> Array:
    """An origin (..., 3) for the contents of boxes: their low corner on the axes where they lie far off, else zero.

    That close to every coordinate it subtracts exactly, and leaves float32 the digits that matter.
    """
    low, high = boxes[..., 0, :], boxes[..., 1, :]
    return np.where(np.abs(low) > 16 * (high - low).max(axis=-1, keepdims=True), low, 0.0)


def finite(values: Array) -> Array:
    """The values with zero for any that are not finite."""
    sound = np.isfinite(values)
    return values if sound.all() else np.where(sound, values, 0)
