"""Lines and translucent polygons to draw over the scene."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from viewer.base.arrays import Array, offsets, polygon_edges, ranges
from viewer.rendering.hud.colormaps import from_hex

Rgba = tuple[float, float, float, float]

SEGMENT = np.dtype([("start", "f4", 3), ("end", "f4", 3), ("color", "f4", 4), ("width", "f4")])
FILL_VERTEX = np.dtype([("position", "f4", 3), ("color", "f4", 4)])


def rgba(code: str, alpha: float = 1.0) -> Rgba:
    red, green, blue = from_hex(code).tolist()
    return red, green, blue, alpha


@dataclass(frozen=True, eq=False)
class DebugDraw:
    """Positions are measured from `origin`. Colours are sRGB with straight alpha, and widths are in points.

    A segment of no length is a dot.
    """

    origin: Array
    segments: Array
    fill_vertices: Array = field(default_factory=lambda: np.empty(0, FILL_VERTEX))
    #: The faces to fill, far ones first, as seen from a homogeneous point.
    fill_faces: Callable[[Array], Array] | None = None
    hidden_opacity: float = 0.3
    sectioned: bool = False  # whether the frame's section cuts these too
    keeps_colors: bool = False  # otherwise they are taken to be for a dark background, and changed to suit a light one


def segments(starts: Array, ends: Array, colors: Array | Rgba, widths: Array | float) -> Array:
    rows = np.empty(len(starts), SEGMENT)
    rows["start"] = starts
    rows["end"] = ends
    rows["color"] = colors
    rows["width"] = widths
    return rows


def polygon_shapes(points: Array, counts: Array, line: Rgba, width: float, fill: float, hidden: float) -> DebugDraw:
    """Convex polygons in one colour: outlined, and filled with some opacity."""
    origin = points[0] if len(points) else np.zeros(3)
    points = points - origin
    fills = np.empty(len(points) if fill else 0, FILL_VERTEX)
    fills["position"] = points[: len(fills)]
    fills["color"] = (*line[:3], fill)
    lines = segments(points, points[polygon_edges(counts)], line, width)
    return DebugDraw(origin, lines, fills, lambda _: polygon_fans(counts, np.arange(len(counts))), hidden)


def line_shapes(starts: Array, ends: Array, color: Rgba, width: float, hidden: float) -> DebugDraw:
    origin = starts[0] if len(starts) else np.zeros(3)
    return DebugDraw(origin, segments(starts - origin, ends - origin, color, width), hidden_opacity=hidden)


def polygon_fans(counts: Array, order: Array) -> Array:
    """Triangles that fill convex polygons, taken in an order."""
    starts = offsets(counts)[order]
    fan_sizes = counts[order] - 2
    second = ranges(starts + 1, fan_sizes)
    return np.stack([np.repeat(starts, fan_sizes), second, second + 1], axis=1).astype(np.uint32)
