"""Turns a `Frame` into pixels, by running the passes in order.

Most frames are drawn in one go. One whose transparency is sorted at each pixel can take seconds, so the window draws
it a step at a time with `begin` and `advance`, and shows a preview meanwhile.
"""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame, Order, TransparentDrawList
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.draw_batches import BatchRenderer
from viewer.rendering.gpu.framebuffers import Targets
from viewer.rendering.image_diff import Difference, mark_differences
from viewer.rendering.misordered import Culprit, culprit_labels, find_culprits
from viewer.rendering.passes.debug_draw import draw_debug
from viewer.rendering.passes.face_colors import draw_face_colors
from viewer.rendering.passes.ground_grid import draw_ground_grid
from viewer.rendering.passes.highlight import draw_highlights
from viewer.rendering.passes.hud import OVER, draw_hud, draw_image
from viewer.rendering.passes.opaque import draw_opaque
from viewer.rendering.passes.pick import Picked, pick
from viewer.rendering.passes.refraction import draw_refraction
from viewer.rendering.passes.tonemap import tone_map
from viewer.rendering.passes.transparent import draw_transparent
from viewer.rendering.per_pixel.layer_counts import LayerCounts, count_layers
from viewer.rendering.preview import preview_of
from viewer.rendering.shadows.prepare import with_shadowing
from viewer.scene.material import Image


class Picture(NamedTuple):
    """A drawn frame. It is good until another of the same size is drawn."""

    texture: moderngl.Texture
    framebuffer: moderngl.Framebuffer
    # What was measured, if the frame asked for it.
    difference: Difference | None = None
    culprits: Sequence[Culprit] = ()
    layers: LayerCounts | None = None

    def pixels(self) -> Array:
        return read_pixels(self.framebuffer)


Result = TypeVar("Result")
#: Drawing that is under way. It yields between steps, and returns its result.
Steps = Generator[None, None, Result]


