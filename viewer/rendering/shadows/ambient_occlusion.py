"""Screen-space ambient occlusion. It is found before the scene is shaded, so that it dims ambient light alone."""

from collections.abc import Generator

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Targets
from viewer.rendering.gpu.programs import SurfaceShader, fullscreen
from viewer.rendering.gpu.view_rays import view_ray_uniforms
from viewer.rendering.lighting.shadowing import Shadowing
from viewer.rendering.shadows.light_views import bounding_sphere

NORMAL_AND_DEPTH = SurfaceShader("shadows/normal_and_depth.frag", reads_material=True)
OCCLUSION = fullscreen("shadows/occlusion.frag")
BLUR = fullscreen("shadows/occlusion_blur.frag")

#: How far away a surface can still occlude, in radii of the scene.
REACH = 0.25


class _Buffers:
    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        context = device.context
        self.surfaces = context.texture(size, 4, dtype="f4")
        self.noisy = context.texture(size, 2, dtype="f4")
        self.blurred = context.texture(size, 2, dtype="f4")
        self.surfaces_target = context.framebuffer(self.surfaces, device.gl.float_depth_texture(size, 1))
        self.noisy_target = context.framebuffer(self.noisy)
        self.blurred_target = context.framebuffer(self.blurred)


def draw_ambient_occlusion(device: Device, frame: Frame, targets: Targets) -> Generator[None, None, Shadowing]:
    buffers = device.cached_resource(targets, "ambient occlusion", lambda: _Buffers(device, frame.size))
    camera = frame.camera
    rays = view_ray_uniforms(camera, frame.size)

    buffers.surfaces_target.use()
    buffers.surfaces_target.clear(depth=0.0)
    device.context.enable_only(moderngl.DEPTH_TEST)
    batches = BatchRenderer(device, frame, camera.projection(frame.aspect))
    for batch in frame.batches.all:
        if batch.corners == 3:
            batches.draw(batch, NORMAL_AND_DEPTH, batches.in_view)
    yield

    device.context.enable_only(moderngl.NOTHING)
    buffers.noisy_target.use()
    buffers.surfaces.use(Unit.PICTURE)
    device.fill_viewport(OCCLUSION, {}, u_radius=REACH * bounding_sphere(frame.pose.box).radius, **rays)
    buffers.blurred_target.use()
    buffers.noisy.use(Unit.AMBIENT_OCCLUSION)
    device.fill_viewport(BLUR, {}, **rays)
    yield

    pixel_slope = 2 * camera.picture_slope / frame.size[1]
    pixel_width = (pixel_slope * camera.distance, 0.0) if camera.orthographic else (0.0, pixel_slope)
    return Shadowing(
        defines={"AMBIENT_OCCLUSION": 1},
        uniforms={"u_occlusion_forward": camera.axes[2], "u_pixel_width": pixel_width},
        textures={Unit.AMBIENT_OCCLUSION: buffers.blurred},
    )
