"""Doom's textures, flats and sky as unlit materials."""

import colorsys
import math
import re
import zlib
from typing import Literal, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.formats.wad.atlas import pack
from viewer.formats.wad.level import SKY_FLAT
from viewer.formats.wad.textures import FLAT_SIDE, Pictures
from viewer.scene.material import BY_DIRECTION, WRAPPED, Image, Material, Sampler, TextureUse

#: Doom's pixels were shown this much taller than wide.
ASPECT = 1.2
_NEAREST, _MIPMAPPED, _REPEAT, _CLAMP = 0x2600, 0x2702, 0x2901, 0x812F
_SKY_TEXELS_ROUND, _SKY_HORIZON, _FOCAL_LENGTH = 1024, 100, 160
_SKY_FADE = 48  # rows added above and below, since Doom's player could not look there
_PLAIN_SKY = (0.25, 0.33, 0.45, 1.0)

Kind = Literal["wall", "grate", "flat"]


class Look(NamedTuple):
    material: int
    width: int
    height: int


class Looks:
    """Makes each material when it is first asked for. What the WAD lacks gets a plain colour of its own."""

    def __init__(self, pictures: Pictures, map_name: str) -> None:
        self._pictures, self._sky_name = pictures, _sky_name(map_name)
        self._known: dict[tuple[str, Kind], Look] = {}
        self._tiles: dict[int, Array] = {}  # by material
        self.materials: list[Material] = []
        self.missing: list[str] = []

    def of(self, name: str, kind: Kind) -> Look:
        if (name, kind) not in self._known:
            self._known[name, kind] = self._sky() if (name, kind) == (SKY_FLAT, "flat") else self._surface(name, kind)
        return self._known[name, kind]

    @property
    def sky(self) -> Look:
        return self.of(SKY_FLAT, "flat")

    def is_sky(self, look: Look) -> bool:
        return look == self._known.get((SKY_FLAT, "flat"))

    def is_textured(self, look: Look) -> bool:
        return look.material in self._tiles

    def finished(self) -> list[Material]:
        """With their textures, which share an atlas so that the painter can mix them all in one draw."""
        atlas, corners = pack(list(self._tiles.values()))
        image, sampler, side = Image(atlas), Sampler(_NEAREST, _MIPMAPPED, _CLAMP, _CLAMP), len(atlas)
        for (material, pixels), (x, y) in zip(self._tiles.items(), corners, strict=True):
            placing = (pixels.shape[1] / side, 0, x / side), (0, pixels.shape[0] / side, y / side)
            self.materials[material].textures["base_color"] = TextureUse(image, sampler, WRAPPED, placing)
        return self.materials

    def _surface(self, name: str, kind: Kind) -> Look:
        pixels = self._pictures.flat(name) if kind == "flat" else self._pictures.texture(name)
        if pixels is None:
            red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(name.encode()) % 360 / 360, 0.45, 0.5)
            return self._plain(name, (red, green, blue, 1.0))
        self.materials.append(Material(name, unlit=True, alpha_mode="MASK" if kind == "grate" else "OPAQUE"))
        self._tiles[len(self.materials) - 1] = pixels
        return Look(len(self.materials) - 1, pixels.shape[1], pixels.shape[0])

    def _sky(self) -> Look:
        """It depends only on the direction from the eye, whichever surface shows it."""
        pixels = self._pictures.texture(self._sky_name)
        if pixels is None and (pixels := self._pictures.texture("SKY1")) is None:
            return self._plain(self._sky_name, _PLAIN_SKY)
        pixels = np.concatenate([_faded(pixels)[::-1], pixels, _faded(pixels[::-1])])
        height, width = pixels.shape[:2]
        across = _SKY_TEXELS_ROUND / width / math.tau, 0.0, 0.0
        down = 0.0, -_FOCAL_LENGTH / ASPECT / height, (_SKY_HORIZON + _SKY_FADE) / height
        use = TextureUse(Image(pixels), Sampler(_NEAREST, _NEAREST, _REPEAT, _CLAMP), BY_DIRECTION, (across, down))
        self.materials.append(Material(self._sky_name, unlit=True, textures={"base_color": use}))
        return Look(len(self.materials) - 1, width, height)

    def _plain(self, name: str, color: tuple[float, float, float, float]) -> Look:
        self.missing.append(name)
        self.materials.append(Material(name, color, unlit=True))
        return Look(len(self.materials) - 1, FLAT_SIDE, FLAT_SIDE)


def _faded(pixels: Array) -> Array:
    """Rows that go on from the first: its neighbours mirrored, fading to its mean colour."""
    mirrored = pixels[np.minimum(np.arange(_SKY_FADE), len(pixels) - 1)]
    share = np.linspace(0, 1, _SKY_FADE)[:, None, None]
    return np.asarray(mirrored * (1 - share) + pixels[0].mean(axis=0) * share).round().astype(np.uint8)


def _sky_name(map_name: str) -> str:
    """Doom has one for each episode, and Doom II changes it at maps 12 and 21."""
    if found := re.fullmatch(r"E(\d)M\d+", map_name):
        return f"SKY{found[1]}"
    number = int(found[1]) if (found := re.fullmatch(r"MAP(\d+)", map_name)) else 1
    return f"SKY{1 + (number >= 12) + (number >= 21)}"
