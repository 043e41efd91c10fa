"""Decodes the picture formats that Pillow reads. Only pixels count: glTF has viewers ignore an image's metadata."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import PIL.ImageFile

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits

#: The spec's formats, and those that converters leave in place. Pillow's others can start external programs.
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TGA")
PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
JPEG_MAGIC = b"\xff\xd8"

_PNG_CHUNK_HEADER = struct.Struct(">I4s")
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
_PNG_DEPTH_AT, _PNG_COLOR_TYPE_AT = 24, 25
_PNG_GREY, _PNG_RGB, _PNG_PALETTE = 0, 2, 3
_PNG_KEY_SIZES = {_PNG_GREY: 2, _PNG_RGB: 6}

_JPEG_SEGMENT_HEADER = struct.Struct(">BBH")
_JPEG_START_OF_SCAN = 0xDA
_JPEG_JFIF = 0xE0
_JPEG_ADOBE = 0xEE
_JPEG_METADATA = {*range(0xE0, 0xF0), 0xFE}  # application segments and comments
#: These two say how the colours are encoded, so they stay if they have their full length.
_JPEG_COLOR_SEGMENT_SIZES = {_JPEG_JFIF: 16, _JPEG_ADOBE: 14}


class Picture:
    """A picture whose size is known and whose pixels are not yet decoded."""

    def __init__(self, data: memoryview, where: str) -> None:
        if PIL.Image.MAX_IMAGE_PIXELS:  # Pillow's own guard is lower than the limit that Sapwood states
            PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, limits.IMAGE_SIDE**2)
        self._data = _without_metadata(data)
        try:
            self._image = self._open()
        except PIL.UnidentifiedImageError:
            raise SapwoodError(f"{where} is not a PNG, JPEG, WebP or KTX2 picture") from None
        except PIL.Image.DecompressionBombError:
            raise limits.PastLimit(f"{where}: pixels on a side are past the limit of {limits.IMAGE_SIDE:,}") from None
        self.width, self.height = self._image.size

    def decode(self) -> Array:
        """RGBA bytes, top row first."""
        key = self._image.info.get("transparency")
        if self._image.mode.startswith("I"):  # Pillow would clip 16-bit greys, not scale them
            return _from_16_bits(np.asarray(self._image)[..., None], key)
        if key is not None and self._image.format == "PNG" and self._data[_PNG_DEPTH_AT] == 16:
            return _from_16_bits(self._png_rgb_16(), key)
        return np.asarray(self._image.convert("RGBA"))

    def _open(self) -> PIL.ImageFile.ImageFile:
        return PIL.Image.open(io.BytesIO(self._data), formats=FORMATS)

    def _png_rgb_16(self) -> Array:
        """Pillow keeps only the high byte of each sample. Told that they are little-endian, it keeps the low one."""
        low = self._open()
        low.tile = [tile._replace(args="RGB;16L") for tile in low.tile]
        return np.asarray(np.asarray(self._image).astype(np.uint16) << 8 | np.asarray(low))


def _from_16_bits(samples: Array, key: int | tuple[int, ...] | None) -> Array:
    """RGBA bytes from grey or RGB samples. The colour key is matched in all 16 bits, before they are narrowed."""
    pixels = np.full((*samples.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = samples >> 8
    if key is not None:
        pixels[(samples == key).all(axis=2), 3] = 0
    return pixels


def _without_metadata(data: memoryview) -> bytes:
    """Pillow parses text, profiles and EXIF as it opens a file, and gives up on it if they are large or damaged."""
    if data[: len(PNG_MAGIC)] == PNG_MAGIC:
        return _bare_png(data)
    if data[: len(JPEG_MAGIC)] == JPEG_MAGIC:
        return _bare_jpeg(data)
    return bytes(data)


def _bare_png(data: memoryview) -> bytes:
    start = len(PNG_MAGIC)
    kept = [data[:start]]
    while start + _PNG_CHUNK_HEADER.size <= len(data):
        size, kind = _PNG_CHUNK_HEADER.unpack_from(data, start)
        chunk = data[start : start + size + 12]  # with its length, kind and checksum
        if kind in _PNG_PIXEL_CHUNKS or (kind == b"tRNS" and _is_valid_transparency(chunk, data[_PNG_COLOR_TYPE_AT])):
            kept.append(chunk)
        if kind == b"IEND":
            break
        start += len(chunk)
    return b"".join(kept)


def _is_valid_transparency(chunk: memoryview, color_type: int) -> bool:
    size = len(chunk) - 12
    fits = size <= 256 if color_type == _PNG_PALETTE else size == _PNG_KEY_SIZES.get(color_type)
    return fits and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])


def _bare_jpeg(data: memoryview) -> bytes:
    start = len(JPEG_MAGIC)
    kept = [data[:start]]
    while start + _JPEG_SEGMENT_HEADER.size <= len(data):
        lead, marker, size = _JPEG_SEGMENT_HEADER.unpack_from(data, start)
        if lead != 0xFF or marker in (_JPEG_START_OF_SCAN, 0xFF):
            break
        segment = data[start : start + 2 + size]
        gives_colors = marker in _JPEG_COLOR_SEGMENT_SIZES and size >= _JPEG_COLOR_SEGMENT_SIZES[marker]
        if gives_colors or marker not in _JPEG_METADATA:
            kept.append(segment)
        start += len(segment)
    return b"".join([*kept, data[start:]])
