"""Where a picture differs from its reference."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.hud.colormaps import from_hex
from viewer.rendering.hud.legend import draw_label
from viewer.scene.material import Image

TOLERANCE = 5  # of 255, in any channel
MARK = (255, 40, 120, 255)


class Difference(NamedTuple):
    image: Image
    wrong: int
    covered: int  # the pixels that are not background

    @property
    def share(self) -> float:
        return self.wrong / max(self.covered, 1)

    def legend(self, scale: float) -> Image:
        return draw_label(f"{self.share:.2%} of the scene's pixels differ from the exact order", scale)


def mark_differences(tested: Array, reference: Array, background: str) -> Difference:
    """The reference in dim grey, with the wrong pixels lit."""
    gap = np.maximum(tested, reference) - np.minimum(tested, reference)
    wrong = _in_any_channel(gap > TOLERANCE)
    covered = wrong | _in_any_channel(reference != np.rint(255 * from_hex(background)).astype(np.uint8))
    marked = np.full((*wrong.shape, 4), 255, np.uint8)
    marked[..., :3] = (reference[..., 0] // 8 + reference[..., 1] // 4 + reference[..., 2] // 8)[..., None]
    marked[wrong] = MARK
    return Difference(Image(marked), int(wrong.sum()), int(covered.sum()))


def _in_any_channel(mask: Array) -> Array:
    return np.asarray(mask[..., 0] | mask[..., 1] | mask[..., 2])
