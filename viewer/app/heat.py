"""Keeps a heatmap live: coarse while the view changes, and one ray a pixel once it rests."""

import math

from viewer.app.jobs import Jobs
from viewer.render.heatmap import Heatmap, trace_heatmap
from viewer.scene.camera import Camera
from viewer.trees.tree import Tree

MOVING_SECONDS = 0.022


class LiveHeat:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._rays_per_second = 2e6
        self._shown: Heatmap | None = None
        self._run = object()  # new each time it is turned off, so that an old view does not flash up

    def heatmap(self, tree: Tree | None, camera: Camera, size: tuple[int, int], metric: str) -> Heatmap | None:
        """The latest there is, which may be from a moment ago. It carries the camera that it was traced with."""
        if tree is None:
            self._shown, self._run = None, object()
            return None
        jobs, aspect = self._jobs, size[0] / size[1]
        view = tree, size, camera.eye.tobytes(), camera.projection(aspect).tobytes()
        if not jobs.wait and not jobs.peek("exact heat", (metric, view)).current:
            step = max(math.sqrt(size[0] * size[1] / (self._rays_per_second * MOVING_SECONDS)), 1)
            fewer = math.ceil(size[0] / step), math.ceil(size[1] / step)
            coarse = jobs.request(
                "heat", (metric, self._run), lambda: trace_heatmap(tree, camera, aspect, fewer, metric), moment=view
            )
            if coarse.value and coarse.value is not self._shown:
                self._shown = coarse.value
                self._rays_per_second = math.sqrt(self._rays_per_second * coarse.value.rays_per_second)
            if not coarse.current:
                return self._shown
        exact = jobs.request("exact heat", (metric, view), lambda: trace_heatmap(tree, camera, aspect, size, metric))
        return exact.value or self._shown