class Renderer:
    def __init__(self, context: moderngl.Context) -> None:
        self.device = Device(context)
        self._targets: dict[tuple[tuple[int, int], int, bool], Targets] = {}  # by size, samples and whether a preview

    def draw(self, frame: Frame, anti_aliased: bool = True) -> Picture:
        return self.finish(self.begin(frame, anti_aliased))

    def begin(self, frame: Frame, anti_aliased: bool = True) -> Steps[Picture]:
        """Steps for `advance`. Previews and picks may come between them, but drawing another frame spoils them."""
        # Frames with and without anti-aliasing take turns, so the targets of both are kept until the size changes.
        sizes = {frame.size, *(inset.frame.size for inset in frame.insets)}
        self._targets = {key: targets for key, targets in self._targets.items() if targets.size in sizes}
        self.device.draw_calls = 0
        return self._draw(frame, anti_aliased, preview=False)

    def advance(self, steps: Steps[Result], seconds: float) -> Result | None:
        """Take at least one step, and more until some time has passed. Returns the result once there is one."""
        deadline = time.perf_counter() + seconds
        with self._drawing():
            try:
                next(steps)
                while time.perf_counter() < deadline:
                    next(steps)
            except StopIteration as finished:
                result: Result = finished.value
                return result
        return None

    def finish(self, steps: Steps[Result]) -> Result:
        result = self.advance(steps, math.inf)
        assert result is not None
        return result

    def draw_preview(self, frame: Frame) -> Picture:
        """A quick picture with the usual sort by triangle, labelled as a draft."""
        return self.finish(self._draw(preview_of(frame), anti_aliased=False, preview=True))

    def pick(self, frame: Frame, x: float, y: float) -> Picked | None:
        """The position runs from -1 to 1 each way, with y upwards."""
        frame, across, down = frame.innermost((1 + x) / 2, (1 - y) / 2)
        with self._drawing():
            return pick(self.device, frame, 2 * across - 1, 1 - 2 * down)

    def depth_of(self, frame: Frame) -> Array:
        """The reversed depth that a frame's overlays are tested against, at each pixel, top row first."""
        targets = self._targets_for(frame.size, 1, preview=False)
        painted = frame.transparent if frame.transparent.order is Order.PAINTED else TransparentDrawList()
        with self._drawing():
            for _ in self._draw_scene(frame, painted, targets):
                pass
            targets.scene.framebuffer.use()
            return self.device.gl.read_depth()[::-1]

    def _draw(self, frame: Frame, anti_aliased: bool, preview: bool) -> Steps[Picture]:
        device = self.device
        ordering = frame.state.ordering
        inset_images = []
        for inset in frame.insets:
            inset_images.append((yield from self._image_of(inset.frame, anti_aliased, preview)))

        # Errors and layers are counted for whole pixels.
        counts_pixels = ordering.difference or ordering.layers
        targets = self._targets_for(
            frame.size, frame.state.samples if anti_aliased and not counts_pixels else 1, preview
        )
        # A draft has to be quick, so it goes without shadows as it does without anti-aliasing.
        if anti_aliased and frame.wants_shadowing:
            frame = yield from with_shadowing(device, frame, targets)
        picture = Picture(targets.picture, targets.screen)
        fullscreen_image = frame.fullscreen_image
        legends: list[Image] = []
        if fullscreen_image and not frame.shapes:
            targets.screen.clear(alpha=1.0)  # blending keeps the alpha that it finds, and a new texture has none
        elif ordering.layers and not (fullscreen_image or frame.hide_scene):
            yield from self._draw_scene(frame, TransparentDrawList(), targets)
            layers = count_layers(device, frame, frame.transparent.of_parts(frame.batches.shown), targets.scene)
            picture = picture._replace(layers=layers)
            fullscreen_image = layers.image(picture.pixels(), frame.state.background)
            legends = [layers.legend(frame.scale)]
        elif frame.comparison and ordering.difference:
            difference, culprits = yield from self._find_errors(frame, frame.comparison, targets)
            picture = picture._replace(difference=difference, culprits=culprits)
            fullscreen_image = difference.image
            legends = [*culprit_labels(culprits, frame.scale), difference.legend(frame.scale)]
        else:
            yield from self._draw_scene(frame, frame.transparent, targets)
            if frame.comparison:
                yield from self._draw_scene(frame, frame.comparison, targets, left=round(ordering.wipe * frame.size[0]))

        targets.screen.use()
        device.context.enable_only(moderngl.BLEND)
        with device.blending(*OVER):
            if fullscreen_image:
                draw_image(device, fullscreen_image, (0, 0, *frame.size))
            for shapes in frame.shapes:
                draw_debug(device, frame, shapes, targets.scene)
            for image, (inner, left, top) in zip(inset_images, frame.insets, strict=True):
                draw_image(device, image, (left, frame.size[1] - top - inner.size[1], *inner.size))
            draw_hud(device, frame, [*frame.legends, *legends] if frame.state.legend else [])
        return picture

    def _find_errors(
        self, frame: Frame, exact: TransparentDrawList, targets: Targets
    ) -> Steps[tuple[Difference, Sequence[Culprit]]]:
        """Draw the frame's own order and the exact one, and see where they differ."""
        yield from self._draw_scene(frame, frame.transparent, targets)
        tested = read_pixels(targets.screen)
        yield from self._draw_scene(frame, exact, targets)
        difference = mark_differences(tested, read_pixels(targets.screen), frame.state.background)
        if frame.transparent.sorted_per_pixel or not frame.transparent.triangles:
            return difference, ()
        targets.scene.framebuffer.use()
        opaque_depth = self.device.gl.read_depth()[::-1]
        return difference, find_culprits(frame, frame.transparent.triangles, opaque_depth, difference.is_wrong)

    def _draw_scene(
        self, frame: Frame, transparent: TransparentDrawList, targets: Targets, left: int = 0
    ) -> Iterator[None]:
        """Draw the scene in linear light, and tone-map it on to the screen from a column rightwards."""
        device = self.device
        batches = BatchRenderer(device, frame, frame.camera.projection(frame.aspect))
        draw_opaque(device, frame, batches, targets.scene)
        for face_colors in frame.face_colors:
            draw_face_colors(device, frame, face_colors)
        if frame.grid:
            draw_ground_grid(device, frame, frame.grid)
        if not frame.hide_scene:
            transparent = transparent.of_parts(frame.batches.shown)
            if transparent.triangles and transparent.order is not Order.PAINTED and frame.state.channel == "shaded":
                draw_refraction(device, transparent.triangles, batches, targets)
            yield from draw_transparent(device, frame, transparent, batches, targets.scene)
        draw_highlights(device, frame, batches, targets)
        tone_map(device, frame, targets.scene, targets.screen, left)

    def _image_of(self, frame: Frame, anti_aliased: bool, preview: bool) -> Steps[Image]:
        """An inset's picture, which is kept for as long as its frame is."""
        images: dict[bool, Image] = self.device.cached_resource(frame, "images", dict)
        if anti_aliased not in images:
            picture = yield from self._draw(frame, anti_aliased, preview)
            words = np.frombuffer(picture.framebuffer.read(components=4), np.uint32) | np.uint32(0xFF000000)
            images[anti_aliased] = Image(words.view(np.uint8).reshape(*frame.size[::-1], 4)[::-1])
        return images[anti_aliased]

    def _targets_for(self, size: tuple[int, int], wanted_samples: int, preview: bool) -> Targets:
        allowed = min(wanted_samples, max(self.device.context.max_samples, 1))
        samples = 1 << (allowed.bit_length() - 1)  # drivers offer powers of two
        if (size, samples, preview) not in self._targets:
            self._targets[size, samples, preview] = Targets(self.device, size, samples)
        return self._targets[size, samples, preview]

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        """The state that every pass may assume and has to leave, since the panels draw with the same context."""
        device = self.device
        device.context.gc()
        device.context.depth_func = ">="
        device.reset_blending()
        try:
            with device.gl.zero_to_one_depth():
                yield
        finally:
            device.gl.clip(False)
            device.context.enable_only(moderngl.NOTHING)


def read_pixels(framebuffer: moderngl.Framebuffer) -> Array:
    """(height, width, 3) bytes, top row first."""
    rgba = np.frombuffer(framebuffer.read(components=4), np.uint8).reshape(*framebuffer.size[::-1], 4)[::-1]
    return np.stack([rgba[..., channel] for channel in range(3)], axis=2)  # NumPy copies rows of three slowly
