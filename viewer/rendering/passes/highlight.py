"""Washes, the selection's tint and the wireframe, painted on the surfaces."""

import moderngl
import numpy as np

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Target

SELECTION = (1.0, 0.42, 0.06, 0.42)
WIRE = (0.01, 0.012, 0.02, 0.85)


def draw_highlights(device: Device, frame: Frame, surfaces: BatchRenderer, target: Target) -> None:
    if frame.selected_parts is None and not frame.state.wireframe and not frame.highlights:
        return
    context = device.context
    target.framebuffer.use()
    context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    device.gl.write_depth(False)
    with device.offsetting(1.0, 16.0):
        for highlight in frame.highlights:
            surfaces.draw_highlight(highlight)
        if frame.selected_parts is not None:
            selected = np.zeros_like(surfaces.in_view)
            selected[frame.selected_parts] = True
            for batch in frame.batches.all:
                surfaces.draw(batch, "surface/solid_color.frag", surfaces.in_view & selected, u_paint=SELECTION)
        if frame.state.wireframe:
            for batch in frame.batches.all:
                if batch.corners == 3:
                    surfaces.draw(
                        batch, "surface/wireframe.frag", surfaces.in_view, u_paint=WIRE, u_half_width=0.6 * frame.scale
                    )
    device.gl.write_depth(True)
