"""The background, and everything whose order does not matter."""

import moderngl

from viewer.base.srgb import to_linear
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import SHADE, BatchRenderer
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.gpu.occlusion_culling import draw_unhidden
from viewer.rendering.hud import colormaps
from viewer.rendering.passes.environment import draw_environment
from viewer.rendering.shadows.ground import ground_shadow


def draw_opaque(device: Device, frame: Frame, batches: BatchRenderer, target: Target) -> None:
    target.framebuffer.use()
    red, green, blue = to_linear(colormaps.from_hex(frame.clear_color or frame.state.background))
    target.framebuffer.clear(red, green, blue, 1.0, depth=0.0)
    if frame.state.show_environment and not frame.clear_color:
        draw_environment(device, frame)
    if frame.shadowing.has_shadows:
        ground_shadow(device).draw(frame)
    device.context.enable_only(moderngl.DEPTH_TEST)
    if not frame.hide_scene:
        draw_unhidden(device, frame, batches, SHADE, frame.batches.solid)
