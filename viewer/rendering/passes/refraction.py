"""Bends and blurs the opaque picture behind thick or rough glass, by the nearest such surface."""

import moderngl

from viewer.rendering.frame import Primitives
from viewer.rendering.gpu import context as gl
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Targets
from viewer.rendering.gpu.programs import SurfaceShader

REFRACT = SurfaceShader("surface/refract.frag", reads_material=True)


def draw_refraction(device: Device, triangles: Primitives, batches: BatchRenderer, targets: Targets) -> None:
    if not any(material_set.refracts for material_set in batches.material_sets(triangles.batch)[0]):
        return
    device.gl.copy(targets.scene.framebuffer, targets.backdrop, gl.COLOR_BIT)
    (backdrop,) = targets.backdrop.color_attachments
    assert isinstance(backdrop, moderngl.Texture)
    backdrop.build_mipmaps()
    backdrop.use(Unit.BACKDROP)
    device.gl.copy(targets.scene.framebuffer, targets.spare_depth.framebuffer, gl.DEPTH_BIT)
    device.context.enable_only(moderngl.DEPTH_TEST)
    batches.draw_in_order(triangles, REFRACT)
