"""Depth peeling, far to near and to the last layer. It needs no preparation, but draws everything twice a layer."""

from itertools import count
from typing import Any

import moderngl
import numpy as np

from viewer.rendering.frame import Frame, TransparentDrawList
from viewer.rendering.gpu import context as gl
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Target, Targets

#: Depths this close are one layer: by a fraction of a pixel's slope, and by a share of the depth itself.
SLOPE_TOLERANCE, DEPTH_TOLERANCE = 1 / 256, 1e-6


def draw_peeled(
    device: Device, frame: Frame, layers: TransparentDrawList | None, surfaces: BatchRenderer, targets: Targets
) -> Target:
    """Works at one sample a pixel, so it returns the target that now holds the frame."""
    context, target = device.context, targets.resolved
    # Orthographic depth is linear, so its rounding does not shrink with it.
    tolerance = np.array(
        [SLOPE_TOLERANCE, *((0, DEPTH_TOLERANCE) if frame.camera.orthographic else (DEPTH_TOLERANCE, 0))]
    )
    previous, previous_tolerance = target.depth, -tolerance  # a decal counts as in front of its opaque face
    if target is not targets.scene:
        device.gl.copy(targets.scene.framebuffer, target.framebuffer, gl.COLOR_BIT | gl.DEPTH_BIT)
        previous_tolerance[0] = -0.5  # that depth is from a sample, not from the middle of the pixel
    query = device.cached_resource(device, "samples", lambda: context.query(samples=True))

    def draw_all(shader: str, **uniforms: Any) -> None:
        if layers:
            surfaces.draw_layers(layers, shader, peeling=True, **uniforms)
        for batch in frame.blended_points_and_lines:
            surfaces.draw(batch, shader, surfaces.in_view, peeling=True, **uniforms)

    for number in count():
        found = targets.peeled[number % 2]
        found.use()
        found.clear(depth=1.0)
        previous.use(Unit.PREVIOUS_LAYER)
        context.enable_only(moderngl.DEPTH_TEST)
        context.depth_func = "<"
        with query:
            draw_all("surface/peel_depth.frag", u_previous_tolerance=previous_tolerance)
        if not query.samples:
            break
        assert isinstance(found.depth_attachment, moderngl.Texture)
        # Testing against a copy of the layer's depth spares the shading of all that is behind it, and so done with.
        device.gl.copy(found, targets.peeling_canvas.framebuffer, gl.DEPTH_BIT)
        found.depth_attachment.use(Unit.THIS_LAYER)
        context.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST)
        context.depth_func = ">="
        device.gl.write_depth(False)
        draw_all("surface/shade.frag", u_previous_tolerance=previous_tolerance, u_this_tolerance=tolerance)
        device.gl.write_depth(True)
        previous, previous_tolerance = found.depth_attachment, tolerance
    context.depth_func = ">="
    return target
