"""A tour as a PDF, with a page for each step."""

from collections.abc import Callable, Iterator
from pathlib import Path

from viewer.app.figures.figure import draw_figure
from viewer.app.figures.pdf import pdf_document
from viewer.app.output import headless
from viewer.app.tours.video import Film
from viewer.base.files import atomic_write
from viewer.base.text import Font, check_characters
from viewer.rendering.hud.captions import LEADING, MARGIN
from viewer.rendering.hud.display_list import Group, Shape, Text
from viewer.rendering.hud.legend import LIGHT
from viewer.settings.presentation import SLIDE

NOTES_SIZE = 26  # in points of a slide


def write_pdf(film: Film, path: Path, with_notes: bool, report_progress: Callable[[float], None]) -> None:
    data = pdf_document(_pages(film, with_notes, report_progress))
    with atomic_write(path) as file:
        file.write(data)


def _pages(film: Film, with_notes: bool, report_progress: Callable[[float], None]) -> Iterator[Group]:
    for number in film.numbers:
        report_progress(film.numbers.index(number) / len(film.numbers))
        step = film.tour.steps[number]
        with film.tour.blaming(number):
            frame = film.frame_at(step, step.still_clock)
            with headless.headless_renderer() as renderer:
                page = draw_figure(renderer, frame)
            if with_notes and step.notes.strip():
                page = _above_notes(page, step.notes, frame.state.presentation.font)
        yield page


def _above_notes(slide: Group, notes: str, font_file: str | None) -> Group:
    """The page grows downwards, as far as the notes need."""
    check_characters("notes", notes, font_file)
    width, height = slide.size
    scale = width / SLIDE[0]
    margin = MARGIN * scale
    font = Font(NOTES_SIZE * scale, file=font_file)
    shapes: list[Shape] = [slide]
    baseline = height + margin / 2
    for line in font.wrapped(notes, width - 2 * margin):
        baseline += LEADING * font.size
        shapes.append(Text((margin, baseline), line, font, LIGHT.ink))
    return Group(shapes, (width, baseline + margin))
