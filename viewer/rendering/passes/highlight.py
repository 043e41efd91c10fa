"""Gradients, the selection's colour and the wireframe, painted on the surfaces."""

import moderngl
import numpy as np

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.gpu.programs import SurfaceShader

GRADIENT = SurfaceShader("surface/gradient.frag")
SOLID_COLOR = SurfaceShader("surface/solid_color.frag")
WIREFRAME = SurfaceShader("surface/wireframe.frag", geometry="surface/wireframe.geom")

SELECTION = (1.0, 0.42, 0.06, 0.42)
WIRE = (0.01, 0.012, 0.02, 0.85)


def draw_highlights(device: Device, frame: Frame, batches: BatchRenderer, target: Target) -> None:
    if frame.selected_parts is None and not frame.state.wireframe and not frame.highlights:
        return
    target.framebuffer.use()
    device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    with device.gl.read_only_depth(), device.offsetting(slope=1.0, steps=16.0):
        for triangles, first, last in frame.highlights:
            per_face = 1 / max(len(triangles.faces), 1)
            batches.draw_in_order(triangles, GRADIENT, u_paint=first, u_last_paint=last, u_per_face=per_face)
        if frame.selected_parts is not None:
            selected = np.zeros_like(batches.in_view)
            selected[frame.selected_parts] = True
            for batch in frame.batches.all:
                batches.draw(batch, SOLID_COLOR, batches.in_view & selected, u_paint=SELECTION)
        if frame.state.wireframe:
            for batch in frame.batches.all:
                if batch.corners == 3:
                    batches.draw(batch, WIREFRAME, batches.in_view, u_paint=WIRE, u_half_width=0.6 * frame.scale)
