"""Foresees, from a small sample, whether a BSP over some transparent triangles will pay.

Where two triangles pass through each other, any BSP has to cut one of them, and its planes go on to cut others. So the
number of triangles that each one crosses tells how far the tree will grow, at a tiny share of the cost of building it.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.views.transparency.bsp_config import FRAGMENT_BUDGET
from viewer.views.transparency.depth_sort import TransparentBatch

#: This many triangles are each tested against this many others.
PROBES = 128
OTHERS = 20_000
#: A tree pays while it has no more polygons than so many for each triangle, and an allowance that any scene can afford.
PIECES_PER_TRIANGLE = 4
ALLOWANCE = 20_000


class Forecast(NamedTuple):
    budget: int  # the polygons at which a build should give up, in case the forecast was too hopeful
    objection: str = ""  # why no tree should be built, in words for the panel


def forecast_for(transparent: TransparentBatch) -> Forecast:
    count = len(transparent.faces)
    budget = min(PIECES_PER_TRIANGLE * count + ALLOWANCE, FRAGMENT_BUDGET)
    if count > budget:
        return Forecast(budget, f"there are more than {budget:,} transparent triangles, which is too many for a tree")
    crossings = mean_crossings(transparent.pose.triangles(transparent.batch.parts))
    if count * pieces_per_triangle(crossings) > budget:
        return Forecast(
            budget, f"each triangle passes through about {crossings:,.0f} others, so a BSP would shred them"
        )
    return Forecast(budget)


def pieces_per_triangle(crossings: float) -> float:
    """A low estimate. Each crossing cuts one of its two triangles, and the cuts in a triangle then cross each other."""
    cuts = crossings / 2
    return 1 + cuts + cuts * cuts / 8


def mean_crossings(triangles: Array) -> float:
    """How many other triangles one passes through, on average. The sample is the same on every run."""
    random = np.random.default_rng(0)
    probes = triangles[random.choice(len(triangles), min(PROBES, len(triangles)), replace=False)]
    others = triangles[random.choice(len(triangles), min(OTHERS, len(triangles)), replace=False)]

    boxes_overlap = np.ones((len(probes), len(others)), bool)
    for axis in range(3):
        a, b, c = others[:, :, axis].T
        boxes_overlap &= probes[:, :, axis].min(axis=1)[:, None] <= np.maximum(np.maximum(a, b), c)
        boxes_overlap &= probes[:, :, axis].max(axis=1)[:, None] >= np.minimum(np.minimum(a, b), c)
    probe_numbers, other_numbers = np.nonzero(boxes_overlap)

    # Large triangles can all overlap each other's boxes, so the pairs are sampled too.
    step = 1 + len(probe_numbers) // OTHERS
    first, second = probes[probe_numbers[::step]], others[other_numbers[::step]]
    crossing_pairs = step * np.count_nonzero(_an_edge_pierces(first, second) | _an_edge_pierces(second, first))
    return float(crossing_pairs / len(probes) * len(triangles) / len(others))


def _an_edge_pierces(triangles: Array, targets: Array) -> Array:
    """For each pair, whether an edge of the triangle goes through the inside of the target. Touching does not count."""
    origin = targets[:, :1]
    corners, target_corners = triangles - origin, targets - origin
    normal = np.cross(target_corners[:, 1], target_corners[:, 2])[:, None]
    heights = (corners * normal).sum(axis=2)
    # Neighbours in a mesh share corners, and those are off each other's planes only by rounding.
    margin = 1e-4 * np.linalg.norm(normal, axis=2) * np.abs(corners).max(axis=(1, 2))[:, None]
    sides = np.sign(heights) * (np.abs(heights) > margin)

    pierces = np.zeros(len(triangles), bool)
    target_edges = np.roll(target_corners, -1, axis=1) - target_corners
    for start, end in ((0, 1), (1, 2), (2, 0)):
        spans = sides[:, start] * sides[:, end] < 0
        share = heights[:, start] / np.where(spans, heights[:, start] - heights[:, end], 1)
        point = corners[:, start] + share[:, None] * (corners[:, end] - corners[:, start])
        inside = (np.cross(target_edges, point[:, None] - target_corners) * normal).sum(axis=2) > 0
        pierces |= spans & inside.all(axis=1)
    return pierces
