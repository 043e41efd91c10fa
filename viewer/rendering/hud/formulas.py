"""LaTeX formulas as polygons. The library ziamath sets them, and is imported on use."""

import re
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.rendering.hud.canvas import Canvas, Ink, Spot

_FONT_SIZE = 100
#: Where along a curve of a glyph's outline its polygon has corners.
_CURVE_SAMPLES = np.linspace(0, 1, 6)[1:, None]


class Contour(NamedTuple):
    points: Array
    is_hole: bool


class Formula(NamedTuple):
    """Lengths are in units of the font's size, from the top left."""

    contours: list[Contour]
    width: float
    height: float

    def draw(self, canvas: Canvas, corner: Spot, size: float, ink: Ink, paper: Ink) -> None:
        for contour in self.contours:
            spots = [(x, y) for x, y in (contour.points * size + corner).tolist()]
            canvas.polygon(spots, paper if contour.is_hole else ink)


def typeset(latex: str) -> Formula:
    from ziamath.config import config
    from ziamath.zmath import Latex

    config.svg2 = False  # Each glyph is then a path of its own, already in its place.
    try:
        svg = ElementTree.fromstring(Latex(latex.strip().strip("$"), size=_FONT_SIZE).svg())
    except Exception as error:  # The parser has no common class for its errors.
        raise SettingError(f"formula cannot be {latex!r}: it is not LaTeX that can be set") from error
    left, top, width, height = (float(number) for number in svg.attrib["viewBox"].split())

    contours = []
    for element in svg.iter():
        outlines = _outlines_of(element)
        # The largest outline of a glyph is an outer one, and holes wind the other way.
        outlines.sort(key=lambda points: -abs(_signed_area(points)))
        for points in outlines:
            is_hole = _signed_area(points) * _signed_area(outlines[0]) < 0
            contours.append(Contour((points - (left, top)) / _FONT_SIZE, is_hole))
    return Formula(contours, width / _FONT_SIZE, height / _FONT_SIZE)


def _outlines_of(element: ElementTree.Element) -> list[Array]:
    """A glyph is a path, and a rule, such as a fraction's, is a rectangle."""
    if element.tag.endswith("path"):
        return _flattened(element.attrib["d"])
    if element.tag.endswith("rect") and element.get("fill") != "none":
        x, y, width, height = (float(element.attrib[name]) for name in ("x", "y", "width", "height"))
        return [np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])]
    return []


def _flattened(path: str) -> list[Array]:
    """The polygons of an SVG path that is made of moves, lines and Bézier curves."""
    outlines: list[list[Array]] = []
    for command, numbers in re.findall(r"([MLQC])([^MLQCZ]*)", path):
        points = list(np.array(numbers.replace(",", " ").split(), float).reshape(-1, 2))
        if command == "M":
            outlines.append(points)
        elif command == "L":
            outlines[-1] += points
        else:
            outlines[-1] += list(_bezier([outlines[-1][-1], *points]))
    return [np.array(outline) for outline in outlines if len(outline) > 2]


def _bezier(controls: list[Array]) -> Array:
    """Points along a curve, by de Casteljau's algorithm."""
    while len(controls) > 1:
        controls = [start + _CURVE_SAMPLES * (end - start) for start, end in pairwise(controls)]
    return controls[0]


def _signed_area(points: Array) -> float:
    x, y = points.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
