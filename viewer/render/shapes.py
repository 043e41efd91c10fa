"""Lines and translucent polygons to draw over the scene."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viewer.base.arrays import Array, offsets, ranges

SEGMENT = np.dtype([("start", "f4", 3), ("end", "f4", 3), ("color", "f4", 4), ("width", "f4")])
FILL_VERTEX = np.dtype([("position", "f4", 3), ("color", "f4", 4)])


@dataclass(frozen=True, eq=False)
class Shapes:
    """Positions are measured from `origin`. Colours are sRGB with straight alpha, and widths are in points."""

    origin: Array
    segments: Array
    fill_vertices: Array
    #: The faces to fill, far ones first, as seen from a homogeneous point.
    fill_faces: Callable[[Array], Array] | None = None
    hidden_opacity: float = 0.3


def segments(starts: Array, ends: Array, colors: Array, widths: Array | float) -> Array:
    rows = np.empty(len(starts), SEGMENT)
    rows["start"], rows["end"], rows["color"], rows["width"] = starts, ends, colors, widths
    return rows


def polygon_edges(counts: Array) -> Array:
    """For each corner of polygons laid end to end, the corner that follows it."""
    starts = offsets(counts)
    following = np.arange(1, starts[-1] + 1)
    following[starts[1:] - 1] = starts[:-1]
    return following


def polygon_fans(counts: Array, order: Array) -> Array:
    """Triangles that fill convex polygons, taken in an order."""
    starts, fan_sizes = offsets(counts)[order], counts[order] - 2
    second = ranges(starts + 1, fan_sizes)
    return np.stack([np.repeat(starts, fan_sizes), second, second + 1], axis=1).astype(np.uint32)
