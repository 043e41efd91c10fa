"""The cameras through which lights see the scene. Each `LightView` fills one square cell of the shadow atlas."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.scene.camera import Y_UP, Camera

#: How many of the file's lights cast shadows. They are sorted by intensity, so these are the brightest.
SHADOWED_LIGHTS = 8
#: Half a cube face's width for each unit of depth. The faces overlap, so that a filter has room at their edges.
CUBE_FACE_SLOPE = 1.0625
#: How much a penumbra widens to each side, for each unit of distance from its caster.
KEY_SOFTNESS = 0.08
PUNCTUAL_SOFTNESS = 0.015
#: Room round the scene for the penumbra.
MARGIN = 1.08


class Sphere(NamedTuple):
    centre: Array
    radius: float


class LightView(NamedTuple):
    identity: Hashable  # while this and the scene stay the same, so does the map
    cameras: list[Camera]  # one for parallel light, or the six faces of a cube
    depth: float  # of the map
    softness: float

    def uniforms(self, eye: Array, corner: tuple[int, int], side: int) -> Array:
        """Its three rows of `u_shadow_cells` in shadow_map.glsl."""
        camera = self.cameras[0]
        beam = (*camera.axes[2], camera.slope * camera.distance) if camera.orthographic else (0, 0, 0, 0)
        return np.array([(*(camera.eye - eye), self.depth), beam, (*corner, side, self.softness)])


def views_of_lights(frame: Frame, towards_key: Array) -> list[list[LightView]]:
    """For the key light and then the file's lights, a view of the whole scene, and maybe a finer one before it."""
    scene = bounding_sphere(frame.pose.box)
    regions = [scene]
    if detail := _detail_region(frame.camera, scene):
        regions.insert(0, detail)

    views = [[parallel_view(-towards_key, region, scene, KEY_SOFTNESS) for region in regions]]
    for number, light in enumerate(frame.lights[:SHADOWED_LIGHTS]):
        direction = light["direction"][:3].astype(float)
        has_position = light["position"][3]
        if has_position:
            views.append([_cube_view(number, frame.camera.eye + light["position"][:3], scene)])
        else:
            direction = direction if direction.any() else -Y_UP  # its node may have a scale of zero
            views.append([parallel_view(direction, region, scene, PUNCTUAL_SOFTNESS) for region in regions])
    return views


def bounding_sphere(box: Array) -> Sphere:
    radius = max(float(np.linalg.norm(box[1] - box[0])) / 2 or 1.0, 1e-9 * float(np.abs(box).max()))
    return Sphere(box.mean(axis=0), MARGIN * radius)


def parallel_view(direction: Array, region: Sphere, scene: Sphere, softness: float = 0.0) -> LightView:
    """It is as wide as the region and as deep as the scene, since a caster can be anywhere towards the light."""
    direction = direction / np.linalg.norm(direction)
    eye = region.centre + direction * ((scene.centre - region.centre) @ direction - scene.radius)
    depth = 2 * scene.radius
    # With a field of view of 90 degrees, the distance to the target is half the width of the view.
    camera = Camera(eye, eye + direction * region.radius, _up_for(direction), 90.0, True, near=0.0, far=depth)
    return LightView((*direction, *region.centre, region.radius), [camera], depth, softness)


def _cube_view(number: int, position: Array, scene: Sphere) -> LightView:
    depth = float(np.linalg.norm(position - scene.centre)) + scene.radius
    fov = math.degrees(2 * math.atan(CUBE_FACE_SLOPE))
    cameras = [
        Camera(position, position + forward * depth, _up_for(forward), fov, near=1e-3 * depth)
        for forward in (*np.eye(3), *-np.eye(3))
    ]
    # The position has been rounded relative to the eye, so it would seem to change whenever the eye moves.
    return LightView(number, cameras, depth, PUNCTUAL_SOFTNESS)


def _detail_region(camera: Camera, scene: Sphere) -> Sphere | None:
    """What is round the camera's target, if that is a small part of the scene. It moves in steps, to be kept."""
    wanted = 1.5 * camera.distance * max(camera.slope, 0.5)
    halvings = min(math.floor(math.log2(scene.radius / wanted)), 6)
    if halvings < 1:
        return None
    radius = scene.radius / 2**halvings
    step = radius / 4
    return Sphere(np.round(camera.target / step) * step, radius)


def _up_for(forward: Array) -> Array:
    """The same choice as `light_axes` makes in shadow_map.glsl."""
    return np.array([0.0, 0.0, 1.0]) if abs(forward[1]) > 0.99 else Y_UP
