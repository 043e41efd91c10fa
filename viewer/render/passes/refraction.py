"""Bends and blurs the opaque picture behind thick or rough glass, by the nearest such surface."""

import moderngl

from viewer.render import gl
from viewer.render.device import Device, Unit
from viewer.render.frame import Layers
from viewer.render.surfaces import Surfaces
from viewer.render.targets import Targets


def draw_refraction(device: Device, layers: Layers, surfaces: Surfaces, targets: Targets) -> None:
    if not any(palette.refracts for palette in surfaces.palettes(layers.batch)[0]):
        return
    device.gl.copy(targets.scene.framebuffer, targets.backdrop, gl.COLOR_BIT)
    (backdrop,) = targets.backdrop.color_attachments
    assert isinstance(backdrop, moderngl.Texture)
    backdrop.build_mipmaps()
    backdrop.use(Unit.BACKDROP)
    device.gl.copy(targets.scene.framebuffer, targets.spare_depth.framebuffer, gl.DEPTH_BIT)
    device.context.enable_only(moderngl.DEPTH_TEST)
    surfaces.draw_layers(layers, "refract.frag")
