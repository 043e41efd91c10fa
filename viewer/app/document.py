"""The open scene. A frame is a function of a `Document` and a `ViewState`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from viewer.app.cameras import resolve_camera
from viewer.app.heat import LiveHeat
from viewer.app.jobs import Derived, Jobs
from viewer.app.transparency import Ordered, Orderer
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.panorama import load_panorama
from viewer.render.batches import Batches, make_batches, optimized
from viewer.render.environment import Environment, prefilter, studio
from viewer.render.frame import Frame
from viewer.render.heatmap import Heatmap
from viewer.render.lights import light_block
from viewer.render.overlay import Overlay, make_overlay
from viewer.render.state import Pane, ViewState
from viewer.scene.camera import Camera
from viewer.scene.model import Choice, Scene
from viewer.scene.pose import Pose
from viewer.scene.stage import Stage
from viewer.trees import registry
from viewer.trees.tree import Tree

Value = TypeVar("Value")


@dataclass(eq=False)
class View:
    """A frame, and what the panels tell about it."""

    frame: Frame
    ordered: Ordered
    tree: Derived[Tree]
    overlay: Overlay | None
    heatmap: Heatmap | None
    environment_error: SapwoodError | None


class Document:
    """`given` is a tree to show in place of one that would be built by the same kind and method."""

    def __init__(self, scene: Scene, jobs: Jobs, given: Tree | None = None) -> None:
        self.scene, self.jobs, self._given = scene, jobs, given
        self._orderer, self._heat = Orderer(jobs), LiveHeat(jobs)
        self._latest: dict[str, tuple[Hashable, Any]] = {}

    def pose(self, state: ViewState) -> Pose:
        choice = Choice(state.scene, state.variant, state.clip)
        return self._remembered("pose", (choice, state.time), lambda: self.scene.pose(choice, state.time))

    def camera(self, state: ViewState, aspect: float) -> Camera:
        return resolve_camera(self.scene, self.pose(state), state, aspect)

    def batches(self, stage: Stage) -> Batches:
        """In file order at first. A picture does not depend on the order, so headless output never waits for better."""
        better: Derived[Batches] = self.jobs.peek("batches", stage)
        if better.value:
            self._latest.pop("batches", None)
            return better.value
        if not self.jobs.wait:
            self.optimize(stage)
        return self._in_file_order(stage)

    def optimize(self, stage: Stage) -> None:
        plain = self._in_file_order(stage)
        self.jobs.request("batches", stage, lambda: optimized(plain), "Optimising buffers", kernels="mesh")

    def view(self, state: ViewState, size: tuple[int, int], scale: float = 1.0) -> View:
        pose, pane = self.pose(state), state.pane
        camera = self.camera(state, size[0] / size[1])
        tree = self._tree(pose, pane) if pane.overlay or pane.heatmap else Derived()
        heatmap = self._heat.heatmap(tree.value if pane.heatmap else None, camera, size, pane.heatmap or "")
        if heatmap:
            camera = heatmap.camera  # so that an overlay stays in register with it
        batches, environment = self.batches(pose.stage), self._environment(state.environment)
        lights = light_block(self.scene.lights, pose, camera.eye)[: None if state.lights else 0]
        frame = Frame(state, size, scale, camera, pose, batches, environment.value or studio(), lights)
        frame.selected_parts = self.selected_parts(state)

        ordered = Ordered() if heatmap else self._orderer.order(batches.glass, pose, pane.transparency, camera)
        frame.layers = ordered.layers
        overlay = self._overlay(tree.value, pane) if tree.value and pane.overlay else None
        if heatmap:
            frame.cover = heatmap.image
        if overlay:
            frame.shapes.append(overlay.shapes)
        if state.legend:
            frame.legends = [each.legend(scale) for each in (heatmap, overlay) if each]
        return View(frame, ordered, tree, overlay, heatmap, environment.error)

    def selected_parts(self, state: ViewState) -> Array | None:
        if (node := state.selection) is None:
            return None
        if node >= len(self.scene.nodes):
            raise SettingError(f"there is no node {node} to select; the file has {len(self.scene.nodes)}")
        stage = self.pose(state).stage
        return self._remembered("selection", (stage, node), lambda: stage.parts_below(node))

    def _in_file_order(self, stage: Stage) -> Batches:
        return self._remembered("batches", stage, lambda: make_batches(stage))

    def _tree(self, pose: Pose, pane: Pane) -> Derived[Tree]:
        method, glass_only = registry.choose_method(pane.tree, pane.method), pane.scope == "transparent"
        if self._given and (self._given.kind, self._given.method, glass_only) == (pane.tree, method, False):
            return Derived(self._given, current=True)
        if glass_only and (pane.tree, method) == ("bsp", "cost") and (glass := self.batches(pose.stage).glass):
            return self._orderer.tree(glass, pose)
        parts = pose.stage.glass_parts if glass_only else pose.stage.triangle_parts
        return self.jobs.request(
            ("tree", pane.tree),
            (pose.stage, method, glass_only),
            lambda: registry.build(pane.tree, pose.triangles(parts), method).indexed(),
            f"Building the {registry.KINDS[pane.tree].title}",
            moment=pose,
            kernels=pane.tree,
        )

    def _overlay(self, tree: Tree, pane: Pane) -> Overlay | None:
        made = self.jobs.request(
            "overlay", tree.kind, lambda: make_overlay(tree, pane.depth), moment=(tree, pane.depth), kernels=tree.kind
        )
        return made.value

    def _environment(self, name: str | None) -> Derived[Environment]:
        if name is None:
            return Derived()
        return self.jobs.request(
            "environment", name, lambda: prefilter(load_panorama(Path(name))), "Reading the lighting"
        )

    def _remembered(self, name: str, key: Hashable, make: Callable[[], Value]) -> Value:
        """For what no frame can do without, and so is made on the spot."""
        if name not in self._latest or self._latest[name][0] != key:
            self._latest[name] = key, make()
        return cast(Value, self._latest[name][1])
