"""Finds the transparent fragments that cannot be seen, so that they are neither shaded nor sorted.

Each function writes occluders into the canvas's depth buffer. None changes the picture: they only spare work.
"""

import math

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Unit
from viewer.rendering.gpu.programs import SurfaceShader, fullscreen
from viewer.rendering.per_pixel.canvas import MARGINS
from viewer.rendering.per_pixel.footprints import ABSOLUTE_MARGIN, RELATIVE_MARGIN
from viewer.rendering.per_pixel.sample_pass import SamplePass

OPAQUE_TEXELS = SurfaceShader("per_pixel/opaque_texels.frag", reads_material=True)
TRANSMITTANCE = SurfaceShader("per_pixel/transmittance.frag", reads_material=True)
OCCLUDE_SATURATED = fullscreen("per_pixel/occlude_saturated.frag")

#: This much linear light comes out as less than half a step of an 8-bit sRGB picture, even against black.
LEAST_LIGHT = 1 / 8192
#: Saturation is checked after the nearest few primitives, and then each time that their number has grown by a factor.
FIRST_CHECK = 64
CHECK_GROWTH = 1.5


def occlude_by_opaque_texels(sample: SamplePass, selection: Array) -> None:
    """A depth pre-pass of the texels whose alpha is 1."""
    sample.canvas.use(sample.canvas.occluder_target)
    sample.device.context.enable_only(moderngl.DEPTH_TEST)
    # As in occluder.glsl, they stand a little back. Doing that in the shader would lose the early depth test.
    stand_back = np.eye(4)
    stand_back[2, 2] = 1 - RELATIVE_MARGIN
    stand_back[3, 2] = -ABSOLUTE_MARGIN
    with sample.device.offsetting(slope=-1 / 64, steps=0):
        sample.draw(selection, OPAQUE_TEXELS, u_projection=sample.projection @ stand_back)


def occlude_by_saturation(sample: SamplePass, selection: Array) -> None:
    """Multiply up transmittance from the front, and put an occluder wherever it has become too small to see."""
    device, canvas = sample.device, sample.canvas
    nearest_first = selection[np.argsort(-sample.footprints.far[selection])]
    brightest = _brightest_layer(sample.frame)
    canvas.clear_scratch(1.0)
    start, end = 0, FIRST_CHECK
    while end < len(selection):
        canvas.use(canvas.scratch_target)
        device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        with device.blending(moderngl.ZERO, moderngl.SRC_COLOR), device.gl.read_only_depth():
            sample.draw(np.sort(nearest_first[start:end]), TRANSMITTANCE)

        canvas.use(canvas.occluder_target)
        device.context.enable_only(moderngl.DEPTH_TEST)
        canvas.scratch.use(Unit.PICTURE)
        canvas.light.use(Unit.OPAQUE_LIGHT)
        reached = float(sample.footprints.far[nearest_first[end - 1]])
        device.fill_viewport(
            OCCLUDE_SATURATED, MARGINS, u_depth_reached=reached, u_brightest_layer=brightest, u_least_light=LEAST_LIGHT
        )
        start, end = end, round(end * CHECK_GROWTH)


def _brightest_layer(frame: Frame) -> float:
    """About the most light that a transparent surface can give: that of lit white, and its own emission."""
    emission = max((max(each.emissive) for each in frame.pose.materials if each.transparent), default=0.0)
    return max((1 + emission) * math.pow(2, frame.state.exposure), 1.0)


def not_occluded(sample: SamplePass, selection: Array) -> Array:
    """Those of a selection that are not wholly behind the occluders. This is hierarchical-Z culling."""
    farthest_in_cell = sample.canvas.summarize(sample.canvas.occluders).least
    farthest_occluder = -sample.footprints.greatest_under(selection, -farthest_in_cell)
    return np.asarray(selection[sample.footprints.near[selection] >= farthest_occluder])
