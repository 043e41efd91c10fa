"""The view that colours each pixel by its number of transparent layers, which is what any order has to sort."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame, TransparentDrawList
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import draw_legend, ramp
from viewer.rendering.image_diff import dimmed
from viewer.rendering.per_pixel.canvas import canvas_for
from viewer.rendering.per_pixel.footprints import Footprints, Rectangle
from viewer.rendering.per_pixel.sample_pass import NEAREST, SamplePass
from viewer.scene.material import Image

LEGEND_TICKS = 4


class LayerCounts(NamedTuple):
    """The transparent fragments in front of the opaque scene. A texel with no alpha is not a layer."""

    counts: Array  # for each pixel, top row first

    @property
    def most(self) -> int:
        return int(self.counts.max())

    @property
    def mean(self) -> float:
        """Over the pixels that have any."""
        return float(self.counts.sum() / max(np.count_nonzero(self.counts), 1))

    @property
    def top(self) -> int:
        """Of the colour scale, which starts at one layer and has whole numbers at its ticks."""
        return 1 + LEGEND_TICKS * max(-(-(self.most - 1) // LEGEND_TICKS), 1)

    def image(self, scene: Array, background: str) -> Image:
        """Pixels with no layers show the scene's picture, in dim grey."""
        colors = colormaps.as_rgba(colormaps.sample(colormaps.GLOW, (np.arange(self.top + 1) - 1) / (self.top - 1)))
        return Image(np.where(self.counts[..., None] > 0, colors[self.counts], dimmed(scene, background)))

    def legend(self, scale: float) -> Image:
        steps = range(LEGEND_TICKS + 1)
        ticks = tuple((step / LEGEND_TICKS, f"{1 + (self.top - 1) * step // LEGEND_TICKS:,}") for step in steps)
        return draw_legend("Transparent layers at each pixel", ramp(colormaps.GLOW), ticks, scale)


def count_layers(device: Device, frame: Frame, transparent: TransparentDrawList, scene: Target) -> LayerCounts:
    """`scene` has the depth of the opaque surfaces, with one sample a pixel."""
    width, height = frame.size
    if not transparent.draws:
        return LayerCounts(np.zeros((height, width), np.int32))
    canvas = canvas_for(device, scene)
    canvas.region = Rectangle(0, 0, *canvas.grid.size)
    footprints = Footprints(frame, transparent.draws, canvas.grid)
    canvas.load(scene, 0)
    SamplePass(device, frame, canvas, footprints, (0.5, 0.5)).count_slab(footprints.in_view, NEAREST)
    counts = np.frombuffer(canvas.scratch.read(), np.float32).reshape(height, width)
    return LayerCounts(counts[::-1].astype(np.int32))
