"""Decodes a WAD's pictures to RGBA.

A flat, for a floor or a ceiling, is a plain square of palette indices. A wall's texture is a list of smaller pictures
called patches, each with the place where it is pasted.
"""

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
MAX_SIDE = 4096
#: The most work that all the patches and textures of one map may take.
MAX_TEXELS = 1 << 28
_MAX_DEFINITIONS = 1 << 16
_PALETTE_BYTES = 3 * 256
_TEXTURE = struct.Struct("<8s4xhh4xh")  # its name, width, height and number of patches
_PLACEMENT = struct.Struct("<hhh4x")  # a patch's x, y and number
_CLEAR = 256  # one past the palette, for a texel that no patch covers
_END_OF_COLUMN = 255
#: What reading a damaged picture raises.
_DAMAGE = struct.error, IndexError, ValueError


class TextureReader:
    """Each picture is (height, width, 4) bytes, or None if the WAD lacks it or any part of it."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._texels = 0  # the work done so far
        self._colors = _read_palette(archive)
        self._patch_names = archive.lump("PNAMES")[4:]  # a count, and then eight bytes for each
        self._definitions = _read_definitions(archive)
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
        pixels = self._colors.take(indices, axis=0)
        clear = indices == _CLEAR
        if clear.any():
            # Holes get the mean colour, or filtering would draw a fringe round each of them.
            mean_color = (0, 0, 0) if clear.all() else pixels[~clear, :3].mean(axis=0)
            pixels[clear] = (*mean_color, 0)
        return pixels

    def _composed(self, definition: memoryview) -> Array:
        """Doom puts together only the columns that several patches cover.

        It reads any other column straight from its patch, so there the patch's y offset has no effect.
        """
        _, width, height, count = _TEXTURE.unpack_from(definition)
        composite = self._blank(height, width)
        direct = self._blank(height, width)
        patches_in_column = np.zeros(width, int)
        for place in range(count):
            x, y, number = _PLACEMENT.unpack_from(definition, _TEXTURE.size + place * _PLACEMENT.size)
            patch = self._patch(fixname(self._patch_names[8 * number : 8 * number + 8]))
            patches_in_column[max(x, 0) : max(x + patch.shape[1], 0)] += 1
            self._paste(patch, x, y, composite)
            self._paste(patch, x, 0, direct)
        return np.where(patches_in_column == 1, direct, composite)

    def _paste(self, patch: Array, x: int, y: int, canvas: Array) -> None:
        """Copy the covered texels of a patch, clipped to the canvas."""
        patch = patch[max(-y, 0) :, max(-x, 0) :]
        under = canvas[max(y, 0) :, max(x, 0) :][: patch.shape[0], : patch.shape[1]]
        patch = patch[: under.shape[0], : under.shape[1]]
        self._spend(patch.size + 1000)
        np.copyto(under, patch, where=patch != _CLEAR)

    def _read_patch(self, name: str) -> Array:
        """A patch is stored by columns, and a column is a list of vertical runs called posts.

        A post has a byte for its top and one for its length, then a spare byte, its texels and another spare byte.
        """
        data = self._archive.lump(name)
        width, height = struct.unpack_from("<hh", data)
        patch = self._blank(height, width)
        texels = np.frombuffer(data, np.uint8)
        column_starts = struct.unpack_from(f"<{width}I", data, 8)
        for column, post in zip(patch.T, column_starts, strict=True):
            top = -1
            while data[post] != _END_OF_COLUMN:
                # In a tall patch, a top that is no greater than the last one counts from that one.
                top = top + data[post] if data[post] <= top else data[post]
                length = data[post + 1]
                run = column[top : top + length]
                run[:] = texels[post + 3 : post + 3 + len(run)]
                post += length + 4
                self._spend(100)
        return patch

    def _blank(self, height: int, width: int) -> Array:
        if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
            raise ValueError
        self._spend(height * width)
        return np.full((height, width), _CLEAR, np.int16)

    def _spend(self, texels: int) -> None:
        """Count work against the limit. Posts and placements count too, since a few bytes can ask for very many."""
        self._texels += texels
        if self._texels > MAX_TEXELS:
            raise SapwoodError(f"its textures are past the limit of {MAX_TEXELS:,} texels")


def _read_palette(archive: Archive) -> Array:
    """RGBA for each palette index, and for `_CLEAR`. A WAD without a palette gets Doom's."""
    stored = archive.lump("PLAYPAL")[:_PALETTE_BYTES]
    if len(stored) < _PALETTE_BYTES:
        stored = palette.default.bytes
    colors = np.full((_CLEAR + 1, 4), 255, np.uint8)
    colors[:_CLEAR, :3] = np.frombuffer(stored, np.uint8).reshape(-1, 3)
    return colors


def _read_definitions(archive: Archive) -> dict[str, memoryview]:
    """Where each texture's definition starts, by name. A table is a count, that many offsets, and the definitions."""
    definitions: dict[str, memoryview] = {}
    for table in (archive.lump("TEXTURE1"), archive.lump("TEXTURE2")):
        with suppress(*_DAMAGE):
            count = int.from_bytes(table[:4], "little")
            starts = np.frombuffer(table, "<u4", count, offset=4)
            for start in starts[:_MAX_DEFINITIONS].tolist():
                definitions.setdefault(fixname(table[start : start + 8]), memoryview(table)[start:])
    return definitions
