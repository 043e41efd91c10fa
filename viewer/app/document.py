"""The open scene. A frame is a function of a `Document` and a `ViewState`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewer.app.geometry import Geometry
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.registry import open_panorama
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import Frame, Inset, Sprite
from viewer.rendering.hud.legend import draw_label
from viewer.rendering.lighting.ibl import Environment, prefilter, studio
from viewer.rendering.lighting.punctual import light_block
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree
from viewer.views.annotations import add_annotations
from viewer.views.cameras import resolve_camera
from viewer.views.painter.view import OrderResult, OrderView
from viewer.views.transparency.view import Ordered
from viewer.views.tree.insets import Insets
from viewer.views.tree.overlay import Overlay
from viewer.views.tree.rays.heatmap import Heatmap, HeatmapOptions, name_of
from viewer.views.tree.rays.heatmap_view import LiveHeat
from viewer.views.tree.rays.ray_generation import RayGenerator
from viewer.views.tree.result import TreeView
from viewer.views.tree.source import TreeKey, TreeSource
from viewer.views.tree.view import Inspector


@dataclass(eq=False)
class View:
    """A frame, and what the panels tell about it."""

    frame: Frame
    order: OrderResult
    tree: JobResult[Tree]
    versus: JobResult[Tree]
    tree_views: list[TreeView]  # one for each of those that is there
    ray_generator: RayGenerator
    heatmap: Heatmap | None
    walk_tree: JobResult[Tree]
    touched_nodes: int | None
    environment_error: SapwoodError | None

    @property
    def ordered(self) -> Ordered:
        return self.order.ordered

    @property
    def tree_view(self) -> TreeView | None:
        return self.tree_views[0] if self.tree_views else None

    @property
    def overlay(self) -> Overlay | None:
        return self.tree_views[0].overlay if self.tree_views else None


class Document:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self.scene, self.jobs = scene, jobs
        self.geometry, self.trees, self.insets = Geometry(scene, jobs), TreeSource(scene, jobs), Insets(jobs)
        self._order_view, self._heat, self._inspector = OrderView(scene, jobs), LiveHeat(jobs), Inspector(jobs)
        self._memo = Memo()

    def pose(self, state: ViewState) -> Pose:
        return self.geometry.pose(state)

    def camera(self, state: ViewState, aspect: float) -> Camera:
        """`aspect` is that of the whole picture."""
        aspect /= 1 + state.side_by_side
        return resolve_camera(self.scene, self.pose(state), self.geometry.aimed(state, aspect), aspect)

    def view(self, state: ViewState, size: tuple[int, int], scale: float = 1.0) -> View:
        pose, state, scale = self.pose(state), state, scale * state.talk.magnification
        part = (max(size[0] // 2, 1), size[1]) if state.side_by_side else size  # of the picture, that one tree gets
        ray_generator = RayGenerator(
            self.camera(state, size[0] / size[1]), part[0] / part[1], state.tracing.rays, _section(state, pose)
        )
        tree = self.trees.first(pose, state) if state.shows_tree else JobResult()
        versus = self.trees.second(pose, state) if state.trees.versus else JobResult()
        trees = [each for each in (tree.value, versus.value) if each] if tree.value else []
        heatmap = self._heatmap(trees, state, ray_generator, part)
        camera = heatmap.camera if heatmap else ray_generator.camera  # so that an overlay stays in register with it

        batches, environment = self.geometry.batches(state), self._environment(state.environment)
        lights = light_block(self.scene.lights, pose, camera.eye) if state.lights else np.empty(0)
        frame = Frame(state, part, scale, camera, pose, batches, environment.value or studio(), lights)
        frame.selected_parts, frame.section = self.selected_parts(state), ray_generator.section
        order = OrderResult() if heatmap else self._order_view.fill(frame, self.geometry.motion(state))
        self.geometry.explain(frame)
        walk_tree, touched = self._walking(frame)

        tree_views = self._inspector.tree_views(trees, state, ray_generator, part) if trees else []
        frame = self._with_trees(frame, size, tree_views, heatmap)
        if not state.legend:
            for each in (frame, *(inset.frame for inset in frame.insets)):
                each.legends.clear()
        add_annotations(frame)
        return View(
            frame, order, tree, versus, tree_views, ray_generator, heatmap, walk_tree, touched, environment.error
        )

    def selected_parts(self, state: ViewState) -> Array | None:
        if (node := state.selection) is None:
            return None
        if node >= len(self.scene.nodes):
            raise SettingError(f"there is no node {node} to select; the file has {len(self.scene.nodes)}")
        draw_list = self.pose(state).draw_list
        return self._memo.get("selection", (draw_list, node), lambda: draw_list.parts_below(node))

    def _heatmap(
        self, trees: list[Tree], state: ViewState, ray_generator: RayGenerator, size: tuple[int, int]
    ) -> Heatmap | None:
        if not (trees and state.tracing.heatmap):
            self._heat.stop()
            return None
        return self._heat.heatmap(
            trees,
            ray_generator,
            size,
            HeatmapOptions(
                state.tracing.heatmap, state.tracing.heat_max, state.tracing.heat_difference and len(trees) == 2
            ),
        )

    def _with_trees(
        self, frame: Frame, size: tuple[int, int], tree_views: list[TreeView], heatmap: Heatmap | None
    ) -> Frame:
        """Side by side, each tree has a copy of the frame, and the result is one that holds the two."""
        shown = [frame]
        if frame.state.side_by_side:
            shown = [
                replace(frame, shapes=[*frame.shapes], face_colors=[*frame.face_colors], legends=[], sprites=[])
                for _ in range(2)
            ]
            halves = [Inset(shown[0], 0, 0), Inset(shown[1], size[0] - frame.size[0], 0)]
            frame = replace(
                frame,
                size=size,
                insets=halves,
                hide_scene=True,
                shapes=[],
                face_colors=[],
                highlights=[],
                comparison=None,
                wipe_labels=None,
            )
        for each, image in zip(shown, heatmap.images if heatmap else (), strict=False):
            each.fullscreen_image = image
        frame.legends += [heatmap.legend(frame.scale)] if heatmap else []
        for each, tree_view in zip(shown, tree_views, strict=False):
            if tree_view.overlay:
                each.legends.append(tree_view.overlay.legend(frame.scale))
            elif tree_view.hide_scene and tree_view.coloring and tree_view.coloring.values is not None:
                each.legends.append(tree_view.coloring.legend(tree_view.tree.title, (0, 0), frame.scale))
            tree_view.draw_into(each)
            if each is not frame:
                label = draw_label(name_of(tree_view.tree), frame.scale)
                each.sprites.append(Sprite(label, (each.size[0] - label.pixels.shape[1]) // 2, round(14 * frame.scale)))
        if frame is not shown[0]:  # they would lie on top of each other
            frame.legends += shown[0].legends
            shown[0].legends = []
        if tree_views:
            self.insets.add(frame, shown[0], tree_views[0])
        return frame

    def _walking(self, frame: Frame) -> tuple[JobResult[Tree], int | None]:
        if not (height := frame.state.walk):
            return JobResult(), None
        tree = self.trees.built("walls", frame.pose, TreeKey.of(ViewState().edit(tree="bsp")), kernels="walk")
        if not (tree.value and frame.state.touched):
            return tree, None
        from viewer.views.walk import touched_shapes

        shapes, count = touched_shapes(tree.value, frame.camera.eye, height)
        frame.shapes += shapes
        return tree, count

    def _environment(self, name: str | None) -> JobResult[Environment]:
        if name is None:
            return JobResult()
        return self.jobs.request(
            "environment", name, lambda: prefilter(open_panorama(Path(name))), "Reading the lighting"
        )


def _section(state: ViewState, pose: Pose) -> Array | None:
    """The plane, facing what is kept."""
    if state.trees.section is None:
        return None
    axis = "xyz".index(state.trees.section[-1])
    normal = np.eye(3)[axis] * (1 if state.trees.section[0] == "-" else -1)
    low, high = pose.box[:, axis]
    return np.append(normal, -normal[axis] * (low + (high - low) * state.trees.section_at))
