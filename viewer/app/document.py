"""The open scene. A frame is a function of a `Document` and a `ViewState`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.app.cameras import resolve_camera
from viewer.app.dressing import dress
from viewer.app.geometry import Geometry
from viewer.app.heat import LiveHeat
from viewer.app.jobs import Derived, Jobs, Latest
from viewer.app.order_settings import CONVEX_SET
from viewer.app.study import Studied, Study
from viewer.app.transparency import Ordered
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.panorama import load_panorama
from viewer.render.environment import Environment, prefilter, studio
from viewer.render.frame import Frame
from viewer.render.heatmap import Heatmap
from viewer.render.lights import light_block
from viewer.render.overlay import Overlay, make_overlay
from viewer.render.state import Pane, ViewState
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.trees import registry
from viewer.trees.tree import Tree


@dataclass(eq=False)
class View:
    """A frame, and what the panels tell about it."""

    frame: Frame
    studied: Studied
    tree: Derived[Tree]
    overlay: Overlay | None
    heatmap: Heatmap | None
    walk_tree: Derived[Tree]
    touched_nodes: int | None
    environment_error: SapwoodError | None

    @property
    def ordered(self) -> Ordered:
        return self.studied.ordered


class Document:
    """`given` is a tree to show in place of one that would be built by the same kind and method."""

    def __init__(self, scene: Scene, jobs: Jobs, given: Tree | None = None) -> None:
        self.scene, self.jobs, self._given = scene, jobs, given
        self.geometry = Geometry(scene, jobs)
        self._study, self._heat, self._latest = Study(scene, jobs), LiveHeat(jobs), Latest()

    def pose(self, state: ViewState) -> Pose:
        return self.geometry.pose(state)

    def camera(self, state: ViewState, aspect: float) -> Camera:
        return resolve_camera(self.scene, self.pose(state), state, aspect)

    def view(self, state: ViewState, size: tuple[int, int], scale: float = 1.0) -> View:
        pose, pane, scale = self.pose(state), state.pane, scale * state.talk.magnification
        camera = self.camera(state, size[0] / size[1])
        tree = self.tree(pose, pane) if pane.overlay or pane.heatmap else Derived()
        heatmap = self._heat.heatmap(tree.value if pane.heatmap else None, camera, size, pane.heatmap or "")
        if heatmap:
            camera = heatmap.camera  # so that an overlay stays in register with it
        batches, environment = self.geometry.batches(state), self._environment(state.environment)
        lights = light_block(self.scene.lights, pose, camera.eye) if state.lights else np.empty(0)
        frame = Frame(state, size, scale, camera, pose, batches, environment.value or studio(), lights)
        frame.selected_parts = self.selected_parts(state)

        clip = None if state.time is None else self.scene.clip(state.clip)
        studied = Studied() if heatmap else self._study.fill(frame, clip)
        overlay = self._overlay(tree.value, pane) if tree.value and pane.overlay else None
        if heatmap:
            frame.cover = heatmap.image
        if overlay:
            frame.muted = True
            frame.shapes.append(overlay.shapes)
        self.geometry.explain(frame)
        walk_tree, touched = self._walking(frame)
        frame.legends += [each.legend(scale) for each in (heatmap, overlay) if each]
        if not state.legend:
            frame.legends.clear()
        dress(frame)
        return View(frame, studied, tree, overlay, heatmap, walk_tree, touched, environment.error)

    def tree(self, pose: Pose, pane: Pane, kernels: str | None = None) -> Derived[Tree]:
        """A BSP over the transparent part is built as the one that orders it is, and so is the same tree."""
        kind, glass_only = pane.tree, pane.scope == "transparent"
        method, parameters = pane.tree_method, registry.KINDS[kind].defaults
        if self._given and (self._given.kind, self._given.method, glass_only) == (kind, method, False):
            return Derived(self._given, current=True)
        if kind == "bsp":
            parameters = parameters._replace(
                sliver=pane.sliver, leaf_size=CONVEX_SET if glass_only else parameters.leaf_size
            )

        def build() -> Tree:
            from viewer.trees.cache import cached_build

            triangles = pose.triangles(pose.stage.glass_parts if glass_only else pose.stage.triangle_parts)
            builder = cached_build if pose.at_rest and not self.jobs.wait else registry.build
            return builder(kind, triangles, method, **parameters._asdict()).indexed()

        label, key = f"Building the {registry.KINDS[kind].title}", (pose.stage, method, parameters, glass_only)
        return self.jobs.request(("tree", kind, kernels), key, build, label, moment=pose, kernels=kernels or kind)

    def selected_parts(self, state: ViewState) -> Array | None:
        if (node := state.selection) is None:
            return None
        if node >= len(self.scene.nodes):
            raise SettingError(f"there is no node {node} to select; the file has {len(self.scene.nodes)}")
        stage = self.pose(state).stage
        return self._latest.get("selection", (stage, node), lambda: stage.parts_below(node))

    def _walking(self, frame: Frame) -> tuple[Derived[Tree], int | None]:
        if not (height := frame.state.walk):
            return Derived(), None
        tree = self.tree(frame.pose, Pane(tree="bsp"), kernels="walk")
        if not (tree.value and frame.state.touched):
            return tree, None
        from viewer.app.walking import touched_shapes

        shapes, count = touched_shapes(tree.value, frame.camera.eye, height)
        frame.shapes += shapes
        return tree, count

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
