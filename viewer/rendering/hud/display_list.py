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
    seam_width: float = 0.0  # of a stroke round opaque ones, which hides the seams with neighbouring shapes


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

    @property
    def size(self) -> Spot:
        return max(self.high[0] - self.low[0], 0), max(self.high[1] - self.low[1], 0)

    @property
    def radius(self) -> float:
        """Of the corners, which can be no rounder than a half circle."""
        return max(min(self.rounding, min(self.size) / 2), 0)

    def middle_of_rim(self) -> "Box":
        """The outline to stroke."""
        inset = self.rim_width / 2
        low = (self.low[0] + inset, self.low[1] + inset)
        high = (self.high[0] - inset, self.high[1] - inset)
        return self._replace(low=low, high=high, rounding=self.rounding - inset)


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
