"""The soft shadow on an invisible ground, which the scene stands on.

It has two parts: the key light's shadow, and a contact shadow where the scene hides the sky from the ground under it.
"""

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.gpu.view_rays import view_ray_uniforms
from viewer.rendering.lighting.ibl import irradiance_on
from viewer.rendering.shadows.atlas import ShadowAtlas
from viewer.rendering.shadows.light_views import Sphere, bounding_sphere, parallel_view
from viewer.rendering.shadows.shadow_maps import key_light_of
from viewer.scene.camera import Y_UP
from viewer.scene.pose import Pose, ground_height

GROUND = fullscreen("shadows/ground.frag")

SIDE = 256  # of the contact shadow, in texels
#: The contact shadow's half width, in radii of the scene.
EXTENT = 1.5
#: The contact shadow is a sum of blurs. These are their standard deviations, in radii of the scene.
BLURS = (0.015, 0.05, 0.15)
DARKEST = 0.9


class GroundShadow:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._height_maps = ShadowAtlas(device, SIDE)
        self._contact = device.context.texture((SIDE, SIDE), 1, dtype="f4")
        self._contact.repeat_x = self._contact.repeat_y = False

    def update(self, frame: Frame) -> None:
        """Make the contact shadow again if the scene has changed. This uses a framebuffer of its own."""
        scene = bounding_sphere(frame.pose.box)
        region = Sphere(scene.centre, EXTENT * scene.radius)
        views = [parallel_view(direction, region, scene) for direction in (Y_UP, -Y_UP)]
        redrawn = list(self._height_maps.update(frame, views))
        if not redrawn:
            return
        texels = np.frombuffer(self._height_maps.framebuffer.read(components=4, dtype="f4"), np.float32)
        from_below, from_above = np.split(texels.reshape(SIDE, 2 * SIDE, 4), 2, axis=1)
        ground = (self._height(frame.pose) - scene.centre[1]) / scene.radius
        # Both maps have +Z upwards. From above, X runs to the left.
        self._contact.write(_contact_shadow(from_below, from_above[:, ::-1], ground).astype(np.float32).tobytes())

    def draw(self, frame: Frame) -> None:
        """Darken the background in the framebuffer in use."""
        device = self._device
        scene = bounding_sphere(frame.pose.box)
        middle = np.array([scene.centre[0], self._height(frame.pose), scene.centre[2]])
        key = key_light_of(device, frame)
        from_key = key.irradiance.mean() * max(key.direction[1], 0.0)
        from_all = irradiance_on(frame.environment, Y_UP).mean()

        self._contact.use(Unit.PICTURE)
        device.context.enable_only(moderngl.BLEND)
        device.fill_viewport(
            GROUND,
            frame.shadowing.defines,
            u_ground=np.append(middle - frame.camera.eye, EXTENT * scene.radius),
            u_key_share=min(from_key / max(from_all, 1e-9), DARKEST),
            **view_ray_uniforms(frame.camera, frame.size),
            **frame.shadowing.uniforms,
        )

    def _height(self, pose: Pose) -> float:
        """The ground stays where it is at rest, unless something moves below it."""
        lowest = float(pose.box[0, 1])
        if pose.at_rest:
            return lowest
        at_rest = self._device.cached_resource(pose.draw_list, "ground", lambda: ground_height(pose.draw_list))
        return min(lowest, at_rest)


def ground_shadow(device: Device) -> GroundShadow:
    return device.cached_resource(device, "ground shadow", lambda: GroundShadow(device))


def _contact_shadow(from_below: Array, from_above: Array, ground: float) -> Array:
    """The share of the sky that is hidden, from two shadow maps. Heights are in radii of the scene, from its centre."""
    nearness_below = from_below[..., :2].max(axis=2)
    nearness_above = from_above[..., :2].max(axis=2)
    opacity = np.maximum(_opacity(from_below), _opacity(from_above))
    # A single-sided surface shows in only one of the maps.
    underside = np.where(nearness_below > 0, 1 - 2 * nearness_below, 2 * nearness_above - 1) - ground

    texels = np.arange(SIDE) * (2 * EXTENT / SIDE)
    hidden = np.zeros((SIDE, SIDE))
    for deviation in BLURS:
        # What is high above the ground shades it only broadly.
        occluders = opacity * np.exp(-underside.clip(0) / (5 * deviation))
        gaussian = np.exp(-0.5 * ((texels[:, None] - texels) / deviation) ** 2)
        gaussian /= gaussian[SIDE // 2].sum()
        hidden += (1 - hidden) * 0.65 * (gaussian @ occluders @ gaussian)
    return hidden.clip(0, DARKEST)


def _opacity(shadow_map: Array) -> Array:
    return np.where(shadow_map[..., 0] > 0, 1.0, 1 - shadow_map[..., 3])
