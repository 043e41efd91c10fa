"""Where on the screen, and between which depths, each transparent primitive can make fragments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.rendering.frame import Frame, Primitives

#: Depths on the GPU differ from these by rounding, and without clip control they are rounded to 24 bits.
RELATIVE_MARGIN = 1e-5
ABSOLUTE_MARGIN = 4e-7
#: A primitive that is seen edge on is sampled a little outside itself, so its range of depth is widened by this share.
EXTRAPOLATION = 1 / 16


class Rectangle(NamedTuple):
    """Of cells or of pixels, from the bottom left."""

    left: int
    bottom: int
    width: int
    height: int

    @classmethod
    def around(cls, columns: Array, rows: Array) -> "Rectangle":
        left, bottom = int(columns.min()), int(rows.min())
        return cls(left, bottom, int(columns.max()) - left + 1, int(rows.max()) - bottom + 1)

    @property
    def slices(self) -> tuple[slice, slice]:
        """For an array whose rows run from the bottom up."""
        return slice(self.bottom, self.bottom + self.height), slice(self.left, self.left + self.width)


class CellGrid(NamedTuple):
    """The picture in square cells of pixels. The CPU reads one summary for each, to decide what to draw."""

    picture_size: tuple[int, int]

    @property
    def cell_size(self) -> int:
        return 8 * math.ceil(max(self.picture_size) / 2048)

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.picture_size
        return math.ceil(width / self.cell_size), math.ceil(height / self.cell_size)

    def in_pixels(self, cells: Rectangle) -> Rectangle:
        left, bottom, width, height = (self.cell_size * each for each in cells)
        return Rectangle(
            left, bottom, min(width, self.picture_size[0] - left), min(height, self.picture_size[1] - bottom)
        )


class Footprints:
    """The primitives of several draws, numbered in one sequence. Depth is reversed, so nearer is greater.

    A *selection* is a sorted array of those numbers, so drawing one keeps the order of the file.
    """

    def __init__(self, frame: Frame, draws: Sequence[Primitives], grid: CellGrid) -> None:
        self._draws = draws
        self._starts = offsets([len(each.faces) for each in draws])
        bounds = [screen_bounds(frame, each) for each in draws]
        low = np.concatenate([low for low, _ in bounds], axis=1)
        high = np.concatenate([high for _, high in bounds], axis=1)

        margin = EXTRAPOLATION * (high[2] - low[2]) + RELATIVE_MARGIN * np.abs(high[2]) + ABSOLUTE_MARGIN
        self.near: Array = high[2] + margin
        self.far: Array = low[2] - margin

        # From -1..1 to cells. The reach allows for the size of a point, and for samples away from a pixel's centre.
        picture_size = np.array(grid.picture_size, np.float32)[:, None]
        last_cell = np.array(grid.size)[:, None] - 1
        reach = 1 + frame.point_size / 2
        low_pixel = (low[:2] + 1) * picture_size / 2 - reach
        high_pixel = (high[:2] + 1) * picture_size / 2 + reach
        self._low_cell = (low_pixel / grid.cell_size).clip(0, last_cell).astype(np.int32)
        self._high_cell = (high_pixel / grid.cell_size).clip(0, last_cell).astype(np.int32)

        on_screen = ((high_pixel >= 0) & (low_pixel <= picture_size)).all(axis=0)
        self.in_view: Array = np.flatnonzero(on_screen & (self.near >= 0) & (self.far <= 1))

    def draws_of(self, selection: Array) -> list[Primitives]:
        by_draw = np.split(selection, selection.searchsorted(self._starts[1:-1]))
        return [
            Primitives(draw.batch, draw.faces.take(numbers - start, axis=0))
            for draw, start, numbers in zip(self._draws, self._starts, by_draw, strict=False)
        ]

    def cells_around(self, selection: Array) -> Rectangle:
        corners = np.hstack([self._low_cell.take(selection, axis=1), self._high_cell.take(selection, axis=1)])
        return Rectangle.around(*corners)

    def touching(self, selection: Array, cells: Rectangle) -> Array:
        """Those of a selection that may reach into a rectangle of cells."""
        left, bottom = self._low_cell.take(selection, axis=1)
        right, top = self._high_cell.take(selection, axis=1)
        across = (right >= cells.left) & (left < cells.left + cells.width)
        upwards = (top >= cells.bottom) & (bottom < cells.bottom + cells.height)
        return np.asarray(selection[across & upwards])

    def greatest_under(self, selection: Array, cell_values: Array) -> Array:
        """For each of a selection, the greatest value among the cells that it may touch.

        This is a range query on a sparse table: any rectangle is the union of four, one in each of its corners, whose
        sides are powers of two.
        """
        table = _sparse_table(cell_values)
        _, across_levels, rows, columns = table.shape
        left, bottom = self._low_cell.take(selection, axis=1)
        right, top = self._high_cell.take(selection, axis=1)
        across_level = _floor_log2(right - left + 1)
        up_level = _floor_log2(top - bottom + 1)
        level_start = (up_level * across_levels + across_level) * rows * columns
        greatest = np.full(len(selection), -np.inf, np.float32)
        for row in (bottom, top + 1 - (1 << up_level)):
            for column in (left, right + 1 - (1 << across_level)):
                np.maximum(greatest, table.take(level_start + row * columns + column), out=greatest)
        return greatest


def _sparse_table(values: Array) -> Array:
    """Entry [j, i, y, x] is the greatest of the 2^j rows from y on and the 2^i columns from x on."""
    rows, columns = values.shape
    table = np.zeros((rows.bit_length(), columns.bit_length(), rows, columns), np.float32)
    table[0, 0] = values
    for i in range(1, columns.bit_length()):
        half = 1 << (i - 1)
        np.maximum(table[0, i - 1, :, :-half], table[0, i - 1, :, half:], out=table[0, i, :, :-half])
    for j in range(1, rows.bit_length()):
        half = 1 << (j - 1)
        np.maximum(table[j - 1, :, :-half], table[j - 1, :, half:], out=table[j, :, :-half])
    return table


def _floor_log2(counts: Array) -> Array:
    return np.asarray(np.frexp(counts.astype(np.float32))[1] - 1)


def screen_bounds(frame: Frame, primitives: Primitives) -> tuple[Array, Array]:
    """The least and the greatest x, y and depth of each primitive after the perspective divide, each (3, n)."""
    projection = frame.camera.projection(frame.aspect)
    x, y, z, w = primitives.batch.projected(frame.pose, frame.camera.eye, projection).T
    too_near = z > w
    with np.errstate(all="ignore"):  # the vertices that this affects are too near, and are replaced below
        divided = np.array([x / w, y / w, z / w], np.float32)
    divided[:, too_near] = np.array([[0], [0], [2]])

    corners = [divided.take(vertices, axis=1) for vertices in primitives.faces.T]
    low = np.minimum.reduce(corners)
    high = np.maximum.reduce(corners)
    # A primitive that the near plane cuts can cover any part of the screen.
    cut = high[2] > 1
    low[:2, cut] = -1
    high[:2, cut] = 1
    return low, high
