"""Small NumPy idioms that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

#: Corner k of a box takes its high bound on the axes whose bit is set in k.
_CORNER_BITS = np.array([[k >> axis & 1 for axis in range(3)] for k in range(8)])
#: The corners of each face of a box, counter-clockwise from outside.
BOX_FACES = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
#: The two corners of each edge of a box.
BOX_EDGES = np.array([(corner, corner | bit) for bit in (1, 2, 4) for corner in range(8) if not corner & bit])
_POINTS_IN_A_ROW = 256


def offsets(counts: Array | list[int]) -> Array:
    """The exclusive prefix sum: where each run starts when they are laid end to end, and then the total."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def ranges(starts: Array, counts: Array) -> Array:
    """`arange(start, start + count)` for every pair, concatenated."""
    result_starts = offsets(counts)
    numbers: Array = np.repeat(starts - result_starts[:-1], counts)
    numbers += np.arange(result_starts[-1])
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
    """The AABB (2, 3) of any array of points; a point at the origin if there are none."""
    if not points.size:
        return np.zeros((2, 3))
    points = points.reshape(-1, 3)
    if len(points) > 4 * _POINTS_IN_A_ROW:
        # NumPy reduces long rows with SIMD, so first narrow the points down to the extremes of each place in a row.
        in_rows = len(points) - len(points) % _POINTS_IN_A_ROW
        rows = points[:in_rows].reshape(-1, 3 * _POINTS_IN_A_ROW)
        points = np.concatenate([rows.min(axis=0), rows.max(axis=0), points[in_rows:].ravel()]).reshape(-1, 3)
    columns = np.ascontiguousarray(points.T)  # NumPy reduces a few long rows far faster than many short ones
    return np.array([columns.min(axis=1), columns.max(axis=1)], float)


def far_off_origin(boxes: Array) -> Array:
    """An origin (..., 3) for the contents of boxes: their low corner on the axes where they lie far off, else zero.

    Such an origin is so close to every coordinate that subtracting it is exact, even in float32.
    """
    low = boxes[..., 0, :]
    high = boxes[..., 1, :]
    longest_side = (high - low).max(axis=-1, keepdims=True)
    return np.where(np.abs(low) > 16 * longest_side, low, 0.0)


def finite(values: Array) -> Array:
    """The values with zero for any that are not finite."""
    is_finite = np.isfinite(values)
    return values if is_finite.all() else np.where(is_finite, values, 0)
