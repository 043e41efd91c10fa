"""A small drawing to lay over the picture or show in a panel. Lengths are in points, and edges are smooth.

It is kept both as pixels and as a display list, which vector figures use.
"""

from collections.abc import Sequence

import numpy as np

from viewer.base.text import Font
from viewer.rendering.hud.display_list import Box, DrawnImage, Group, Lines, Polygons, Shape, Text
from viewer.rendering.hud.display_list import Ink as Ink
from viewer.rendering.hud.display_list import Spot as Spot
from viewer.scene.material import Image

#: In points.
PAPER_ROUNDING = 8
RIM_WIDTH = 2


class Canvas:
    def __init__(self, size: Spot, scale: float, paper: Ink) -> None:
        import PIL.Image
        from PIL import ImageDraw

        self._supersampling = 2 if scale > 1.2 else 3  # Pillow has no anti-aliasing, so it draws large and shrinks
        self.size = size
        self._scale = scale * self._supersampling
        width, height = (max(round(side * scale), 1) * self._supersampling for side in size)
        self._canvas = PIL.Image.new("RGBA", (width, height), (*paper[:3], 0))
        self._draw = ImageDraw.Draw(self._canvas)
        self._draw.rounded_rectangle((0, 0, width - 1, height - 1), PAPER_ROUNDING * self._scale, paper)
        self._shapes: list[Shape] = [Box((0, 0), size, paper, PAPER_ROUNDING)]

    def line(self, spots: Sequence[Spot], ink: Ink, width: float = 1.0) -> None:
        self._draw.line(self._placed(spots), ink, max(round(width * self._scale), 1), "curve")
        self._shapes.append(Lines([list(spots)], ink, width))

    def polygon(self, spots: Sequence[Spot], ink: Ink) -> None:
        self._draw.polygon(self._placed(spots), ink)
        self._shapes.append(Polygons([list(spots)], ink))

    def box(self, low: Spot, high: Spot, fill: Ink | None, rounding: float = 0, rim: Ink | None = None) -> None:
        self._draw.rounded_rectangle(
            self._placed([low, high]), rounding * self._scale, fill, rim, round(RIM_WIDTH * self._scale)
        )
        self._shapes.append(Box(low, high, fill, rounding, rim, RIM_WIDTH))

    def disc(self, centre: Spot, radius: float, fill: Ink | None, rim: Ink | None = None) -> None:
        self._draw.circle(self._placed([centre])[0], radius * self._scale, fill, rim, round(RIM_WIDTH * self._scale))
        x, y = centre
        self._shapes.append(Box((x - radius, y - radius), (x + radius, y + radius), fill, radius, rim, RIM_WIDTH))

    def text(
        self, spot: Spot, text: str, ink: Ink, size: float = 13, anchor: str = "lm", font: str | None = None
    ) -> None:
        """`anchor` is Pillow's: left, middle or right, and then top (a), middle or baseline (s).

        `font` is a font's file.
        """
        left = spot[0] - self.width_of(text, size, font) * {"l": 0, "m": 0.5, "r": 1}[anchor[0]]
        baseline = spot[1] + size * {"a": 0.93, "m": 0.35, "s": 0}[anchor[1]]
        Font(size * self._scale, file=font).write(self._draw, *self._placed([(left, baseline)])[0], text, ink)
        self._shapes.append(Text((left, baseline), text, Font(size, file=font), ink))

    def width_of(self, text: str, size: float = 13, font: str | None = None) -> float:
        return Font(size * self._scale, file=font).width(text) / self._scale

    def image(self) -> Image:
        pixels = np.asarray(self._canvas.reduce(self._supersampling))
        return DrawnImage(pixels, Group(tuple(self._shapes), self.size, scale=self._scale / self._supersampling))

    def _placed(self, spots: Sequence[Spot]) -> list[Spot]:
        return [(x * self._scale, y * self._scale) for x, y in spots]
