"""Arrows that lie along a surface."""

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.rendering.debug_draw import DebugDraw, Rgba, line_shapes


def arrow(path: Array, normal: Array, head: float, color: Rgba, width: float) -> DebugDraw:
    """Along some points, and seen through everything. Its barbs are `head` long, and spread across the normal."""
    back = unit(path[-2] - path[-1]) * head
    across = 0.45 * np.cross(normal, back)
    starts, ends = (
        [*path[:-1], path[-1], path[-1], path[-1]],
        [*path[1:], path[-1] + back + across, path[-1] + back - across, path[-1]],
    )
    return line_shapes(np.array(starts), np.array(ends), color, width, 1.0)


def arc(start: Array, end: Array, normal: Array, bulge: float) -> Array:
    """Points along a curve that swings out to its left."""
    along = np.linspace(0, 1, 17)[:, None]
    curve: Array = start + (end - start) * along + unit(np.cross(normal, end - start)) * bulge * 4 * along * (1 - along)
    return curve
