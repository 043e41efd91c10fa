"""What is drawn on the tone-mapped picture: heatmaps, legends and labels."""

import moderngl
import numpy as np

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.gpu.programs import fullscreen
from viewer.rendering.hud.captions import caption_height
from viewer.rendering.hud.legend import is_light, themed
from viewer.scene.material import Image

PICTURE = fullscreen("post/picture.frag")

#: The blend factors that lay a picture over another, and keep the alpha of the one below.
OVER = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE)
LEGEND_MARGIN = 14
_WHITE, _BLACK = (Image(np.array([[[grey, grey, grey, 255]]], np.uint8)) for grey in (240, 30))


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
    _draw_wipe(device, frame)
    _draw_legends(device, frame, legends)
    for image, left, top in frame.sprites:
        height, width = image.pixels.shape[:2]
        draw_image(device, themed(image, frame.state.background), (left, frame.size[1] - top - height, width, height))


def _draw_legends(device: Device, frame: Frame, legends: list[Image]) -> None:
    """Stacked from the bottom left corner, above the caption."""
    margin = round(LEGEND_MARGIN * frame.scale)
    bottom = margin + caption_height(frame)
    for legend in legends:
        height, width = legend.pixels.shape[:2]
        draw_image(device, themed(legend, frame.state.background), (margin, bottom, width, height))
        bottom += height + margin // 2


def _draw_wipe(device: Device, frame: Frame) -> None:
    """The dividing line, with a name on each side at the top."""
    if not frame.wipe_labels:
        return
    width, height = frame.size
    margin = round(LEGEND_MARGIN * frame.scale)
    middle = round(frame.state.ordering.wipe * width)
    half_line = max(round(frame.scale), 1)
    line = _BLACK if is_light(frame.state.background) else _WHITE
    draw_image(device, line, (middle - half_line, 0, 2 * half_line, height))
    for label, on_left in zip(frame.wipe_labels, (True, False), strict=True):
        label_height, label_width = label.pixels.shape[:2]
        left = middle - margin - label_width if on_left else middle + margin
        viewport = (left, height - margin - label_height, label_width, label_height)
        draw_image(device, themed(label, frame.state.background), viewport)
