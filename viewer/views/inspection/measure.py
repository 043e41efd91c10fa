"""The distance between two points, and the snapping of a picked point to a vertex."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.jobs.scheduler import Jobs
from viewer.rendering.debug_draw import line_shapes, rgba
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.rendering.hud.legend import draw_label
from viewer.scene.model import Scene
from viewer.views.drawing import Drawing

#: A point snaps to a vertex that is this near on screen, in points.
SNAP_RADIUS = 10.0
#: A vertex may be this many radii away in depth. That allows for a slanted surface, but not for the far side of a part.
SNAP_DEPTH = 4.0

INK = rgba("ffd24d")
RIM = rgba("15171c")


class MeasureView(NamedTuple):
    drawing: Drawing = Drawing()


class MeasureOverlay:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._label = lru_cache(maxsize=1)(draw_label)

    def update(self, inputs: FrameInputs) -> MeasureView:
        if not inputs.state.inspection.measure:
            return MeasureView()
        points = np.array(inputs.state.inspection.measure)
        start = points[:1]
        end = points[-1:]
        # The dark rims keep the marks visible on a light surface. A line of no length is a dot.
        shapes = (
            line_shapes(start, end, RIM, width=4.5, hidden=0.5),
            line_shapes(points, points, RIM, width=11.0, hidden=1.0),
            line_shapes(start, end, INK, width=2.0, hidden=0.6),
            line_shapes(points, points, INK, width=8.0, hidden=1.0),
        )
        return MeasureView(Drawing(shapes=shapes, sprites=self._distance_label(inputs, points)))

    def _distance_label(self, inputs: FrameInputs, points: Array) -> tuple[Sprite, ...]:
        x, y = inputs.camera.on_screen(points.mean(axis=0, keepdims=True), inputs.aspect)[0]
        if len(points) < 2 or not (0 < x < 1 and 0 < y < 1):
            return ()
        label = self._label(length_text(float(np.linalg.norm(points[1] - points[0]))), inputs.scale)
        width, height = label.size
        return (Sprite(label, round(x * inputs.size[0] - width / 2), round(y * inputs.size[1] - 1.3 * height)),)


def length_text(length: float) -> str:
    """In the file's units."""
    return f"{length:.5g}"


def snapped(inputs: FrameInputs, part: int, point: Array) -> Array:
    """The vertex of a part that is nearest to a point on that part, or the point if none is near it on screen."""
    pose = inputs.pose
    camera = inputs.camera
    parts = np.array([part])
    vertices = pose.world_points(parts, pose.draw_list.pool.copies(pose.draw_list.part_shape[parts]))

    radius = SNAP_RADIUS * inputs.scale
    depth = camera.distance if camera.orthographic else float((point - camera.eye) @ camera.axes[2])
    pixel_size = 2 * camera.picture_slope * depth / inputs.size[1]
    nearby = vertices[np.linalg.norm(vertices - point, axis=1) <= SNAP_DEPTH * radius * pixel_size]
    if inputs.section is not None:
        nearby = nearby[nearby @ inputs.section[:3] + inputs.section[3] >= 0]

    offsets = camera.on_screen(nearby, inputs.aspect) - camera.on_screen(point[None], inputs.aspect)
    candidates = nearby[np.linalg.norm(offsets * inputs.size, axis=1) <= radius]
    if not len(candidates):
        return point
    # Of vertices that lie behind one another, the one on the surface that was picked is the nearest in space.
    return np.asarray(candidates[np.linalg.norm(candidates - point, axis=1).argmin()])
