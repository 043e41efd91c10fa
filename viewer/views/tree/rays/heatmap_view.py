"""Keeps a heatmap live: coarse while the view changes, and one ray a pixel once it rests."""

import math
import time

from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree
from viewer.views.tree.kernels import TRACE, kernels_of
from viewer.views.tree.rays.heatmap import Heatmap, HeatmapOptions, trace_heatmap
from viewer.views.tree.rays.ray_generation import RayGenerator

#: A coarse heatmap has as many rays as can be traced in this time. It is under one frame at 60 Hz, because a picture
#: that is just too late for a frame has to wait for the whole of the next.
COARSE_SECONDS = 0.014
#: In traversal steps a second: the speed that is assumed before any is measured, and the least that is believed.
INITIAL_SPEED = 1e8
LOWEST_SPEED = 1e7


class LiveHeatmap:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._steps_per_second = INITIAL_SPEED  # This includes making the rays and the picture.
        self._latest_coarse: Heatmap | None = None
        self._generation = 0  # It rises when the heatmap is turned off, so that an old one never flashes up.

    def update(
        self, trees: list[Tree], state: ViewState, ray_generator: RayGenerator, size: tuple[int, int]
    ) -> Heatmap | None:
        """The latest heatmap, which may be from a moment ago. It carries the camera that it was traced with."""
        if not trees or not state.tracing.heatmap:
            self._forget()
            return None
        if not all(self._kernels_are_ready(tree) for tree in trees):
            return None
        difference = state.tracing.heat_difference and len(trees) == 2
        options = HeatmapOptions(state.tracing.heatmap, state.tracing.heat_max, difference)
        latest = self._latest_coarse
        if latest and (len(latest.heats) != len(trees) or latest.difference != difference):
            self._forget()

        jobs = self._jobs
        view = (*trees, size, ray_generator.key, options)
        if not jobs.wait and not jobs.peek("exact heatmap", view).current:
            key = (len(trees), difference, self._generation)
            coarse = jobs.request(
                "coarse heatmap", key, lambda: self._trace_coarse(trees, ray_generator, size, options), revision=view
            )
            self._latest_coarse = coarse.value or self._latest_coarse
            if not coarse.current:
                return self._latest_coarse
        exact = jobs.request("exact heatmap", view, lambda: trace_heatmap(trees, ray_generator, size, options))
        return exact.value or self._latest_coarse

    def _forget(self) -> None:
        self._latest_coarse = None
        self._generation += 1

    def _kernels_are_ready(self, tree: Tree) -> bool:
        """Compiling is a job of its own, because a moving camera would cancel a heatmap's job again and again."""
        kernels = kernels_of(tree, TRACE)
        return bool(self._jobs.request(kernels, None, lambda: True, "Tracing", kernels=kernels).value)

    def _trace_coarse(
        self, trees: list[Tree], ray_generator: RayGenerator, size: tuple[int, int], options: HeatmapOptions
    ) -> Heatmap:
        started = time.perf_counter()
        heatmap = trace_heatmap(trees, ray_generator, size, options, self._steps_per_second * COARSE_SECONDS)
        seconds = time.perf_counter() - started
        steps_per_pixel = sum(1 + sum(means.values()) for means in heatmap.means)
        steps = steps_per_pixel * heatmap.heats[0].nodes.size
        # The geometric mean of the old speed and the new one keeps the resolution from jumping about.
        smoothed = math.sqrt(self._steps_per_second * steps / seconds)
        self._steps_per_second = max(smoothed, LOWEST_SPEED)
        return heatmap
