"""Culling by a level's potentially visible set (PVS), and a picture of its stages from outside a frozen eye."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.jobs.scheduler import Jobs, Memo
from viewer.mesh.normals import area_normals
from viewer.rendering.debug_draw import FILL_VERTEX, SEGMENT, DebugDraw, Rgba, polygon_shapes
from viewer.rendering.frame import FrameInputs
from viewer.rendering.hud.legend import as_colors, draw_label, draw_legend
from viewer.scene.camera import in_frustum
from viewer.scene.material import Image
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.scene.pvs import VisibleSets
from viewer.trees.tree import Tree
from viewer.views.drawing import Drawing
from viewer.views.frozen_eye import frozen_camera, frustum_shapes
from viewer.views.pvs.leaves import draw_leaves
from viewer.views.tree.source import TreeSource

EYE_LEAF: Rgba = (0.3, 0.95, 0.75, 1.0)
OUT_OF_VIEW: Rgba = (0.35, 0.62, 1.0, 0.4)
NOT_IN_SET: Rgba = (1.0, 0.36, 0.36, 0.1)


class Stage(NamedTuple):
    """What is left after one stage of culling."""

    name: str
    leaves: int
    surfaces: int
    triangles: int


class PvsView(NamedTuple):
    drawing: Drawing = Drawing()
    eye_place: str = ""  # its leaf and cluster, in words
    stages: tuple[Stage, ...] = ()


class PvsOverlay:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._scene = scene
        self._jobs = jobs
        self._trees = TreeSource(scene, jobs)
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> PvsView:
        state = inputs.state
        sets = self._scene.visible_sets
        if not (state.pvs or state.leaves):
            return PvsView()
        if sets is None:
            if self._jobs.wait:
                raise SettingError(f"pvs and leaves are for levels that have a PVS, and {self._scene.name} has none")
            return PvsView()
        view = self._cull(inputs, sets) if state.pvs else PvsView()
        if state.leaves and (tree := self._trees.own().value):
            view = view._replace(drawing=view.drawing + self._draw_leaves(inputs, sets, tree))
        return view

    def _cull(self, inputs: FrameInputs, sets: VisibleSets) -> PvsView:
        frozen = frozen_camera(self._scene, inputs)
        camera = frozen or inputs.camera
        draw_list = inputs.pose.draw_list

        # An orthographic view has no one eye. The root is in no cluster, so it stands for "anywhere".
        leaf = 0 if camera.orthographic else sets.leaf_at(camera.eye)
        in_set = sets.leaves_seen_from(leaf)
        in_view = in_set & in_frustum(sets.boxes - camera.eye, camera.projection(inputs.aspect))
        parts_in_set = sets.parts_in(in_set, draw_list)
        parts_in_view = sets.parts_in(in_view, draw_list)

        def stage(name: str, leaves: Array, parts: Array) -> Stage:
            return Stage(name, int(leaves.sum()), int(parts.sum()), draw_list.count_triangles(np.flatnonzero(parts)))

        stages = (
            stage("Level", sets.empty_leaves, np.ones_like(parts_in_set)),
            stage("Visible set", in_set, parts_in_set),
            stage("In frustum", in_view, parts_in_view),
        )
        eye_place = _eye_place(sets, leaf)
        if not frozen:
            # The renderer goes on to cull by the frustum, using each surface's own box.
            return PvsView(Drawing(potentially_visible=parts_in_set), eye_place, stages)

        key = (inputs.pose, parts_in_set.tobytes(), parts_in_view.tobytes())
        culled = self._memo.get("culled", key, lambda: _culled_shapes(inputs.pose, parts_in_set, parts_in_view))
        shapes = [culled, frustum_shapes(frozen, inputs.aspect)]
        if sets.clusters[leaf] >= 0 and (tree := self._trees.own().value):
            shapes.append(self._memo.get("leaf", (tree, leaf), lambda: _leaf_shapes(tree, leaf)))
        legends = _legends(eye_place, stages, inputs.scale)
        drawing = Drawing(potentially_visible=parts_in_view, shapes=tuple(shapes), legends=legends)
        return PvsView(drawing, eye_place, stages)

    def _draw_leaves(self, inputs: FrameInputs, sets: VisibleSets, tree: Tree) -> Drawing:
        plane = inputs.section if inputs.section is not None else self._level_plane(inputs.pose)
        key = (tree, plane.tobytes(), inputs.scale)
        return self._memo.get("leaves", key, lambda: draw_leaves(tree, sets, plane, inputs.scale))

    def _level_plane(self, pose: Pose) -> Array:
        """At the waist of a player at the start, or else through the middle of the level."""
        starts = (number for number, node in enumerate(self._scene.nodes) if node.camera is not None)
        start = next(starts, None)
        height = pose.box[:, 1].mean() if start is None else pose.world[start][3, 1] - 0.7
        return np.array([0.0, -1.0, 0.0, height])


def _eye_place(sets: VisibleSets, leaf: int) -> str:
    if sets.bits is None:
        return "This level has no PVS, so all of it may be seen"
    if sets.clusters[leaf] < 0:
        return "The eye is in no empty leaf, so all may be seen"
    return f"The eye is in node {leaf:,}, cluster {sets.clusters[leaf]:,}"


def _leaf_shapes(tree: Tree, leaf: int) -> DebugDraw:
    cell = tree.cell_outlines(np.array([leaf]))
    return polygon_shapes(cell.points, cell.counts, EYE_LEAF, 2.5, fill=0.2, hidden=0.8)


def _culled_shapes(pose: Pose, in_set: Array, in_view: Array) -> DebugDraw:
    """The surfaces that are not drawn, as ghosts in the colour of the stage that removed them."""
    parts = np.flatnonzero(~in_view)
    origin = pose.box.mean(axis=0)
    if not len(parts):
        return DebugDraw(origin, np.empty(0, SEGMENT))
    triangles = pose.triangles(parts) - origin
    corner_in_set = np.repeat(in_set[parts], 3 * pose.draw_list.face_counts(parts))
    vertices = np.empty(len(corner_in_set), FILL_VERTEX)
    vertices["position"] = triangles.reshape(-1, 3)
    vertices["color"] = np.where(corner_in_set[:, None], OUT_OF_VIEW, NOT_IN_SET)
    faces = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
    normals = area_normals(triangles)
    planes = np.column_stack([normals, -np.einsum("ti,ti->t", normals, triangles[:, 0] + origin)])

    def front_faces(viewpoint: Array) -> Array:
        """Leaving out the back faces lets the camera look in through ceilings and walls."""
        return np.asarray(faces[planes @ viewpoint > 0])

    return DebugDraw(origin, np.empty(0, SEGMENT), vertices, front_faces, hidden_opacity=0.0, sectioned=True)


def _legends(eye_place: str, stages: tuple[Stage, ...], scale: float) -> tuple[Image, ...]:
    swatches = as_colors(np.array([EYE_LEAF, OUT_OF_VIEW, NOT_IN_SET])[:, :3])
    ticks = ((1 / 6, "its leaf"), (3 / 6, "out of view"), (5 / 6, "not in set"))
    counts = [
        f"{each.name}: {each.leaves:,} leaves, {each.triangles:,} triangles" for each in reversed(stages)
    ]  # legends stack upwards
    legend = draw_legend(eye_place, swatches, ticks, scale, of_shapes=True)
    return (legend, *(draw_label(line, scale) for line in counts))
