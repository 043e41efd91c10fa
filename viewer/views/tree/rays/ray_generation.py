"""The rays that a pixel casts. A heatmap and the ray inspector both get them here, and so get the very same ones."""

import math
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.scene.camera import Camera
from viewer.settings.rays import Rays
from viewer.trees.tree import Tree

TO_SUN = unit(np.array([0.55, 0.75, 0.35]))
OCCLUSION_RAYS = 8
#: How far an occlusion ray goes, as a share of the scene's diagonal.
OCCLUSION_REACH = 0.1
#: A secondary ray starts this share of the diagonal above its surface, so that it does not hit that surface again.
SURFACE_OFFSET = 1e-6
GOLDEN_ANGLE_OVER_PI = 3 - math.sqrt(5)


class RayBatch(NamedTuple):
    """A ray for each of some pixels. A single origin or direction is shared by all.."""

    origins: Array
    directions: Array
    reach: float = math.inf  # if it is finite, any hit ends a ray
    pixels: Array | slice = slice(None)


class RayGenerator(NamedTuple):
    camera: Camera
    aspect: float
    rays: Rays = "camera"
    section: Array | None = None  # a plane; what lies behind it is cut away

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for generators that give the same rays."""
        section = None if self.section is None else self.section.tobytes()
        return self.camera.eye.tobytes(), self.camera.projection(self.aspect).tobytes(), self.rays, section

    def batches(self, tree: Tree, size: tuple[int, int], columns: Array, rows: Array) -> list[RayBatch]:
        """The rays for the middles of a grid of pixels, row by row from the top."""
        primary = self.from_eye(size, columns, rows)
        if self.rays == "camera":
            return [primary]

        # Shadow and occlusion rays start where the camera's rays hit.
        hits = tree.intersect(primary.origins, primary.directions, counts=True)
        pixels = np.flatnonzero(hits.triangle >= 0)
        origins = _of_pixels(primary.origins, pixels)
        directions = _of_pixels(primary.directions, pixels)
        a, b, c = tree.soup.triangles[hits.triangle[pixels]].transpose(1, 0, 2)
        normals = unit(np.cross(b - a, c - a))
        normals *= -np.sign((normals * directions).sum(axis=1, keepdims=True))  # to face the camera
        diagonal = float(np.linalg.norm(np.ptp(tree.soup.box, axis=0)))
        points = origins + directions * hits.t[pixels, None] + normals * (SURFACE_OFFSET * diagonal)

        if self.rays == "shadow":
            faces_sun = (normals * TO_SUN).sum(axis=1) > 0
            return [RayBatch(points[faces_sun], TO_SUN[None], diagonal, pixels[faces_sun])]
        return [RayBatch(points, each, OCCLUSION_REACH * diagonal, pixels) for each in _hemisphere_directions(normals)]

    def from_eye(self, size: tuple[int, int], columns: Array, rows: Array) -> RayBatch:
        """The camera's rays. One that starts in what the section cuts away starts at the section's plane instead."""
        width, height = size
        xs = (columns + 0.5) * (2 / width) - 1
        ys = 1 - (rows + 0.5) * (2 / height)
        origins, directions = self.camera.rays(xs, ys, self.aspect)
        if self.section is None:
            return RayBatch(origins, directions)

        normal = self.section[:3]
        distances = (origins * normal).sum(axis=1, keepdims=True) + self.section[3]
        rates = (directions * normal).sum(axis=1, keepdims=True)
        # A ray that never reaches the plane gets NaN, and so misses everything.
        t_plane = -distances / np.where(rates > 0, rates, np.nan)
        return RayBatch(origins + directions * np.where(distances < 0, t_plane, 0), directions)


def _of_pixels(vectors: Array, pixels: Array) -> Array:
    """The rows for some pixels, unless one row is shared by all."""
    return vectors if len(vectors) == 1 else vectors[pixels]


def _hemisphere_directions(normals: Array) -> list[Array]:
    """Cosine-weighted directions on a golden-angle spiral round each normal.

    Every pixel uses the same spiral, because the noise of random directions would hide the tree's own pattern.
    """
    not_parallel = np.where(np.abs(normals[:, :1]) < 0.6, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    tangents = unit(np.cross(normals, not_parallel))
    bitangents = np.cross(normals, tangents)
    directions = []
    for number in range(OCCLUSION_RAYS):
        radius_squared = (number + 0.5) / OCCLUSION_RAYS
        angle = number * math.pi * GOLDEN_ANGLE_OVER_PI
        sideways = tangents * math.cos(angle) + bitangents * math.sin(angle)
        directions.append(sideways * math.sqrt(radius_squared) + normals * math.sqrt(1 - radius_squared))
    return directions
