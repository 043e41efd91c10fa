"""A flat drawing as a list of shapes, each painted over those before it. It can be written as SVG or as PDF.

Positions run from the top left, with y downwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.text import Font
from viewer.scene.material import Image

Spot = tuple[float, float]
Ink = tuple[int, ...]  # sRGB bytes, with or without a straight alpha


class Polygons(NamedTuple):
    """Outlines that are filled as one shape, by the non-zero winding rule. So no seam shows where two of them meet."""

    outlines: Sequence[Sequence[Spot]]
    ink: Ink


class Lines(NamedTuple):
    """Polylines with round ends and joins. One of no length is a dot."""

    polylines: Sequence[Sequence[Spot]]
    ink: Ink
    width: float


class Box(NamedTuple):
    """A rectangle with rounded corners. Its rim lies inside it."""

    low: Spot
    high: Spot
    fill: Ink | None
    rounding: float = 0.0
    rim: Ink | None = None
    rim_width: float = 0.0


class Text(NamedTuple):
    """One line, from the left end of its baseline."""

    start: Spot
    text: str
    font: Font
    ink: Ink


class Bitmap(NamedTuple):
    """RGB or RGBA bytes, stretched over a rectangle from the origin."""

    pixels: Array
    size: Spot


class Group(NamedTuple):
    """Shapes that are clipped to a rectangle from their origin, scaled, and then moved to `corner`."""

    shapes: Sequence["Shape"]
    size: Spot
    corner: Spot = (0.0, 0.0)
    scale: float = 1.0


Shape = Polygons | Lines | Box | Text | Bitmap | Group


class DrawnImage(Image):
    """A picture that remembers the shapes that it was drawn from. Their group is the size of its pixels."""

    def __init__(self, pixels: Array, shapes: Group) -> None:
        super().__init__(pixels)
        self.shapes = shapes


def opacity(ink: Ink) -> float:
    return ink[3] / 255 if len(ink) > 3 else 1.0
