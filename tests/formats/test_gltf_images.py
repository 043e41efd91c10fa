"""An image's metadata never costs its pixels, and a colour key is matched exactly."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.models import encoded


def chunk(kind, body, checksum=None):
    return struct.pack(">I4s", len(body), kind) + body + struct.pack(">I", checksum or zlib.crc32(kind + body))


def png(row, width, depth, color_type, before=b"", after=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, 1, depth, color_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0" + row))
    return b"\x89PNG\r\n\x1a\n" + header + before + pixels + after + chunk(b"IEND", b"")


def pixels_of(model, data):
    texture = model.add("textures", source=model.add("images", bufferView=model.view(data)))
    model.square(model.material(pbr={"baseColorTexture": {"index": texture}}))
    scene = model.load()
    assert scene.notes == []
    return scene.materials[0].textures["base_color"].image.pixels


LARGE = zlib.compress(b" " * 3_000_000)
PNG_METADATA = {
    "large XMP": chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + LARGE),
    "large text": chunk(b"zTXt", b"Comment\0\0" + LARGE),
    "large profile": chunk(b"iCCP", b"icc\0\0" + LARGE),
    "wrong checksum": chunk(b"tEXt", b"a\0b", checksum=1),
    "short resolution": chunk(b"pHYs", b"\0"),
    "short gamma": chunk(b"gAMA", b""),
    "short key": chunk(b"tRNS", b"\0"),
    "text named as a key": chunk(b"tEXt", b"transparency\0yes"),
}


@pytest.mark.parametrize("name", PNG_METADATA)
@pytest.mark.parametrize("place", ["before", "after"])
def test_png_metadata(model, name, place):
    data = png(bytes([1, 2, 3]), 1, 8, 2, **{place: PNG_METADATA[name]})
    assert pixels_of(model, data).tolist() == [[[1, 2, 3, 255]]]


@pytest.mark.parametrize(
    ("marker", "body"),
    [
        (0xE0, b"JFIF\0"),
        (0xE1, b"Exif\0\0II*\0\xff\xff\xff\xff"),
        (0xE2, b"ICC_PROFILE\0"),
        (0xE2, b"MPF\0junk"),
        (0xED, b"Photoshop 3.0\x008BIM\x04\x04"),
        (0xEE, b"Adobe"),
    ],
)
def test_jpeg_metadata(model, marker, body):
    sound = encoded(np.full((8, 8, 3), (200, 100, 50)), "JPEG")
    segment = struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
    assert_allclose(pixels_of(model, sound[:2] + segment + sound[2:])[4, 4], (200, 100, 50, 255), atol=3)


@pytest.mark.parametrize(("color_type", "channels"), [(0, 1), (2, 3)], ids=["grey", "RGB"])
@pytest.mark.parametrize("key", [0xFFFF, 0x1234, 0x0012])
def test_a_16_bit_colour_key(model, color_type, channels, key):
    samples = np.repeat([key, key ^ 1, key ^ 0x100, 0x1200], channels).astype(">u2")
    data = png(samples.tobytes(), 4, 16, color_type, chunk(b"tRNS", samples[:channels].tobytes()))
    (row,) = pixels_of(model, data)
    assert row[:, 3].tolist() == [0, 255, 255, 255]
    assert row[:, 0].tolist() == (samples[::channels] >> 8).tolist()


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_a_grey_key_at_lower_depths(model, depth):
    white = 2**depth - 1
    white_then_black = (white << (16 - depth)).to_bytes(2)[: 1 + (depth == 8)]
    data = png(white_then_black, 2, depth, 0, chunk(b"tRNS", white.to_bytes(2)))
    assert pixels_of(model, data).tolist() == [[[255, 255, 255, 0], [0, 0, 0, 255]]]


def test_a_palette_keeps_its_transparency(model):
    palette = chunk(b"PLTE", bytes([9, 8, 7, 6, 5, 4])) + chunk(b"tRNS", bytes([100]))
    assert pixels_of(model, png(bytes([0, 1]), 2, 8, 3, palette)).tolist() == [[[9, 8, 7, 100], [6, 5, 4, 255]]]
