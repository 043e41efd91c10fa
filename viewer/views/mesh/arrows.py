"""Arrows that lie along a surface."""

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.rendering.debug_draw import DebugDraw, Rgba, line_shapes


def arrow(path: Array, normal: Array, head: float, color: Rgba, width: float) -> DebugDraw:
    """An arrow along some points, which no surface hides. Its barbs are `head` long, and lie across `normal`."""
    tip = path[-1]
    back = unit(path[-2] - tip) * head
    across = 0.45 * np.cross(normal, back)
    # The shaft comes first, then the two barbs, and then a dot that rounds the tip.
    starts = [*path[:-1], tip, tip, tip]
    ends = [*path[1:], tip + back + across, tip + back - across, tip]
    return line_shapes(np.array(starts), np.array(ends), color, width, 1.0)


def arc(start: Array, end: Array, normal: Array, bulge: float) -> Array:
    """Points along a parabola from `start` to `end`, whose middle lies `bulge` to the left of the straight line."""
    along = np.linspace(0, 1, 17)[:, None]
    curve: Array = start + (end - start) * along + unit(np.cross(normal, end - start)) * bulge * 4 * along * (1 - along)
    return curve
