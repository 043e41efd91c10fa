"""A chart of the candidate splits that a builder compared for one node, with the cost of each."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.hud.canvas import Canvas, Spot
from viewer.rendering.hud.legend import Theme, theme_for
from viewer.scene.material import Image
from viewer.trees.records import Split

#: From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
CURVES = ((230, 159, 0), (0, 178, 130), (86, 160, 233), (204, 121, 167), (213, 94, 0), (150, 150, 160))
# The margins round the plot, in points.
LEFT = 54.0
RIGHT = 14.0
BOTTOM = 34.0
#: A curve with more candidates than this gets no dots.
MOST_DOTS = 40


class _Plot(NamedTuple):
    """Where the plot lies on the canvas, and the ranges of position and cost that it spans."""

    size: Spot
    top: float
    positions: tuple[float, float]
    costs: tuple[float, float]

    def spot(self, position: float, cost: float) -> Spot:
        width, height = self.size
        across = (position - self.positions[0]) / (self.positions[1] - self.positions[0])
        up = (cost - self.costs[0]) / (self.costs[1] - self.costs[0])
        return LEFT + across * (width - LEFT - RIGHT), height - BOTTOM - up * (height - self.top - BOTTOM)


def draw_cost_curve(split: Split, size: Spot, scale: float, background: str) -> Image:
    theme = theme_for(background)
    canvas = Canvas(size, scale, theme.paper)
    chosen_name, chosen_position, chosen_cost = split.chosen
    curves = _finite_curves(split)
    all_positions = np.concatenate([[chosen_position], *(positions for positions, _ in curves.values())])
    all_costs = np.concatenate([[chosen_cost], *(costs for _, costs in curves.values())])
    keys, last_key_row = _lay_out_keys(canvas, curves, size[0])
    plot = _Plot(size, last_key_row + 17, _span(all_positions, 0.03), _span(all_costs, 0.1))

    canvas.text((14, 17), split.cost_name[:1].upper() + split.cost_name[1:], theme.ink, 14)
    _draw_axes(canvas, plot, split, all_positions, all_costs, theme)
    # Candidates along an axis are joined into a curve. Other planes have nothing to do with each other.
    joined = split.position_name == "position"
    for number, (name, (positions, costs)) in enumerate(curves.items()):
        color = CURVES[number % len(CURVES)]
        spots = [plot.spot(*candidate) for candidate in zip(positions.tolist(), costs.tolist(), strict=True)]
        if joined:
            canvas.line(spots, color, 2.4 if name == chosen_name else 1.3)
        if not joined or len(spots) <= MOST_DOTS:
            for spot in spots:
                canvas.disc(spot, 2.2, color)
        x, y = keys[number]
        canvas.disc((x + 4, y), 4, color)
        canvas.text((x + 12, y), name, theme.ink if name == chosen_name else theme.dim, 12)
    if np.isfinite(chosen_cost):
        canvas.disc(plot.spot(chosen_position, chosen_cost), 7, None, theme.ink)
    return canvas.image()


def _finite_curves(split: Split) -> dict[str, tuple[Array, Array]]:
    """The curves without the candidates that have no finite cost."""
    curves = {}
    for name, (positions, costs) in split.curves.items():
        finite = np.isfinite(costs)
        if finite.any():
            curves[name] = positions[finite], costs[finite]
    return curves


def _lay_out_keys(canvas: Canvas, names: Iterable[str], width: float) -> tuple[list[Spot], float]:
    """Where each curve's name goes, in rows under the title. Also returns the height of the last row."""
    keys = []
    x = 14.0
    y = 37.0
    for name in names:
        if x > 14 and x + canvas.width_of(name, 12) + 20 > width:
            x = 14.0
            y += 16
        keys.append((x, y))
        x += canvas.width_of(name, 12) + 24
    return keys, y


def _draw_axes(canvas: Canvas, plot: _Plot, split: Split, positions: Array, costs: Array, theme: Theme) -> None:
    """Each axis is labelled with its lowest and highest value. A level line marks the cost of not splitting."""
    width, height = plot.size
    left, right = plot.positions
    low, high = plot.costs
    canvas.line([plot.spot(left, high), plot.spot(left, low), plot.spot(right, low)], theme.dim)
    for cost in set(_span(costs, 0)):
        label = f"{cost:,.0f}" if 100 <= cost < 1e6 else f"{cost:.3g}"
        _, y = plot.spot(left, cost)
        canvas.text((LEFT - 6, y), label, theme.dim, 11, "rm")
    for position, anchor in zip(_span(positions, 0), ("lm", "rm"), strict=True):
        x, _ = plot.spot(position, low)
        canvas.text((x, height - BOTTOM + 13), f"{position:.3g}", theme.dim, 11, anchor)
    canvas.text(((LEFT + width - RIGHT) / 2, height - BOTTOM + 17), split.position_name, theme.dim, 12, "mm")

    if split.leaf_cost is not None and low < split.leaf_cost < high:
        canvas.line([plot.spot(left, split.leaf_cost), plot.spot(right, split.leaf_cost)], theme.dim)
        canvas.text(plot.spot(right, split.leaf_cost + 0.02 * (high - low)), "as a leaf", theme.dim, 11, "rs")


def _span(values: Array, margin: float) -> tuple[float, float]:
    """The range of the finite values, widened at each end by a share of its length."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    length = high - low or abs(high) or 1
    return low - margin * length, high + margin * length
