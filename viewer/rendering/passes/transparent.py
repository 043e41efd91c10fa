"""Blends transparent triangles in a given order."""

import moderngl

from viewer.rendering.frame import TransparentDrawList
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Target

#: Lifts a decal off the opaque face that it lies in: by a fraction of a pixel's slope, and by some steps of depth.
DECAL_OFFSET = (1 / 256, 16.0)


def draw_in_order(device: Device, layers: TransparentDrawList, surfaces: BatchRenderer, target: Target) -> None:
    target.framebuffer.use()
    device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    device.gl.write_depth(False)
    with device.offsetting(*DECAL_OFFSET):
        surfaces.draw_layers(layers, "surface/shade.frag")
    device.gl.write_depth(True)


def paint_in_order(device: Device, layers: TransparentDrawList, surfaces: BatchRenderer, target: Target) -> None:
    """Every fragment passes. Depth is still written, but only for the lines that are drawn over the picture."""
    target.framebuffer.use()
    device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    device.context.depth_func = "1"
    surfaces.draw_layers(layers, "surface/shade.frag")
    device.context.depth_func = ">="
