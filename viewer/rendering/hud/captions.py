"""The caption: a band across the foot of the picture, with a title and a few lines."""

from functools import lru_cache

import numpy as np

from viewer.base.text import Font
from viewer.rendering.frame import FrameInputs
from viewer.rendering.hud.display_list import Box, DrawnImage, Group, Shape, Text
from viewer.rendering.hud.legend import DARK, Theme, theme_for
from viewer.scene.material import Image
from viewer.settings.presentation import SLIDE, PresentationSettings, slide_scale

#: In points of a slide.
TITLE_SIZE = 30
TEXT_SIZE = 31
MARGIN = 56
PADDING = 18
LEADING = 1.32
#: Room is kept for this many lines of text, so that the band does not jump from step to step.
USUAL_LINES = 2
#: A longer caption is set smaller, until it takes no more than this share of the picture.
LARGEST_SHARE = 0.4


def draw_caption(frame: FrameInputs) -> Image | None:
    presentation = frame.state.presentation
    if not (presentation.title or presentation.caption):
        return None
    return _band(
        presentation.title, presentation.caption, presentation.font, frame.size, theme_for(frame.state.background)
    )


def caption_height(frame: FrameInputs) -> int:
    """In pixels. Legends and insets stay above it."""
    return len(band.pixels) if (band := draw_caption(frame)) else 0


def caption_share(presentation: PresentationSettings, aspect: float) -> float:
    """How much of a picture's height the caption takes. It is measured on a slide, so it is the same at any size."""
    if not (presentation.title or presentation.caption):
        return 0.0
    width = max(round(SLIDE[1] * min(aspect, 8)), 1)
    height = SLIDE[1]
    band = _band(presentation.title, presentation.caption, presentation.font, (width, height), DARK)
    return min(len(band.pixels) / height, LARGEST_SHARE)


@lru_cache(maxsize=4)
def _band(title: str, text: str, font: str | None, size: tuple[int, int], theme: Theme) -> Image:
    import PIL.Image
    from PIL import ImageDraw

    scale = slide_scale(size)
    margin = MARGIN * scale
    padding = PADDING * scale
    for shrink in 0.85 ** np.arange(12):
        heading = Font(TITLE_SIZE * scale * shrink, True, font)
        body = Font(TEXT_SIZE * scale * shrink, False, font)
        rows = [(heading, theme.accent, line) for line in heading.wrapped(title, size[0] - 2 * margin)]
        lines = body.wrapped(text, size[0] - 2 * margin)
        if title and text:
            lines = lines + [""] * (USUAL_LINES - len(lines))
        rows += [(body, theme.ink, line) for line in lines]
        height = 2 * padding + LEADING * sum(row_font.size for row_font, *_ in rows)
        if height <= LARGEST_SHARE * size[1]:
            break
    canvas = PIL.Image.new("RGBA", (size[0], min(max(round(height), 1), size[1])), (*theme.paper, 232))
    draw = ImageDraw.Draw(canvas)
    shapes: list[Shape] = [Box((0, 0), canvas.size, (*theme.paper, 232))]
    top = padding
    for row_font, color, line in rows:
        row_font.write(draw, margin, top + row_font.size, line, color)
        shapes.append(Text((margin, top + row_font.size), line, row_font, color))
        top += LEADING * row_font.size
    return DrawnImage(np.asarray(canvas), Group(shapes, canvas.size))
