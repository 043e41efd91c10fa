"""An exact picture of unlit, blended triangles, lines and points, made by sorting the fragments at each pixel.

It shares no code with the viewer. The camera is at the origin and looks down -z, with y upwards.
"""

from typing import NamedTuple

import numpy as np

POINT_SIZE = 2  # in pixels


class Fragments(NamedTuple):
    pixel: np.ndarray  # row * width + column
    distance: np.ndarray  # along the view direction
    rgba: np.ndarray  # linear


class Raster:
    """`offset` is where in its pixel the sample lies, from the top left."""

    def __init__(self, size, fov, offset=(0.5, 0.5)):
        self.width, self.height = size
        self.pitch = 2 * np.tan(np.radians(fov) / 2) / self.height
        self.offset = offset
        self.fragments = []

    def on_screen(self, points):
        """In pixels from the top left, shifted so that samples lie at whole numbers."""
        x = self.width / 2 + points[..., 0] / -points[..., 2] / self.pitch
        y = self.height / 2 - points[..., 1] / -points[..., 2] / self.pitch
        return x - self.offset[0], y - self.offset[1]

    def add(self, columns, rows, distances, rgba):
        inside = (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)
        rgba = np.broadcast_to(rgba, (len(inside), 4))
        self.fragments.append(Fragments((rows * self.width + columns)[inside], distances[inside], rgba[inside]))

    def add_triangle(self, corners, rgba, uvs=None, alphas=None):
        """`alphas` is a texture that is read bilinearly, clamped at its edges."""
        x, y = self.on_screen(corners)
        columns = np.arange(max(np.ceil(x.min()), 0), min(x.max(), self.width), dtype=int)
        rows = np.arange(max(np.ceil(y.min()), 0), min(y.max(), self.height), dtype=int)
        columns, rows = (each.ravel() for each in np.meshgrid(columns, rows))
        weights = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv([x, y, np.ones(3)]).T
        inside = (weights >= 0).all(axis=1)
        weights = weights[inside] / -corners[:, 2]  # for perspective-correct interpolation
        distances = 1 / weights.sum(axis=1)
        colors = np.tile(np.array(rgba, float), (len(distances), 1))
        if alphas is not None:
            colors[:, 3] *= bilinear(alphas, weights * distances[:, None] @ uvs)
        self.add(columns[inside], rows[inside], distances, colors)

    def add_points(self, points, rgba):
        x, y = self.on_screen(points)
        first_column, first_row = (np.ceil(each - POINT_SIZE / 2).astype(int) for each in (x, y))
        for across, down in np.ndindex(POINT_SIZE, POINT_SIZE):
            self.add(first_column + across, first_row + down, -points[:, 2], rgba)

    def add_line(self, ends, rgba):
        """One pixel for each step along its longer axis. Give it ends that are off the picture."""
        x, y = self.on_screen(ends)
        steep = abs(y[1] - y[0]) > abs(x[1] - x[0])
        major, minor = (y, x) if steep else (x, y)
        steps = np.arange(np.ceil(major.min()), major.max(), dtype=int)
        share = (steps - major[0]) / (major[1] - major[0])
        beside = np.rint(minor[0] + share * (minor[1] - minor[0])).astype(int)
        distances = 1 / ((1 - share) / -ends[0, 2] + share / -ends[1, 2])
        self.add(*((beside, steps) if steep else (steps, beside)), distances, rgba)

    def layer_counts(self):
        pixel, _, rgba = (np.concatenate(column) for column in zip(*self.fragments, strict=True))
        return np.bincount(pixel[rgba[:, 3] > 0], minlength=self.width * self.height).reshape(self.height, self.width)

    def light(self):
        """Linear RGB (height, width, 3) over black."""
        pixel, distance, rgba = (np.concatenate(column) for column in zip(*self.fragments, strict=True))
        order = np.lexsort((-distance, pixel))
        pixel, rgba = pixel[order], rgba[order]
        layer = np.arange(len(pixel)) - np.searchsorted(pixel, pixel)
        by_layer = np.argsort(layer, kind="stable")
        light = np.zeros((self.height * self.width, 3))
        for chosen in np.split(by_layer, np.cumsum(np.bincount(layer))[:-1]):
            at, color = pixel[chosen], rgba[chosen]
            light[at] += (color[:, :3] - light[at]) * color[:, 3:]
        return light.reshape(self.height, self.width, 3)


def bilinear(texture, uvs):
    last = np.array(texture.shape[::-1]) - 1
    place = np.clip(uvs * (last + 1) - 0.5, 0, last)
    low = np.minimum(place.astype(int), last - 1)
    (x, y), (s, t) = low.T, (place - low).T
    upper = texture[y, x] * (1 - s) + texture[y, x + 1] * s
    lower = texture[y + 1, x] * (1 - s) + texture[y + 1, x + 1] * s
    return upper * (1 - t) + lower * t
