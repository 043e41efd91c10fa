"""Finds and decodes the pictures that shaders name."""

import posixpath
from collections.abc import Iterable

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.threads import parallel_map
from viewer.formats.gltf.decoders import decoding
from viewer.formats.gltf.pictures import Picture
from viewer.formats.quake.files import Listing, normal_name

MAX_SIDE = 4096
MAX_TEXELS = 1 << 28  # of all of a level's pictures together
#: Scripts often name a .tga that was shipped as a .jpg, so the suffix that they give does not count.
_SUFFIXES = (".tga", ".jpg", ".png", ".jpeg")
_WHITE_NAMES = ("$whiteimage", "*white", "$lightmap")


def read_pictures(files: Listing, names: Iterable[str]) -> dict[str, Array]:
    """RGBA bytes by name, without those that are missing, damaged or too large."""
    pictures = {name: np.full((1, 1, 4), 255, np.uint8) for name in _WHITE_NAMES}
    opened: dict[str, Picture] = {}
    texels = 0
    for name in sorted(set(names)):
        if picture := _open(files, name):
            opened[name] = picture
            texels += picture.width * picture.height
        if texels > MAX_TEXELS:
            raise SapwoodError(f"its textures are past the limit of {MAX_TEXELS:,} texels")
    decoded = zip(opened, parallel_map(_decode, list(opened.values())), strict=True)
    return pictures | {name: pixels for name, pixels in decoded if pixels is not None}


def _open(files: Listing, name: str) -> Picture | None:
    stem, _ = posixpath.splitext(normal_name(name))
    file = next((files[stem + suffix] for suffix in _SUFFIXES if stem + suffix in files), None)
    if file is None:
        return None
    try:
        with decoding(name):
            picture = Picture(memoryview(file.read()), name)
    except SapwoodError:
        return None
    return picture if max(picture.width, picture.height) <= MAX_SIDE else None


def _decode(picture: Picture) -> Array | None:
    try:
        with decoding("a texture"):
            return picture.decode()
    except SapwoodError:
        return None
