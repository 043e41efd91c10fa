"""The views that explain an order: the painter's scrubber, the frozen eye, wipes, cuts and the layers at a pixel."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base.arrays import Array, box_corners
from viewer.base.errors import SapwoodError
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import Frame
from viewer.rendering.geometry.batches import Batches, make_batches
from viewer.rendering.hud.legend import draw_label
from viewer.scene.animation import Clip
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.settings.tree import OWN_TREE
from viewer.views.cameras import resolve_camera
from viewer.views.transparency.bsp_config import OrderSettings
from viewer.views.transparency.depth_sort import TransparentBatch
from viewer.views.transparency.view import Ordered, Orderer

if TYPE_CHECKING:
    from viewer.views.painter.draw import Painted
    from viewer.views.painter.pixel_layers import Layer
    from viewer.views.transparency.bsp_order import BspOrder

NAMES = {
    "bsp": "BSP order",
    "pixel": "Sorted at each pixel",
    "peel": "Depth peeling",
    "point": "Points sorted",
    "triangle": "Triangles sorted",
    "object": "Objects sorted",
    "none": "File order",
}


class OrderResult(NamedTuple):
    ordered: Ordered = Ordered()
    painted: "Painted | None" = None
    layers: "list[Layer] | None" = None
    error: SapwoodError | None = None


class OrderView:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._memo = scene, jobs, Memo()
        self._orderer, self._rival = Orderer(jobs, "order"), Orderer(jobs, "rival order")

    def fill(self, frame: Frame, clip: Clip | None) -> OrderResult:
        """Give a frame its layers, and whatever is drawn to explain them."""
        state = frame.state
        whole = self._whole_scene(frame) if state.ordering.painter is not None or state.frozen_eye else JobResult()
        if whole.value:
            ordered, painted = Ordered(mode="bsp"), self._paint(frame, *whole.value)
        else:
            ordered, painted = self._orderer.order(frame, state.ordering.transparency, clip), None
            frame.transparent = ordered.draw_list
            self._compare(frame, ordered, clip)
            if ordered.bsp and (state.ordering.cuts or state.ordering.order_colors):
                self._mark(frame, ordered.bsp)
        return OrderResult(ordered, painted, self._probe(frame), whole.error)

    def _compare(self, frame: Frame, ordered: Ordered, clip: Clip | None) -> None:
        state = frame.state
        if not (mode := "pixel" if state.ordering.difference else state.ordering.compare):
            return
        # The same tree serves both sides unless the left has none.
        comparison_order = ordered if ordered.bsp and mode in ("auto", "bsp") else self._rival.order(frame, mode, clip)
        frame.comparison = comparison_order.draw_list if comparison_order.draw_list.draws else None
        if comparison_order.mode and ordered.mode and not state.ordering.difference:
            frame.wipe_labels = (
                draw_label(NAMES[ordered.mode], frame.scale),
                draw_label(NAMES[comparison_order.mode], frame.scale),
            )

    def _mark(self, frame: Frame, order: "BspOrder") -> None:
        from viewer.views.painter.draw import cut_shapes, ink_for, show_order

        if frame.state.ordering.order_colors:
            show_order(frame, order, None)
        if frame.state.ordering.cuts:
            ink = ink_for(frame)
            frame.shapes.append(self._memo.get("cuts", (order, ink), lambda: cut_shapes(order, ink)))

    def _whole_scene(self, frame: Frame) -> "JobResult[tuple[Batches, TransparentBatch, BspOrder] | None]":
        pose, state = frame.pose, frame.state
        settings = OrderSettings.of(state, budgeted=True, cached=pose.at_rest and not self._jobs.wait)
        settings = settings._replace(variant="plain", saved=None)
        if state.trees.tree == "bsp" and state.trees.leaf_size:  # so that it is the very tree on show
            settings = settings._replace(parameters=settings.parameters._replace(leaf_size=state.trees.leaf_size))
        own_tree = self._scene.own_tree if state.trees.tree == OWN_TREE else None

        def build() -> "tuple[Batches, TransparentBatch, BspOrder] | None":
            from viewer.views.transparency.bsp_jobs import build_still

            if (count := pose.draw_list.triangle_count) > settings.parameters.max_fragments:
                raise SapwoodError(
                    f"{count:,} triangles are more than the {settings.parameters.max_fragments:,} that can be painted"
                )
            batches = make_batches(pose.draw_list, all_as_transparent=True)
            if not batches.transparent:
                return None
            transparent = TransparentBatch(batches.transparent, pose)
            return batches, transparent, build_still(transparent, settings, own_tree() if own_tree else None)

        return self._jobs.request(
            "whole scene", (pose.draw_list, settings, own_tree), build, "Building the scene's BSP", pose, "study"
        )

    def _paint(self, frame: Frame, batches: Batches, transparent: TransparentBatch, order: "BspOrder") -> "Painted":
        from viewer.views.painter.draw import cull_from, paint

        frame.batches, frame.pose = (
            batches._replace(acmr=frame.batches.acmr),
            transparent.pose,
        )  # the pose that the tree has
        frozen, culled = self._frozen_camera(frame), None
        if eye := frozen:
            samples = frame.state.samples
            key = order, frame.size, samples, eye.eye.tobytes(), eye.projection(frame.aspect).tobytes()
            culled = self._jobs.request(
                "culling", order, lambda: cull_from(order, transparent.pose, eye, frame.size, samples), revision=key
            ).value
            frame.camera = (
                frame.camera.clipped_to(_box_with_frustum(frame, eye)) if frame.state.camera is None else frame.camera
            )
        return paint(frame, order, frozen, culled)

    def _frozen_camera(self, frame: Frame) -> Camera | None:
        state = frame.state
        if not state.frozen_eye:
            return None
        placed = state.edit(camera=None, eye=state.frozen_eye, target=state.frozen_target, up=None)
        return resolve_camera(self._scene, frame.pose, placed, frame.aspect)

    def _probe(self, frame: Frame) -> "list[Layer] | None":
        position, layers, pose, camera = frame.state.ordering.probe, frame.transparent, frame.pose, frame.camera
        if not position or not layers.triangles:
            return [] if position else None

        def work() -> "list[Layer]":
            from viewer.views.painter.pixel_layers import layers_at

            return layers_at(layers, pose, camera, frame.aspect, *position)

        revision = frame.state, frame.size, layers.order, len(layers.triangles.faces)
        return self._jobs.request("probe", pose.draw_list, work, revision=revision, kernels="study").value


def _box_with_frustum(frame: Frame, frozen: Camera) -> Array:
    """A box round the scene and the frozen frustum, so that neither is clipped."""
    reach = np.linalg.norm(box_corners(frame.pose.box) - frozen.eye, axis=1).max() * (
        1 + frozen.slope * (1 + frame.aspect)
    )
    return np.array([frozen.eye - reach, frozen.eye + reach])
