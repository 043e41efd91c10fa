"""Works out what a view shows of its tree, or of the two that it compares."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from viewer.base.errors import SettingError
from viewer.jobs.scheduler import JobResult, Jobs
from viewer.rendering.frame import DebugMesh, FaceColorDraw
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.ray_log import RayLog, Verdict
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import TRACED, Coloring, color_trees
from viewer.views.tree.overlay import Extent, make_overlays
from viewer.views.tree.rays.heatmap import trace_workload
from viewer.views.tree.rays.ray_generation import RayGenerator
from viewer.views.tree.result import BuildStep, RayStep, TreeView
from viewer.views.tree.source import kernels_of

if TYPE_CHECKING:
    from viewer.views.tree.selection import Marks

Value = TypeVar("Value")


class Inspector:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def tree_views(
        self, trees: list[Tree], state: ViewState, ray_generator: RayGenerator, size: tuple[int, int]
    ) -> list[TreeView]:
        """Only the first has a selection and a replay."""
        colorings = self._colorings(trees, state, ray_generator, size)
        tree_views = [TreeView(tree, next((each for each in colorings if each.tree is tree), None)) for tree in trees]
        tree_views[0].node = self._within(state.trees.node, len(trees[0].children), "node")
        self._replay(tree_views[0], state)
        if colorings:
            self._paint(tree_views, colorings, state)
        for number, tree_view in enumerate(tree_views):
            self._follow(number, tree_view, state)
        self._select(tree_views[0], state)
        return tree_views

    def _ask(
        self, job: str, slot: Hashable, tree: Tree, revision: tuple[Hashable, ...], work: Callable[[], Value]
    ) -> Value | None:
        """The last answer stands until there is a new one, so that nothing flickers. `job` names its kernels."""
        asked: JobResult[Value] = self._jobs.request(
            slot,
            (tree.kind, tree.method),
            np.errstate(all="ignore")(work),
            revision=(tree, *revision),
            kernels=kernels_of(tree, job),
        )
        return asked.value

    def _within(self, number: int | None, count: int, what: str) -> int | None:
        """In the window a tree can shrink under its selection, when its file is read again."""
        if number is not None and number >= count and self._jobs.wait:
            raise SettingError(f"there is no {what} {number}; the tree has {count:,}")
        return number if number is not None and number < count else None

    def _colorings(
        self, trees: list[Tree], state: ViewState, ray_generator: RayGenerator, size: tuple[int, int]
    ) -> list[Coloring]:
        traced = state.trees.color in TRACED

        def work() -> list[Coloring]:
            return color_trees(
                state.trees.color,
                trees,
                [trace_workload(tree, ray_generator, size) if traced else None for tree in trees],
            )

        job = "follow" if traced else "mark" if state.trees.color == "overlap" else "show"
        found = (
            self._ask(job, "colors", trees[0], (*trees, state.trees.color, traced and (ray_generator.key, size)), work)
            or []
        )
        return found if len(found) == len(trees) else []

    def _paint(self, tree_views: list[TreeView], colorings: list[Coloring], state: ViewState) -> None:
        """The overlays and the triangles' colours. While a tree is replaced, they are still those of the last one."""
        first, build_step = tree_views[0], tree_views[0].build_step
        root = (first.node or 0) if state.trees.isolate and first.coloring else 0
        extents = [
            Extent(state.trees.depth, root, build_step.number if build_step else None),
            Extent(state.trees.depth),
        ][: len(tree_views)]
        if state.trees.overlay or build_step:
            looks = (
                state.trees.fade,
                not (state.trees.leaf_colors or root),
            )  # triangles take the colours of the whole scale
            made = self._ask(
                "show",
                "overlays",
                first.tree,
                (*colorings, *extents, *looks),
                lambda: make_overlays(colorings, extents, *looks),
            )
            for tree_view, overlay in zip(tree_views, made or (), strict=False):
                tree_view.overlay, tree_view.shapes[:0] = overlay, [overlay.shapes]
        for number, (tree_view, coloring, extent) in enumerate(zip(tree_views, colorings, extents, strict=True)):
            if state.trees.leaf_colors or extent.root:
                tint = self._ask(
                    "show",
                    ("leaf colors", number),
                    tree_view.tree,
                    (coloring, extent.root),
                    partial(_tint, coloring, extent.root),
                )
                tree_view.face_colors[:0], tree_view.hide_scene = [tint] if tint else [], bool(tint)

    def _select(self, tree_view: TreeView, state: ViewState) -> None:
        tree, node, tinted = tree_view.tree, tree_view.node, not (state.trees.isolate or state.trees.leaf_colors)
        triangle = self._within(state.trees.triangle, len(tree.soup.triangles), "triangle")

        def work() -> "Marks":
            from viewer.views.tree.selection import Marks, mark_node, mark_triangle

            shapes, face_colors = Marks([], []) if node is None else mark_node(tree, node, tinted)
            return Marks(shapes if triangle is None else mark_triangle(tree, triangle) + shapes, face_colors)

        if (node, triangle) != (None, None) and (
            marks := self._ask("mark", "marks", tree, (node, triangle, tinted), work)
        ):
            tree_view.shapes += marks.shapes
            tree_view.face_colors += marks.face_colors

    def _replay(self, tree_view: TreeView, state: ViewState) -> None:
        tree, wanted = tree_view.tree, state.trees.replay
        if wanted is None:
            return

        def work() -> BuildStep | None:
            from viewer.trees.analysis.dfs_index import depth_first_index
            from viewer.views.tree.selection import mark_node

            if tree.method == "imported" or not len(splits := depth_first_index(tree).splits):
                return None
            node = int(splits[number := min(wanted, len(splits) - 1)])
            return BuildStep(number, len(splits), node, tree.split_of(node), mark_node(tree, node, tinted=True))

        if build_step := self._ask("mark", "replay", tree, (wanted,), work):
            tree_view.build_step = build_step
            tree_view.shapes += build_step.marks.shapes
            tree_view.face_colors += build_step.marks.face_colors

    def _follow(self, number: int, tree_view: TreeView, state: ViewState) -> None:
        tree, ray, reach = tree_view.tree, state.tracing.ray, state.tracing.reach
        if ray is None:
            return

        def traced() -> tuple[Tree, RayLog, Verdict]:
            log = RayLog.of(tree, np.array(ray[:3]), np.array(ray[3:]), reach or math.inf, reach is not None)
            return tree, log, log.verdict(tree)

        if not (found := self._ask("follow", ("ray", number), tree, (ray, reach), traced)):
            return
        its_tree, log, verdict = found
        taken = len(log.steps) if state.tracing.step is None else min(state.tracing.step, len(log.steps))

        def drawn() -> RayStep:
            from viewer.views.tree.rays.inspector_draw import ray_shapes

            return RayStep(log, verdict, taken, ray_shapes(its_tree, log, taken))

        revision = log.origin.tobytes(), log.direction.tobytes(), log.reach, taken
        if ray_step := self._ask("follow", ("ray step", number), its_tree, revision, drawn):
            tree_view.ray_step = ray_step
            tree_view.shapes += ray_step.shapes


_tint_meshes: "WeakKeyDictionary[Tree, DebugMesh]" = WeakKeyDictionary()


def _tint(coloring: Coloring, root: int) -> FaceColorDraw:
    from viewer.views.tree.selection import leaf_colors

    if (tree := coloring.tree) not in _tint_meshes:
        _tint_meshes[tree] = DebugMesh.of(tree.triangles)
    return FaceColorDraw(_tint_meshes[tree], leaf_colors(coloring, root))
