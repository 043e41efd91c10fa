"""Clipping and sampling convex polygons.

An *outline* is a polygon on the page, as rows that begin with x and y. It runs clockwise, with y downwards.
"""

import math
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel


class Outlines(NamedTuple):
    """Outline k is `corners[starts[k] : starts[k + 1]]`."""

    corners: Array
    starts: Array


@kernel
def clip_in_space(corners: Array, starts: Array, planes: Array) -> tuple[Array, Array]:
    """The parts of some polygons that are in front of all the planes (n, 4), as corners and starts again."""
    polygon_count = len(starts) - 1
    kept = np.empty((len(corners) + len(planes) * polygon_count, 3))  # a plane adds at most one corner
    kept_starts = np.zeros(len(starts), np.int64)
    for number in range(polygon_count):
        polygon = corners[starts[number] : starts[number + 1]]
        for a, b, c, d in planes:
            heights = np.empty(len(polygon))
            for corner, (x, y, z) in enumerate(polygon):
                heights[corner] = a * x + b * y + c * z + d
            polygon = _above_zero(polygon, heights)
        kept_starts[number + 1] = append_corners(kept, kept_starts[number], polygon)
    return kept[: kept_starts[-1]], kept_starts


@helper
def intersection(outline: Array, other: Array) -> Array:
    for edge in range(len(other)):
        x0, y0 = _corner(other, edge - 1)
        x1, y1 = _corner(other, edge)
        heights = np.empty(len(outline))
        for corner in range(len(outline)):
            x, y = _corner(outline, corner)
            heights[corner] = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        outline = _above_zero(outline, heights)
    return outline


@helper
def _above_zero(corners: Array, heights: Array) -> Array:
    """The part of a polygon where a linear function is not negative, by Sutherland and Hodgman's method."""
    kept = np.empty((2 * len(corners), corners.shape[1]))
    count = 0
    for here in range(len(corners)):
        before = here - 1
        if (heights[before] < 0) != (heights[here] < 0):
            share = heights[before] / (heights[before] - heights[here])
            for axis in range(corners.shape[1]):
                kept[count, axis] = corners[before, axis] + share * (corners[here, axis] - corners[before, axis])
            count += 1
        if heights[here] >= 0:
            count = append_corners(kept, count, corners[here : here + 1])
    return kept[:count]


@helper
def append_corners(table: Array, used: int, corners: Array) -> int:
    """Copy as many corners as fit into a table, after the rows that are used. Returns how many are used now."""
    count = min(len(corners), len(table) - used)
    for corner in range(count):
        for axis in range(table.shape[1]):
            table[used + corner, axis] = corners[corner, axis]
    return used + count


@kernel
def covered_samples(outline: Array, rows: tuple[int, int], columns: tuple[int, int]) -> Array:
    """Which pixels an outline covers, in a window of rows and columns that run from the first to past the last."""
    covered = np.zeros((rows[1] - rows[0], columns[1] - columns[0]), np.bool_)
    for row in range(*rows):
        for column in range(*covered_columns(outline, row, 1, columns[1])):
            covered[row - rows[0], column - columns[0]] = True
    return covered


@inline
def covered_rows(outline: Array, density: int, height: int) -> tuple[int, int]:
    """The range of the rows of samples that an outline may cover. `density` is the samples to a pixel's side."""
    top = np.inf
    bottom = -np.inf
    for corner in range(len(outline)):
        top = min(top, outline[corner, 1])
        bottom = max(bottom, outline[corner, 1])
    return _samples_before(top - 1, density, height), _samples_before(bottom + 1, density, height)


@inline
def covered_columns(outline: Array, row: int, density: int, width: int) -> tuple[int, int]:
    """The range of the samples that an outline covers in one row, between the two edges that cross the row.

    The two polygons at an edge round it alike, so each sample belongs to just one of them.
    """
    y = (row + 0.5) / density
    left = np.inf
    right = -np.inf
    for edge in range(len(outline)):
        x0, y0 = _corner(outline, edge - 1)
        x1, y1 = _corner(outline, edge)
        if y0 > y1:
            x0, y0, x1, y1 = x1, y1, x0, y0
        if y0 <= y < y1:
            crossing = x0 + (y - y0) * ((x1 - x0) / (y1 - y0))
            left = min(left, crossing)
            right = max(right, crossing)
    return _samples_before(left, density, width), _samples_before(right, density, width)


@inline
def _samples_before(position: float, density: int, count: int) -> int:
    """How many of `count` samples in a line have their centres before a position."""
    samples = position * density - 0.5
    if not samples > 0:
        return 0
    return math.ceil(min(samples, count))


@inline
def _corner(outline: Array, number: int) -> tuple[float, float]:
    return outline[number, 0], outline[number, 1]
