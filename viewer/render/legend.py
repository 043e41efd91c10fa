"""Legends. They are pictures, not widgets, so that they are in screenshots and headless renders too."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from viewer.scene.material import Image

Color = tuple[int, int, int]
WIDTH, HEIGHT, TITLE_HEIGHT, PADDING = 300, 76, 34, 14


def font_file(name: str) -> Path:
    """One of the fonts that come with imgui-bundle, found without the cost of importing it."""
    spec = find_spec("imgui_bundle")
    assert spec and spec.origin
    return Path(spec.origin).parent / "assets" / "fonts" / name


@lru_cache(maxsize=16)
def draw_legend(title: str, colors: tuple[Color, ...], ticks: tuple[tuple[float, str], ...], scale: float) -> Image:
    """A bar of colours under a title, with labels at positions from 0 to 1. Without colours, just the title."""
    from PIL import Image as Canvas
    from PIL import ImageDraw, ImageFont

    font = ImageFont.truetype(font_file("Roboto/Roboto-Regular.ttf"), 14 * scale)
    padding = PADDING * scale
    width = max(WIDTH * scale * bool(colors), font.getlength(title) + 2 * padding)
    canvas = Canvas.new("RGBA", (round(width), round((HEIGHT if colors else TITLE_HEIGHT) * scale)), (16, 18, 23, 0))
    draw, length = ImageDraw.Draw(canvas), width - 2 * padding
    draw.rounded_rectangle((0, 0, canvas.width - 1, canvas.height - 1), 8 * scale, (16, 18, 23, 215))
    draw.text((padding, 9 * scale), title, (232, 235, 240), font)
    for number, color in enumerate(colors):
        left, right = (padding + length * edge / len(colors) for edge in (number, number + 1))
        draw.rectangle((left, 33 * scale, right, 46 * scale), color)
    for position, label in ticks:
        half = font.getlength(label) / 2
        middle = min(max(padding + length * position, padding + half), width - padding - half)
        draw.text((middle, 51 * scale), label, (176, 183, 196), font, anchor="ma")
    return Image(np.asarray(canvas))


def as_colors(srgb: np.ndarray) -> tuple[Color, ...]:
    return tuple((red, green, blue) for red, green, blue in np.rint(srgb * 255).astype(int).tolist())


def draw_label(text: str, scale: float) -> Image:
    return draw_legend(text, (), (), scale)
