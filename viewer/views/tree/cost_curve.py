"""The costs that a builder weighed for one split, as a chart."""

import numpy as np

from viewer.rendering.hud.canvas import Canvas, Spot
from viewer.rendering.hud.legend import theme_for
from viewer.scene.material import Image
from viewer.trees.records import Split

#: From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
CURVES = ((230, 159, 0), (0, 178, 130), (86, 160, 233), (204, 121, 167), (213, 94, 0), (150, 150, 160))
LEFT, RIGHT, BOTTOM = 54.0, 14.0, 34.0  # margins, in points
MOST_DOTS = 40


def draw_cost_curve(split: Split, size: Spot, scale: float, background: str) -> Image:
    colors = theme_for(background)
    card, (width, height) = Canvas(size, scale, colors.paper), size
    chosen_name, chosen_position, chosen_cost = split.chosen
    curves = {name: (xs[np.isfinite(ys)], ys[np.isfinite(ys)]) for name, (xs, ys) in split.curves.items()}
    curves = {name: curve for name, curve in curves.items() if len(curve[0])}
    all_xs = np.concatenate([[chosen_position], *(xs for xs, _ in curves.values())])
    all_ys = np.concatenate([[chosen_cost], *(ys for _, ys in curves.values())])
    (x_low, x_high), (y_low, y_high) = _span(all_xs, 0.03), _span(all_ys, 0.1)

    keys, x, y = [], 14.0, 37.0
    for name in curves:
        if x > 14 and x + card.width_of(name, 12) + 20 > width:
            x, y = 14.0, y + 16
        keys.append((x, y))
        x += card.width_of(name, 12) + 24
    top = y + 17

    def spot(x: float, y: float) -> Spot:
        across, up = (x - x_low) / (x_high - x_low), (y - y_low) / (y_high - y_low)
        return LEFT + across * (width - LEFT - RIGHT), height - BOTTOM - up * (height - top - BOTTOM)

    card.text((14, 17), split.cost_name[:1].upper() + split.cost_name[1:], colors.ink, 14)
    card.line([spot(x_low, y_high), spot(x_low, y_low), spot(x_high, y_low)], colors.dim)
    for y in set(_span(all_ys, 0)):
        card.text((LEFT - 6, spot(x_low, y)[1]), f"{y:,.0f}" if 100 <= y < 1e6 else f"{y:.3g}", colors.dim, 11, "rm")
    for x, anchor in zip(_span(all_xs, 0), ("lm", "rm"), strict=True):
        card.text((spot(x, y_low)[0], height - BOTTOM + 13), f"{x:.3g}", colors.dim, 11, anchor)
    card.text(((LEFT + width - RIGHT) / 2, height - BOTTOM + 17), split.position_name, colors.dim, 12, "mm")
    if split.leaf_cost is not None and y_low < split.leaf_cost < y_high:
        card.line([spot(x_low, split.leaf_cost), spot(x_high, split.leaf_cost)], colors.dim)
        card.text(spot(x_high, split.leaf_cost + 0.02 * (y_high - y_low)), "as a leaf", colors.dim, 11, "rs")
    for number, (name, (xs, ys)) in enumerate(curves.items()):
        ink, spots = CURVES[number % len(CURVES)], [spot(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        swept = split.position_name == "position"  # otherwise they are planes that have nothing to do with each other
        if swept:
            card.line(spots, ink, 2.4 if name == chosen_name else 1.3)
        for at in spots if len(spots) <= MOST_DOTS or not swept else ():
            card.disc(at, 2.2, ink)
        x, y = keys[number]
        card.disc((x + 4, y), 4, ink)
        card.text((x + 12, y), name, colors.ink if name == chosen_name else colors.dim, 12)
    if np.isfinite(chosen_cost):
        card.disc(spot(chosen_position, chosen_cost), 7, None, colors.ink)
    return card.image()


def _span(values: np.ndarray, margin: float) -> tuple[float, float]:
    sound = values[np.isfinite(values)]
    low, high = (float(sound.min()), float(sound.max())) if len(sound) else (0.0, 0.0)
    spare = margin * (high - low or abs(high) or 1)
    return low - spare, high + spare
