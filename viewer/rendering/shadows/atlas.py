"""Draws shadow maps into the cells of one texture, so that any number of lights take a single sampler."""

import math
import weakref
from collections.abc import Hashable, Iterator
from dataclasses import replace

import moderngl

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.programs import SurfaceShader
from viewer.rendering.shadows.light_views import LightView

CASTER = SurfaceShader("shadows/caster.frag", reads_material=True)

LARGEST_ATLAS = 4096


class ShadowAtlas:
    """A map is kept until the scene or its light changes, so an orbit draws none."""

    def __init__(self, device: Device, largest_cell: int) -> None:
        self._device = device
        self._largest_cell = largest_cell
        self._count = 0
        self._columns = 1
        self._drawn: dict[int, Hashable] = {}  # what each cell holds
        self.side = 0  # of a cell, in texels

    def corner(self, cell: int) -> tuple[int, int]:
        row, column = divmod(cell, self._columns)
        return column * self.side, row * self.side

    def update(self, frame: Frame, views: list[LightView]) -> Iterator[None]:
        """Draw the maps that are out of date, and yield after each."""
        if len(views) != self._count:
            self._allocate(len(views))
        casters = _casters_of(frame)
        for cell, view in enumerate(views):
            if self._drawn.get(cell) != (casters, view.identity):
                self._draw_cell(frame, cell, view)
                self._drawn[cell] = casters, view.identity
                yield

    def _allocate(self, count: int) -> None:
        context = self._device.context
        self._count = count
        self._columns = math.ceil(math.sqrt(count))
        self._drawn.clear()
        largest = min(LARGEST_ATLAS, context.info["GL_MAX_TEXTURE_SIZE"])
        self.side = min(self._largest_cell, largest // self._columns)
        size = self._columns * self.side, math.ceil(count / self._columns) * self.side
        self.texture = context.texture(size, 4, dtype="nu2")
        self.texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self.framebuffer = context.framebuffer(self.texture, self._device.gl.float_depth_texture(size, 1))

    def _draw_cell(self, frame: Frame, cell: int, view: LightView) -> None:
        left, bottom = self.corner(cell)
        self.framebuffer.use()
        self.framebuffer.clear(alpha=1.0, depth=0.0, viewport=(left, bottom, self.side, self.side))
        side = self.side if len(view.cameras) == 1 else self.side // 3
        for face, camera in enumerate(view.cameras):
            row, column = divmod(face, 3)
            self.framebuffer.viewport = left + column * side, bottom + row * side, side, side
            self._draw_casters(replace(frame, camera=camera), view.depth)

    def _draw_casters(self, frame: Frame, depth: float) -> None:
        device = self._device
        batches = BatchRenderer(device, frame, frame.camera.projection(1.0))
        device.context.enable_only(moderngl.DEPTH_TEST)
        for batch in frame.batches.all:
            if batch.corners == 3:
                batches.draw(batch, CASTER, batches.in_view, u_map_depth=depth, u_translucent=False)
        if frame.batches.transparent is None:
            return
        # The colour channels keep the nearest surface, and alpha multiplies what each surface lets through.
        device.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        factors = moderngl.ONE, moderngl.ONE, moderngl.ZERO, moderngl.SRC_ALPHA
        with device.gl.read_only_depth(), device.blending(*factors, equation=(moderngl.MAX, moderngl.FUNC_ADD)):
            batches.draw(frame.batches.transparent, CASTER, batches.in_view, u_map_depth=depth, u_translucent=True)


def _casters_of(frame: Frame) -> Hashable:
    """Equal for frames whose surfaces are the same. It does not keep a closed scene in memory."""
    geometry = tuple(weakref.ref(each) for each in (frame.pose, *frame.batches.all))
    shown = None if frame.batches.shown is None else frame.batches.shown.tobytes()
    section = None if frame.section is None else frame.section.tobytes()
    return geometry, shown, section
