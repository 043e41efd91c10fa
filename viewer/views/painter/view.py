"""Orders a frame's transparent surfaces, and draws what explains the order.

That is a wipe between two orders, the BSP's cuts, the layers at a pixel, or the painter's algorithm at work on the
whole scene, perhaps from a frozen eye. Modules that load Numba are imported where they are used, so that the first
frame need not wait for them.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base.arrays import Array, box_corners
from viewer.base.errors import SapwoodError
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import FrameInputs, TransparentDrawList
from viewer.rendering.geometry.batches import Batches, make_batches
from viewer.rendering.hud.legend import draw_label
from viewer.scene.animation import Clip
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.tree import OWN_TREE
from viewer.trees.kinds import KINDS
from viewer.views.drawing import Drawing
from viewer.views.frozen_eye import frozen_camera
from viewer.views.kernels import FeatureKernels
from viewer.views.transparency.bsp_config import OrderSettings
from viewer.views.transparency.depth_sort import TransparentBatch
from viewer.views.transparency.view import Method, TransparencyOrder, TransparencySorter

if TYPE_CHECKING:
    from viewer.trees.bsp.culling import Culled
    from viewer.views.painter.draw import PainterProgress
    from viewer.views.painter.pixel_layers import Layer
    from viewer.views.transparency.bsp_order import BspOrder

NAMES: dict[Method, str] = {
    "bsp": "BSP order",
    "pixel": "Sorted at each pixel",
    "peel": "Depth peeling",
    "plane": "Planes sorted",
    "point": "Points sorted",
    "triangle": "Triangles sorted",
    "object": "Objects sorted",
    "none": "File order",
}

PAINTER_KERNELS = FeatureKernels("painter", {"painter": 0.5, "frozen_eye": (2, 2, 2), "probe": (0.5, 0.5)})


class OrderView(NamedTuple):
    inputs: FrameInputs  # those that the rest of the frame must use, which the painter's algorithm changes
    transparency: TransparencyOrder = TransparencyOrder()
    drawing: Drawing = Drawing()
    progress: "PainterProgress | None" = None  # if the whole scene is being painted
    layers: "list[Layer] | None" = None  # at the probed pixel
    error: SapwoodError | None = None  # why the whole scene cannot be painted


class _SceneBsp(NamedTuple):
    """A BSP of every triangle, opaque ones too, for the painter's algorithm."""

    batches: Batches
    pose: Pose  # the one that it was built in, which may be behind the frame's
    order: "BspOrder"


