"""Depth peeling: find the farthest fragment that is left at each pixel, blend it, and repeat.

After Mammen, "Transparency and Antialiasing Algorithms Implemented with the Virtual Pixel Maps Technique" (1989), and
Everitt, "Interactive Order-Independent Transparency" (2001). It needs only OpenGL 3.3, but draws twice for each layer.
"""

from collections.abc import Iterator

import moderngl
import numpy as np

from viewer.rendering.gpu.device import Unit
from viewer.rendering.gpu.programs import SurfaceShader
from viewer.rendering.per_pixel.footprints import Rectangle
from viewer.rendering.per_pixel.sample_pass import SamplePass, Slab

FIND_LAYER = SurfaceShader("per_pixel/peel_find.frag", reads_material=True)
BLEND_LAYER = SurfaceShader("per_pixel/peel_blend.frag", reads_material=True, reads_lighting=True)

#: A slab with more layers than this is better split in two, since each half then draws fewer primitives a layer.
MAX_LAYERS = 8
#: Updating the depth buffer after a layer pays only while this share of the cells is unfinished.
WORTH_OCCLUDING = 0.1


def peel(sample: SamplePass, slab: Slab) -> Iterator[None]:
    """Blend a slab's fragments on to the canvas. It yields between layers."""
    device, canvas = sample.device, sample.canvas
    query = device.cached_resource(device, "samples passed", lambda: device.context.query(samples=True))
    layers_under = sample.footprints.greatest_under(slab.selection, slab.counts.greatest)
    for layer in range(slab.layers):
        if layer:
            yield
        # Most pixels have few layers, and a primitive that covers only finished pixels need not be drawn again.
        selection = slab.selection[layers_under > layer]
        rows, columns = np.nonzero(slab.counts.greatest > layer)
        cells = Rectangle.around(columns, rows)

        canvas.clear_scratch(slab.near, cells)
        canvas.use(canvas.scratch_target, cells)
        with query, device.blending(moderngl.ONE, moderngl.ONE, equation=moderngl.MIN):
            sample.draw_slab(selection, slab.near, FIND_LAYER)
        if not query.samples:  # faces in one plane share a layer, so there can be fewer layers than fragments
            return

        canvas.use(canvas.light_target, cells)
        canvas.scratch.use(Unit.LAYER_END)
        sample.draw_slab(selection, slab.near, BLEND_LAYER)
        canvas.advance_to_scratch(cells, occlude=len(rows) > WORTH_OCCLUDING * cells.width * cells.height)
