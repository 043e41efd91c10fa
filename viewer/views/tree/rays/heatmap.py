"""The work that a tree does for each pixel's rays. They are traced on the CPU, by the tree's own traversal."""

import math
import time
from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import draw_legend, ramp
from viewer.scene.camera import Camera
from viewer.scene.material import Image
from viewer.trees.records import Counts, NodeWork
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Workload
from viewer.views.tree.rays.ray_generation import OCCLUSION_RAYS, RayGenerator

#: What can be counted, by its name in `Hits`.
TITLES = {"nodes": "nodes visited", "boxes": "boxes tested", "tests": "triangles tested"}
PER = {"camera": "per pixel", "shadow": "per shadow ray", "occlusion": f"per {OCCLUSION_RAYS} occlusion rays"}
#: A picture is traced in bands of rows, which bounds the memory used and the time until the work can be cancelled.
PIXELS_PER_BAND = 1 << 20
STEPS_PER_BAND = 1 << 27
#: A broken tree can take millions of steps a ray. Past both of these limits, fewer pixels are traced.
STEPS_A_PIXEL = 2000
STEPS_ANYWAY = 1 << 28
#: A picture of this size is traced first, to estimate the steps for each pixel.
PROBE = (6, 5)
HISTOGRAM_BARS = 48
_ROUND_TOPS = np.outer(10 ** np.arange(10), [4, 8, 12, 16, 20, 24, 32]).ravel()  # all divide into four whole steps


class TraversalCounts(NamedTuple):
    nodes: Array  # (height, width), top row first
    boxes: Array
    tests: Array
    rays: int
    seconds: float  # in the tree alone

    def at(self, x: float, y: float) -> Counts:
        """The counts at a position from 0 to 1, from the top left."""
        height, width = self.nodes.shape
        pixel = min(int(y * height), height - 1), min(int(x * width), width - 1)
        return Counts(int(self.nodes[pixel]), int(self.boxes[pixel]), int(self.tests[pixel]))

    def means(self) -> dict[str, float]:
        """The mean over the pixels of each count in `TITLES`."""
        return {metric: float(getattr(self, metric).mean()) for metric in TITLES}


class HeatmapOptions(NamedTuple):
    """How counts become colours."""

    metric: str
    top: int | None = None  # by default it follows the counts
    difference: bool = False  # of the second tree's from the first's


class Heatmap(NamedTuple):
    """Of one tree or two, under one camera and one scale."""

    camera: Camera
    heats: list[TraversalCounts]
    means: list[dict[str, float]]
    histograms: list[Array]  # the share of pixels in each bar, from nothing to the top of the scale
    images: list[Image]
    top: int
    title: str
    difference: bool

    def legend(self, scale: float) -> Image:
        if self.difference:
            stops = colormaps.DIVERGING
            labels = [f"{self.top * step // 2:+,}" if step else "0" for step in range(-2, 3)]
        else:
            stops = colormaps.HEAT
            labels = [f"{self.top * step // 4:,}" for step in range(5)]
            labels[-1] += "+"
        ticks = tuple((step / 4, label) for step, label in enumerate(labels))
        return draw_legend(self.title, ramp(stops), ticks, scale)


def trace_heatmap(
    trees: list[Tree],
    ray_generator: RayGenerator,
    size: tuple[int, int],
    options: HeatmapOptions,
    most_steps: float | None = None,
) -> Heatmap:
    """`size` pixels, or as many as `most_steps` pay for."""
    wanted = size
    steps = sum(_steps_a_pixel(tree, ray_generator) for tree in trees)
    size = _affordable(size, steps, most_steps)
    heats = [_trace(tree, ray_generator, size, steps) for tree in trees]
    counts = [getattr(heat, options.metric) for heat in heats]
    tallies = [np.bincount(each.ravel()) for each in counts]
    title = f"{TITLES[options.metric]} {PER[ray_generator.rays]}"
    if size != wanted and most_steps is None:
        title += f" ({size[0]} × {size[1]} traced)"
    difference = options.difference and len(trees) == 2
    if difference:
        excess = counts[0] - counts[1]
        top = options.top or _top_of_scale(np.bincount(np.abs(excess).ravel()))
        images = [_painted(excess.clip(-top, top) + top, 2 * top, 2 * top, colormaps.DIVERGING)]
        title = f"{trees[0].full_title} less {trees[1].full_title}: {title}"
    else:
        top = options.top or max(map(_top_of_scale, tallies))
        images = [
            _painted(each, len(tally) - 1, top, colormaps.HEAT) for each, tally in zip(counts, tallies, strict=True)
        ]
        title = f"{trees[0].title}: {title}" if len(trees) == 1 else title.capitalize()
    means = [heat.means() for heat in heats]
    return Heatmap(
        ray_generator.camera, heats, means, [_bars(tally, top) for tally in tallies], images, top, title, difference
    )


