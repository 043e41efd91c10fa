"""The bytes of the buffers, and what each way of submitting them would take."""

from typing import get_args

import numpy as np

from viewer.base.arrays import Array
from viewer.mesh.strips import RESTART
from viewer.rendering.frame import FrameInputs
from viewer.rendering.geometry.batches import WIDTHS, Batch, Batches, optimized, submitted
from viewer.rendering.geometry.submission import Submission, in_units
from viewer.rendering.hud.canvas import Canvas
from viewer.scene.material import Image
from viewer.settings.mesh import Assembly
from viewer.views.mesh.lesson import (
    BLUE,
    GREY,
    MARGIN,
    ORANGE,
    PINK,
    RED,
    ROW,
    TEAL,
    VIOLET,
    YELLOW,
    Lesson,
    Picture,
    Style,
    ink,
)

COLORS = {"POSITION": BLUE, "NORMAL": TEAL, "TANGENT": VIOLET, "COLOR": PINK, "TEXCOORD": YELLOW}
# The card's width, the left edge of its buffers and the height of each buffer's band, in points.
WIDTH = 460.0
LEFT = 88.0
BAND = 26.0
VERTICES_SHOWN = 3
INDICES_SHOWN = 12
DARK = ink("11141a")


class ByteLayout(Lesson):
    """The layout is that of the largest batch among some parts; the memory is the whole scene's."""

    def __init__(self, batches: Batches, plain: Batches, parts: Array, order: str) -> None:
        held = [batch for batch in batches.all if batch.corners == 3 and np.isin(batch.parts, parts).any()]
        self._batch = max(held, key=lambda batch: (batch is not batches.transparent, len(batch.indices)), default=None)
        self.sizes: dict[Submission, tuple[int, int]] = {}  # the bytes of vertices and of indices
        listed = optimized(plain, order)
        for submit in ("arrays", "elements"):
            for primitive in get_args(Assembly):
                way = Submission(submit, primitive=primitive)
                self.sizes[way] = submitted(listed, way).nbytes

    def picture(self, inputs: FrameInputs) -> Picture:
        if not self._batch:
            return Picture()
        style = Style.of(inputs)
        return Picture(cards=[self._memory_card(self._batch.submission, style), _layout_card(self._batch, style)])

    def _memory_card(self, chosen: Submission, style: Style) -> Image:
        card = style.card((WIDTH, 44 + ROW * len(self.sizes)), "Memory for the scene")
        for left, name, code in ((WIDTH - 170, "vertices", BLUE), (WIDTH - 80, "indices", ORANGE)):
            card.disc((left, 19), 5, ink(code))
            card.text((left + 10, 19), name, style.colors.dim)
        per_byte = (WIDTH - 250) / max(map(sum, self.sizes.values()))
        for row, (way, (vertices, indices)) in enumerate(self.sizes.items()):
            y = 46 + ROW * row
            is_chosen = way == chosen._replace(attributes=way.attributes)
            color = style.colors.accent if is_chosen else style.colors.dim
            card.text((MARGIN, y), f"Draw{way.submit.title()}, {way.primitive}", color)
            card.box((172, y - 6), (172 + per_byte * (vertices + indices), y + 6), ink(ORANGE if indices else BLUE))
            card.box((172, y - 6), (172 + per_byte * vertices, y + 6), ink(BLUE))
            card.text((WIDTH - MARGIN, y), in_units(vertices + indices), color, 13, "rm")
        return card.image()


def _layout_card(batch: Batch, style: Style) -> Image:
    """A band for the start of each vertex buffer, and one for the index buffer if there is one."""
    way = batch.submission
    stride = batch.vertices[0].nbytes
    theme = style.colors
    buffers = [batch.columns] if way.interleaved else [(name,) for name in batch.columns]
    shown = (np.arange(len(batch.vertices)) if way.indexed else batch.stream)[:VERTICES_SHOWN].tolist()
    index_bands = 1 if way.indexed else 0
    key_bands = 1.6 if way.interleaved else 0
    title = f"glDraw{way.submit.title()}, {way.attributes}, {stride} bytes a vertex"
    card = style.card((WIDTH, 46 + BAND * (len(buffers) + index_bands + key_bands)), title)

    per_byte = (WIDTH - LEFT - MARGIN - 16) / (VERTICES_SHOWN * stride)
    top = 38.0
    for columns in buffers:
        card.text((MARGIN, top + 11), "vertices" if way.interleaved else columns[0].lower(), theme.dim)
        left = LEFT
        for vertex in shown:
            for name in columns:
                left = _cell(card, left, top, 4 * WIDTHS[name] * per_byte, _color(name), str(vertex))
        card.text((left + 2, top + 9), "..." if way.interleaved else f"...  stride {4 * WIDTHS[columns[0]]}", theme.dim)
        top += BAND
    if way.interleaved:
        _draw_key(card, batch, top, style)
        top = card.size[1] - 8 - BAND
    if way.indexed:
        _draw_indices(card, batch, top, style)
    return card.image()


def _draw_key(card: Canvas, batch: Batch, top: float, style: Style) -> None:
    """The colour, the name and the bytes of each attribute."""
    left = LEFT
    for name in batch.columns:
        text = f"{name.lower().replace('texcoord_', 'uv')} {4 * WIDTHS[name]}"
        if left + card.width_of(text, 12) > WIDTH - 2 * MARGIN:
            left = LEFT
            top += 16
        card.disc((left + 5, top + 9), 5, ink(_color(name)))
        card.text((left + 14, top + 9), text, style.colors.dim, 12)
        left += card.width_of(text, 12) + 26


def _draw_indices(card: Canvas, batch: Batch, top: float, style: Style) -> None:
    card.text((MARGIN, top + 11), "indices", style.colors.dim)
    left = LEFT
    width = (WIDTH - LEFT - MARGIN - 16) / INDICES_SHOWN
    for index in batch.stream[:INDICES_SHOWN].tolist():
        if index == RESTART:
            left = _cell(card, left, top, width, RED, "end")
        else:
            left = _cell(card, left, top, width, ORANGE, str(index))
    card.text((left + 2, top + 9), "...", style.colors.dim)


def _color(column: str) -> str:
    return COLORS.get(column.split("_")[0], GREY)


def _cell(card: Canvas, left: float, top: float, width: float, color: str, text: str) -> float:
    """Draw one coloured cell, with its text if that fits. Returns where the next cell starts."""
    card.box((left, top), (left + max(width - 2, 1), top + BAND - 4), ink(color), 3)
    if card.width_of(text, 12) < width - 2:
        card.text((left + width / 2 - 1, top + 11), text, DARK, 12, "mm")
    return left + width
