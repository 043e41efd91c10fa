"""A scene's textures: their list, their memory, and small copies to look at."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.textures import has_mipmaps
from viewer.scene.material import Image, Material

_CHECKER_SIDE = 8  # in pixels
_CHECKER_GREYS = np.array([70, 100], np.uint8)


class Use(NamedTuple):
    material: int
    slot: str


class Texture(NamedTuple):
    """One image, however many materials and samplers read it."""

    image: Image
    uses: list[Use]
    nbytes: int  # as RGBA bytes, with the mipmaps if any sampler asks for them


def list_textures(materials: list[Material]) -> list[Texture]:
    """In the order in which the materials first use them. The `texture` setting is a place in this list."""
    uses: dict[Image, list[Use]] = {}
    mipmapped: set[Image] = set()
    for number, material in enumerate(materials):
        for slot, use in material.textures.items():
            uses.setdefault(use.image, []).append(Use(number, slot))
            if has_mipmaps(use.sampler):
                mipmapped.add(use.image)
    return [Texture(image, its_uses, _bytes_of(image, image in mipmapped)) for image, its_uses in uses.items()]


def memory_text(textures: Iterable[Texture]) -> str:
    nbytes = sum(texture.nbytes for texture in textures)
    return f"{nbytes / 1e6:,.1f} MB" if nbytes >= 1e6 else f"{nbytes / 1e3:,.1f} kB"


def fitted(image: Image, room: tuple[int, int]) -> Array:
    """Opaque pixels of the image, as large as fits the room, with a checkerboard behind what is transparent."""
    import PIL.Image

    scale = min(room[0] / image.size[0], room[1] / image.size[1])
    width, height = (max(round(side * scale), 1) for side in image.size)
    source = PIL.Image.fromarray(image.pixels)
    image.release()  # Reading the pixels may have decoded them again, and only the small copy is to be kept.
    resampling = PIL.Image.Resampling.NEAREST if scale > 1 else PIL.Image.Resampling.BOX
    resized = source.resize((width, height), resampling)

    rows, columns = np.indices((height, width)) // _CHECKER_SIDE
    checkerboard = PIL.Image.fromarray(_CHECKER_GREYS[(rows + columns) % 2]).convert("RGBA")
    return np.array(PIL.Image.alpha_composite(checkerboard, resized))


def _bytes_of(image: Image, mipmapped: bool) -> int:
    width, height = image.size
    levels = max(width, height).bit_length() if mipmapped else 1
    return sum(4 * max(width >> level, 1) * max(height >> level, 1) for level in range(levels))
