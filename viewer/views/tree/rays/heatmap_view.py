"""Keeps a heatmap live: coarse while the view changes, and one ray a pixel once it rests."""

import math
import time

from viewer.jobs.scheduler import Jobs
from viewer.trees.tree import Tree
from viewer.views.tree.rays.heatmap import Heatmap, HeatmapOptions, trace_heatmap
from viewer.views.tree.rays.ray_generation import RayGenerator
from viewer.views.tree.source import kernels_of

MOVING_SECONDS = 0.02


class LiveHeat:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._steps_a_second = 1e8  # of a whole heatmap, with the making of its rays and its picture
        self._shown: Heatmap | None = None
        self._run = object()  # new each time it is turned off, so that an old view does not flash up

    def stop(self) -> None:
        self._shown, self._run = None, object()

    def heatmap(
        self, trees: list[Tree], ray_generator: RayGenerator, size: tuple[int, int], reading: HeatmapOptions
    ) -> Heatmap | None:
        """The latest there is, which may be from a moment ago. It carries the camera that it was traced with."""
        jobs, view = self._jobs, (*trees, size, ray_generator.key, reading)
        groups = [kernels_of(tree, "trace") for tree in trees]
        if not all(jobs.request(each, None, lambda: True, "Tracing", kernels=each).value for each in groups):
            return None
        if self._shown and (len(self._shown.heats), self._shown.difference) != (len(trees), reading.difference):
            self.stop()
        if not jobs.wait and not jobs.peek("exact heat", view).current:
            key = len(trees), reading.difference, self._run
            coarse = jobs.request("heat", key, lambda: self._coarse(trees, ray_generator, size, reading), revision=view)
            self._shown = coarse.value or self._shown
            if not coarse.current:
                return self._shown
        exact = jobs.request("exact heat", view, lambda: trace_heatmap(trees, ray_generator, size, reading))
        return exact.value or self._shown

    def _coarse(
        self, trees: list[Tree], ray_generator: RayGenerator, size: tuple[int, int], reading: HeatmapOptions
    ) -> Heatmap:
        started = time.perf_counter()
        heatmap = trace_heatmap(trees, ray_generator, size, reading, self._steps_a_second * MOVING_SECONDS)
        steps = sum(1 + sum(means) for means in heatmap.means) * heatmap.heats[0].nodes.size
        self._steps_a_second = max(math.sqrt(self._steps_a_second * steps / (time.perf_counter() - started)), 1e7)
        return heatmap
