"""Clipping and sampling convex polygons."""

from collections.abc import Sequence

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.rendering.hud.display_list import Spot
from viewer.scene.camera import frustum_planes

#: The rows and columns of a part of a picture.
Window = tuple[slice, slice]


def view_planes(frame: Frame, sectioned: bool) -> Array:
    """Columns of planes, measured from the eye, that face what is in view."""
    planes = frustum_planes(frame.camera.projection(frame.aspect))
    return np.column_stack([planes, frame.section_from_eye]) if sectioned else planes


def clipped_in_space(corners: Array, planes: Array) -> Array:
    """The part of a polygon (n, 3) that is in front of some planes, by Sutherland and Hodgman's method."""
    is_cut_by = (corners @ planes[:3] + planes[3] < 0).any(axis=0)
    for plane in planes.T[is_cut_by]:
        heights = corners @ plane[:3] + plane[3]
        kept = []
        for number in range(len(corners)):
            if (heights[number - 1] < 0) != (heights[number] < 0):
                share = heights[number - 1] / (heights[number - 1] - heights[number])
                kept.append(corners[number - 1] + share * (corners[number] - corners[number - 1]))
            if heights[number] >= 0:
                kept.append(corners[number])
        corners = np.reshape(kept, (-1, 3))
    return corners


def projected(points: Array, projection: Array, size: tuple[int, int]) -> Array:
    """For points (..., 3) that are measured from the eye: their column, their row and their reversed depth."""
    clip = points @ projection[:3] + projection[3]
    width, height = size
    return np.asarray(clip[..., :3] / clip[..., 3:] * (width / 2, -height / 2, 1) + (width / 2, height / 2, 0))


def clockwise(corners: Array) -> list[Spot]:
    """An outline that runs clockwise on the page, as the functions below expect."""
    outline = [(x, y) for x, y in corners[:, :2].tolist()]
    twice_area = sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in _edges(outline))
    return outline if twice_area >= 0 else outline[::-1]


def intersection(outline: list[Spot], other: list[Spot]) -> list[Spot]:
    """The same method in the plane. It works on plain floats, which for a few corners is much quicker than NumPy."""
    for (x0, y0), (x1, y1) in _edges(other):
        heights = [(x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in outline]
        kept = []
        for number, (x, y) in enumerate(outline):
            if (heights[number - 1] < 0) != (heights[number] < 0):
                last_x, last_y = outline[number - 1]
                share = heights[number - 1] / (heights[number - 1] - heights[number])
                kept.append((last_x + share * (x - last_x), last_y + share * (y - last_y)))
            if heights[number] >= 0:
                kept.append((x, y))
        outline = kept
    return outline


def covered_samples(outline: Sequence[Spot], shape: tuple[int, ...], density: int = 1) -> tuple[Window, Array]:
    """A window on a grid of samples, and which samples in it a polygon covers. `density` is samples to a pixel's side.

    The two polygons at an edge round it alike, so each sample belongs to just one of them.
    """
    xs, ys = zip(*outline, strict=True)
    rows = _samples_between(min(ys) * density, max(ys) * density, shape[0])
    columns = _samples_between(min(xs) * density, max(xs) * density, shape[1])
    sample_ys = (np.arange(rows.start, rows.stop) + 0.5) / density
    sample_xs = (np.arange(columns.start, columns.stop) + 0.5) / density

    # In each row the polygon covers one span, between the two edges that cross the row.
    left = np.full(len(sample_ys), np.inf)
    right = np.full(len(sample_ys), -np.inf)
    for (x0, y0), (x1, y1) in _edges(outline):
        if y0 > y1:
            x0, y0, x1, y1 = x1, y1, x0, y0
        first, end = sample_ys.searchsorted((y0, y1)).tolist()
        if first < end:
            crossings = x0 + (sample_ys[first:end] - y0) * ((x1 - x0) / (y1 - y0))
            left[first:end] = np.minimum(left[first:end], crossings)
            right[first:end] = np.maximum(right[first:end], crossings)
    return (rows, columns), (sample_xs >= left[:, None]) & (sample_xs < right[:, None])


def _samples_between(low: float, high: float, count: int) -> slice:
    return slice(min(max(int(low), 0), count), min(max(int(high) + 1, 0), count))


def _edges(outline: Sequence[Spot]) -> list[tuple[Spot, Spot]]:
    return [(outline[number - 1], corner) for number, corner in enumerate(outline)]
