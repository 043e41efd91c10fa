"""What is drawn on the tone-mapped picture: heatmaps, legends and labels."""

from collections.abc import Iterator
from typing import NamedTuple

import moderngl
import numpy as np

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.hud.legend import is_light, themed
from viewer.scene.material import Image

PICTURE = fullscreen("post/picture.frag")

#: The blend factors that lay a picture over another, and keep the alpha of the one below.
OVER = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE)
LEGEND_MARGIN = 14
_WHITE, _BLACK = (Image(np.array([[[grey, grey, grey, 255]]], np.uint8)) for grey in (240, 30))


class Placed(NamedTuple):
    """A picture and the rectangle that it fills, in pixels from the top left."""

    image: Image
    left: int
    top: int
    width: int
    height: int


def draw_image(device: Device, image: Image, viewport: tuple[int, int, int, int]) -> None:
    def upload() -> moderngl.Texture:
        texture = device.context.texture(image.pixels.shape[1::-1], 4, np.ascontiguousarray(image.pixels))
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture

    device.cached_resource(image, "picture", upload).use(Unit.PICTURE)
    whole = device.context.viewport
    device.context.viewport = viewport
    device.fill_viewport(PICTURE, {})
    device.context.viewport = whole


def draw_hud(device: Device, frame: Frame, legends: list[Image]) -> None:
    for image, left, top, width, height in hud_layout(frame, legends):
        draw_image(device, image, (left, frame.size[1] - top - height, width, height))


def hud_layout(frame: Frame, legends: list[Image]) -> Iterator[Placed]:
    """Everything that is laid over a frame, from the lowest up."""
    yield from _wipe(frame)
    yield from _stacked_legends(frame, legends)
    for image, left, top in frame.sprites:
        yield Placed(themed(image, frame.state.background), left, top, *image.size)


def _stacked_legends(frame: Frame, legends: list[Image]) -> Iterator[Placed]:
    """From the bottom left corner, above the caption."""
    margin = round(LEGEND_MARGIN * frame.scale)
    # The camera's room also holds for each half of a comparison, which the whole picture's caption covers.
    bottom = round(frame.size[1] * frame.camera.room.height) - margin
    for legend in legends:
        width, height = legend.size
        yield Placed(themed(legend, frame.state.background), margin, bottom - height, width, height)
        bottom -= height + margin // 2


def _wipe(frame: Frame) -> Iterator[Placed]:
    """The dividing line, with a name on each side at the top."""
    if not frame.wipe_labels:
        return
    width, height = frame.size
    margin = round(LEGEND_MARGIN * frame.scale)
    middle = round(frame.state.ordering.wipe * width)
    half_line = max(round(frame.scale), 1)
    line = _BLACK if is_light(frame.state.background) else _WHITE
    yield Placed(line, middle - half_line, 0, 2 * half_line, height)
    for label, on_left in zip(frame.wipe_labels, (True, False), strict=True):
        left = middle - margin - label.size[0] if on_left else middle + margin
        yield Placed(themed(label, frame.state.background), left, margin, *label.size)
