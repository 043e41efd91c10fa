"""Works out what a view shows of its tree, or of the two trees that it compares.

Modules that load Numba are imported inside the jobs that use them, so that no frame waits for that.
"""

import math
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from viewer.base.errors import SettingError
from viewer.jobs.scheduler import JobResult, Jobs
from viewer.rendering.frame import DebugMesh, FaceColorDraw, FrameInputs
from viewer.rendering.hud.legend import draw_label
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.ray_log import RayLog, Verdict
from viewer.trees.captured.rays import RayQuery
from viewer.trees.captured.steps import follow
from viewer.trees.tree import Tree
from viewer.views.drawing import Drawing
from viewer.views.tree.kernels import FOLLOW_RAY, SELECT, SHOW, TreeJob, kernels_of
from viewer.views.tree.node_colors import TRACED, Coloring, color_by_object, color_trees
from viewer.views.tree.overlay import Extent, Overlay, make_overlays
from viewer.views.tree.rays.heatmap import trace_workload
from viewer.views.tree.rays.ray_generation import RayGenerator
from viewer.views.tree.result import BuildStep, RayStep, TreeView

if TYPE_CHECKING:
    from viewer.views.tree.selection import Marks

Value = TypeVar("Value")


class _TracedRay(NamedTuple):
    tree: Tree
    log: RayLog
    verdict: Verdict


class TreeInspector:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        # A tree keeps one mesh for all its leaf colours, so that its triangles are uploaded once.
        self._meshes: WeakKeyDictionary[Tree, DebugMesh] = WeakKeyDictionary()

    def update(
        self, inputs: FrameInputs, trees: list[Tree], ray_generator: RayGenerator, captured_ray: RayQuery | None
    ) -> list[TreeView]:
        """A view of each tree. Only the first has a selection and a replay.

        `captured_ray` is the ray to inspect, if it comes from a file and not from the settings.
        """
        if not trees:
            return []
        state = inputs.state
        colorings = self._colorings(inputs, trees, ray_generator)
        own_colorings = {coloring.tree: coloring for coloring in colorings}
        node = self._checked(state.trees.node, len(trees[0].children), "node")
        build_step = self._build_step(trees[0], state.trees.replay)

        isolating = state.trees.isolate and trees[0] in own_colorings
        root = node if isolating and node else 0
        first_extent = Extent(state.trees.depth, root, build_step.number if build_step else None)
        extents = [first_extent] + [Extent(state.trees.depth) for _ in trees[1:]]
        wants_overlays = colorings and (state.trees.overlay or build_step)
        overlays = self._overlays(trees[0], colorings, extents, state) if wants_overlays else []

        views = []
        for number, tree in enumerate(trees):
            is_first = number == 0
            view = TreeView(
                tree=tree,
                coloring=own_colorings.get(tree),
                overlay=overlays[number] if number < len(overlays) else None,
                ray_step=self._ray_step(number, tree, captured_ray or _ray_in_settings(state), state.tracing.step),
                build_step=build_step if is_first else None,
                node=node if is_first else None,
            )
            leaf_colors = None
            if colorings and (state.trees.leaf_colors or extents[number].root):
                leaf_colors = self._leaf_colors(number, tree, colorings[number], extents[number].root)
            selection = self._selection(tree, node, state) if is_first else None
            views.append(view._replace(drawing=_draw(view, leaf_colors, selection, inputs.scale)))
        return views

    def _request(
        self, job: TreeJob, slot: Hashable, tree: Tree, revision: tuple[Hashable, ...], work: Callable[[], Value]
    ) -> Value | None:
        """The last answer for a tree of this sort stands until there is a new one, so that nothing flickers."""
        kernels = kernels_of(tree, job)
        quiet_work = np.errstate(all="ignore")(work)  # An imported tree may hold infinities and NaNs.
        result: JobResult[Value] = self._jobs.request(
            slot, kernels.builder, quiet_work, revision=(tree, *revision), kernels=kernels
        )
        return result.value

    def _checked(self, number: int | None, count: int, what: str) -> int | None:
        """A number past the end is an error, except in the window: there a tree can shrink under its selection."""
        if number is None or number < count:
            return number
        if self._jobs.wait:
            raise SettingError(f"there is no {what} {number}; the tree has {count:,}")
        return None

    def _colorings(self, inputs: FrameInputs, trees: list[Tree], ray_generator: RayGenerator) -> list[Coloring]:
        """One for each tree, or none. While a tree is being replaced, they are still those of the old one."""
        color = inputs.state.trees.color
        traced = color in TRACED

        def work() -> list[Coloring]:
            if color == "object":
                return [color_by_object(tree, inputs.pose.draw_list) for tree in trees]
            workloads = [trace_workload(tree, ray_generator, inputs.size) if traced else None for tree in trees]
            return color_trees(color, trees, workloads)

        if traced:
            job = FOLLOW_RAY
        elif color in ("overlap", "instances"):
            job = SELECT
        else:
            job = SHOW
        rays = (ray_generator.key, inputs.size) if traced else None
        colorings = self._request(job, "colors", trees[0], (*trees, color, rays), work) or []
        return colorings if len(colorings) == len(trees) else []

    def _overlays(
        self, first: Tree, colorings: list[Coloring], extents: list[Extent], state: ViewState
    ) -> list[Overlay]:
        fade = state.trees.fade
        # Coloured triangles use the whole colour scale, so the overlay must not fit it to the nodes on show.
        fit_colors = not (state.trees.leaf_colors or extents[0].root)

        def work() -> list[Overlay]:
            return make_overlays(colorings, extents, fade, fit_colors)

        return self._request(SHOW, "overlays", first, (*colorings, *extents, fade, fit_colors), work) or []

    def _leaf_colors(self, number: int, tree: Tree, coloring: Coloring, root: int) -> FaceColorDraw | None:
        """The triangles below `root`, each in the colour of its leaf."""

        def work() -> FaceColorDraw:
            from viewer.views.tree.selection import leaf_colors, leaf_mesh

            if coloring.tree not in self._meshes:
                self._meshes[coloring.tree] = leaf_mesh(coloring.tree)
            return FaceColorDraw(self._meshes[coloring.tree], leaf_colors(coloring, root))

        return self._request(SHOW, ("leaf colors", number), tree, (coloring, root), work)

    def _selection(self, tree: Tree, node: int | None, state: ViewState) -> "Marks | None":
        triangle = self._checked(state.trees.triangle, len(tree.soup.triangles), "triangle")
        if node is None and triangle is None:
            return None
        color_triangles = not (state.trees.isolate or state.trees.leaf_colors)

        def work() -> "Marks":
            from viewer.views.tree.selection import Marks, mark_node, mark_triangle

            marks = Marks([], []) if node is None else mark_node(tree, node, color_triangles)
            if triangle is None:
                return marks
            return marks._replace(shapes=mark_triangle(tree, triangle) + marks.shapes)

        return self._request(SELECT, "marks", tree, (node, triangle, color_triangles), work)

    def _build_step(self, tree: Tree, wanted: int | None) -> BuildStep | None:
        """The replay of the tree's build, at the wanted split or at the last."""
        if wanted is None:
            return None

        def work() -> BuildStep | None:
            from viewer.views.tree.selection import mark_node

            if not tree.can_replay:
                return None
            splits = tree.depth_first.splits
            if not len(splits):
                return None
            number = min(wanted, len(splits) - 1)
            node = int(splits[number])
            marks = mark_node(tree, node, True)
            return BuildStep(number, len(splits), node, tree.split_of(node), marks)

        return self._request(SELECT, "replay", tree, (wanted,), work)

    def _ray_step(self, number: int, tree: Tree, ray: RayQuery | None, step: int | None) -> RayStep | None:
        """The inspected ray is traced once, and drawn again for each step."""
        if ray is None:
            return None

        def trace() -> _TracedRay:
            log = follow(tree, ray)
            return _TracedRay(tree, log, log.verdict(tree))

        # The ray is compared as text, since a captured one may hold a NaN, which equals nothing.
        traced = self._request(FOLLOW_RAY, ("ray", number), tree, (repr(ray),), trace)
        if not traced:
            return None
        log = traced.log
        taken = len(log.steps) if step is None else min(step, len(log.steps))

        def draw() -> RayStep:
            from viewer.views.tree.rays.inspector_draw import ray_shapes

            return RayStep(log, traced.verdict, taken, ray_shapes(traced.tree, log, taken))

        revision = (log.origin.tobytes(), log.direction.tobytes(), log.tmin, log.reach, log.any_hit, taken)
        return self._request(FOLLOW_RAY, ("ray step", number), traced.tree, revision, draw)


