"""A display list as SVG."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from html import escape

import PIL.Image
from fontTools import subset
from fontTools.ttLib import TTFont

from viewer.base.errors import printable
from viewer.rendering.hud.display_list import Bitmap, Box, Group, Ink, Lines, Polygons, Shape, Spot, Text, opacity

WEBP_QUALITY = 85
#: The encoder's effort, from 0 to 6. Its default of 4 takes twice as long, for files that are 3% smaller.
WEBP_METHOD = 2


def svg_document(figure: Group) -> str:
    writer = SvgWriter()
    body = "\n".join(writer.element(shape) for shape in figure.shapes)
    width, height = figure.size
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" stroke-linejoin="round" '
        f'stroke-linecap="round">\n<style>{writer.font_faces()}</style>\n{body}\n</svg>\n'
    )


class SvgWriter:
    """Makes elements, and keeps track of the characters that their fonts need. `lossy` makes bitmaps much smaller."""

    def __init__(self, lossy: bool = False) -> None:
        self._lossy = lossy
        self._characters: dict[str, set[str]] = defaultdict(set)  # by the font's file

    def element(self, shape: Shape) -> str:
        match shape:
            case Polygons(outlines, ink, seam_width):
                seam = f' {_paint("stroke", ink)} stroke-width="{seam_width:g}"' if seam_width else ""
                return f'<path d="{_path(outlines, "Z")}" {_paint("fill", ink)}{seam}/>'
            case Lines(polylines, ink, width):
                return (
                    f'<path d="{_path(polylines, "")}" fill="none" {_paint("stroke", ink)} stroke-width="{width:g}"/>'
                )
            case Box():
                return _box(shape)
            case Text():
                return self._text(shape)
            case Bitmap():
                return self._bitmap(shape)
            case Group(shapes, (width, height), (left, top), scale):
                # A nested picture clips what it holds.
                place = f'x="{left:g}" y="{top:g}" width="{width * scale:g}" height="{height * scale:g}"'
                body = "\n".join(self.element(inner) for inner in shapes)
                return f'<svg {place} viewBox="0 0 {width:g} {height:g}">\n{body}\n</svg>'

    def font_faces(self) -> str:
        """CSS with as much of each font as the elements so far have used."""
        rules = []
        for number, (file, characters) in enumerate(self._characters.items()):
            options = subset.Options()
            options.drop_tables += ["FFTM", "TTFA"]  # font editors' notes, which it would warn of
            subsetter = subset.Subsetter(options)
            subsetter.populate(text="".join(characters))
            data = io.BytesIO()
            with TTFont(file, fontNumber=0, recalcTimestamp=False) as font:
                subsetter.subset(font)
                font.save(data)
            rules.append(f"@font-face{{font-family:sapwood{number};src:url({_data_url('font/ttf', data)})}}")
        return "".join(rules)

    def _text(self, text: Text) -> str:
        """Programs that ignore embedded fonts use the installed font of that name, or else one of its kind."""
        spans = []
        for run, font in text.font.runs(printable(text.text)):
            file = str(font.path)
            self._characters[file].update(run)
            kind = "monospace" if font.getlength("i") == font.getlength("m") else "Helvetica,Arial,sans-serif"
            family = "".join(letter for letter in font.getname()[0] or "" if letter.isalnum() or letter == " ")
            families = f"sapwood{list(self._characters).index(file)},'{family}',{kind}"
            spans.append(f'<tspan font-family="{families}">{escape(run)}</tspan>')
        if not spans:
            return ""
        left, baseline = text.start
        weight = ' font-weight="bold"' if text.font.bold else ""
        return (
            f'<text x="{left:g}" y="{baseline:g}" font-size="{text.font.size:g}"{weight} {_paint("fill", text.ink)} '
            f'textLength="{text.font.width(text.text):g}" style="font-synthesis:none" xml:space="preserve">'
            f"{''.join(spans)}</text>"
        )

    def _bitmap(self, bitmap: Bitmap) -> str:
        data = io.BytesIO()
        kind = "webp" if self._lossy else "png"
        PIL.Image.fromarray(bitmap.pixels).save(data, kind, quality=WEBP_QUALITY, method=WEBP_METHOD)
        width, height = bitmap.size
        source = _data_url(f"image/{kind}", data)
        return f'<image width="{width:g}" height="{height:g}" preserveAspectRatio="none" xlink:href="{source}"/>'


def _box(box: Box) -> str:
    elements = []
    if box.fill and opacity(box.fill):
        elements.append(f"<rect {_rectangle(box)} {_paint('fill', box.fill)}/>")
    if box.rim:
        stroke = f'{_paint("stroke", box.rim)} stroke-width="{box.rim_width:g}"'
        elements.append(f'<rect {_rectangle(box.middle_of_rim())} fill="none" {stroke}/>')
    return "".join(elements)


def _rectangle(box: Box) -> str:
    left, top = box.low
    width, height = box.size
    return f'x="{left:g}" y="{top:g}" width="{width:g}" height="{height:g}" rx="{box.radius:g}"'


def _path(outlines: Sequence[Sequence[Spot]], ending: str) -> str:
    return "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in outline) + ending for outline in outlines if outline)


def _paint(attribute: str, ink: Ink) -> str:
    color = f'{attribute}="#{bytes(ink[:3]).hex()}"'
    return color if opacity(ink) == 1 else f'{color} {attribute}-opacity="{opacity(ink):.3f}"'


def _data_url(media_type: str, data: io.BytesIO) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data.getvalue()).decode()}"
