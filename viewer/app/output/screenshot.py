"""A frame as pixels to keep, with or without its background."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.base.arrays import Array
from viewer.base.files import atomic_write
from viewer.rendering.frame import Frame
from viewer.rendering.renderer import Renderer, Steps

_ROWS_AT_ONCE = 256


def still(renderer: Renderer, frame: Frame) -> Array:
    """sRGB bytes, top row first: RGB, or with the `alpha` setting RGBA."""
    return renderer.finish(begin_still(renderer, frame))


def begin_still(renderer: Renderer, frame: Frame) -> Steps[Array]:
    """The same, a step at a time."""
    if not frame.state.presentation.alpha:
        return (yield from renderer.begin(frame)).pixels()
    on_black = (yield from renderer.begin(_over(frame, "000000"))).pixels()
    on_white = (yield from renderer.begin(_over(frame, "ffffff"))).pixels()
    bands = [slice(top, top + _ROWS_AT_ONCE) for top in range(0, len(on_black), _ROWS_AT_ONCE)]
    return np.concatenate([_matte(on_black[rows], on_white[rows]) for rows in bands])


def save_png(pixels: Array, path: Path) -> None:
    from PIL import Image

    with atomic_write(path) as file:
        Image.fromarray(pixels).save(file, "PNG", compress_level=3)


def _over(frame: Frame, color: str) -> Frame:
    """A map has a colour of its own, and stays opaque."""
    insets = tuple(inset._replace(frame=_over(inset.frame, color)) for inset in frame.insets)
    return replace(frame, clear_color=frame.clear_color or color, insets=insets)


def _matte(on_black: Array, on_white: Array) -> Array:
    """Triangulation matting (Smith and Blinn, 1996): what the two pictures differ by is what shows through.

    Slides blend encoded values, so alpha is found in those. The result is the first picture when laid over black. One
    alpha cannot tint what is behind it, so over white it is the second only where all colours are dimmed alike.
    """
    black = on_black.astype(np.float32)
    alpha = np.maximum(255 - (on_white - black).mean(axis=2, keepdims=True), black.max(axis=2, keepdims=True))
    alpha = alpha.clip(0, 255).round()
    return np.dstack([(255 * black / np.maximum(alpha, 1)).round(), alpha]).astype(np.uint8)
