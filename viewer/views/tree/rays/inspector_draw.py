"""What the ray inspector draws: one ray, and the state of its traversal after some number of steps."""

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
VISITED, MISSED = selection.SIDES
ON_STACK = selection.STRADDLING
TESTED = selection.PLAIN
HIT: Rgba = (0.25, 0.95, 0.65, 1.0)

_AT_A_PLANE = (Event.NEAR_ONLY, Event.FAR_ONLY, Event.BOTH_SIDES)
_ENTERS_NODE = (Event.BOX_HIT, *_AT_A_PLANE, Event.CELL)
_REJECTS_NODE = (Event.BOX_MISS, Event.SKIP)


def ray_shapes(tree: Tree, log: RayLog, taken: int) -> list[DebugDraw]:
    """After `taken` steps, the visited nodes are faint, those on the stack are violet, and the latest step is bold."""
    tree, all_steps = tree.unfolded(log.steps)
    log = log._replace(steps=all_steps)
    steps = log.steps[:taken]
    finished = taken == len(log.steps)
    hit_triangle, t_hit = log.hit(taken)
    hit_triangles = [hit_triangle] if hit_triangle >= 0 else []
    visited = steps["node"][np.isin(steps["event"], _ENTERS_NODE)]
    missed_triangles = steps["triangle"][steps["event"] == Event.TRIANGLE_MISS]
    t_end = min(t_hit, visible_span(tree, log)[1])

    shapes = [
        selection.cells(tree, visited, (*VISITED[:3], 0.8 if finished else 0.4), 1.3, hidden=0.5),
        selection.cells(tree, log.stack(taken), ON_STACK, 1.8),
        selection.triangles(tree, missed_triangles, TESTED, 1.0, 0.15),
        selection.triangles(tree, hit_triangles, HIT, 2.5, 0.7),
        _segment(log, 0, t_end, RAY, 2.0),
    ]
    if taken and not finished:
        shapes += _latest_step(tree, log, steps[-1], t_end)
    shapes.append(_dot(log, 0, RAY))
    if hit_triangles:
        shapes.append(_dot(log, t_hit, HIT))
    return shapes


def visible_span(tree: Tree, log: RayLog) -> tuple[float, float]:
    """The values of t between which the ray passes the scene, found by projecting the scene's box on to the ray."""
    corners = box_corners(tree.soup.box + tree.soup.origin)
    ts = (corners - log.origin) @ log.direction / (log.direction @ log.direction)
    # A ray that points away from the scene is still given a length.
    t_far = float(ts.max() if ts.max() > 0 else np.abs(ts).max())
    t_far = min(t_far, log.reach)
    t_near = max(float(ts.min()), 0)
    return min(t_near, t_far), t_far


def _latest_step(tree: Tree, log: RayLog, step: Array, t_end: float) -> list[DebugDraw]:
    event = step["event"]
    node = int(step["node"])
    if event in _REJECTS_NODE:
        color = MISSED
    elif event == Event.PUSH:
        color = ON_STACK
    else:
        color = VISITED
    shapes = [selection.cells(tree, [node], color, 3.2, 0.05, 0.8)]
    if event in _AT_A_PLANE:
        shapes += selection.plane_of(tree, node, selection.CHOSEN)
    if event == Event.TRIANGLE_MISS:
        shapes.append(selection.triangles(tree, [int(step["triangle"])], MISSED, 3.0, 0.6))

    t_enter = max(float(step["enter"]), 0)
    t_exit = min(float(step["leave"]), t_end)
    if event not in _REJECTS_NODE and t_enter <= t_exit and math.isfinite(t_exit):
        shapes.append(_segment(log, t_enter, t_exit, INTERVAL, 5.0))
    return shapes


def _segment(log: RayLog, t_start: float, t_end: float, color: Rgba, width: float) -> DebugDraw:
    start = log.origin + log.direction * t_start
    end = log.origin + log.direction * t_end
    return line_shapes(start[None], end[None], color, width, 0.85)


def _dot(log: RayLog, t: float, color: Rgba) -> DebugDraw:
    return _segment(log, t, t, color, 11.0)
