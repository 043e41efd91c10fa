"""Between the camera settings of a `ViewState` and a `Camera`."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from viewer.base.errors import SettingError
from viewer.scene.camera import DEFAULT_BEARING, DEFAULT_FOV, WHOLE_PICTURE, Y_UP, Camera, Room
from viewer.scene.model import Scene
from viewer.scene.pose import MAX_COORDINATE, Pose
from viewer.settings.view_state import ViewState

#: The settings that together say where the camera is.
CAMERA_SETTINGS = ("camera", "eye", "target", "up", "fov", "orthographic")


def resolve_camera(scene: Scene, pose: Pose, state: ViewState, aspect: float, room: Room = WHOLE_PICTURE) -> Camera:
    """One of the file's cameras, or one that frames the scene, with whatever the state sets laid over it."""
    number = state.camera
    if number is None and not (state.eye or state.target or state.orthographic):
        number = scene.start_camera
    if number is not None:
        camera = replace(_file_camera(scene, pose, number, aspect), room=room)
        if state.fov and not camera.orthographic:
            camera = replace(camera, fov=state.fov)
    else:
        camera = Camera(DEFAULT_BEARING, np.zeros(3), Y_UP, state.fov or DEFAULT_FOV, state.orthographic, room=room)
        if not (state.eye and state.target):
            camera = camera.framing(pose.outline, aspect)

    target = np.array(state.target) if state.target else camera.target
    eye = np.array(state.eye) if state.eye else camera.eye
    if state.target and not state.eye and state.camera is None:
        eye = eye + target - camera.target  # The eye moves with the target, and keeps its bearing.
    if np.array_equal(eye, target):
        target = eye + camera.target - camera.eye
    camera = replace(camera, eye=eye, target=target, up=np.array(state.up) if state.up else camera.up)
    if state.orthographic and not camera.orthographic:
        camera = replace(camera, orthographic=True, near=0.0, far=math.inf)
    has_clipping_planes = camera.near or camera.far < math.inf
    return camera if has_clipping_planes else camera.clipped_to(pose.box)


def with_camera(state: ViewState, camera: Camera) -> ViewState:
    """The state with a free camera in that place."""
    placing = {"eye": camera.eye, "target": camera.target, "up": camera.up}
    return state.edit(camera=None, fov=min(max(camera.fov, 1e-4), 179.0), orthographic=camera.orthographic, **placing)


def with_file_camera(state: ViewState, number: int | None) -> ViewState:
    """The state looking through one of the file's cameras, or with None as the scene opened."""
    return state.edit(camera=number, eye=None, target=None, up=None, fov=None, orthographic=False)


def _file_camera(scene: Scene, pose: Pose, number: int, aspect: float) -> Camera:
    if number >= len(scene.cameras):
        raise SettingError(f"there is no camera {number}; the file has {len(scene.cameras) or 'none'}")
    # A node of the scene on show comes before one that only the file's other scenes have.
    nodes = chain(pose.draw_list.placed, range(len(scene.nodes)))
    world = next((pose.world[node] for node in nodes if scene.nodes[node].camera == number), np.eye(4))
    if not (np.abs(world) < MAX_COORDINATE).all():
        world = np.eye(4)
    projection = pose.changed.cameras.get(number, scene.cameras[number])
    return Camera.from_projection(projection, world, pose.box, aspect)
