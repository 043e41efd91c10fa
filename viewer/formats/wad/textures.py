"""A WAD's wall textures, which are put together from patches, and its flats."""

import struct
from contextlib import suppress
from functools import cache

import numpy as np
from omg import palette
from omg.util import fixname

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.wad.archive import Archive

FLAT_SIDE = 64
MAX_SIDE, MAX_TEXELS = 4096, 1 << 28  # the second counts every patch and texture of a map
_TEXTURE, _PLACING = struct.Struct("<8s4xhh4xh"), struct.Struct("<hhh4x")
_CLEAR, _END_OF_COLUMN = 256, 255
_DAMAGE = struct.error, IndexError, ValueError


class Pictures:
    """Each is (height, width, 4) bytes, or None if the WAD lacks it or any part of it."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._texels = archive, 0
        colors = archive.lump("PLAYPAL")[:768]
        self._colors = np.full((_CLEAR + 1, 4), 255, np.uint8)
        self._colors[:_CLEAR, :3] = np.frombuffer(
            colors if len(colors) == 768 else palette.default.bytes, np.uint8
        ).reshape(-1, 3)
        self._patch_names = archive.lump("PNAMES")[4:]
        self._definitions: dict[str, memoryview] = {}
        for table in (archive.lump("TEXTURE1"), archive.lump("TEXTURE2")):
            with suppress(*_DAMAGE):
                for start in np.frombuffer(table, "<u4", int.from_bytes(table[:4], "little"), 4)[: 1 << 16].tolist():
                    self._definitions.setdefault(fixname(table[start : start + 8]), memoryview(table)[start:])
        self._patch = cache(self._read_patch)

    def flat(self, name: str) -> Array | None:
        data = self._archive.flat(name)
        if len(data) < FLAT_SIDE**2:
            return None
        return self._colors[np.frombuffer(data, np.uint8, FLAT_SIDE**2).reshape(FLAT_SIDE, FLAT_SIDE)]

    def texture(self, name: str) -> Array | None:
        try:
            indices = self._composed(self._definitions[name])
        except (KeyError, *_DAMAGE):
            return None
        pixels, clear = self._colors.take(indices, axis=0), indices == _CLEAR
        if clear.any():  # the mean colour, or filtering would draw a fringe round each hole
            pixels[clear] = *(pixels[~clear, :3].mean(axis=0) if not clear.all() else (0, 0, 0)), 0
        return pixels

    def _composed(self, definition: memoryview) -> Array:
        """Doom puts together only the columns that several patches cover.

        It reads any other column straight from its patch, so there the patch's y offset has no effect.
        """
        _, width, height, count = _TEXTURE.unpack_from(definition)
        composite, direct = self._blank(height, width), self._blank(height, width)
        patches_in_column = np.zeros(width, int)
        for place in range(count):
            x, y, number = _PLACING.unpack_from(definition, _TEXTURE.size + place * _PLACING.size)
            patch = self._patch(fixname(self._patch_names[8 * number : 8 * number + 8]))
            patches_in_column[max(x, 0) : max(x + patch.shape[1], 0)] += 1
            self._paste(patch, x, y, composite)
            self._paste(patch, x, 0, direct)
        return np.where(patches_in_column == 1, direct, composite)

    def _paste(self, patch: Array, x: int, y: int, canvas: Array) -> None:
        patch = patch[max(-y, 0) :, max(-x, 0) :]
        under = canvas[max(y, 0) :, max(x, 0) :][: patch.shape[0], : patch.shape[1]]
        patch = patch[: under.shape[0], : under.shape[1]]
        self._spend(patch.size + 1000)
        np.copyto(under, patch, where=patch != _CLEAR)

    def _read_patch(self, name: str) -> Array:
        """A column is a list of posts: top, length, a spare byte, the texels and another spare byte."""
        data = self._archive.lump(name)
        width, height = struct.unpack_from("<hh", data)
        patch, texels = self._blank(height, width), np.frombuffer(data, np.uint8)
        for column, at in zip(patch.T, struct.unpack_from(f"<{width}I", data, 8), strict=True):
            top = -1
            while data[at] != _END_OF_COLUMN:
                top = data[at] + (top if data[at] <= top else 0)  # tall patches count from the post before
                run = column[top : top + data[at + 1]]
                run[:], at = texels[at + 3 : at + 3 + len(run)], at + data[at + 1] + 4
                self._spend(100)
        return patch

    def _blank(self, height: int, width: int) -> Array:
        if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
            raise ValueError
        self._spend(height * width)
        return np.full((height, width), _CLEAR, np.int16)

    def _spend(self, texels: int) -> None:
        """Posts and placings are charged too, since a few bytes can ask for any number of them."""
        self._texels += texels
        if self._texels > MAX_TEXELS:
            raise SapwoodError(f"its textures are past the limit of {MAX_TEXELS:,} texels")
