"""Reads a file of rays, checks it against the tree on show, and works out what to draw of it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.file_watcher import Stamp, stamp_of
from viewer.formats.ray_files import open_rays
from viewer.jobs.scheduler import JobResult, Jobs
from viewer.rendering.hud.legend import draw_label
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees.captured.causes import DESCRIPTIONS, Cause
from viewer.trees.captured.check import RayCheck, check_rays
from viewer.trees.captured.rays import CapturedRays, RayQuery
from viewer.trees.captured.steps import follow
from viewer.trees.captured.wording import hits_in_words
from viewer.trees.tree import Tree
from viewer.views.drawing import Drawing
from viewer.views.tree.captured.cost_maps import CostMaps, draw_cost_maps
from viewer.views.tree.kernels import SHOW, TreeJob, kernels_of


def _check_sample(_pose: Pose, tree: Tree | None) -> None:
    """Coherent and scattered rays are traced by different kernels, so there are some of each."""
    assert tree is not None
    scattered = np.random.default_rng(0).random((256, 3))
    for directions in (scattered, 1 + 1e-4 * scattered):
        rays = CapturedRays.of({"origins": np.zeros_like(directions), "directions": directions, "triangle": -1})
        check_rays(rays, tree)
        follow(tree, rays.query(0))


CHECK_RAYS = TreeJob("check-rays", SHOW.settings, _check_sample)


class CapturedView(NamedTuple):
    check: RayCheck | None = None
    error: SapwoodError | None = None
    row: int | None = None  # of the ray that is being inspected
    cost_maps: CostMaps | None = None
    covers_scene: bool = False  # The cost maps are wanted, though they may not be ready.
    drawing: Drawing = Drawing()
    version: tuple[Path, Stamp] | None = None  # of the file, when this view was made

    @property
    def is_stale(self) -> bool:
        """Whether the file has been written again since."""
        return self.version is not None and stamp_of(self.version[0]) != self.version[1]

    @property
    def query(self) -> RayQuery | None:
        return self.check.rays.query(self.row) if self.check and self.row is not None else None


class CapturedRayViewer:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def update(self, state: ViewState, tree: Tree | None, size: tuple[int, int], scale: float) -> CapturedView:
        settings = state.tracing
        if not settings.ray_file and settings.ray_row is not None:
            raise SettingError("ray_row needs a file of rays")
        if not settings.ray_file or not tree:
            return CapturedView()
        path = Path(settings.ray_file)
        stamp = stamp_of(path)
        return self._view(self._check(path, stamp, tree), state, size, scale)._replace(version=(path, stamp))

    def _view(
        self, checked: JobResult[RayCheck], state: ViewState, size: tuple[int, int], scale: float
    ) -> CapturedView:
        settings = state.tracing
        check = checked.value
        if not check:
            return CapturedView(error=checked.error)

        if settings.ray:
            return CapturedView(check)
        if settings.ray_row is not None and settings.ray_row < len(check.rays):
            return CapturedView(check, row=settings.ray_row, drawing=self._draw_hits(check, settings.ray_row, scale))
        if settings.ray_row is not None and self._jobs.wait:  # in the window, a file can shrink under its selection
            raise SettingError(f"there is no ray {settings.ray_row}; the file has {len(check.rays):,}")

        if settings.heatmap and check.rays.pixel is not None and not state.side_by_side:
            options = (settings.heatmap, settings.heat_max, size, scale, state.background)
            maps = self._jobs.request("cost maps", check, lambda: draw_cost_maps(check, *options), revision=options)
            drawing = maps.value.drawing if maps.value else Drawing()
            return CapturedView(check, maps.error, cost_maps=maps.value, covers_scene=True, drawing=drawing)
        if settings.heatmap or not settings.ray_sample:
            return CapturedView(check)
        return CapturedView(check, drawing=self._draw_sample(check, settings.ray_sample, scale))

    def _check(self, path: Path, stamp: Stamp, tree: Tree) -> JobResult[RayCheck]:
        loaded = self._jobs.request("captured rays", (path, stamp), lambda: open_rays(path), "Reading the rays")
        rays = loaded.value
        if rays is None:
            return JobResult(error=loaded.error)
        kernels = kernels_of(tree, CHECK_RAYS)
        return self._jobs.request(
            "ray check", (rays, tree), lambda: check_rays(rays, tree), "Checking the rays", kernels=kernels
        )

    def _draw_sample(self, check: RayCheck, count: int, scale: float) -> Drawing:
        @np.errstate(all="ignore")
        def work() -> Drawing:
            from viewer.views.tree.captured.shapes import sample_legend, sample_shapes  # it loads Numba

            return Drawing(shapes=tuple(sample_shapes(check, count)), legends=(sample_legend(check, scale),))

        return self._jobs.request("ray sample", check, work, revision=(count, scale)).value or Drawing()

    def _draw_hits(self, check: RayCheck, row: int, scale: float) -> Drawing:
        @np.errstate(all="ignore")
        def work() -> Drawing:
            from viewer.views.tree.captured.shapes import hit_shapes  # it loads Numba

            cause = Cause(check.cause[row])
            title = f"Ray {row}, {DESCRIPTIONS[cause].title}" if cause else f"Ray {row}"
            label = draw_label(f"{title}: {hits_in_words(check.describe(row))}", scale)
            return Drawing(shapes=tuple(hit_shapes(check, row)), legends=(label,))

        return self._jobs.request("reported hit", check, work, revision=(row, scale)).value or Drawing()
