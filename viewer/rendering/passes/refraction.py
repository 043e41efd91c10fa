"""Bends and blurs the opaque picture behind thick or rough glass, by the nearest such surface."""

import moderngl

from viewer.rendering.frame import TransparentDrawList
from viewer.rendering.gpu import context as gl
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Targets


def draw_refraction(device: Device, layers: TransparentDrawList, surfaces: BatchRenderer, targets: Targets) -> None:
    if not any(material_set.refracts for material_set in surfaces.material_sets(layers.batch)[0]):
        return
    device.gl.copy(targets.scene.framebuffer, targets.backdrop, gl.COLOR_BIT)
    (backdrop,) = targets.backdrop.color_attachments
    assert isinstance(backdrop, moderngl.Texture)
    backdrop.build_mipmaps()
    backdrop.use(Unit.BACKDROP)
    device.gl.copy(targets.scene.framebuffer, targets.spare_depth.framebuffer, gl.DEPTH_BIT)
    device.context.enable_only(moderngl.DEPTH_TEST)
    surfaces.draw_layers(layers, "surface/refract.frag")
