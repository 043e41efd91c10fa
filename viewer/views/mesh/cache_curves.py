"""Charts of vertex cache misses against the size of the cache, for each order of the triangles.

The average cache miss ratio (ACMR) is the misses per triangle. The average transform to vertex ratio (ATVR) is the
misses per vertex.
"""

import math
from dataclasses import dataclass

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.mesh.cache_model import count_misses
from viewer.rendering.geometry.batches import make_batches, optimized
from viewer.rendering.hud.canvas import Canvas, Spot
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.settings.mesh import ORDER_NAMES
from viewer.views.mesh.lesson import BLUE, GREY, MARGIN, RED, TEAL, Style, ink
from viewer.views.mesh.merged_mesh import as_drawn

COLORS = {"file": GREY, "shuffled": RED, "forsyth": BLUE, "tipsify": TEAL}
SIZES = (3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64)
# The card and its two plots, in points.
WIDTH = 420.0
HEIGHT = 196.0
PLOT_WIDTH = 160.0
TOP = 56.0
BOTTOM = 166.0


@dataclass(frozen=True, eq=False)
class Curves:
    model: str
    size: int  # the one chosen, which is among the sizes
    sizes: Array
    acmr: dict[str, Array]
    atvr: dict[str, Array]

    def card(self, style: Style) -> Image:
        card = style.card((WIDTH, HEIGHT), "")
        left = MARGIN
        for order, color in COLORS.items():
            card.disc((left + 5, 19), 5, ink(color))
            card.text((left + 15, 19), ORDER_NAMES[order], style.colors.ink)
            left += card.width_of(ORDER_NAMES[order]) + 32
        self._plot(card, 36, "ACMR: misses a triangle", self.acmr, style)
        self._plot(card, 242, "ATVR: misses a vertex", self.atvr, style)
        return card.image()

    def _plot(self, card: Canvas, left: float, title: str, curves: dict[str, Array], style: Style) -> None:
        dim = style.colors.dim
        highest = max(math.ceil(max(each.max() for each in curves.values())), 1)

        def spot(size: float, value: float) -> Spot:
            return left + PLOT_WIDTH * size / self.sizes[-1], BOTTOM - (BOTTOM - TOP) * value / highest

        card.text((left, TOP - 13), title, dim, 12)
        card.line([spot(0, highest), spot(0, 0), spot(self.sizes[-1], 0)], dim)
        for value in range(0, highest + 1, math.ceil(highest / 6)):
            card.text((left - 6, spot(0, value)[1]), str(value), dim, 11, "rm")
        card.line([spot(self.size, 0), spot(self.size, highest)], style.colors.accent)
        card.text((left + PLOT_WIDTH, BOTTOM + 13), f"{self.model.upper()} size, to {self.sizes[-1]:,}", dim, 11, "rm")
        card.text((spot(self.size, 0)[0] + 4, BOTTOM - 8), f"{self.size:,}", style.colors.accent, 11)
        for order, values in curves.items():
            spots = [spot(*each) for each in zip(self.sizes.tolist(), values.tolist(), strict=True)]
            card.line(spots, ink(COLORS[order]), 2)


class Orders:
    """Some parts' indices as the buffers would have them in each order."""

    def __init__(self, parts: Array, pose: Pose) -> None:
        plain = make_batches(pose.draw_list)
        plain = plain._replace(solid=[batch for batch in plain.solid if np.isin(batch.parts, parts).any()])
        self._indices = {order: as_drawn(optimized(plain, order), parts, pose)[0].faces.ravel() for order in COLORS}
        self._misses: dict[tuple[str, int, str], int] = {}  # by order, size and model

    def curves(self, size: int, model: str) -> Curves:
        sizes = np.unique([*SIZES, size, *np.linspace(SIZES[-1], max(size, SIZES[-1]), 8, dtype=int)])
        acmr: dict[str, Array] = {}
        atvr: dict[str, Array] = {}
        for order, indices in self._indices.items():
            progress.report(len(acmr) / len(COLORS))
            vertices = int(indices.max(initial=0)) + 1  # all are in use
            for each in sizes.tolist():
                if (order, each, model) not in self._misses:
                    self._misses[order, each, model] = count_misses(indices, vertices, each, model)
            misses = np.array([self._misses[order, each, model] for each in sizes.tolist()])
            acmr[order] = 3 * misses / max(len(indices), 1)
            atvr[order] = misses / vertices
        return Curves(model, size, sizes, acmr, atvr)
