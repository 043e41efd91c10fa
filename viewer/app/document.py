"""The open scene. A frame is a function of a `Document` and a `ViewState`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewer.app.cameras import resolve_camera
from viewer.app.dressing import dress
from viewer.app.geometry import Geometry
from viewer.app.heat import LiveHeat
from viewer.app.insets import Insets
from viewer.app.inspection import Inspector
from viewer.app.jobs import Derived, Jobs, Latest
from viewer.app.opening import open_panorama
from viewer.app.side import Side
from viewer.app.study import Studied, Study
from viewer.app.transparency import Ordered
from viewer.app.tree_source import Recipe, TreeSource
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.render.environment import Environment, prefilter, studio
from viewer.render.frame import Frame, Inset, Sticker
from viewer.render.heatmap import Heatmap, Reading, name_of
from viewer.render.legend import draw_label
from viewer.render.lights import light_block
from viewer.render.overlay import Overlay
from viewer.render.pane import Pane
from viewer.render.pixel_rays import Sight
from viewer.render.state import ViewState
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.trees.tree import Tree


@dataclass(eq=False)
class View:
    """A frame, and what the panels tell about it."""

    frame: Frame
    studied: Studied
    tree: Derived[Tree]
    versus: Derived[Tree]
    sides: list[Side]  # one for each of those that is there
    sight: Sight
    heatmap: Heatmap | None
    walk_tree: Derived[Tree]
    touched_nodes: int | None
    environment_error: SapwoodError | None

    @property
    def ordered(self) -> Ordered:
        return self.studied.ordered

    @property
    def side(self) -> Side | None:
        return self.sides[0] if self.sides else None

    @property
    def overlay(self) -> Overlay | None:
        return self.sides[0].overlay if self.sides else None


class Document:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self.scene, self.jobs = scene, jobs
        self.geometry, self.trees, self.insets = Geometry(scene, jobs), TreeSource(scene, jobs), Insets(jobs)
        self._study, self._heat, self._inspector = Study(scene, jobs), LiveHeat(jobs), Inspector(jobs)
        self._latest = Latest()

    def pose(self, state: ViewState) -> Pose:
        return self.geometry.pose(state)

    def camera(self, state: ViewState, aspect: float) -> Camera:
        """`aspect` is that of the whole picture."""
        aspect /= 1 + state.pane.side_by_side
        return resolve_camera(self.scene, self.pose(state), self.geometry.aimed(state, aspect), aspect)

    def view(self, state: ViewState, size: tuple[int, int], scale: float = 1.0) -> View:
        pose, pane, scale = self.pose(state), state.pane, scale * state.talk.magnification
        part = (max(size[0] // 2, 1), size[1]) if pane.side_by_side else size  # of the picture, that one tree gets
        sight = Sight(self.camera(state, size[0] / size[1]), part[0] / part[1], pane.rays, _section(pane, pose))
        tree = self.trees.first(pose, state) if pane.shows_tree else Derived()
        versus = self.trees.second(pose, state) if pane.versus else Derived()
        trees = [each for each in (tree.value, versus.value) if each] if tree.value else []
        heatmap = self._heatmap(trees, pane, sight, part)
        camera = heatmap.camera if heatmap else sight.camera  # so that an overlay stays in register with it

        batches, environment = self.geometry.batches(state), self._environment(state.environment)
        lights = light_block(self.scene.lights, pose, camera.eye) if state.lights else np.empty(0)
        frame = Frame(state, part, scale, camera, pose, batches, environment.value or studio(), lights)
        frame.selected_parts, frame.section = self.selected_parts(state), sight.section
        studied = Studied() if heatmap else self._study.fill(frame, self.geometry.motion(state))
        self.geometry.explain(frame)
        walk_tree, touched = self._walking(frame)

        sides = self._inspector.sides(trees, pane, sight, part) if trees else []
        frame = self._with_trees(frame, size, sides, heatmap)
        if not state.legend:
            for each in (frame, *(inset.frame for inset in frame.insets)):
                each.legends.clear()
        dress(frame)
        return View(frame, studied, tree, versus, sides, sight, heatmap, walk_tree, touched, environment.error)

    def selected_parts(self, state: ViewState) -> Array | None:
        if (node := state.selection) is None:
            return None
        if node >= len(self.scene.nodes):
            raise SettingError(f"there is no node {node} to select; the file has {len(self.scene.nodes)}")
        stage = self.pose(state).stage
        return self._latest.get("selection", (stage, node), lambda: stage.parts_below(node))

    def _heatmap(self, trees: list[Tree], pane: Pane, sight: Sight, size: tuple[int, int]) -> Heatmap | None:
        if not (trees and pane.heatmap):
            self._heat.stop()
            return None
        return self._heat.heatmap(
            trees, sight, size, Reading(pane.heatmap, pane.heat_max, pane.heat_difference and len(trees) == 2)
        )

    def _with_trees(self, frame: Frame, size: tuple[int, int], sides: list[Side], heatmap: Heatmap | None) -> Frame:
        """Side by side, each tree has a copy of the frame, and the result is one that holds the two."""
        shown = [frame]
        if frame.state.pane.side_by_side:
            shown = [
                replace(frame, shapes=[*frame.shapes], tints=[*frame.tints], legends=[], stickers=[]) for _ in range(2)
            ]
            halves = [Inset(shown[0], 0, 0), Inset(shown[1], size[0] - frame.size[0], 0)]
            frame = replace(
                frame, size=size, insets=halves, bare=True, shapes=[], tints=[], washes=[], rival=None, wipe_labels=None
            )
        for each, image in zip(shown, heatmap.images if heatmap else (), strict=False):
            each.cover = image
        frame.legends += [heatmap.legend(frame.scale)] if heatmap else []
        for each, side in zip(shown, sides, strict=False):
            if side.overlay:
                each.legends.append(side.overlay.legend(frame.scale))
            elif side.bare and side.coloring and side.coloring.values is not None:
                each.legends.append(side.coloring.legend(side.tree.title, (0, 0), frame.scale))
            side.draw_into(each)
            if each is not frame:
                label = draw_label(name_of(side.tree), frame.scale)
                each.stickers.append(
                    Sticker(label, (each.size[0] - label.pixels.shape[1]) // 2, round(14 * frame.scale))
                )
        if frame is not shown[0]:  # they would lie on top of each other
            frame.legends += shown[0].legends
            shown[0].legends = []
        if sides:
            self.insets.add(frame, shown[0], sides[0])
        return frame

    def _walking(self, frame: Frame) -> tuple[Derived[Tree], int | None]:
        if not (height := frame.state.walk):
            return Derived(), None
        tree = self.trees.built("walls", frame.pose, Recipe.of(Pane(tree="bsp")), kernels="walk")
        if not (tree.value and frame.state.touched):
            return tree, None
        from viewer.app.walking import touched_shapes

        shapes, count = touched_shapes(tree.value, frame.camera.eye, height)
        frame.shapes += shapes
        return tree, count

    def _environment(self, name: str | None) -> Derived[Environment]:
        if name is None:
            return Derived()
        return self.jobs.request(
            "environment", name, lambda: prefilter(open_panorama(Path(name))), "Reading the lighting"
        )


def _section(pane: Pane, pose: Pose) -> Array | None:
    """The plane, facing what is kept."""
    if pane.section is None:
        return None
    axis = "xyz".index(pane.section[-1])
    normal = np.eye(3)[axis] * (1 if pane.section[0] == "-" else -1)
    low, high = pose.box[:, axis]
    return np.append(normal, -normal[axis] * (low + (high - low) * pane.section_at))
