"""Gradients, the selection's colour and the wireframe, painted on the surfaces."""

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.rendering.gpu import context as gl
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Targets
from viewer.rendering.gpu.programs import SurfaceShader

GRADIENT = SurfaceShader("surface/gradient.frag")
TINT = SurfaceShader("surface/selection.frag", reads_material=True)
WIREFRAME = SurfaceShader("surface/wireframe.frag", geometry="surface/wireframe.geom")

SELECTION = (1.0, 0.42, 0.06, 0.42)
NO_PAINT = (0.0, 0.0, 0.0, 0.0)
WIRE = (0.01, 0.012, 0.02, 0.85)


def draw_highlights(device: Device, frame: Frame, batches: BatchRenderer, targets: Targets) -> None:
    if frame.selected_parts is None and not frame.state.wireframe and not frame.highlights:
        return
    targets.scene.framebuffer.use()
    device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    with device.offsetting(slope=1.0, steps=16.0):
        with device.gl.read_only_depth():
            for triangles, first, last in frame.highlights:
                per_face = 1 / max(len(triangles.faces), 1)
                batches.draw_in_order(triangles, GRADIENT, u_paint=first, u_last_paint=last, u_per_face=per_face)
        if frame.selected_parts is not None:
            _tint_selection(device, frame, batches, targets, frame.selected_parts)
        if frame.state.wireframe:
            _draw_wireframe(device, frame, batches)


def _tint_selection(device: Device, frame: Frame, batches: BatchRenderer, targets: Targets, parts: Array) -> None:
    selected = np.zeros_like(batches.in_view)
    selected[parts] = batches.in_view[parts]

    # Transparent surfaces are not in the depth buffer, and a tint on every layer of hair would add up to a flat colour.
    # A depth pre-pass leaves only the nearest layer to be tinted.
    transparent = frame.batches.transparent
    if transparent and selected[transparent.parts].any():
        device.gl.copy(targets.scene.framebuffer, targets.spare_depth.framebuffer, gl.DEPTH_BIT)
        batches.draw(transparent, TINT, selected, u_paint=NO_PAINT)

    with device.gl.read_only_depth():
        for batch in frame.batches.all:
            batches.draw(batch, TINT, selected, u_paint=SELECTION)
    targets.scene.framebuffer.use()


def _draw_wireframe(device: Device, frame: Frame, batches: BatchRenderer) -> None:
    with device.gl.read_only_depth():
        for batch in frame.batches.all:
            if batch.corners == 3:
                batches.draw(batch, WIREFRAME, batches.in_view, u_paint=WIRE, u_half_width=0.6 * frame.scale)
