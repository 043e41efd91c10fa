"""A small drawing to lay over the picture or show in a panel. Lengths are in points, and edges are smooth."""

from collections.abc import Sequence

import numpy as np

from viewer.base.text import Font
from viewer.scene.material import Image

Spot = tuple[float, float]
Ink = tuple[int, ...]  # RGB or RGBA bytes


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
        self._draw.rounded_rectangle((0, 0, width - 1, height - 1), 8 * self._scale, paper)

    def line(self, spots: Sequence[Spot], ink: Ink, width: float = 1.0) -> None:
        self._draw.line(self._placed(spots), ink, max(round(width * self._scale), 1), "curve")

    def polygon(self, spots: Sequence[Spot], ink: Ink) -> None:
        self._draw.polygon(self._placed(spots), ink)

    def box(self, low: Spot, high: Spot, fill: Ink | None, rounding: float = 0, rim: Ink | None = None) -> None:
        self._draw.rounded_rectangle(
            self._placed([low, high]), rounding * self._scale, fill, rim, round(2 * self._scale)
        )

    def disc(self, centre: Spot, radius: float, fill: Ink | None, rim: Ink | None = None) -> None:
        self._draw.circle(self._placed([centre])[0], radius * self._scale, fill, rim, round(2 * self._scale))

    def text(self, spot: Spot, text: str, ink: Ink, size: float = 13, anchor: str = "lm") -> None:
        """`anchor` is Pillow's: left, middle or right, and then top (a), middle or baseline (s)."""
        left = spot[0] - self.width_of(text, size) * {"l": 0, "m": 0.5, "r": 1}[anchor[0]]
        baseline = spot[1] + size * {"a": 0.93, "m": 0.35, "s": 0}[anchor[1]]
        Font(size * self._scale).write(self._draw, *self._placed([(left, baseline)])[0], text, ink)

    def width_of(self, text: str, size: float = 13) -> float:
        return Font(size * self._scale).width(text) / self._scale

    def image(self) -> Image:
        return Image(np.asarray(self._canvas.reduce(self._supersampling)))

    def _placed(self, spots: Sequence[Spot]) -> list[Spot]:
        return [(x * self._scale, y * self._scale) for x, y in spots]
