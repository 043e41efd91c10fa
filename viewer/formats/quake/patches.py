"""Tessellates a patch: a grid of biquadratic Bézier pieces, where neighbours share a row of control points."""

from itertools import pairwise

import numpy as np

from viewer.base.arrays import Array

#: Every curved span has this many segments, so patches that share an edge put the same points on it and leave no crack.
SEGMENTS = 6
#: A span whose middle control points lie this near to halfway is straight, and is one segment.
_STRAIGHT = 1e-3
#: The first columns of a control point, its position and its texture coordinates, decide that.
_DECIDING_COLUMNS = 5


def tessellate(controls: Array) -> tuple[Array, Array]:
    """From (height, width, k) control points to (n, k) vertices, and triangles that are wound as the file's are."""
    grid = _along_first_axis(controls, controls)
    grid = _along_first_axis(grid.swapaxes(0, 1), controls.swapaxes(0, 1)).swapaxes(0, 1)
    height, width = grid.shape[:2]
    corners = (np.arange(height - 1)[:, None] * width + np.arange(width - 1)).reshape(-1, 1)
    two_triangles = np.array([0, width, 1, 1, width, width + 1])
    return grid.reshape(height * width, -1), (corners + two_triangles).reshape(-1, 3)


def _along_first_axis(points: Array, controls: Array) -> Array:
    """Evaluate the curves that run along the first axis of `points`. `controls` say which spans are straight."""
    t = np.arange(1, SEGMENTS + 1).reshape(-1, 1, 1) / SEGMENTS
    rows = [points[:1]]
    for start, end in pairwise(range(0, len(points), 2)):
        bend = (controls[start] + controls[end]) / 2 - controls[start + 1]
        if np.abs(bend[:, :_DECIDING_COLUMNS]).max() < _STRAIGHT:
            rows.append(points[end : end + 1])
        else:
            rows.append((1 - t) ** 2 * points[start] + 2 * t * (1 - t) * points[start + 1] + t**2 * points[end])
    return np.concatenate(rows)
