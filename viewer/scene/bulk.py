"""Finds the bulk of a scene, so that a speck far from everything else does not decide how it is framed.

Triangles, lines and points are all handled as three corners; a line or a point repeats its last vertex.
"""

from typing import Protocol

import numpy as np

from viewer.base.arrays import Array, enclosing_box, ranges
from viewer.scene.draw_list import DrawList

#: The core is the box that remains when this share of the scene's area is trimmed from each of its six sides.
TRIMMED_SHARE = 0.02
#: What lies within this many of the core's diagonals belongs to the bulk, however small it is.
REACH = 2.0
#: The rest is framed too, unless the whole scene is this many times as large as the bulk.
FAR = 5.0
QUICK_SAMPLE = 1000
CLOSE_SAMPLE = 1_000_000


class Posed(Protocol):
    """What is read of a `Pose`."""

    draw_list: DrawList
    attributes: dict[str, Array]
    matrices: Array
    box: Array


def bulk_points(pose: Posed, parts: Array) -> Array | None:
    """Vertices (n, 3) of the bulk of some parts, or None where no speck lies far from it."""
    # A small sample settles ordinary scenes. It can miss a few large triangles, so a speck needs a closer look.
    if not len(parts) or _sampled_bulk(pose, parts, QUICK_SAMPLE) is None:
        return None
    return _sampled_bulk(pose, parts, CLOSE_SAMPLE)


def _sampled_bulk(pose: Posed, parts: Array, sample_size: int) -> Array | None:
    corners, stands_for, are_points = _sample(pose, parts, sample_size)
    low = corners.min(axis=1)
    high = corners.max(axis=1)
    areas = np.square(high - low).sum(axis=1)  # rough, but lines have one too
    if are_points.any():
        areas[are_points] = _cloud_area(low[are_points]) / stands_for[are_points].sum()
    weights = areas * stands_for
    if not weights.any():
        return None

    core_low = _lower_bound(low, weights)
    core_high = -_lower_bound(-high, weights)
    reach = REACH * np.linalg.norm(core_high - core_low)
    near = ((high >= core_low - reach) & (low <= core_high + reach)).all(axis=1)
    points = corners[near].reshape(-1, 3)
    bulk_size = np.linalg.norm(np.ptp(enclosing_box(points), axis=0))
    whole_size = np.linalg.norm(np.ptp(pose.box, axis=0))
    return points if 0 < FAR * bulk_size < whole_size else None


def _sample(pose: Posed, parts: Array, size: int) -> tuple[Array, Array, Array]:
    """About `size` evenly spaced elements, with at least one from each part unless there are more parts than that.

    Returns their corners (n, 3, 3) in world space, how many elements each stands for, and which are points.
    """
    pool = pose.draw_list.pool
    parts = parts[:: 1 + len(parts) // size]
    shapes = pose.draw_list.part_shape[parts]
    counts = pool.index_counts[shapes] // pool.corners[shapes]
    taken = np.ceil(counts * min(size / counts.sum(), 1)).astype(int)

    stands_for = np.repeat(counts / taken, taken)
    elements = (ranges(np.zeros_like(taken), taken) * stands_for).astype(int)
    parts = np.repeat(parts, taken)
    shapes = np.repeat(shapes, taken)
    widths = pool.corners[shapes]
    first_indices = pool.index_starts[shapes] + elements * widths
    indices = first_indices[:, None] + np.minimum(np.arange(3), widths[:, None] - 1)
    vertices = pool.vertex_starts[shapes, None] + pool.indices[indices]
    corners = pose.attributes["POSITION"][vertices] @ pose.matrices[parts, :3, :3] + pose.matrices[parts, 3:, :3]
    return corners, stands_for, widths == 1


def _cloud_area(points: Array) -> float:
    """The area that points suggest together, from a spread that a few strays do not change."""
    low, high = np.quantile(points, (0.1, 0.9), axis=0, method="nearest")
    return float(np.square(high - low).sum())


def _lower_bound(values: Array, weights: Array) -> Array:
    """For each column, the value below which lies only the trimmed share of the weight."""
    return np.asarray(np.quantile(values, TRIMMED_SHARE, axis=0, weights=weights, method="inverted_cdf"))
