"""Where the parts of the pad go in a picture."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.scene.sketch import PLAN_SIZE

#: The pad is designed at this size, and everything on it grows in proportion.
DESIGN_SIZE = (1280, 720)
MARGIN = 16
FOOTER_ROW = 38
FOOTER_ROWS = 3
#: Of the width.
PLAN_SHARE = 0.58
#: Of the column beside the plan.
DIAGRAM_SHARE = 0.58


class Area(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class Layout(NamedTuple):
    """The plan is on the left, the diagram and the eye's view are on the right, and lines of text run below."""

    zoom: float  # pixels to a unit of the design
    plan: Area
    diagram: Area
    eye_view: Area

    @classmethod
    def of(cls, width: float, height: float) -> "Layout":
        zoom = min(width / DESIGN_SIZE[0], height / DESIGN_SIZE[1])
        margin = MARGIN * zoom
        free_height = height - 2 * margin - FOOTER_ROWS * FOOTER_ROW * zoom
        square = min(PLAN_SHARE * width / PLAN_SIZE[0], free_height / PLAN_SIZE[1])
        plan = _area(margin, margin, square * PLAN_SIZE[0], square * PLAN_SIZE[1])

        left = plan.width + 2 * margin
        column_width = width - left - margin
        diagram = _area(left, margin, column_width, DIAGRAM_SHARE * plan.height)
        eye_view = _area(left, diagram.height + 2 * margin, column_width, plan.height - diagram.height - margin)
        return cls(zoom, plan, diagram, eye_view)

    @property
    def square(self) -> float:
        """Pixels to a unit of the plan."""
        return self.plan.width / PLAN_SIZE[0]

    def to_pixels(self, points: ArrayLike) -> Array:
        return np.asarray(self._origin + np.asarray(points, float) * (self.square, -self.square))

    def to_plan(self, pixels: ArrayLike) -> Array:
        return np.asarray((np.asarray(pixels, float) - self._origin) / (self.square, -self.square))

    def footer_row(self, row: int) -> Array:
        """The middle of its left edge."""
        return np.asarray(self._origin + np.array([0, (row + 0.7) * FOOTER_ROW * self.zoom]))

    @property
    def _origin(self) -> Array:
        return np.array([self.plan.left, self.plan.top + self.plan.height], float)


def _area(left: float, top: float, width: float, height: float) -> Area:
    return Area(round(left), round(top), max(round(width), 1), max(round(height), 1))
