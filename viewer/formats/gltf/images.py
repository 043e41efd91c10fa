"""PNG, JPEG, WebP and KTX2 pictures, as RGBA bytes."""

import io
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.threads import parallel_map
from viewer.formats.gltf import limits
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.decoders import decoding
from viewer.formats.gltf.uris import read_uri
from viewer.scene.material import Image

KTX2_MAGIC = b"\xabKTX 20\xbb"
#: The spec's formats, and those that converters leave in place. Pillow's others can start external programs.
PILLOW_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TGA")


class _Opened(NamedTuple):
    """A picture whose size is known and whose pixels are not yet decoded."""

    width: int
    height: int
    decode: Callable[[], Array]


def read_images(source: Source, wanted: Iterable[int]) -> dict[int, Image]:
    """Those of the wanted images that can be read, by index. The others get a note."""
    opened = {}
    for index in sorted(wanted):
        try:
            opened[index] = _open(source, index)
        except limits.PastLimit:
            raise
        except SapwoodError as error:
            source.notes.append(f"texture left out: {error}")

    def decode(index: int) -> Image | None:
        try:
            with decoding(f"images[{index}]"):
                return Image(opened[index].decode())
        except SapwoodError as error:
            source.notes.append(f"texture left out: {error}")
            return None

    return {index: image for index, image in zip(opened, parallel_map(decode, list(opened)), strict=True) if image}


def _open(source: Source, index: int) -> _Opened:
    image, where = source.gltf.images[index], f"images[{index}]"
    if image.buffer_view is not None:
        data = bytes(source.view(image.buffer_view, f"{where}.bufferView"))
    elif image.uri:
        data = bytes(read_uri(image.uri, source.folder, f"{where}.uri"))
    else:
        raise SapwoodError(f"{where} has neither a uri nor a bufferView")
    with decoding(where):
        opened = _open_ktx2(data) if data.startswith(KTX2_MAGIC) else _open_with_pillow(data, where)
    limits.check(max(opened.width, opened.height), limits.IMAGE_SIDE, f"{where}: pixels on a side")
    source.budget.spend(opened.width * opened.height * 4, where)
    return opened


def _open_ktx2(data: bytes) -> _Opened:
    import opengl_basisu

    texture = opengl_basisu.Texture(data)
    shape = (texture.height, texture.width, 4)
    return _Opened(texture.width, texture.height, lambda: texture.transcode("rgba8").data.reshape(shape))


def _open_with_pillow(data: bytes, where: str) -> _Opened:
    import PIL.Image

    if PIL.Image.MAX_IMAGE_PIXELS:  # Pillow's own guard is lower than the limit that Sapwood states
        PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, limits.IMAGE_SIDE**2)
    try:
        picture = PIL.Image.open(io.BytesIO(data), formats=PILLOW_FORMATS)
    except PIL.UnidentifiedImageError:
        raise SapwoodError(f"{where} is not a PNG, JPEG, WebP or KTX2 picture") from None
    except PIL.Image.DecompressionBombError:
        raise limits.PastLimit(f"{where}: pixels on a side are past the limit of {limits.IMAGE_SIDE:,}") from None

    def decode() -> Array:
        if picture.mode.startswith("I"):  # Pillow would clip 16-bit greys, not scale them
            return np.asarray(PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8)).convert("RGBA"))
        return np.asarray(picture.convert("RGBA"))

    return _Opened(picture.width, picture.height, decode)
