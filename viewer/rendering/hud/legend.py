"""Legends. They are pictures, not widgets, so that they are in screenshots and headless renders too."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import printable
from viewer.base.text import Font
from viewer.rendering.hud.colormaps import for_light_background, from_hex, sample
from viewer.rendering.hud.display_list import Box, DrawnImage, Group, Shape, Text
from viewer.scene.material import Image

Color = tuple[int, int, int]
Ticks = tuple[tuple[float, str], ...]
#: In points.
WIDTH = 300
HEIGHT = 76
TITLE_HEIGHT = 34
PADDING = 14
LONGEST_TITLE = 200


class Theme(NamedTuple):
    paper: Color
    ink: Color
    dim: Color
    accent: Color


DARK = Theme((16, 18, 23), (232, 235, 240), (176, 183, 196), (240, 188, 100))
LIGHT = Theme((226, 230, 236), (20, 23, 30), (70, 77, 90), (184, 60, 0))


class _Contents(NamedTuple):
    """The arguments of `draw_legend`."""

    title: str
    colors: tuple[Color, ...]
    ticks: Ticks
    scale: float
    of_shapes: bool


class Legend(DrawnImage):
    """A legend that can be drawn again in another theme."""

    def __init__(self, pixels: Array, shapes: Group, contents: _Contents) -> None:
        super().__init__(pixels, shapes)
        self.contents = contents


def is_light(background: str) -> bool:
    return bool(from_hex(background) @ (0.25, 0.65, 0.1) > 0.55)


def theme_for(background: str) -> Theme:
    return LIGHT if is_light(background) else DARK


def draw_legend(title: str, colors: tuple[Color, ...], ticks: Ticks, scale: float, of_shapes: bool = False) -> Image:
    """A bar of colours under a title, with labels at positions from 0 to 1. Without colours, just the title.

    With `of_shapes`, the colours are those of a `DebugDraw`, which are darkened on a light background.
    """
    return _legend(_Contents(title, colors, ticks, scale, of_shapes), DARK)


def beside_darkened_shapes(image: Image) -> Image:
    """A legend of shapes, with the colours that they have on a light background. Any other picture stays as it is."""
    if not isinstance(image, Legend) or not image.contents.of_shapes:
        return image
    title, colors, ticks, scale, _ = image.contents
    darkened = for_light_background(np.reshape(colors, (-1, 3)) / 255)
    return draw_legend(title, as_colors(darkened), ticks, scale)


def draw_label(text: str, scale: float) -> Image:
    return draw_legend(text, (), (), scale)


def themed(image: Image, background: str) -> Image:
    """A legend or label to suit a background. Any other picture stays as it is."""
    return _legend(image.contents, theme_for(background)) if isinstance(image, Legend) else image


def as_colors(srgb: Array) -> tuple[Color, ...]:
    return tuple((red, green, blue) for red, green, blue in np.rint(srgb * 255).astype(int).tolist())


def ramp(stops: Array, steps: int = 128) -> tuple[Color, ...]:
    """A whole scale, for a legend's bar."""
    return as_colors(sample(stops, np.linspace(0, 1, steps)))


@lru_cache(maxsize=96)
def _legend(contents: _Contents, theme: Theme) -> Legend:
    import PIL.Image
    from PIL import ImageDraw

    title, colors, ticks, scale, _ = contents
    font = Font(14 * scale)
    padding = PADDING * scale
    text = printable(title[:LONGEST_TITLE])
    width = max(WIDTH * scale if colors else 0, font.width(text) + 2 * padding, 1)
    height = max((HEIGHT if colors else TITLE_HEIGHT) * scale, 1)
    canvas = PIL.Image.new("RGBA", (round(width), round(height)), (*theme.paper, 0))
    draw = ImageDraw.Draw(canvas)
    length = width - 2 * padding
    draw.rounded_rectangle((0, 0, canvas.width - 1, canvas.height - 1), 8 * scale, (*theme.paper, 215))
    font.write(draw, padding, 22 * scale, text, theme.ink)
    shapes: list[Shape] = [Box((0, 0), canvas.size, (*theme.paper, 215), 8 * scale)]
    shapes.append(Text((padding, 22 * scale), text, font, theme.ink))
    for number, color in enumerate(colors):
        left, right = (padding + length * edge / len(colors) for edge in (number, number + 1))
        draw.rectangle((left, 33 * scale, right, 46 * scale), color)
        # Each swatch runs on under the later ones, so that no seam shows between them.
        shapes.append(Box((left, 33 * scale), (min(right + scale, padding + length), 46 * scale), color))
    for position, label in ticks:
        wide = font.width(label)
        left = min(max(padding + length * position - wide / 2, padding), width - padding - wide)
        font.write(draw, left, 64 * scale, label, theme.dim)
        shapes.append(Text((left, 64 * scale), label, font, theme.dim))
    return Legend(np.asarray(canvas), Group(shapes, canvas.size), contents)
