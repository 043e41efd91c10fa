"""An arrow out of the front of each wall of a small scene, which is the side that a BSP calls "in front"."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.jobs.scheduler import Jobs, Memo
from viewer.mesh.normals import area_normals
from viewer.rendering.debug_draw import DebugDraw, line_shapes
from viewer.rendering.frame import FrameInputs
from viewer.rendering.hud.legend import draw_label, theme_for
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.views.drawing import Drawing

MAX_TRIANGLES = 2000
#: Of the scene's diagonal.
ARROW_LENGTH = 0.08


class FrontsView(NamedTuple):
    drawing: Drawing = Drawing()


class FrontsOverlay:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> FrontsView:
        pose = inputs.pose
        if not inputs.state.sketching.fronts or not pose.draw_list.triangle_count:
            return FrontsView()
        if pose.draw_list.triangle_count > MAX_TRIANGLES:
            note = draw_label(f"Fronts are shown for up to {MAX_TRIANGLES:,} triangles", inputs.scale)
            return FrontsView(Drawing(legends=(note,)))
        background = inputs.state.background
        arrows = self._memo.get("arrows", (pose, background), lambda: _arrows(pose, background))
        return FrontsView(Drawing(shapes=(arrows,)))


def wall_fronts(pose: Pose) -> tuple[Array, Array]:
    """The centroid and unit normal of each wall. A wall is the triangles of one part that share a plane."""
    parts = pose.draw_list.triangle_parts
    triangles = pose.triangles(parts)
    owners = np.repeat(parts, pose.draw_list.face_counts(parts))
    normals = area_normals(triangles)
    areas = np.linalg.norm(normals, axis=1)
    has_area = np.isfinite(areas) & (areas > 0)
    areas = areas[has_area]
    normals = normals[has_area] / areas[:, None]
    centroids = triangles[has_area].mean(axis=1)

    heights = ((centroids - pose.box[0]) * normals).sum(axis=1) / np.linalg.norm(np.ptp(pose.box, axis=0))
    planes = np.column_stack([owners[has_area], normals, heights]).round(3)
    _, firsts, wall_of = np.unique(planes, axis=0, return_index=True, return_inverse=True)
    sums = np.zeros((len(firsts), 3))
    np.add.at(sums, wall_of.ravel(), centroids * areas[:, None])
    return sums / np.bincount(wall_of.ravel(), areas)[:, None], normals[firsts]


def _arrows(pose: Pose, background: str) -> DebugDraw:
    """A head has four barbs, so that it shows from every side."""
    feet, normals = wall_fronts(pose)
    length = ARROW_LENGTH * np.linalg.norm(np.ptp(pose.box, axis=0))
    tips = feet + length * normals
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    upward = np.cross(normals, across)
    barbs = [tips + length * (0.16 * aside - 0.3 * normals) for aside in (across, -across, upward, -upward)]
    red, green, blue = (channel / 255 for channel in theme_for(background).ink)
    starts = np.concatenate([feet, *barbs])
    return line_shapes(starts, np.tile(tips, (5, 1)), (red, green, blue, 1.0), width=3.0, hidden=0.45)
