"""Doom's textures, flats and sky as unlit materials."""

import math
import re
from typing import Literal, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.formats.maps import PLAIN_SKY, plain_color
from viewer.formats.wad.atlas import pack
from viewer.formats.wad.level import SKY_FLAT
from viewer.formats.wad.textures import FLAT_SIDE, TextureReader
from viewer.scene.material import BY_DIRECTION, WRAPPED, Image, Material, Sampler, TextureUse

#: Doom's pixels were shown this much taller than wide.
ASPECT = 1.2
# OpenGL's numbers for filters and wrap modes.
_NEAREST = 0x2600
_MIPMAPPED = 0x2702
_REPEAT = 0x2901
_CLAMP = 0x812F

_SKY_TEXELS_ROUND = 1024  # in a full turn
_SKY_HORIZON = 100  # the row that is level with the eye
_FOCAL_LENGTH = 160  # of Doom's screen, in pixels
_SKY_FADE = 48  # rows added above and below, since Doom's player could not look there

Kind = Literal["wall", "grate", "flat"]


class SizedMaterial(NamedTuple):
    """A material's number, and the size of its texture in texels, from which texture coordinates are made."""

    number: int
    width: int
    height: int


class MaterialLibrary:
    """Makes each material when it is first asked for. What the WAD lacks gets a plain colour of its own."""

    def __init__(self, textures: TextureReader, map_name: str) -> None:
        self._textures = textures
        self._sky_name = _sky_name(map_name)
        self._known: dict[tuple[str, Kind], SizedMaterial] = {}
        self._tiles: dict[int, Array] = {}  # by material
        self.materials: list[Material] = []
        self.missing: list[str] = []

    def of(self, name: str, kind: Kind) -> SizedMaterial:
        if (name, kind) not in self._known:
            is_sky = (name, kind) == (SKY_FLAT, "flat")
            self._known[name, kind] = self._sky() if is_sky else self._surface(name, kind)
        return self._known[name, kind]

    @property
    def sky(self) -> SizedMaterial:
        return self.of(SKY_FLAT, "flat")

    def is_sky(self, material: SizedMaterial) -> bool:
        return material == self._known.get((SKY_FLAT, "flat"))

    def is_textured(self, material: SizedMaterial) -> bool:
        return material.number in self._tiles

    def finished(self) -> list[Material]:
        """The materials with their textures. These share an atlas, so that the painter can mix them in one draw."""
        atlas, corners = pack(list(self._tiles.values()))
        image = Image(atlas)
        sampler = Sampler(_NEAREST, _MIPMAPPED, _CLAMP, _CLAMP)
        side = len(atlas)
        for (material, pixels), (x, y) in zip(self._tiles.items(), corners, strict=True):
            uv_transform = (pixels.shape[1] / side, 0, x / side), (0, pixels.shape[0] / side, y / side)
            self.materials[material].textures["base_color"] = TextureUse(image, sampler, WRAPPED, uv_transform)
        return self.materials

    def _surface(self, name: str, kind: Kind) -> SizedMaterial:
        pixels = self._textures.flat(name) if kind == "flat" else self._textures.texture(name)
        if pixels is None:
            return self._plain(name, (*plain_color(name), 1.0))
        self.materials.append(Material(name, unlit=True, alpha_mode="MASK" if kind == "grate" else "OPAQUE"))
        self._tiles[len(self.materials) - 1] = pixels
        return SizedMaterial(len(self.materials) - 1, pixels.shape[1], pixels.shape[0])

    def _sky(self) -> SizedMaterial:
        """The sky's colour depends only on the direction from the eye, whichever surface shows it."""
        pixels = self._textures.texture(self._sky_name)
        if pixels is None:
            pixels = self._textures.texture("SKY1")
        if pixels is None:
            return self._plain(self._sky_name, PLAIN_SKY)
        pixels = np.concatenate([_faded(pixels)[::-1], pixels, _faded(pixels[::-1])])
        height, width = pixels.shape[:2]
        # The rows of the transform that takes the direction from the eye to u and v.
        across = _SKY_TEXELS_ROUND / width / math.tau, 0.0, 0.0
        down = 0.0, -_FOCAL_LENGTH / ASPECT / height, (_SKY_HORIZON + _SKY_FADE) / height
        use = TextureUse(Image(pixels), Sampler(_NEAREST, _NEAREST, _REPEAT, _CLAMP), BY_DIRECTION, (across, down))
        self.materials.append(Material(self._sky_name, unlit=True, textures={"base_color": use}))
        return SizedMaterial(len(self.materials) - 1, width, height)

    def _plain(self, name: str, color: tuple[float, float, float, float]) -> SizedMaterial:
        self.missing.append(name)
        self.materials.append(Material(name, color, unlit=True))
        return SizedMaterial(len(self.materials) - 1, FLAT_SIDE, FLAT_SIDE)


def _faded(pixels: Array) -> Array:
    """Rows that extend a picture past its first row. They mirror the picture, and fade to that row's mean colour."""
    mirrored = pixels[np.minimum(np.arange(_SKY_FADE), len(pixels) - 1)]
    share = np.linspace(0, 1, _SKY_FADE)[:, None, None]
    return np.asarray(mirrored * (1 - share) + pixels[0].mean(axis=0) * share).round().astype(np.uint8)


def _sky_name(map_name: str) -> str:
    """Doom has a sky for each episode, and Doom II changes it at maps 12 and 21."""
    if episode := re.fullmatch(r"E(\d)M\d+", map_name):
        return f"SKY{episode[1]}"
    numbered = re.fullmatch(r"MAP(\d+)", map_name)
    number = int(numbered[1]) if numbered else 1
    if number >= 21:
        return "SKY3"
    return "SKY2" if number >= 12 else "SKY1"
