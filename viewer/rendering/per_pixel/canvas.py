"""The framebuffers on which one sample of every pixel gets its transparent fragments."""

from typing import NamedTuple

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.per_pixel.footprints import ABSOLUTE_MARGIN, RELATIVE_MARGIN, CellGrid, Rectangle

LOAD_SAMPLE = fullscreen("per_pixel/load_sample.frag")
STORE_SAMPLE = fullscreen("per_pixel/store_sample.frag")
ADVANCE = fullscreen("per_pixel/advance.frag")
OCCLUDE_BLENDED = fullscreen("per_pixel/occlude_blended.frag")
SUMMARIZE_CELLS = fullscreen("per_pixel/summarize_cells.frag")

#: The constants of occluder.glsl.
MARGINS = {"RELATIVE_MARGIN": str(RELATIVE_MARGIN), "ABSOLUTE_MARGIN": str(ABSOLUTE_MARGIN)}


class CellSummary(NamedTuple):
    """Of a texture's values in each cell, with rows from the bottom up. Cells outside the region hold zero."""

    least: Array
    greatest: Array
    total: Array


class Canvas:
    """Four textures of the picture's size, with one sample a pixel.

    `light` is the picture so far. `behind` has the depth of the opaque scene, and the depth up to which
    fragments are in the picture.
    `occluders` is the depth buffer, which spares the shading of fragments that are hidden or blended already.
    `scratch` holds whatever a pass is working out.
    """

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        context = device.context
        self._device = device
        self.grid = CellGrid(size)
        self.region = Rectangle(0, 0, *self.grid.size)  # the cells that transparent primitives reach

        # Half floats would round away part of each faint layer, and depth peeling can blend a thousand of them.
        self.light = context.texture(size, 4, dtype="f4")
        self.behind = context.texture(size, 2, dtype="f4")
        self.scratch = context.texture(size, 1, dtype="f4")
        self.occluders = device.gl.float_depth_texture(size, 1)
        for texture in (self.light, self.behind, self.scratch):
            texture.filter = moderngl.NEAREST, moderngl.NEAREST

        self.light_target = context.framebuffer(self.light, self.occluders)
        self.scratch_target = context.framebuffer(self.scratch, self.occluders)
        self.occluder_target = context.framebuffer(depth_attachment=self.occluders)
        self._behind_target = context.framebuffer(self.behind)
        self._scratch_alone = context.framebuffer(self.scratch)
        self._load_target = context.framebuffer([self.light, self.behind])
        self._cell_target = context.framebuffer(context.texture(self.grid.size, 4, dtype="f4"))

    def use(self, framebuffer: moderngl.Framebuffer, cells: Rectangle | None = None) -> None:
        """Draw to a framebuffer, within the region or within some of its cells."""
        framebuffer.use()
        framebuffer.scissor = self.grid.in_pixels(cells or self.region)

    def load(self, scene: Target, sample: int) -> None:
        """Start from one sample of the opaque scene."""
        self.use(self._load_target)
        self._device.context.enable_only(moderngl.NOTHING)
        scene.light.use(Unit.LIGHT)
        scene.depth.use(Unit.OPAQUE_DEPTH)
        with self._device.blending(moderngl.ONE, moderngl.ZERO):  # dual-source factors allow only one attachment
            self._device.fill_viewport(LOAD_SAMPLE, {"SAMPLES": scene.samples}, u_sample=sample)
        self._occlude_blended(depth_func="1")  # moderngl's name for GL_ALWAYS

    def store(self, scene: Target, sample: int) -> None:
        """Put the finished light back into that sample."""
        self.use(scene.framebuffer)
        self._device.context.enable_only(moderngl.NOTHING)
        self.light.use(Unit.PICTURE)
        with self._device.gl.only_sample(sample):
            self._device.fill_viewport(STORE_SAMPLE, {}, u_region=self.grid.in_pixels(self.region))
        scene.framebuffer.scissor = (0, 0, *self.grid.picture_size)

    def clear_scratch(self, value: float, cells: Rectangle | None = None) -> None:
        self._scratch_alone.clear(value, viewport=self.grid.in_pixels(cells or self.region))

    def advance_to_scratch(self, cells: Rectangle | None = None, occlude: bool = True) -> None:
        """Record that each pixel is now blended up to the depth that `scratch` holds.

        With `occlude` the depth test throws out what is blended, too.
        """
        self.use(self._behind_target, cells)
        self._device.context.enable_only(moderngl.BLEND)
        self.scratch.use(Unit.PICTURE)
        with self._device.blending(moderngl.ONE, moderngl.ONE, equation=moderngl.MAX):
            self._device.fill_viewport(ADVANCE, {})
        if occlude:
            self._occlude_blended(">", cells)

    def summarize(self, texture: moderngl.Texture) -> CellSummary:
        self._cell_target.use()
        self._cell_target.scissor = self.region
        self._device.context.enable_only(moderngl.NOTHING)
        texture.use(Unit.PICTURE)
        self._device.fill_viewport(SUMMARIZE_CELLS, {"CELL_SIZE": self.grid.cell_size})
        read = self._cell_target.read(self.region, components=4, dtype="f4")
        cells = np.zeros((*self.grid.size[::-1], 4), np.float32)
        cells[self.region.slices] = np.frombuffer(read, np.float32).reshape(self.region.height, self.region.width, 4)
        return CellSummary(cells[..., 0], cells[..., 1], cells[..., 2])

    def _occlude_blended(self, depth_func: str, cells: Rectangle | None = None) -> None:
        context = self._device.context
        self.use(self.occluder_target, cells)
        context.enable_only(moderngl.DEPTH_TEST)
        context.depth_func = depth_func
        self.behind.use(Unit.BEHIND)
        self._device.fill_viewport(OCCLUDE_BLENDED, MARGINS)
        context.depth_func = ">="


def canvas_for(device: Device, scene: Target) -> Canvas:
    """It is made when it is first needed, and lives as long as the scene's target."""
    return device.cached_resource(scene, "canvas", lambda: Canvas(device, scene.light.size))
