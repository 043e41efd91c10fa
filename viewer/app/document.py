"""The open scene. A frame is a function of a `Document` and a `ViewState`.

`Document.view` gathers a frame's inputs, asks each view what it draws, and adds the drawings up.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from viewer.app.geometry import Geometry
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.registry import open_panorama
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import Frame, FrameInputs
from viewer.rendering.hud.room import panel_width, room_for_scene
from viewer.rendering.hud.side_panel import Moment
from viewer.rendering.lighting.ibl import Environment, prefilter, studio
from viewer.rendering.lighting.punctual import light_block
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree
from viewer.views.annotations import Annotator
from viewer.views.cameras import resolve_camera
from viewer.views.code.view import CodeExplainer
from viewer.views.drawing import make_frame
from viewer.views.inspection.selection import selected_subset
from viewer.views.mesh.view import MeshView
from viewer.views.overlays import OVERLAYS, OverlayView
from viewer.views.painter.view import OrderExplainer, OrderView
from viewer.views.pins import Pinner
from viewer.views.sketch.view import PadView, SketchPad
from viewer.views.transparency.view import TransparencyOrder
from viewer.views.tree.captured.view import CapturedRayViewer, CapturedView
from viewer.views.tree.comparison import file_names
from viewer.views.tree.insets import Insets
from viewer.views.tree.layout import lay_out_trees
from viewer.views.tree.overlay import Overlay
from viewer.views.tree.rays.heatmap import Heatmap
from viewer.views.tree.rays.heatmap_view import LiveHeatmap
from viewer.views.tree.rays.ray_generation import RayGenerator
from viewer.views.tree.result import TreeView
from viewer.views.tree.source import TreeSource
from viewer.views.tree.view import TreeInspector
from viewer.views.walk import WalkView

SomeOverlayView = TypeVar("SomeOverlayView", bound=OverlayView)


@dataclass(frozen=True, eq=False)
class View:
    """A frame, and what each view found while drawing it, for the panels to show."""

    frame: Frame
    order: OrderView
    mesh: MeshView
    overlay_views: tuple[OverlayView, ...]
    tree: JobResult[Tree]
    versus: JobResult[Tree]  # the tree that the first is compared with
    tree_views: list[TreeView]  # one for each of those two trees that is ready
    ray_generator: RayGenerator
    heatmap: Heatmap | None
    captured: CapturedView
    code: Moment | None  # the algorithm in the side panel
    environment_error: SapwoodError | None
    pad: PadView | None = None  # the sketch pad, which covers the scene

    def overlay_view(self, view_type: type[SomeOverlayView]) -> SomeOverlayView:
        """What one of the overlays in `OVERLAYS` returned."""
        return next(view for view in self.overlay_views if isinstance(view, view_type))

    @property
    def walk(self) -> WalkView:
        return self.overlay_view(WalkView)

    @property
    def transparency(self) -> TransparencyOrder:
        return self.order.transparency

    @property
    def tree_view(self) -> TreeView | None:
        return self.tree_views[0] if self.tree_views else None

    @property
    def overlay(self) -> Overlay | None:
        """The first tree's."""
        return self.tree_views[0].overlay if self.tree_views else None


