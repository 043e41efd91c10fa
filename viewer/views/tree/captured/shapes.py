"""Captured rays as lines in the scene."""

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.debug_draw import DebugDraw, Rgba, rgba, segments
from viewer.rendering.hud.legend import as_colors, draw_legend
from viewer.scene.material import Image
from viewer.scene.pose import MAX_COORDINATE
from viewer.trees.captured.causes import Cause
from viewer.trees.captured.check import RayCheck
from viewer.trees.captured.error_bounds import lengths
from viewer.trees.captured.judge import tests_of
from viewer.trees.captured.sampling import evenly
from viewer.views.tree import selection

RIGHT = rgba("9fb4cc", 0.4)
COSTLY = rgba("ffc24d", 0.8)
WRONG = rgba("ff5252", 0.85)
TRUE_HIT = rgba("40f2a6")
COSTLIEST_DRAWN = 10


def sample_shapes(check: RayCheck, count: int) -> list[DebugDraw]:
    """About `count` rays. Up to half of them are wrong ones, shared among the causes, and a few are the costliest."""
    share = max(count // 2 // max(len(check.groups), 1), 1)
    wrong = [evenly(group.rows, share) for group in check.groups]
    costly = check.costliest[: min(COSTLIEST_DRAWN, count // 4)]
    rest = max(count - sum(map(len, wrong)) - len(costly), 0)
    right = evenly(np.flatnonzero(check.cause == Cause.NONE), rest)
    shapes = [_rays(check, right, RIGHT, 1.0), _rays(check, costly, COSTLY, 1.5)]
    return shapes + [_rays(check, rows, WRONG, 1.5) for rows in wrong]


def sample_legend(check: RayCheck, scale: float) -> Image:
    title = f"Your rays: {len(check.rays):,}"
    if check.rays.reported_hit is not None:
        title += f", of which {len(check.wrong):,} wrong"
    colors = as_colors(np.array([RIGHT, COSTLY, WRONG])[:, :3])
    return draw_legend(
        title, colors, ((1 / 6, "sample"), (3 / 6, "costliest"), (5 / 6, "wrong")), scale, of_shapes=True
    )


def hit_shapes(check: RayCheck, row: int) -> list[DebugDraw]:
    """A wrong ray's true hit, and the one that the tracer reported."""
    if check.cause[row] == Cause.NONE:
        return []
    rows = np.array([row])
    tree = check.tree
    shapes = []
    if check.truth.triangle[row] >= 0:
        shapes.append(selection.triangles(tree, check.truth.triangle[rows], TRUE_HIT, 2.5, 0.5))
        shapes.append(_lines(check, rows, check.truth.t[rows], check.truth.t[rows], TRUE_HIT, 11.0))

    t = None if check.rays.t is None else check.rays.t[rows]
    if check.reported is not None and 0 <= check.reported[row] < len(tree.soup.triangles):
        shapes.append(selection.triangles(tree, check.reported[rows], WRONG, 2.5, 0.5))
        t = tests_of(check.rays, rows, check.reported[rows], tree).t if t is None else t
    if t is not None:
        shapes.append(_lines(check, rows, np.minimum(check.truth.t[rows], t), t, WRONG, 2.0))
        shapes.append(_lines(check, rows, t, t, WRONG, 11.0))
    return shapes


def _rays(check: RayCheck, rows: Array, color: Rgba, width: float) -> DebugDraw:
    """Each ray up to its true hit, which has a dot. One that misses is drawn until it has left the scene behind."""
    rays = check.rays
    box = check.tree.soup.box + check.tree.soup.origin
    beyond = lengths(rays.origins[rows] - box.mean(axis=0)) + np.linalg.norm(box[1] - box[0]) / 2
    t_hit = check.truth.t[rows]
    t_end = np.minimum(np.minimum(t_hit, rays.t_max[rows]), beyond / lengths(rays.directions[rows]))
    lines = _lines(check, rows, rays.t_min[rows], t_end, color, width)
    dots = _lines(check, rows, t_hit, t_hit, (*color[:3], 1.0), 4 * width)
    return DebugDraw(lines.origin, np.concatenate([lines.segments, dots.segments]), hidden_opacity=0.35)


def _lines(check: RayCheck, rows: Array, t_start: Array, t_end: Array, color: Rgba, width: float) -> DebugDraw:
    """A part of each ray. Those that are not finite are left out."""
    origin = check.tree.soup.origin
    ts = np.stack([t_start, t_end], axis=1)
    ends = check.rays.origins[rows, None] - origin + check.rays.directions[rows, None] * ts[..., None]
    ends = ends[(np.abs(ends) < MAX_COORDINATE).all(axis=(1, 2))]
    return DebugDraw(origin, segments(ends[:, 0], ends[:, 1], color, width), hidden_opacity=0.85)
