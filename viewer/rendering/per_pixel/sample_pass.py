"""Drawing transparent primitives on to the canvas, for one sample of every pixel."""

from typing import Any, NamedTuple

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.programs import SurfaceShader
from viewer.rendering.per_pixel.canvas import Canvas, CellSummary
from viewer.rendering.per_pixel.footprints import Footprints

COUNT = SurfaceShader("per_pixel/count.frag", reads_material=True)

#: Depths this close count as level: by a fraction of a pixel's slope, and by a share of the depth itself.
SLOPE_TOLERANCE = 1 / 256
DEPTH_TOLERANCE = 1e-6
#: Nearer than any fragment, since the near plane has a depth of 1.
NEAREST = 2.0


class Slab(NamedTuple):
    """The fragments that are not on the canvas yet, up to the depth `near`."""

    near: float
    selection: Array  # the primitives that may have some
    counts: CellSummary  # of those fragments at each pixel

    @property
    def layers(self) -> int:
        """The most fragments at any pixel."""
        return int(self.counts.greatest.max())


class SamplePass:
    """The picture is shifted so that the sample falls on the centres of the canvas's pixels."""

    def __init__(
        self, device: Device, frame: Frame, canvas: Canvas, footprints: Footprints, position: tuple[float, float]
    ) -> None:
        """`position` is the sample's place in its pixel, from 0 to 1 each way."""
        self.device = device
        self.frame = frame
        self.canvas = canvas
        self.footprints = footprints

        shift = np.eye(4)
        shift[3, :2] = (1 - 2 * np.array(position)) / frame.size
        self.projection = frame.camera.projection(frame.aspect) @ shift
        self.batches = BatchRenderer(device, frame, self.projection)

        # Orthographic depth is linear, so its rounding does not shrink with it.
        if frame.camera.orthographic:
            self._tolerance = (SLOPE_TOLERANCE, 0.0, DEPTH_TOLERANCE)
        else:
            self._tolerance = (SLOPE_TOLERANCE, DEPTH_TOLERANCE, 0.0)

    def draw(self, selection: Array, shader: SurfaceShader, **uniforms: Any) -> None:
        """In the order of the file, with whatever framebuffer, depth test and blending are set."""
        first_number = 0
        for primitives in self.footprints.draws_of(selection):
            self.batches.draw_in_order(primitives, shader, first_number, **uniforms)
            first_number += len(primitives.faces)

    def draw_slab(self, selection: Array, near: float, shader: SurfaceShader, **uniforms: Any) -> None:
        """Blend the output of a shader that includes slab.glsl."""
        self.device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        self.canvas.behind.use(Unit.BEHIND)
        with self.device.gl.read_only_depth():
            self.draw(selection, shader, u_slab_near=near, u_tolerance=self._tolerance, **uniforms)

    def count_slab(self, selection: Array, near: float) -> Slab:
        """Count the fragments that are left up to a depth. The count at each pixel stays in the canvas's scratch."""
        canvas = self.canvas
        canvas.clear_scratch(0.0)
        canvas.use(canvas.scratch_target)
        with self.device.blending(moderngl.ONE, moderngl.ONE):
            self.draw_slab(selection, near, COUNT)
        return Slab(near, selection, canvas.summarize(canvas.scratch))
