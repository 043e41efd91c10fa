"""Turns a `Frame` into pixels."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame, TransparentDrawList
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Target, Targets
from viewer.rendering.image_diff import Difference, mark_differences
from viewer.rendering.passes.debug_draw import draw_debug
from viewer.rendering.passes.depth_peeling import draw_peeled
from viewer.rendering.passes.face_colors import draw_face_colors
from viewer.rendering.passes.highlight import draw_highlights
from viewer.rendering.passes.hud import OVER, draw_hud, draw_image
from viewer.rendering.passes.opaque import draw_opaque
from viewer.rendering.passes.pick import Picked, pick
from viewer.rendering.passes.refraction import draw_refraction
from viewer.rendering.passes.tonemap import tone_map
from viewer.rendering.passes.transparent import draw_in_order, paint_in_order
from viewer.scene.material import Image


class Renderer:
    def __init__(self, context: moderngl.Context) -> None:
        self.device = Device(context)
        self.difference: Difference | None = None  # of the last frame, if it asked for one
        self.picture: moderngl.Texture | None = None  # the last frame drawn
        self._targets: dict[tuple[tuple[int, int], int], Targets] = {}  # by size and samples

    def draw(self, frame: Frame, draft: bool = False) -> moderngl.Framebuffer:
        """The framebuffer holds the picture until the next call. A draft goes without anti-aliasing."""
        # Drafts and finished frames take turns, so the targets of both are kept until the size changes.
        sizes = {frame.size, *(inset.frame.size for inset in frame.insets)}
        self._targets = {key: each for key, each in self._targets.items() if each.size in sizes}
        self.device.draw_calls, self.difference = 0, None
        with self._drawing():
            targets = self._draw(frame, draft)
        self.picture = targets.picture
        return targets.screen

    def pick(self, frame: Frame, x: float, y: float) -> Picked | None:
        """The position runs from -1 to 1 each way, with y upwards."""
        frame, across, down = frame.innermost((1 + x) / 2, (1 - y) / 2)
        with self._drawing():
            return pick(self.device, frame, 2 * across - 1, 1 - 2 * down)

    def _draw(self, frame: Frame, draft: bool) -> Targets:
        device, state = self.device, frame.state
        insets = [self._image_of(inset.frame, draft) for inset in frame.insets]
        targets = self._targets_for(frame.size, 1 if draft or state.ordering.difference else frame.state.samples)
        fullscreen_image, legends, scene = frame.fullscreen_image, frame.legends, targets.scene
        if not fullscreen_image or frame.shapes:
            scene = self._draw_scene(frame, frame.layers, targets)
        else:
            targets.screen.clear(alpha=1.0)  # blending keeps the alpha that it finds, and a new texture has none
        if frame.comparison_order and state.ordering.difference:
            tested = read_pixels(targets.screen)
            self._draw_scene(frame, frame.comparison_order, targets)
            self.difference = mark_differences(tested, read_pixels(targets.screen), frame.state.background)
            fullscreen_image = self.difference.image
            if frame.state.legend:
                legends = [*legends, self.difference.legend(frame.scale)]
        elif frame.comparison_order:
            self._draw_scene(frame, frame.comparison_order, targets, left=round(state.ordering.wipe * frame.size[0]))
        targets.screen.use()
        device.context.enable_only(moderngl.BLEND)
        device.context.blend_func = OVER
        if fullscreen_image:
            draw_image(device, fullscreen_image, (0, 0, *frame.size))
        for shapes in frame.shapes:
            draw_debug(device, frame, shapes, scene)
        for image, (inner, left, top) in zip(insets, frame.insets, strict=True):
            draw_image(device, image, (left, frame.size[1] - top - inner.size[1], *inner.size))
        draw_hud(device, frame, legends)
        return targets

    def _image_of(self, frame: Frame, draft: bool) -> Image:
        def drawn() -> Image:
            pixels = np.frombuffer(self._draw(frame, draft).screen.read(components=4), np.uint32) | np.uint32(
                0xFF000000
            )
            return Image(pixels.view(np.uint8).reshape(*frame.size[::-1], 4)[::-1])

        return self.device.cached_resource(frame, ("image", draft, frame.clear_color), drawn)

    def _draw_scene(self, frame: Frame, layers: TransparentDrawList | None, targets: Targets, left: int = 0) -> Target:
        """Draw the scene, and develop it onto the screen from a column rightwards. Returns where its depth is."""
        device, target = self.device, targets.scene
        surfaces = BatchRenderer(device, frame, frame.camera.projection(frame.aspect))
        layers = None if frame.hide_scene else layers
        peeling = layers.peel if layers else bool(frame.blended_points_and_lines) and not frame.hide_scene
        draw_opaque(
            device,
            frame,
            surfaces,
            target,
            frame.batches.solid if frame.hide_scene else frame.blended_points_and_lines * peeling,
        )
        for tint in frame.face_colors:
            draw_face_colors(device, frame, tint)
        if layers and not layers.painted and frame.state.channel == "shaded":
            draw_refraction(device, layers, surfaces, targets)
        if peeling:
            target = draw_peeled(device, frame, layers, surfaces, targets)
        elif layers:
            (paint_in_order if layers.painted else draw_in_order)(device, layers, surfaces, target)
        draw_highlights(device, frame, surfaces, target)
        tone_map(device, frame, target, targets.screen, left)
        return target

    def _targets_for(self, size: tuple[int, int], wanted_samples: int) -> Targets:
        samples = 1 << min(wanted_samples, max(self.device.context.max_samples, 1)).bit_length() - 1
        if (size, samples) not in self._targets:
            self._targets[size, samples] = Targets(self.device, size, samples)
        return self._targets[size, samples]

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        self.device.context.gc()
        try:
            with self.device.gl.zero_to_one_depth():
                yield
        finally:
            self.device.gl.clip(False)
            self.device.context.enable_only(moderngl.NOTHING)


def read_pixels(framebuffer: moderngl.Framebuffer) -> Array:
    """(height, width, 3) bytes, top row first."""
    rgba = np.frombuffer(framebuffer.read(components=4), np.uint8).reshape(*framebuffer.size[::-1], 4)[::-1]
    return np.stack([rgba[..., channel] for channel in range(3)], axis=2)  # NumPy copies rows of three slowly
