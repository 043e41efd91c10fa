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
WIDTH, LEFT, BAND, VERTICES_SHOWN, INDICES_SHOWN = 460.0, 88.0, 26.0, 3, 12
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
        reach = (WIDTH - 250) / max(map(sum, self.sizes.values()))
        for row, (way, (vertices, indices)) in enumerate(self.sizes.items()):
            y, lit = 46 + ROW * row, way == chosen._replace(attributes=way.attributes)
            color = style.colors.accent if lit else style.colors.dim
            card.text((MARGIN, y), f"Draw{way.submit.title()}, {way.primitive}", color)
            card.box((172, y - 6), (172 + reach * (vertices + indices), y + 6), ink(ORANGE if indices else BLUE))
            card.box((172, y - 6), (172 + reach * vertices, y + 6), ink(BLUE))
            card.text((WIDTH - MARGIN, y), in_units(vertices + indices), color, 13, "rm")
        return card.image()


def _layout_card(batch: Batch, style: Style) -> Image:
    way, stride, theme = batch.submission, batch.vertices[0].nbytes, style.colors
    groups = [batch.columns] if way.interleaved else [(name,) for name in batch.columns]
    shown = (np.arange(len(batch.vertices)) if way.indexed else batch.stream)[:VERTICES_SHOWN].tolist()
    title = f"gl{'Draw' + way.submit.title()}, {way.attributes}, {stride} bytes a vertex"
    card = style.card((WIDTH, 46 + BAND * (len(groups) + way.indexed + 1.6 * way.interleaved)), title)
    per_byte, top = (WIDTH - LEFT - MARGIN - 16) / (VERTICES_SHOWN * stride), 38.0
    for columns in groups:
        card.text((MARGIN, top + 11), "vertices" if way.interleaved else columns[0].lower(), theme.dim)
        left = LEFT
        for vertex, name in ((vertex, name) for vertex in shown for name in columns):
            left = _cell(card, left, top, 4 * WIDTHS[name] * per_byte, _color(name), str(vertex))
        card.text((left + 2, top + 9), "..." if way.interleaved else f"...  stride {4 * WIDTHS[columns[0]]}", theme.dim)
        top += BAND
    if way.interleaved:
        left = LEFT
        for name in batch.columns:
            text = f"{name.lower().replace('texcoord_', 'uv')} {4 * WIDTHS[name]}"
            if left + card.width_of(text, 12) > WIDTH - 2 * MARGIN:
                left, top = LEFT, top + 16
            card.disc((left + 5, top + 9), 5, ink(_color(name)))
            card.text((left + 14, top + 9), text, theme.dim, 12)
            left += card.width_of(text, 12) + 26
        top = card.size[1] - 8 - BAND
    if way.indexed:
        card.text((MARGIN, top + 11), "indices", theme.dim)
        left, wide = LEFT, (WIDTH - LEFT - MARGIN - 16) / INDICES_SHOWN
        for index in batch.stream[:INDICES_SHOWN].tolist():
            left = _cell(card, left, top, wide, *((RED, "end") if index == RESTART else (ORANGE, str(index))))
        card.text((left + 2, top + 9), "...", theme.dim)
    return card.image()


def _color(column: str) -> str:
    return COLORS.get(column.split("_")[0], GREY)


def _cell(card: Canvas, left: float, top: float, width: float, color: str, text: str) -> float:
    """Returns where the next one starts."""
    card.box((left, top), (left + max(width - 2, 1), top + BAND - 4), ink(color), 3)
    if card.width_of(text, 12) < width - 2:
        card.text((left + width / 2 - 1, top + 11), text, DARK, 12, "mm")
    return left + width