def _ray_in_settings(state: ViewState) -> RayQuery | None:
    ray = state.tracing.ray
    reach = state.tracing.reach
    return RayQuery(ray[:3], ray[3:], t_max=reach or math.inf, any_hit=reach is not None) if ray else None


def _draw(view: TreeView, leaf_colors: FaceColorDraw | None, selection: "Marks | None", scale: float) -> Drawing:
    drawing = Drawing()
    if view.overlay:
        drawing += Drawing(shapes=(view.overlay.shapes,), legends=(view.overlay.legend(scale),))
    elif leaf_colors and view.coloring and view.coloring.values is not None:
        drawing += Drawing(legends=(view.coloring.legend(view.tree.title, (0, 0), scale),))
    if leaf_colors:
        drawing += Drawing(face_colors=(leaf_colors,), hide_scene=True)
    if view.build_step:
        drawing += _draw_marks(view.build_step.marks)
    if view.ray_step:
        drawing += Drawing(shapes=tuple(view.ray_step.shapes))
    if selection:
        drawing += _draw_marks(selection)

    steps = [step for step in (view.ray_step, view.build_step) if step]
    labels = tuple(draw_label(step.words, scale) for step in steps)
    # Where the nodes take their colours from the scene, the scene has to keep them.
    shares_colors = view.coloring is not None and view.coloring.name == "object"
    return drawing + Drawing(legends=labels, dim_scene=bool(drawing.shapes) and not shares_colors)


def _draw_marks(marks: "Marks") -> Drawing:
    return Drawing(shapes=tuple(marks.shapes), face_colors=tuple(marks.face_colors))
