"""High dynamic range panoramas: Radiance .hdr and OpenEXR."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.error_context import blaming
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits
from viewer.formats.gltf.decoders import decoding
from viewer.formats.gltf.uris import read_file

SUFFIXES = (".hdr", ".exr")
_EXR_MAGIC = b"v/1\x01"
_RADIANCE_HEADER = re.compile(rb"#\?.{0,8192}?\n\r?\n([-+])Y (\d+) ([-+])X (\d+)\r?\n", re.DOTALL)


def load_panorama(path: Path) -> Array:
    """Linear radiance, (height, width, 3), top row first."""
    with blaming(path):
        data = read_file(path)
        with decoding("the panorama"):
            return _read_exr(path) if bytes(data[:4]) == _EXR_MAGIC else _read_radiance(bytes(data))


def _read_exr(path: Path) -> Array:
    import OpenEXR

    with _silenced(), redirect_stdout(None):
        low, high = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
        limits.check(int((high.astype(np.int64) - low).max()) + 1, limits.IMAGE_SIDE, "pixels on a side")
        picture = OpenEXR.File(str(path))
    if not picture.parts:
        raise SapwoodError("the picture is truncated or damaged")
    channels = picture.channels()
    names = [name for name in channels if name.rpartition(".")[2] in ("RGB", "RGBA", "Y")]
    if not names:
        raise SapwoodError("it has no colour channels")
    pixels = np.atleast_3d(channels[names[0]].pixels)[..., :3]
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3)).astype(np.float32)


@contextmanager
def _silenced() -> Iterator[None]:
    """OpenEXR prints some of its complaints past Python's streams."""
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for stream in kept:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        for stream, original in kept.items():
            os.dup2(original, stream)
            os.close(original)


def _read_radiance(data: bytes) -> Array:
    header = _RADIANCE_HEADER.match(data)
    if not header:
        raise SapwoodError("not a Radiance .hdr or OpenEXR picture")
    height, width = int(header[2]), int(header[4])
    limits.check(max(height, width), limits.IMAGE_SIDE, "pixels on a side")
    rows, at = [], header.end()
    for number in range(height):
        progress.report(number / height)
        row, at = _read_row(data, at, width)
        rows.append(row)
    rgbe = np.array(rows)[:: 1 if header[1] == b"-" else -1, :: 1 if header[3] == b"+" else -1]
    scale = np.where(rgbe[..., 3:] > 0, np.ldexp(np.float32(1), rgbe[..., 3:].astype(np.int16) - 136), 0)
    return np.asarray(rgbe[..., :3] * scale)


def _read_row(data: bytes, at: int, width: int) -> tuple[Array, int]:
    """One row of shared-exponent pixels, and where the next begins. It is plain, or run-length coded by channel."""
    coded = data[at : at + 4] == bytes([2, 2, width >> 8, width & 255])
    row, at = (bytearray(), at + 4) if coded else (bytearray(data[at : at + 4 * width]), at + 4 * width)
    while coded and len(row) < 4 * width and at < len(data):
        count = data[at]
        row += data[at + 1 : at + 2] * (count - 128) if count > 128 else data[at + 1 : at + 1 + count]
        at += 2 if count > 128 else 1 + count
    if len(row) != 4 * width:
        raise SapwoodError("the picture is truncated or damaged")
    pixels = np.frombuffer(row, np.uint8)
    return pixels.reshape(4, width).T if coded else pixels.reshape(width, 4), at
