"""Walking: level moves that follow the floor and slide along walls, by queries on the scene's BSP.

The BSP's modules are imported where they are used, so that the first frame need not load Numba.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.jobs.scheduler import JobResult, Jobs
from viewer.rendering.debug_draw import Rgba, polygon_shapes
from viewer.rendering.frame import FrameInputs
from viewer.scene.camera import Y_UP, Camera
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees import registry
from viewer.trees.tree import Tree
from viewer.views.drawing import Drawing
from viewer.views.kernels import FeatureKernels
from viewer.views.tree.source import TreeKey, TreeSource

BODY_RADIUS = 0.18  # as a share of the eye's height
STEEPEST = 2.0  # the greatest rise or fall for each unit walked
TOUCHED_COLOR: Rgba = (0.3, 0.95, 0.75, 0.9)


class WalkView(NamedTuple):
    tree: JobResult[Tree] = JobResult()  # the BSP that the walker collides with
    touched_nodes: int | None = None
    drawing: Drawing = Drawing()


class WalkOverlay:
    """Builds the BSP to walk in and, if asked, draws the part of it that the walker's body touches."""

    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._trees = TreeSource(scene, jobs)

    def update(self, inputs: FrameInputs) -> WalkView:
        height = inputs.state.walk
        if not height:
            return WalkView()
        default_bsp = TreeKey.of(ViewState().edit(tree="bsp"))
        tree = self._trees.built("walls", inputs.pose, default_bsp, kernels=WALK_KERNELS)
        if not tree.value or not inputs.state.touched:
            return WalkView(tree)
        drawing, touched_nodes = _draw_touched(tree.value, inputs.camera.eye, height)
        return WalkView(tree, touched_nodes, drawing)


def walked(tree: Tree, start: Camera, wanted: Camera, height: float) -> Camera:
    """The camera as near to the wanted one as a body can get. With no floor below, it stays level."""
    from viewer.trees.bsp.collision import slide
    from viewer.trees.bsp.tree import Bsp

    assert isinstance(tree, Bsp)
    radius = BODY_RADIUS * height
    eye = slide(tree, start.eye, wanted.eye, radius)
    height_above_floor = float(tree.intersect(eye, -Y_UP).t)
    if height_above_floor < np.inf:
        greatest_rise = STEEPEST * float(np.linalg.norm(wanted.eye - start.eye))
        rise = np.clip(height - height_above_floor, -greatest_rise, greatest_rise)
        eye = slide(tree, eye, eye + Y_UP * rise, radius)
    forward = wanted.axes[2]
    return replace(wanted, eye=eye, target=eye + forward * height)


def _draw_touched(tree: Tree, eye: Array, height: float) -> tuple[Drawing, int]:
    """Draws the planes of the nodes that the body's query enters, and the polygons that it tests. Counts the nodes."""
    from viewer.trees.bsp.collision import touched_nodes
    from viewer.trees.bsp.tree import Bsp

    assert isinstance(tree, Bsp)
    entered, tested = touched_nodes(tree, eye, BODY_RADIUS * height)
    planes = tree.outlines(entered)
    polygons = tree.polygon_outlines(ranges(tree.first[tested], tree.count[tested]))
    faint = (*TOUCHED_COLOR[:3], 0.35)
    plane_shapes = polygon_shapes(planes.points, planes.counts, faint, 1.0, fill=0, hidden=0.0)
    tested_shapes = polygon_shapes(*polygons, TOUCHED_COLOR, 1.5, fill=0.35, hidden=0.15)
    return Drawing(shapes=(plane_shapes, tested_shapes)), len(entered)


def _take_a_step(pose: Pose, _tree: Tree | None) -> None:
    tree = registry.build("bsp", pose.triangles(pose.draw_list.triangle_parts))
    camera = Camera(np.full(3, 2.0), np.zeros(3), Y_UP)
    walked(tree, camera, camera, height=1.0)


WALK_KERNELS = FeatureKernels("walk", {"walk": 1, "touched": True}, extra_calls=_take_a_step)
