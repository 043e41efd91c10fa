"""The frozen eye, from which the scene is ordered and culled while the camera watches from elsewhere."""

import numpy as np

from viewer.rendering.debug_draw import DebugDraw, Rgba, line_shapes
from viewer.rendering.frame import FrameInputs
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.views.cameras import resolve_camera

FRUSTUM_COLOR: Rgba = (1.0, 0.8, 0.25, 1.0)


def frozen_camera(scene: Scene, inputs: FrameInputs) -> Camera | None:
    state = inputs.state
    if not state.frozen_eye:
        return None
    at_frozen_eye = state.edit(camera=None, eye=state.frozen_eye, target=state.frozen_target, up=None)
    return resolve_camera(scene, inputs.pose, at_frozen_eye, inputs.aspect)


def frustum_shapes(eye: Camera, aspect: float) -> DebugDraw:
    """Its edges, from the eye to the depth of its target."""
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    near = np.array([eye.point_at(x, y, 0, aspect) for x, y in corners])
    far = np.array([eye.point_at(x, y, eye.distance, aspect) for x, y in corners])
    starts = np.vstack([near, near, far])
    ends = np.vstack([far, np.roll(near, 1, axis=0), np.roll(far, 1, axis=0)])
    return line_shapes(starts, ends, FRUSTUM_COLOR, 2.0, hidden=0.35)
