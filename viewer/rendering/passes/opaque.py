"""The background, and everything whose order does not matter."""

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import SHADE, BatchRenderer
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.hud import colormaps


def draw_opaque(device: Device, frame: Frame, batches: BatchRenderer, target: Target) -> None:
    target.framebuffer.use()
    red, green, blue = colormaps.to_linear(colormaps.from_hex(frame.clear_color or frame.state.background))
    target.framebuffer.clear(red, green, blue, 1.0, depth=0.0)
    device.context.enable_only(moderngl.DEPTH_TEST)
    if not frame.hide_scene:
        for batch in frame.batches.solid:
            batches.draw(batch, SHADE, batches.in_view)
