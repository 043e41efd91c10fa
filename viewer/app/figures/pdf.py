"""Display lists as the pages of a PDF."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import PIL.Image
from fpdf import FPDF
from fpdf.drawing import PaintedPath
from fpdf.drawing_primitives import rgb8
from fpdf.enums import PathPaintRule

from viewer.base.errors import printable
from viewer.rendering.hud.display_list import Bitmap, Box, Group, Lines, Polygons, Shape, Spot, Text, opacity

#: As in SVG, there are 96 pixels to an inch.
POINTS_PER_PIXEL = 72 / 96


class _Place(NamedTuple):
    """Takes a group's positions to the page."""

    left: float = 0.0
    top: float = 0.0
    scale: float = 1.0

    def of(self, spot: Spot) -> Spot:
        return self.left + float(spot[0]) * self.scale, self.top + float(spot[1]) * self.scale


def pdf_document(pages: Iterable[Group]) -> bytes:
    logging.getLogger("fontTools.subset").setLevel(logging.ERROR)  # it warns of each table that a subset can do without
    pdf = FPDF(unit=POINTS_PER_PIXEL)
    pdf.set_auto_page_break(False)
    pdf.alias_nb_pages("")  # or "{nb}" in a caption would turn into the number of pages
    pdf.set_creator("Sapwood")
    for page in pages:
        pdf.add_page(format=page.size)
        with pdf.local_context(stroke_cap_style="round", stroke_join_style="round"):
            for shape in page.shapes:
                _draw(pdf, shape, _Place())
    return bytes(pdf.output())


def _draw(pdf: FPDF, shape: Shape, place: _Place) -> None:
    match shape:
        case Polygons():
            _draw_polygons(pdf, shape, place)
        case Lines(polylines, ink, width):
            with pdf.local_context(draw_color=ink[:3], stroke_opacity=opacity(ink)):
                pdf.set_line_width(width * place.scale)
                for polyline in polylines:
                    pdf.polyline([place.of(spot) for spot in polyline])
        case Box():
            _draw_box(pdf, shape, place)
        case Text():
            _draw_text(pdf, shape, place)
        case Bitmap(pixels, (width, height)):
            pdf.image(PIL.Image.fromarray(pixels), place.left, place.top, width * place.scale, height * place.scale)
        case Group(shapes, (width, height), corner, scale):
            inner = _Place(*place.of(corner), place.scale * scale)
            with pdf.local_context(), pdf.rect_clip(inner.left, inner.top, width * inner.scale, height * inner.scale):
                for each in shapes:
                    _draw(pdf, each, inner)


def _draw_polygons(pdf: FPDF, polygons: Polygons, place: _Place) -> None:
    ink = polygons.ink
    if polygons.seam_width:
        # These are opaque and many, so they take the library's quick way, one outline at a time.
        pdf.set_fill_color(*ink[:3])
        pdf.set_draw_color(*ink[:3])
        pdf.set_line_width(polygons.seam_width * place.scale)
        for outline in polygons.outlines:
            pdf.polygon([place.of(spot) for spot in outline], style="DF")
        return
    with _new_path(pdf, PathPaintRule.FILL_NONZERO) as path:
        path.style.fill_color = rgb8(*ink[:3])
        path.style.fill_opacity = opacity(ink)
        for first, *others in filter(None, polygons.outlines):
            path.move_to(*place.of(first))
            for spot in others:
                path.line_to(*place.of(spot))
            path.close()


def _draw_box(pdf: FPDF, box: Box, place: _Place) -> None:
    if box.fill:
        with _new_path(pdf, PathPaintRule.FILL_NONZERO) as path:
            path.style.fill_color = rgb8(*box.fill[:3])
            path.style.fill_opacity = opacity(box.fill)
            _add_rectangle(path, box, place)
    if box.rim:
        with _new_path(pdf, PathPaintRule.STROKE) as path:
            path.style.stroke_color = rgb8(*box.rim[:3])
            path.style.stroke_opacity = opacity(box.rim)
            path.style.stroke_width = box.rim_width * place.scale
            _add_rectangle(path, box.middle_of_rim(), place)


@contextmanager
def _new_path(pdf: FPDF, rule: PathPaintRule) -> Iterator[PaintedPath]:
    """`FPDF.new_path` would make a deep copy of the path, which takes longer than drawing it."""
    path = PaintedPath()
    path.style.paint_rule = rule
    yield path
    with pdf.drawing_context() as context:
        context.add_item(path, False)


def _add_rectangle(path: PaintedPath, box: Box, place: _Place) -> None:
    left, top = place.of(box.low)
    width, height = (float(side) * place.scale for side in box.size)
    radius = float(box.radius) * place.scale
    path.rectangle(left, top, width, height, radius, radius)


def _draw_text(pdf: FPDF, text: Text, place: _Place) -> None:
    left, baseline = text.start
    for run, font in text.font.runs(printable(text.text)):
        family = str(font.path).encode().hex()  # the library ignores letter case in these names
        if family not in pdf.fonts:
            pdf.add_font(family, fname=str(font.path))
        width = font.getlength(run)
        with pdf.local_context(fill_opacity=opacity(text.ink)):
            pdf.set_font(family, size=text.font.size * place.scale * POINTS_PER_PIXEL)
            pdf.set_text_color(*text.ink[:3])
            if natural_width := pdf.get_string_width(run):
                pdf.set_stretching(100 * width * place.scale / natural_width)  # the width that it was laid out with
            pdf.text(*place.of((left, baseline)), run)
        left += width