class Document:
    def __init__(self, scene: Scene, jobs: Jobs, geometry: Geometry | None = None) -> None:
        """`geometry` is that of an earlier document of the same scene, if its pose and buffers are to be used again."""
        self.scene = scene
        self.jobs = jobs
        self.geometry = geometry or Geometry(scene, jobs)
        self.trees = TreeSource(scene, jobs)
        self.insets = Insets(jobs)
        self._order_explainer = OrderExplainer(scene, jobs)
        self._overlays = [make_overlay(scene, jobs) for make_overlay in OVERLAYS]
        self._captured = CapturedRayViewer(jobs)
        self._heatmap = LiveHeatmap(jobs)
        self._tree_inspector = TreeInspector(jobs)
        self._annotator = Annotator()
        self._code = CodeExplainer(jobs)
        self._pinner = Pinner()
        self._pad = SketchPad(jobs)
        self._memo = Memo()

    def pose(self, state: ViewState) -> Pose:
        return self.geometry.pose(state)

    def camera(self, state: ViewState, aspect: float) -> Camera:
        """`aspect` is that of the whole picture."""
        room = room_for_scene(state.presentation, aspect)
        if state.side_by_side:  # The two halves share the room's width.
            aspect *= room.width / 2
            room = room._replace(width=1.0)
        return resolve_camera(self.scene, self.pose(state), self.geometry.aimed(state, aspect), aspect, room)

    def check(self, state: ViewState) -> None:
        """Raise an error if the state names a part of the scene, a clip or a camera that the file does not have.

        For a state that passes, `pose`, `camera` and `selected_parts` do not raise one.
        """

        def try_it() -> None:
            resolve_camera(self.scene, self.pose(state), state, aspect=1.0)
            self.selected_parts(state)

        moved_nodes = tuple(move[0] for move in state.mesh.moves)
        self._memo.get("checked", (state.choice, moved_nodes, state.camera, selected_subset(state)), try_it)

    def view(self, state: ViewState, size: tuple[int, int], scale: float = 1.0) -> View:
        """Everything about one picture of `size` pixels, with `scale` pixels to a point."""
        if state.sketching.shows_pad:
            return self._view_of_pad(state, size, scale)
        width, height = size
        scene_width = width - panel_width(state.presentation, width)
        viewport_size = (max(scene_width // 2, 1), height) if state.side_by_side else size
        pose = self.pose(state)
        camera = self.camera(state, width / height)
        section = _section_plane(state, pose)
        ray_generator = RayGenerator(camera, viewport_size[0] / viewport_size[1], state.tracing.generated_rays, section)

        tree = self.trees.first(pose, state) if state.shows_tree else JobResult()
        versus = self.trees.second(pose, state) if state.trees.versus else JobResult()
        trees = [each for each in (tree.value, versus.value) if each] if tree.value else []
        captured = self._captured.update(state, tree.value, size, scale * state.presentation.magnification)
        heatmap = self._heatmap.update([] if captured.covers_scene else trees, state, ray_generator, viewport_size)
        if heatmap:
            # A heatmap may be from a moment ago. Using its camera keeps an overlay in register with it.
            camera = heatmap.camera

        environment = self._environment(state.environment)
        inputs = FrameInputs(
            state=state,
            size=viewport_size,
            scale=scale * state.presentation.magnification,
            camera=camera,
            pose=pose,
            batches=self.geometry.batches(state),
            environment=environment.value or studio(),
            lights=light_block(self.scene.lights, pose, camera.eye) if state.lights else np.empty(0),
            section=section,
            selected_parts=self.selected_parts(state),
        )

        # A heatmap covers the scene, so there is nothing to order.
        order = OrderView(inputs) if heatmap else self._order_explainer.update(inputs, self.geometry.motion(state))
        inputs = order.inputs  # The painter's algorithm brings batches, a pose and clipping planes of its own.
        mesh = self.geometry.explainer.update(inputs, self.geometry.lesson(state))
        overlay_views = tuple(overlay.update(inputs) for overlay in self._overlays)
        tree_views = self._tree_inspector.update(inputs, trees, ray_generator, captured.query)

        scene_drawing = order.drawing + mesh.drawing
        for overlay_view in overlay_views:
            scene_drawing += overlay_view.drawing
        scene_drawing += captured.drawing
        files = file_names(self.scene, state)
        drawing, first_viewport = lay_out_trees(inputs, scene_width, scene_drawing, tree_views, heatmap, files)
        if captured.cost_maps:
            drawing = captured.drawing  # The maps are in the tracer's own pixels, so nothing else lines up with them.

        whole_picture = replace(inputs, size=size)
        first_tree = tree_views[0] if tree_views else None
        node_numbers = self._code.node_numbers(inputs, first_tree, order.progress)
        drawing += self.insets.update(whole_picture, first_tree, first_viewport, order.progress)
        drawing += self._pinner.update(whole_picture, drawing.insets, node_numbers)  # Pins lie over the insets.
        drawing += self._annotator.update(whole_picture, drawing.insets)
        code = self._code.moment(inputs, first_tree, order.progress, mesh.lesson.value)
        drawing += self._code.draw_panel(whole_picture, code)

        return View(
            frame=make_frame(whole_picture, drawing),
            order=order,
            mesh=mesh,
            overlay_views=overlay_views,
            tree=tree,
            versus=versus,
            tree_views=tree_views,
            ray_generator=ray_generator,
            heatmap=heatmap,
            captured=captured,
            code=code,
            environment_error=environment.error,
        )

    def selected_parts(self, state: ViewState) -> Array | None:
        subset = selected_subset(state)
        if subset.is_empty:
            return None
        node = state.selection
        if node is not None and node >= len(self.scene.nodes):
            raise SettingError(f"there is no node {node} to select; the file has {len(self.scene.nodes)}")
        draw_list = self.pose(state).draw_list
        return self._memo.get("selection", (draw_list, subset), lambda: np.flatnonzero(subset.mask(draw_list)))

    def _view_of_pad(self, state: ViewState, size: tuple[int, int], scale: float) -> View:
        """The settings are the sketch's now, so the scene that it covers is viewed with none of them."""
        self.check(state)  # They apply to the scene again once the pad is closed.
        covered = self.view(ViewState().edit(transparency="none"), size)
        inputs = replace(covered.frame, state=state, scale=scale * state.presentation.magnification)
        pad = self._pad.update(inputs)
        inputs = replace(inputs, camera=pad.camera)
        drawing = pad.drawing + self._annotator.update(replace(inputs, state=state.edit(labels="")), ())
        drawing += self._code.draw_panel(inputs, None)
        return replace(covered, frame=make_frame(inputs, drawing), pad=pad)

    def _environment(self, path: str | None) -> JobResult[Environment]:
        if path is None:
            return JobResult()

        def load() -> Environment:
            return prefilter(open_panorama(Path(path)))

        return self.jobs.request("environment", path, load, "Reading the lighting")


def _section_plane(state: ViewState, pose: Pose) -> Array | None:
    """The plane that cuts the scene open, as (normal, offset). Its normal faces what is kept."""
    section = state.trees.section  # An axis such as "x" or "-z".
    if section is None:
        return None
    axis = "xyz".index(section[-1])
    normal = np.eye(3)[axis] * (1 if section.startswith("-") else -1)
    low, high = pose.box[:, axis]
    position = low + (high - low) * state.trees.section_at
    return np.append(normal, -normal[axis] * position)
