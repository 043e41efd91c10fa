"""The tracer's cost at each of its pixels, beside Sapwood's work for the same rays."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Sprite
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import draw_legend, ramp
from viewer.scene.material import Image
from viewer.trees.captured.check import RayCheck
from viewer.views.drawing import Drawing
from viewer.views.tree.rays.heatmap import TITLES

#: A scale ends where this share of the pixels lie below it, so that a few extreme rays do not leave the rest dark.
SCALE_QUANTILE = 0.995
MARGIN = 14  # in points, round each map
WRONG_PIXEL = (64, 242, 255, 255)  # a colour that the scale does not have


class _Placed(NamedTuple):
    """Where a map lies in the picture, in pixels."""

    left: int
    top: int
    width: int
    height: int


class CostMaps(NamedTuple):
    drawing: Drawing
    size: tuple[int, int]  # of the picture
    places: list[_Placed]
    ray_at: Array  # for each of the tracer's pixels, its wrong or else its costliest ray, or -1

    def ray_under(self, x: float, y: float) -> int | None:
        """The ray at a position in the picture, from 0 to 1 from the top left."""
        for place in self.places:
            across = (x * self.size[0] - place.left) / place.width
            down = (y * self.size[1] - place.top) / place.height
            if 0 <= across < 1 and 0 <= down < 1:
                height, width = self.ray_at.shape
                row = int(self.ray_at[int(down * height), int(across * width)])
                return row if row >= 0 else None
        return None


def draw_cost_maps(
    check: RayCheck, metric: str, top: int | None, size: tuple[int, int], scale: float, background: str
) -> CostMaps:
    """The rays of one pixel are added up. `top` ends both scales; by default each follows its own values."""
    assert check.rays.pixel is not None
    pixel = check.rays.pixel - check.rays.pixel.min(axis=0)
    width, height = (pixel.max(axis=0) + 1).tolist()
    flat = pixel[:, 1].astype(np.int64) * width + pixel[:, 0]
    ray_at = np.full(width * height, -1, np.int32)
    by_interest = np.concatenate([np.argsort(check.cost), check.wrong])
    ray_at[flat[by_interest]] = by_interest  # the last that is written to a pixel stays
    ray_at = ray_at.reshape(height, width)

    costs = {} if check.rays.cost is None else {"Your cost": check.rays.cost}
    costs[f"Sapwood: {TITLES[metric]}"] = getattr(check.in_tree, metric)

    backdrop = colormaps.as_rgba(colormaps.from_hex(background)[None])[0]
    picture = np.tile(backdrop, (size[1], size[0], 1))
    margin = round(MARGIN * scale)
    column_width = size[0] // len(costs)
    places = []
    sprites = []
    for number, (title, cost) in enumerate(costs.items()):
        sums = np.bincount(flat, cost, width * height).reshape(height, width)
        end = top or float(np.quantile(sums[ray_at >= 0], SCALE_QUANTILE)) or 1.0
        ticks = tuple((step / 2, _tick(end * step / 2)) for step in range(3))
        legend = draw_legend(title, ramp(colormaps.HEAT), ticks, scale)

        room = (column_width - 2 * margin, size[1] - 3 * margin - legend.size[1])
        zoom = min(room[0] / width, room[1] / height)
        shown = (max(int(width * zoom), 1), max(int(height * zoom), 1))
        left = number * column_width + (column_width - shown[0]) // 2
        place = _Placed(left, max((size[1] - shown[1] - margin - legend.size[1]) // 2, 0), *shown)
        rows = np.arange(place.height)[:, None] * height // place.height
        columns = np.arange(place.width) * width // place.width

        values = np.minimum(sums[rows, columns] / end, 1)
        colors = colormaps.as_rgba(colormaps.sample(colormaps.HEAT, values.ravel())).reshape(*values.shape, 4)
        colors[ray_at[rows, columns] < 0] = backdrop
        if cost is check.rays.cost:
            wrong = pixel[check.wrong]
            colors[np.isin(ray_at[rows, columns], check.wrong)] = WRONG_PIXEL
            # A map that is shrunk would otherwise lose a lone wrong pixel.
            colors[wrong[:, 1] * place.height // height, wrong[:, 0] * place.width // width] = WRONG_PIXEL
        picture[place.top : place.top + place.height, place.left : place.left + place.width] = colors
        places.append(place)
        legend_left = number * column_width + (column_width - legend.size[0]) // 2
        sprites.append(Sprite(legend, legend_left, place.top + place.height + margin))
    return CostMaps(Drawing(fullscreen_image=Image(picture), sprites=tuple(sprites)), size, places, ray_at)


def _tick(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
