"""The background, and everything whose order does not matter."""

from typing import Any

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.geometry.batches import Batch
from viewer.rendering.gpu import context as gl
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.hud import colormaps

#: See blend.glsl.
ADD_AND_PASS: Any = (moderngl.ONE, gl.SRC1_COLOR, moderngl.ONE, gl.SRC1_ALPHA)


def draw_opaque(device: Device, frame: Frame, surfaces: BatchRenderer, target: Target, left_out: list[Batch]) -> None:
    context = device.context
    target.framebuffer.use()
    red, green, blue = colormaps.to_linear(colormaps.from_hex(frame.clear_color or frame.state.background))
    target.framebuffer.clear(red, green, blue, 1.0, depth=0.0)
    context.enable_only(moderngl.DEPTH_TEST)
    context.depth_func, context.blend_func = ">=", ADD_AND_PASS
    for batch in (batch for batch in frame.batches.solid if batch not in left_out):
        if frame.pose.draw_list.materials[batch.materials[0]].transparent:  # points and lines; they come last
            context.enable(moderngl.BLEND)
        surfaces.draw(batch, "surface/shade.frag", surfaces.in_view)
