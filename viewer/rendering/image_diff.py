"""Where a picture differs from its reference."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.hud.colormaps import from_hex
from viewer.rendering.hud.legend import draw_label, is_light
from viewer.scene.material import Image

TOLERANCE = 5  # of 255, in any channel
MARK = (255, 40, 120, 255)


class Difference(NamedTuple):
    image: Image
    is_wrong: Array  # for each pixel, top row first
    covered: int  # the pixels that are not background

    @property
    def wrong(self) -> int:
        return int(np.count_nonzero(self.is_wrong))

    @property
    def share(self) -> float:
        return self.wrong / max(self.covered, 1)

    def legend(self, scale: float) -> Image:
        return draw_label(f"{self.share:.2%} of the scene's pixels differ from the exact order", scale)


def mark_differences(tested: Array, reference: Array, background: str) -> Difference:
    """The reference in dim grey, with the wrong pixels lit."""
    gap = np.maximum(tested, reference) - np.minimum(tested, reference)
    is_wrong = _in_any_channel(gap > TOLERANCE)
    background_color = np.rint(255 * from_hex(background)).astype(np.uint8)
    is_covered = is_wrong | _in_any_channel(reference != background_color)
    marked = dimmed(reference, background)
    marked[is_wrong] = MARK
    return Difference(Image(marked), is_wrong, int(is_covered.sum()))


def dimmed(picture: Array, background: str) -> Array:
    """RGB bytes as opaque RGBA, in a grey of half the contrast. On a light background it fades towards white."""
    grey = np.full((*picture.shape[:2], 4), 255, np.uint8)
    grey[..., :3] = (picture[..., 0] // 8 + picture[..., 1] // 4 + picture[..., 2] // 8)[..., None]
    if is_light(background):
        grey[..., :3] += 128
    return grey


def _in_any_channel(mask: Array) -> Array:
    return np.asarray(mask[..., 0] | mask[..., 1] | mask[..., 2])
