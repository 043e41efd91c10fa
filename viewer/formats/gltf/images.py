"""PNG, JPEG, WebP and KTX2 pictures, as RGBA bytes."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.threads import parallel_map
from viewer.formats.gltf import limits
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.decoders import decoding
from viewer.formats.gltf.uris import read_uri
from viewer.scene.material import Image

KTX2_MAGIC = b"\xabKTX 20\xbb"
#: An image this large keeps its compressed bytes, so that it can free its pixels once the GPU has them.
LARGE_IMAGE_BYTES = 1 << 20


class _Opened(NamedTuple):
    """A picture whose size is known and whose pixels are not yet decoded."""

    width: int
    height: int
    decode: Callable[[], Array]


def read_images(source: Source, wanted: Iterable[int]) -> dict[int, Image]:
    """Those of the wanted images that can be read, by index. The others get a note."""
    opened = {}
    for index in sorted(wanted):
        with source.faults.costing("texture"):
            opened[index] = _open(source, index)

    def decode(index: int) -> Image | None:
        with source.faults.costing("texture"), decoding(f"images[{index}]"):
            picture, encoded = opened.pop(index)  # the decoder's own copy of the pixels goes with it
            pixels = picture.decode()
            if pixels.nbytes < max(LARGE_IMAGE_BYTES, 2 * len(encoded)):
                return Image(pixels)
            return Image(pixels, partial(_decode_again, bytes(encoded)))
        return None

    indices = list(opened)
    return {index: image for index, image in zip(indices, parallel_map(decode, indices), strict=True) if image}


def _open(source: Source, index: int) -> tuple[_Opened, memoryview]:
    """The picture, and its bytes in the file."""
    image, where = source.gltf.images[index], f"images[{index}]"
    if image.buffer_view is not None:
        data = source.view(image.buffer_view, f"{where}.bufferView")
    elif image.uri:
        data = read_uri(image.uri, source.folder, f"{where}.uri")
    else:
        raise SapwoodError(f"{where} has neither a uri nor a bufferView")
    with decoding(where):
        opened = _opened(data, where)
    limits.check(max(opened.width, opened.height), limits.IMAGE_SIDE, f"{where}: pixels on a side")
    source.budget.spend(opened.width * opened.height * 4, where)
    return opened, data


def _decode_again(encoded: bytes) -> Array:
    return _opened(memoryview(encoded), "an image").decode()


def _opened(data: memoryview, where: str) -> _Opened:
    return _open_ktx2(bytes(data)) if data[: len(KTX2_MAGIC)] == KTX2_MAGIC else _open_with_pillow(data, where)


def _open_ktx2(data: bytes) -> _Opened:
    import opengl_basisu

    texture = opengl_basisu.Texture(data)
    shape = (texture.height, texture.width, 4)
    return _Opened(texture.width, texture.height, lambda: texture.transcode("rgba8").data.reshape(shape))


def _open_with_pillow(data: memoryview, where: str) -> _Opened:
    from viewer.formats.gltf.pictures import Picture  # a file without textures need not wait for Pillow

    picture = Picture(data, where)
    return _Opened(picture.width, picture.height, picture.decode)
