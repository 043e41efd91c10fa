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
#: As shares of the scene's size: how far occlusion rays go, and how far from its surface a ray starts.
OCCLUSION_REACH, LIFT = 0.1, 1e-6


class RayBatch(NamedTuple):
    """A ray for each of some pixels. With a finite reach any hit will do."""

    origins: Array
    directions: Array
    reach: float = math.inf
    pixels: Array | slice = slice(None)


class RayGenerator(NamedTuple):
    camera: Camera
    aspect: float
    rays: Rays = "camera"
    section: Array | None = None

    @property
    def key(self) -> tuple[object, ...]:
        section = None if self.section is None else self.section.tobytes()
        return self.camera.eye.tobytes(), self.camera.projection(self.aspect).tobytes(), self.rays, section

    def batches(self, tree: Tree, size: tuple[int, int], columns: Array, rows: Array) -> list[RayBatch]:
        """Through the middles of a grid of pixels, row by row from the top."""
        seen = self.from_eye(size, columns, rows)
        if self.rays == "camera":
            return [seen]
        hits = tree.intersect(seen.origins, seen.directions)
        pixels = np.flatnonzero(hits.triangle >= 0)
        origins, directions = (each if len(each) == 1 else each[pixels] for each in seen[:2])
        a, b, c = tree.soup.triangles[hits.triangle[pixels]].transpose(1, 0, 2)
        normals = unit(np.cross(b - a, c - a))
        normals *= -np.sign((normals * directions).sum(axis=1, keepdims=True))
        extent = float(np.linalg.norm(np.ptp(tree.soup.box, axis=0)))
        points = origins + directions * hits.t[pixels, None] + normals * (LIFT * extent)
        if self.rays == "shadow":
            lit = (normals * TO_SUN).sum(axis=1) > 0
            return [RayBatch(points[lit], TO_SUN[None], extent, pixels[lit])]
        return [RayBatch(points, ways, OCCLUSION_REACH * extent, pixels) for ways in _over_hemisphere(normals)]

    def from_eye(self, size: tuple[int, int], columns: Array, rows: Array) -> RayBatch:
        """Rays that start in what the section cuts away start at its plane instead, or never."""
        xs, ys = (columns + 0.5) * (2 / size[0]) - 1, 1 - (rows + 0.5) * (2 / size[1])
        origins, directions = self.camera.rays(xs, ys, self.aspect)
        if self.section is not None:
            heights, rates = ((each * self.section[:3]).sum(axis=1, keepdims=True) for each in (origins, directions))
            heights += self.section[3]
            origins = origins + directions * np.where(heights < 0, -heights / np.where(rates > 0, rates, np.nan), 0)
        return RayBatch(origins, directions)


def _over_hemisphere(normals: Array) -> list[Array]:
    """The same spiral round every normal, denser towards it as the cosine is. Noise would hide the tree."""
    across = unit(np.cross(normals, np.where(np.abs(normals[:, :1]) < 0.6, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0))))
    along, ways = np.cross(normals, across), []
    for number in range(OCCLUSION_RAYS):
        share, angle = (number + 0.5) / OCCLUSION_RAYS, number * math.pi * (3 - math.sqrt(5))
        sideways = across * math.cos(angle) + along * math.sin(angle)
        ways.append(sideways * math.sqrt(share) + normals * math.sqrt(1 - share))
    return ways
