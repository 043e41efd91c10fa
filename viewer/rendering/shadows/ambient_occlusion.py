"""Screen-space ambient occlusion. It is found before the scene is shaded, so that it dims ambient light alone."""

from collections.abc import Generator
from typing import Any

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Targets
from viewer.rendering.gpu.occlusion_culling import draw_unhidden
from viewer.rendering.gpu.programs import Shader, SurfaceShader
from viewer.rendering.gpu.view_rays import view_ray_uniforms
from viewer.rendering.lighting.shadowing import Shadowing
from viewer.rendering.shadows.light_views import bounding_sphere

NORMAL_AND_DEPTH = SurfaceShader("shadows/normal_and_depth.frag", reads_material=True)
OCCLUSION = Shader("post/far_plane.vert", "shadows/occlusion.frag")
BLUR = Shader("post/far_plane.vert", "shadows/occlusion_blur.frag")

#: How far away a surface can still occlude, in radii of the scene.
REACH = 0.25
#: The depth of a pixel that shows no surface.
NO_DEPTH = 2.0**100


class _Buffers:
    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        context = device.context
        self.surfaces = context.texture(size, 4, dtype="f4")
        self.noisy = context.texture(size, 2, dtype="f4")
        self.blurred = context.texture(size, 2, dtype="f4")
        self.depths = context.texture(size, 1, dtype="f4")
        depth_buffer = device.gl.float_depth_texture(size, 1)
        self.surfaces_target = context.framebuffer([self.surfaces, self.depths], depth_buffer)
        self.noisy_target = context.framebuffer(self.noisy, depth_buffer)
        self.blurred_target = context.framebuffer(self.blurred, depth_buffer)
        self._depths_target = context.framebuffer(self.depths)

    def clear(self) -> None:
        """To what a pixel has if it shows no surface."""
        self.surfaces_target.clear(depth=0.0)
        self._depths_target.clear(NO_DEPTH)
        for target in (self.noisy_target, self.blurred_target):
            target.clear(1.0, NO_DEPTH, depth=0.0)


def draw_ambient_occlusion(device: Device, frame: Frame, targets: Targets) -> Generator[None, None, Shadowing]:
    buffers = device.cached_resource(targets, "ambient occlusion", lambda: _Buffers(device, frame.size))
    camera = frame.camera
    rays = view_ray_uniforms(camera, frame.size)

    buffers.clear()
    buffers.surfaces_target.use()
    device.context.enable_only(moderngl.DEPTH_TEST)
    batches = BatchRenderer(device, frame, camera.projection(frame.aspect))
    meshes = [batch for batch in frame.batches.all if batch.corners == 3]
    with device.blending(moderngl.ONE, moderngl.ZERO):  # Dual-source factors allow only one target, even when unused.
        draw_unhidden(device, frame, batches, NORMAL_AND_DEPTH, meshes)
    yield

    buffers.surfaces.use(Unit.PICTURE)
    buffers.depths.use(Unit.OPAQUE_DEPTH)
    radius = REACH * bounding_sphere(frame.pose.box).radius
    _fill_surfaces(device, buffers.noisy_target, OCCLUSION, u_radius=radius, **rays)
    buffers.noisy.use(Unit.AMBIENT_OCCLUSION)
    _fill_surfaces(device, buffers.blurred_target, BLUR, **rays)
    yield

    pixel_slope = 2 * camera.picture_slope / frame.size[1]
    pixel_width = (pixel_slope * camera.distance, 0.0) if camera.orthographic else (0.0, pixel_slope)
    return Shadowing(
        defines={"AMBIENT_OCCLUSION": 1},
        uniforms={"u_occlusion_forward": camera.axes[2], "u_pixel_width": pixel_width},
        textures={Unit.AMBIENT_OCCLUSION: buffers.blurred},
    )


def _fill_surfaces(device: Device, target: moderngl.Framebuffer, shader: Shader, **uniforms: Any) -> None:
    """Run a shader for each pixel that shows a surface. The depth test spares it the background."""
    defines = {"CLIP_CONTROL": int(device.gl.has_clip_control), "SHADER_DEPTH": 0, "DEPTH_PER_SAMPLE": 0}
    target.use()
    device.context.enable_only(moderngl.DEPTH_TEST)
    device.context.depth_func = "<"
    with device.gl.read_only_depth():
        device.fill_viewport(shader, defines | {"NO_DEPTH": str(NO_DEPTH)}, **uniforms)
    device.context.depth_func = ">="