def trace_workload(tree: Tree, ray_generator: RayGenerator, size: tuple[int, int]) -> Workload:
    """The same rays, counted by node."""
    work = NodeWork(*np.zeros((2, len(tree.children)), np.int64))
    steps = _steps_a_pixel(tree, ray_generator)
    heat = _trace(tree, ray_generator, _affordable(size, steps, None), steps, work)
    return Workload(work, heat.rays, heat.seconds)


def _steps_a_pixel(tree: Tree, ray_generator: RayGenerator) -> float:
    heat = _trace(tree, ray_generator, PROBE, 1)
    return 1 + sum(heat.means().values())


def _affordable(size: tuple[int, int], steps_a_pixel: float, most_steps: float | None) -> tuple[int, int]:
    pixels = size[0] * size[1]
    budget = most_steps or max(STEPS_A_PIXEL * pixels, STEPS_ANYWAY)
    shrink = max(math.sqrt(pixels * steps_a_pixel / budget), 1)
    return math.ceil(size[0] / shrink), math.ceil(size[1] / shrink)


def _trace(
    tree: Tree, ray_generator: RayGenerator, size: tuple[int, int], steps_a_pixel: float, work: NodeWork | None = None
) -> TraversalCounts:
    width, height = size
    rays = 0
    seconds = 0.0
    nodes, boxes, tests = np.zeros((3, height, width), np.int32)
    band = max(int(min(PIXELS_PER_BAND, STEPS_PER_BAND / steps_a_pixel) / width), 1)
    for top in range(0, height, band):
        progress.report(top / height)
        for batch in ray_generator.batches(tree, size, np.arange(width), np.arange(top, min(top + band, height))):
            if len(batch.origins):
                started = time.perf_counter()
                any_hit = batch.reach < math.inf
                hits = tree.intersect(batch.origins, batch.directions, batch.reach, any_hit, work, counts=True)
                seconds += time.perf_counter() - started
                rays += len(hits.t)
                nodes[top : top + band].reshape(-1)[batch.pixels] += hits.nodes
                boxes[top : top + band].reshape(-1)[batch.pixels] += hits.boxes
                tests[top : top + band].reshape(-1)[batch.pixels] += hits.tests
    return TraversalCounts(nodes, boxes, tests, rays, seconds)


def _painted(counts: Array, most: int, top: int, stops: Array) -> Image:
    palette = colormaps.as_rgba(colormaps.sample(stops, np.arange(min(most, top) + 1) / top))
    return Image(palette.view(np.uint32).take(counts, mode="clip").view(np.uint8).reshape(*counts.shape, 4))


def _bars(tally: Array, top: int) -> Array:
    """The share of the pixels in each bar of the histogram. `tally[k]` is the number of pixels with the count k."""
    width = math.ceil(top / HISTOGRAM_BARS)
    last = top // width
    return np.asarray(np.bincount(np.minimum(np.arange(len(tally)) // width, last), tally, last + 1) / tally.sum())


def _top_of_scale(tally: Array) -> int:
    """A round number that few pixels pass, so that a handful of extreme rays do not leave the rest dark."""
    busy = np.cumsum(tally[2:])  # rays that end at the root say nothing of the tree
    most = 2 + busy.searchsorted(0.995 * busy[-1]) if len(busy) else 0
    return int(_ROUND_TOPS[_ROUND_TOPS.searchsorted(most)])
