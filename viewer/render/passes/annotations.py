"""What is drawn on the developed picture: heatmaps, legends and labels."""

from typing import Any

import moderngl
import numpy as np

from viewer.render.device import Device, Unit
from viewer.render.frame import Frame
from viewer.scene.material import Image

OVER: Any = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE)
LEGEND_MARGIN = 14
_WHITE = Image(np.array([[[240, 240, 240, 255]]], np.uint8))


def draw_image(device: Device, image: Image, viewport: tuple[int, int, int, int]) -> None:
    def upload() -> moderngl.Texture:
        texture = device.context.texture(image.pixels.shape[1::-1], 4, np.ascontiguousarray(image.pixels))
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture

    device.resident(image, "picture", upload).use(Unit.PICTURE)
    whole, device.context.viewport = device.context.viewport, viewport
    device.fill_viewport("picture.frag", {})
    device.context.viewport = whole


def draw_lettering(device: Device, frame: Frame, legends: list[Image]) -> None:
    _draw_wipe(device, frame)
    _draw_legends(device, legends, frame.scale)
    for image, left, top in frame.stickers:
        height, width = image.pixels.shape[:2]
        draw_image(device, image, (left, frame.size[1] - top - height, width, height))


def _draw_legends(device: Device, legends: list[Image], scale: float) -> None:
    """Stacked from the bottom left corner."""
    bottom = margin = round(LEGEND_MARGIN * scale)
    for legend in legends:
        height, width = legend.pixels.shape[:2]
        draw_image(device, legend, (margin, bottom, width, height))
        bottom += height + margin // 2


def _draw_wipe(device: Device, frame: Frame) -> None:
    """The dividing line, with a name on each side at the top."""
    if not frame.wipe_labels:
        return
    (width, height), margin = frame.size, round(LEGEND_MARGIN * frame.scale)
    middle, half_line = round(frame.state.pane.wipe * width), max(round(frame.scale), 1)
    draw_image(device, _WHITE, (middle - half_line, 0, 2 * half_line, height))
    for label, on_left in zip(frame.wipe_labels, (True, False), strict=True):
        tall, wide = label.pixels.shape[:2]
        draw_image(
            device, label, (middle - margin - wide if on_left else middle + margin, height - margin - tall, wide, tall)
        )
