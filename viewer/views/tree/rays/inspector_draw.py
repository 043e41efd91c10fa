"""One moment of a ray's way through a tree, as shapes."""

import math

import numpy as np

from viewer.base.arrays import Array, box_corners
from viewer.rendering.debug_draw import DebugDraw, Rgba, line_shapes
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.records import Event
from viewer.trees.tree import Tree
from viewer.views.tree import selection

RAY: Rgba = (1.0, 1.0, 1.0, 0.9)
INTERVAL: Rgba = (1.0, 0.93, 0.3, 1.0)
MET, MISSED = selection.SIDES
WAITING, TESTED = selection.STRADDLING, selection.PLAIN
HIT: Rgba = (0.25, 0.95, 0.65, 1.0)


def ray_shapes(tree: Tree, log: RayLog, taken: int) -> list[DebugDraw]:
    """What has been visited is faint, what waits on the stack is violet, and the latest step is bold."""
    steps, (struck, t) = log.steps[:taken], log.hit(taken)
    events, finished = steps["event"], taken == len(log.steps)
    entered = steps["node"][(events > Event.BOX_MISS) & (events < Event.TRIANGLE_MISS)]
    shapes = [
        selection.cells(tree, entered, (*MET[:3], 0.8 if finished else 0.4), 1.3, hidden=0.5),
        selection.cells(tree, log.stack(taken), WAITING, 1.8),
        selection.triangles(tree, steps["triangle"][(events == Event.TRIANGLE_MISS)], TESTED, 1.0, 0.15),
        selection.triangles(tree, [struck] * (struck >= 0), HIT, 2.5, 0.7),
    ]
    end = min(t, visible_span(tree, log)[1])
    shapes.append(_stretch(log, 0, end, RAY, 2.0))
    if taken and not finished:
        shapes += _latest_step(tree, log, steps[-1], end)
    shapes.append(_dot(log, 0, RAY))
    return [*shapes, _dot(log, t, HIT)] if struck >= 0 else shapes


def visible_span(tree: Tree, log: RayLog) -> tuple[float, float]:
    """The values of t between which the ray passes the scene."""
    ts = (box_corners(tree.soup.box + tree.soup.origin) - log.origin) @ log.direction / (log.direction @ log.direction)
    far = float(np.abs(ts).max() if ts.max() <= 0 else ts.max())
    return min(max(float(ts.min()), 0), far, log.reach), min(far, log.reach)


def _latest_step(tree: Tree, log: RayLog, step: Array, end: float) -> list[DebugDraw]:
    event, node = step["event"], int(step["node"])
    color = MISSED if event in (Event.BOX_MISS, Event.SKIP) else WAITING if event == Event.PUSH else MET
    shapes = [selection.cells(tree, [node], color, 3.2, 0.05, 0.8)]
    if Event.NEAR_ONLY <= event <= Event.BOTH_SIDES:
        shapes += selection.plane_of(tree, node, selection.CHOSEN)
    if event == Event.TRIANGLE_MISS:
        shapes.append(selection.triangles(tree, [int(step["triangle"])], MISSED, 3.0, 0.6))
    enter, leave = max(float(step["enter"]), 0), min(float(step["leave"]), end)
    if event not in (Event.BOX_MISS, Event.SKIP) and enter <= leave and math.isfinite(leave):
        shapes.append(_stretch(log, enter, leave, INTERVAL, 5.0))
    return shapes


def _stretch(log: RayLog, start: float, end: float, color: Rgba, width: float) -> DebugDraw:
    return line_shapes(
        log.origin[None] + log.direction * start, log.origin[None] + log.direction * end, color, width, 0.85
    )


def _dot(log: RayLog, t: float, color: Rgba) -> DebugDraw:
    return _stretch(log, t, t, color, 11.0)