class OrderExplainer:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene = scene
        self._jobs = jobs
        self._memo = Memo()
        self._sorter = TransparencySorter(jobs, "order")
        self._comparison_sorter = TransparencySorter(jobs, "comparison order")

    def update(self, inputs: FrameInputs, clip: Clip | None) -> OrderView:
        """`clip` is the animation that the pose comes from."""
        state = inputs.state
        # With the PVS on, a frozen eye shows that culling instead of the painter's.
        wants_painter = state.ordering.painter is not None or (state.frozen_eye and not state.pvs)
        scene_bsp = self._scene_bsp(inputs) if wants_painter else JobResult()
        view = self._paint(inputs, scene_bsp.value) if scene_bsp.value else self._sort(inputs, clip)
        layers = self._probe(view.inputs, view.drawing.transparent)
        return view._replace(layers=layers, error=scene_bsp.error)

    def _sort(self, inputs: FrameInputs, clip: Clip | None) -> OrderView:
        """The usual case, in which only the transparent surfaces are ordered."""
        order = self._sorter.order(inputs, inputs.state.ordering.transparency, clip)
        drawing = Drawing(transparent=order.draw_list) + self._draw_comparison(inputs, order, clip)
        if order.bsp and (inputs.state.ordering.cuts or inputs.state.ordering.order_colors):
            drawing += self._draw_bsp(inputs, order.bsp, order.draw_list)
        return OrderView(inputs, order, drawing)

    def _draw_comparison(self, inputs: FrameInputs, order: TransparencyOrder, clip: Clip | None) -> Drawing:
        """A second order, for the right of a wipe or to find the first one's errors by."""
        settings = inputs.state.ordering
        mode = "pixel" if settings.difference else settings.compare
        if not mode:
            return Drawing()
        shares_the_tree = order.bsp and mode in ("auto", "bsp")
        other = order if shares_the_tree else self._comparison_sorter.order(inputs, mode, clip)

        labels = None
        if order.mode and other.mode and not settings.difference:
            labels = (draw_label(NAMES[order.mode], inputs.scale), draw_label(NAMES[other.mode], inputs.scale))
        return Drawing(comparison=other.draw_list if other.draw_list.draws else None, wipe_labels=labels)

    def _draw_bsp(self, inputs: FrameInputs, bsp: "BspOrder", draw_list: TransparentDrawList) -> Drawing:
        from viewer.views.painter.draw import cut_shapes, draw_order_colors, ink_for

        drawing = Drawing()
        if inputs.state.ordering.order_colors and draw_list.triangles:
            drawing += draw_order_colors(draw_list.triangles, inputs.scale)
        if inputs.state.ordering.cuts:
            ink = ink_for(inputs.state.background)
            cuts = self._memo.get("cuts", (bsp, ink), lambda: cut_shapes(bsp, ink))
            drawing += Drawing(shapes=(cuts,))
        return drawing

    def _scene_bsp(self, inputs: FrameInputs) -> JobResult[_SceneBsp | None]:
        """The job's value is None if the scene has no triangles."""
        pose = inputs.pose
        tree_settings = inputs.state.trees
        settings = OrderSettings.of(inputs.state, budgeted=True, cached=pose.at_rest and not self._jobs.wait)
        settings = settings._replace(variant="plain", saved=None)
        if tree_settings.orders_transparency:
            # With a leaf size or a diagram, the painter walks the very tree that is on show.
            has_diagram = tree_settings.inset in ("diagram", "both")
            usual_leaf_size = KINDS[tree_settings.tree].defaults.leaf_size if has_diagram else None
            if leaf_size := tree_settings.parameters.get("leaf_size", usual_leaf_size):
                parameters = settings.parameters._replace(leaf_size=leaf_size)
                settings = settings._replace(planes=inputs.state.tree_method, parameters=parameters)
        load_own_tree = self._scene.own_tree if tree_settings.tree == OWN_TREE else None

        def build() -> _SceneBsp | None:
            from viewer.views.transparency.bsp_jobs import build_still

            count = pose.draw_list.triangle_count
            limit = settings.parameters.max_fragments
            if count > limit:
                raise SapwoodError(f"{count:,} triangles are more than the {limit:,} that can be painted")
            batches = make_batches(pose.draw_list, all_as_transparent=True)
            if not batches.transparent:
                return None
            own_tree = load_own_tree() if load_own_tree else None
            order = build_still(TransparentBatch(batches.transparent, pose), settings, own_tree)
            return _SceneBsp(batches, pose, order)

        key = (pose.draw_list, settings, load_own_tree)
        label = "Building the scene's BSP"
        return self._jobs.request("whole scene", key, build, label, revision=pose, kernels=PAINTER_KERNELS)

    def _paint(self, inputs: FrameInputs, bsp: _SceneBsp) -> OrderView:
        """The whole scene by the painter's algorithm."""
        from viewer.views.painter.draw import paint

        inputs = replace(inputs, batches=bsp.batches._replace(acmr=inputs.batches.acmr), pose=bsp.pose)
        frozen = frozen_camera(self._scene, inputs)
        culled = None
        if frozen:
            culled = self._cull(inputs, bsp, frozen)
            if inputs.state.camera is None:  # A camera from the file keeps its own clipping planes.
                inputs = replace(inputs, camera=inputs.camera.clipped_to(_box_with_frustum(inputs, frozen)))
        progress, drawing = paint(inputs, bsp.order, frozen, culled)
        return OrderView(inputs, TransparencyOrder(mode="bsp"), drawing, progress)

    def _cull(self, inputs: FrameInputs, bsp: _SceneBsp, frozen: Camera) -> "Culled | None":
        from viewer.views.painter.draw import cull_from

        samples = inputs.state.samples

        def work() -> "Culled":
            return cull_from(bsp.order, bsp.pose, frozen, inputs.size, samples)

        revision = (inputs.size, samples, frozen.eye.tobytes(), frozen.projection(inputs.aspect).tobytes())
        return self._jobs.request("culling", bsp.order, work, revision=revision).value

    def _probe(self, inputs: FrameInputs, draw_list: TransparentDrawList | None) -> "list[Layer] | None":
        position = inputs.state.ordering.probe
        if not position:
            return None
        if not draw_list or not draw_list.triangles:
            return []

        def work() -> "list[Layer]":
            from viewer.views.painter.pixel_layers import layers_at

            return layers_at(draw_list, inputs.pose, inputs.camera, inputs.aspect, *position)

        revision = (inputs.state, inputs.size, draw_list.order, len(draw_list.triangles.faces))
        key = inputs.pose.draw_list
        return self._jobs.request("probe", key, work, revision=revision, kernels=PAINTER_KERNELS).value


def _box_with_frustum(inputs: FrameInputs, frozen: Camera) -> Array:
    """A box round the scene and the frozen frustum, so that neither is clipped."""
    farthest = np.linalg.norm(box_corners(inputs.pose.box) - frozen.eye, axis=1).max()
    half_width = farthest * (1 + frozen.slope * (1 + inputs.aspect))
    return np.array([frozen.eye - half_width, frozen.eye + half_width])
