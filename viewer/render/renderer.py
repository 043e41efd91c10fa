"""Turns a `Frame` into pixels."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.render.device import Device, Unit
from viewer.render.frame import Frame
from viewer.render.passes.annotations import OVER, draw_image, draw_legends, draw_shapes
from viewer.render.passes.markings import draw_markings
from viewer.render.passes.opaque import draw_opaque
from viewer.render.passes.peel import draw_peeled
from viewer.render.passes.pick import Picked, pick
from viewer.render.passes.refraction import draw_refraction
from viewer.render.passes.transparent import draw_in_order
from viewer.render.surfaces import Surfaces
from viewer.render.targets import Target, Targets

MUTING = 0.72


class Renderer:
    def __init__(self, context: moderngl.Context) -> None:
        self.device = Device(context)
        self._targets: Targets | None = None

    def draw(self, frame: Frame) -> moderngl.Framebuffer:
        """The framebuffer holds the picture until the next call."""
        device, targets = self.device, self._targets_for(frame)
        projection = frame.camera.projection(frame.aspect)
        device.draw_calls = 0
        with self._drawing():
            scene = self._draw_scene(frame, projection, targets) if not frame.cover or frame.shapes else targets.scene
            targets.screen.use()
            device.context.enable_only(moderngl.NOTHING)
            if frame.cover:
                draw_image(device, frame.cover, (0, 0, *frame.size))
            else:
                scene.light.use(Unit.LIGHT)
                defines = {"SAMPLES": scene.samples, "TONE_MAP": frame.state.tonemap != "none"}
                device.fill_viewport("develop.frag", defines, u_muting=MUTING if frame.state.pane.overlay else 0.0)
            device.context.enable_only(moderngl.BLEND)
            device.context.blend_func = OVER
            for shapes in frame.shapes:
                draw_shapes(device, frame, shapes, projection, scene)
            draw_legends(device, frame)
        return targets.screen

    @property
    def picture(self) -> moderngl.Texture | None:
        """The last frame drawn."""
        return self._targets.picture if self._targets else None

    def pick(self, frame: Frame, x: float, y: float) -> Picked | None:
        with self._drawing():
            return pick(self.device, frame, x, y)

    def _draw_scene(self, frame: Frame, projection: Array, targets: Targets) -> Target:
        device, target = self.device, targets.scene
        surfaces = Surfaces(device, frame, projection)
        draw_opaque(device, frame, surfaces, target)
        if layers := frame.layers:
            if frame.state.channel == "shaded":
                draw_refraction(device, layers, surfaces, targets)
            if layers.peel:
                target = draw_peeled(device, frame, layers, surfaces, targets)
            else:
                draw_in_order(device, layers, surfaces, target)
        draw_markings(device, frame, surfaces, target)
        return target

    def _targets_for(self, frame: Frame) -> Targets:
        samples = 1 << min(frame.state.samples, max(self.device.context.max_samples, 1)).bit_length() - 1
        if not self._targets or (self._targets.size, self._targets.samples) != (frame.size, samples):
            self._targets = Targets(self.device, frame.size, samples)
        return self._targets

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        self.device.context.gc()
        self.device.gl.precise_depth(True)
        try:
            yield
        finally:
            self.device.gl.precise_depth(False)
            self.device.context.enable_only(moderngl.NOTHING)


def read_pixels(framebuffer: moderngl.Framebuffer) -> Array:
    """(height, width, 3) bytes, top row first."""
    width, height = framebuffer.size
    rgba = np.frombuffer(framebuffer.read(components=4), np.uint8).reshape(height, width, 4)
    return rgba[::-1, :, :3].copy()
