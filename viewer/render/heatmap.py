"""The work that a tree does for each pixel's ray. Rays are traced on the CPU, by the tree's own traversal."""

import time
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.render import colormaps
from viewer.render.legend import as_colors, draw_legend
from viewer.scene.camera import Camera
from viewer.scene.material import Image
from viewer.trees.registry import KINDS
from viewer.trees.tree import Tree

TITLES = {"nodes": "nodes visited", "tests": "triangles tested"}
RAYS_PER_BAND = 1 << 20  # bounds the memory for large pictures
_ROUND_TOPS = np.outer(10 ** np.arange(9), [4, 8, 12, 16, 20, 24, 32]).ravel()  # all divide into four whole steps


class Heatmap(NamedTuple):
    camera: Camera
    nodes: Array  # (height, width), top row first
    tests: Array
    means: tuple[float, float]
    image: Image
    top: int  # the count at the hot end of the scale
    title: str
    rays_per_second: float

    def at(self, x: float, y: float) -> tuple[int, int]:
        """Nodes and tests at a position from 0 to 1, from the top left."""
        height, width = self.nodes.shape
        pixel = min(int(y * height), height - 1), min(int(x * width), width - 1)
        return int(self.nodes[pixel]), int(self.tests[pixel])

    def legend(self, scale: float) -> Image:
        ticks = tuple((step / 4, f"{self.top * step // 4:,}{'+' * (step == 4)}") for step in range(5))
        return draw_legend(
            self.title, as_colors(colormaps.sample(colormaps.HEAT, np.linspace(0, 1, 128))), ticks, scale
        )


def trace_heatmap(tree: Tree, camera: Camera, aspect: float, size: tuple[int, int], metric: str) -> Heatmap:
    """One ray through the middle of each of `size` pixels."""
    started = time.perf_counter()
    xs, ys = ((np.arange(count) + 0.5) * (2 / count) - 1 for count in size)
    bands = np.array_split(-ys, -(-len(xs) * len(ys) // RAYS_PER_BAND))
    counted = [tree.intersect(*camera.rays(xs, band, aspect))[2:] for band in bands]
    nodes, tests = (np.concatenate(column).reshape(size[::-1]) for column in zip(*counted, strict=True))
    counts = nodes if metric == "nodes" else tests
    histogram = np.bincount(counts.ravel())
    top = _top_of_scale(histogram)
    palette = np.full((len(histogram), 4), 255, np.uint8)
    palette[:, :3] = np.rint(255 * colormaps.sample(colormaps.HEAT, np.arange(len(histogram)) / top))
    image = Image(palette.view(np.uint32).take(counts).view(np.uint8).reshape(*counts.shape, 4))
    title = f"{KINDS[tree.kind].title}: {TITLES[metric]} per pixel"
    return Heatmap(
        camera,
        nodes,
        tests,
        (nodes.mean(), tests.mean()),
        image,
        top,
        title,
        counts.size / (time.perf_counter() - started),
    )


def _top_of_scale(histogram: Array) -> int:
    """A round number that few pixels pass, so that a handful of extreme rays do not leave the rest dark."""
    busy = np.cumsum(histogram[2:])  # rays that end at the root say nothing of the tree
    most = 2 + busy.searchsorted(0.995 * busy[-1]) if len(busy) else 0
    return int(_ROUND_TOPS[_ROUND_TOPS.searchsorted(most)])
