"""The environment as the background."""

from dataclasses import replace

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import environment_texture, panorama_texture
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.gpu.view_rays import view_ray_uniforms
from viewer.rendering.lighting.ibl import LEVELS

ENVIRONMENT = fullscreen("post/environment.frag")


def draw_environment(device: Device, frame: Frame) -> None:
    """Fill the framebuffer in use."""
    environment = frame.environment
    blur = frame.state.environment_blur
    if blur == 0 and environment.detail is not None:
        levels = [environment.detail]
        texture = device.cached_resource(environment, "detail", lambda: panorama_texture(device, levels))
    else:
        texture = environment_texture(device, environment)
    texture.use(Unit.PICTURE)
    device.context.enable_only(moderngl.NOTHING)
    # Parallel rays would all see the same point of the panorama, so it is always drawn in perspective.
    rays = view_ray_uniforms(replace(frame.camera, orthographic=False), frame.size)
    device.fill_viewport(
        ENVIRONMENT,
        {},
        u_level=blur * (LEVELS - 1),
        u_environment_turn=frame.state.environment_turn / 360,
        u_exposure=2.0**frame.state.exposure,
        **rays,
    )
