"""Flat drawing over a whole picture, in pixels from its top left.

Lines and fills go to the GPU, and only the labels are drawn as pictures. Those are kept, and lines that follow each
other share one draw call, so dragging is quick.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.text import Font
from viewer.rendering.debug_draw import DebugDraw, Rgba, polygon_shapes, segments
from viewer.rendering.frame import Sprite
from viewer.rendering.hud.canvas import Canvas, Ink
from viewer.scene.camera import Y_UP, Camera
from viewer.scene.material import Image

CLEAR = (0, 0, 0, 0)
#: Draws a label from its text, its size in pixels, its colour and the colour of its paper.
Lettering = Callable[[str, int, Ink, Ink], Image]


class Board:
    def __init__(self, size: tuple[int, int], pixels_per_point: float, lettering: Lettering) -> None:
        self._size = size
        self._pixels_per_point = pixels_per_point
        self._lettering = lettering
        self.shapes: list[DebugDraw] = []
        self.sprites: list[Sprite] = []

    @property
    def camera(self) -> Camera:
        """It sees one unit of the plane z = 0 in each pixel."""
        width, height = self._size
        centre = np.array([width / 2, -height / 2, 0.0])
        eye = centre + np.array([0, 0, height / 2])
        return Camera(eye, centre, Y_UP, fov=90.0, orthographic=True, near=1e-3 * height, far=float(height))

    def lines(self, ends: ArrayLike, color: Rgba | Array, width: float) -> None:
        """`ends` has the two ends of each line. `color` is that of all, or has a row for each."""
        points = _in_space(ends).reshape(-1, 2, 3)
        rows = segments(points[:, 0], points[:, 1], color, width / self._pixels_per_point)
        if self.shapes and not len(self.shapes[-1].fill_vertices):
            rows = np.concatenate([self.shapes.pop().segments, rows])
        self._add(DebugDraw(np.zeros(3), rows, hidden_opacity=1.0))

    def dots(self, centres: ArrayLike, color: Rgba, radius: float) -> None:
        self.lines(np.tile(centres, 2), color, 2 * radius)

    def arrows(self, starts: Array, tips: Array, color: Rgba | Array, width: float) -> None:
        lengths = np.linalg.norm(starts - tips, axis=-1, keepdims=True)
        back = 3 * width * (starts - tips) / np.maximum(lengths, 1e-9)
        aside = 0.7 * back[..., ::-1] * (-1, 1)
        for tails in (starts, tips + back + aside, tips + back - aside):
            self.lines(np.stack([tails, tips], axis=-2), color, width)

    def fill(self, corners: ArrayLike, color: Rgba) -> None:
        """A convex polygon."""
        points = _in_space(corners)
        if len(points) >= 3:
            no_outline = (*color[:3], 0.0)
            self._add(polygon_shapes(points, np.array([len(points)]), no_outline, 1.0, color[3], 1.0))

    def label(self, spot: ArrayLike, text: str, size: float, ink: Ink, paper: Ink = CLEAR, centred: bool = True) -> int:
        """`spot` is its middle, or else the middle of its left edge. Returns its width."""
        image = self._lettering(text, max(round(size), 1), ink, paper)
        width, height = image.size
        x, y = np.asarray(spot, float)
        self.sprites.append(Sprite(image, round(x - width / 2 if centred else x), round(y - height / 2)))
        return width

    def _add(self, shapes: DebugDraw) -> None:
        self.shapes.append(replace(shapes, keeps_colors=True))


def draw_label(text: str, size: int, ink: Ink, paper: Ink) -> Image:
    height = 1.35 * size
    # The canvas draws larger and shrinks, and a small font's own widths are rounded to whole pixels.
    text_width = Font(3 * size).width(text) / 3
    width = max(text_width + 0.5 * size, height)
    # A canvas rounds its corners by a fixed number of points, so the points are made to grow with the text.
    scale = size / 20
    canvas = Canvas((width / scale, height / scale), scale, (*ink[:3], 0) if paper == CLEAR else paper)
    canvas.text((width / scale / 2, height / scale / 2), text, ink, 20, "mm")
    return canvas.image()


def _in_space(pixels: ArrayLike) -> Array:
    flat = np.asarray(pixels, float).reshape(-1, 2)
    return np.column_stack([flat[:, 0], -flat[:, 1], np.zeros(len(flat))])
