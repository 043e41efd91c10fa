"""The views that explain an order: the painter's scrubber, the frozen eye, wipes, cuts and the layers at a pixel."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.app.cameras import resolve_camera
from viewer.app.jobs import Derived, Jobs, Latest
from viewer.app.order_settings import OrderSettings
from viewer.app.transparency import Ordered, Orderer
from viewer.base.arrays import Array, box_corners
from viewer.base.errors import SapwoodError
from viewer.render.batches import Batches, make_batches
from viewer.render.frame import Frame
from viewer.render.legend import draw_label
from viewer.render.ordering import Glass
from viewer.render.pane import OWN_TREE
from viewer.scene.animation import Clip
from viewer.scene.camera import Camera
from viewer.scene.model import Scene

if TYPE_CHECKING:
    from viewer.render.bsp_order import BspOrder
    from viewer.render.painting import Painted
    from viewer.render.probe import Layer

NAMES = {
    "bsp": "BSP order",
    "peel": "Depth peeling",
    "triangle": "Triangles sorted",
    "object": "Objects sorted",
    "none": "File order",
}


class Studied(NamedTuple):
    ordered: Ordered = Ordered()
    painted: "Painted | None" = None
    layers: "list[Layer] | None" = None
    error: SapwoodError | None = None


class Study:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene, self._jobs, self._latest = scene, jobs, Latest()
        self._orderer, self._rival = Orderer(jobs, "order"), Orderer(jobs, "rival order")

    def fill(self, frame: Frame, clip: Clip | None) -> Studied:
        """Give a frame its layers, and whatever is drawn to explain them."""
        state, pane = frame.state, frame.state.pane
        whole = self._whole_scene(frame) if pane.painter is not None or state.frozen_eye else Derived()
        if whole.value:
            ordered, painted = Ordered(mode="bsp"), self._paint(frame, *whole.value)
        else:
            ordered, painted = self._orderer.order(frame, pane.transparency, clip), None
            frame.layers = ordered.layers
            self._compare(frame, ordered, clip)
            if ordered.bsp and (pane.cuts or pane.order_colors):
                self._mark(frame, ordered.bsp)
        return Studied(ordered, painted, self._probe(frame), whole.error)

    def _compare(self, frame: Frame, ordered: Ordered, clip: Clip | None) -> None:
        pane = frame.state.pane
        if not (mode := "peel" if pane.difference else pane.compare):
            return
        # The same tree serves both sides unless the left has none.
        rival = ordered if ordered.bsp and mode in ("auto", "bsp") else self._rival.order(frame, mode, clip)
        frame.rival = rival.layers
        if rival.mode and ordered.mode and not pane.difference:
            frame.wipe_labels = draw_label(NAMES[ordered.mode], frame.scale), draw_label(NAMES[rival.mode], frame.scale)

    def _mark(self, frame: Frame, order: "BspOrder") -> None:
        from viewer.render.painting import cut_shapes, ink_for, show_order

        if frame.state.pane.order_colors:
            show_order(frame, order, None)
        if frame.state.pane.cuts:
            ink = ink_for(frame)
            frame.shapes.append(self._latest.get("cuts", (order, ink), lambda: cut_shapes(order, ink)))

    def _whole_scene(self, frame: Frame) -> "Derived[tuple[Batches, Glass, BspOrder] | None]":
        pose, pane = frame.pose, frame.state.pane
        settings = OrderSettings.of(pane, budgeted=True, cached=pose.at_rest and not self._jobs.wait)
        settings = settings._replace(variant="plain", saved=None)
        if pane.tree == "bsp" and pane.leaf_size:  # so that it is the very tree on show
            settings = settings._replace(parameters=settings.parameters._replace(leaf_size=pane.leaf_size))
        own_tree = self._scene.own_tree if pane.tree == OWN_TREE else None

        def build() -> "tuple[Batches, Glass, BspOrder] | None":
            from viewer.app.order_builds import build_still

            if (count := pose.stage.triangle_count) > settings.parameters.max_fragments:
                raise SapwoodError(
                    f"{count:,} triangles are more than the {settings.parameters.max_fragments:,} that can be painted"
                )
            batches = make_batches(pose.stage, all_as_glass=True)
            if not batches.glass:
                return None
            glass = Glass(batches.glass, pose)
            return batches, glass, build_still(glass, settings, own_tree() if own_tree else None)

        return self._jobs.request(
            "whole scene", (pose.stage, settings, own_tree), build, "Building the scene's BSP", pose, "study"
        )

    def _paint(self, frame: Frame, batches: Batches, glass: Glass, order: "BspOrder") -> "Painted":
        from viewer.render.painting import cull_from, paint

        frame.batches, frame.pose = batches._replace(acmr=frame.batches.acmr), glass.pose  # the pose that the tree has
        frozen, culled = self._frozen_camera(frame), None
        if eye := frozen:
            samples = frame.state.samples
            key = order, frame.size, samples, eye.eye.tobytes(), eye.projection(frame.aspect).tobytes()
            culled = self._jobs.request(
                "culling", order, lambda: cull_from(order, glass.pose, eye, frame.size, samples), moment=key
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
        position, layers, pose, camera = frame.state.pane.probe, frame.layers, frame.pose, frame.camera
        if not position or not layers:
            return [] if position else None

        def work() -> "list[Layer]":
            from viewer.render.probe import layers_at

            return layers_at(layers, pose, camera, frame.aspect, *position)

        moment = frame.state, frame.size, layers.peel, layers.painted, len(layers.faces)
        return self._jobs.request("probe", pose.stage, work, moment=moment, kernels="study").value


def _box_with_frustum(frame: Frame, frozen: Camera) -> Array:
    """A box round the scene and the frozen frustum, so that neither is clipped."""
    reach = np.linalg.norm(box_corners(frame.pose.box) - frozen.eye, axis=1).max() * (
        1 + frozen.slope * (1 + frame.aspect)
    )
    return np.array([frozen.eye - reach, frozen.eye + reach])
