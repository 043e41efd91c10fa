"""Materials and their textures. Defaults are those of glTF; colours are linear."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from viewer.base.arrays import Array

Rgb = tuple[float, float, float]

UV_SETS = 4
#: In place of a UV set, for a sky: the azimuth from the eye in radians, anticlockwise from +x, and the slope upwards.
BY_DIRECTION = UV_SETS
#: Likewise, for one tile of a square atlas: the first set, wrapped into the unit square before the transform.
WRAPPED = UV_SETS + 1
#: Likewise, for a sky box: where the direction from the eye meets a cube. The texture has its faces side by side, as
#: seen from within: +X, -X, -Z, +Z, +Y and -Y. The top of +Y is towards -X, and that of -Y towards +X.
ON_CUBE = UV_SETS + 2
CUBE_FACE_SIDE = 512  # in texels

#: What a texture can feed, most important first.
TEXTURE_SLOTS = (
    "base_color",
    "metal_rough",
    "specular_gloss",
    "normal",
    "occlusion",
    "emissive",
    "transmission",
    "thickness",
    "specular",
    "specular_color",
    "clearcoat",
    "clearcoat_roughness",
    "clearcoat_normal",
    "sheen_color",
    "sheen_roughness",
    "anisotropy",
    "diffuse_transmission",
    "diffuse_transmission_color",
    "iridescence",
    "iridescence_thickness",
    "lightmap",  # light that was computed beforehand, which multiplies the base colour
)
SRGB_SLOTS = frozenset(
    {
        "base_color",
        "specular_gloss",
        "emissive",
        "specular_color",
        "sheen_color",
        "diffuse_transmission_color",
        "lightmap",
    }
)


class Image:
    """RGBA bytes. `decode` can make them again, from a compressed file, so that they need not be held twice."""

    def __init__(self, pixels: Array, decode: Callable[[], Array] | None = None) -> None:
        self.size: tuple[int, int] = (pixels.shape[1], pixels.shape[0])  # width and height
        self._pixels: Array | None = pixels
        self._decode = decode

    @property
    def pixels(self) -> Array:
        """(height, width, 4), top row first."""
        pixels = self._pixels  # read once, since another thread may release them
        if pixels is None:
            assert self._decode
            pixels = self._decode()
            self._pixels = pixels
        return pixels

    def release(self) -> None:
        """Free the pixels, if they can be made again. The GPU has its own copy."""
        if self._decode:
            self._pixels = None


class Sampler(NamedTuple):
    """OpenGL's enums, which glTF shares."""

    mag_filter: int
    min_filter: int
    wrap_s: int
    wrap_t: int


class TextureUse(NamedTuple):
    image: Image
    sampler: Sampler
    uv_set: int
    uv_transform: tuple[Rgb, Rgb]  # the rows that turn (u, v, 1) into u and v


@dataclass(eq=False)
class Material:
    name: str = ""
    base_color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    metallic: float = 1.0
    roughness: float = 1.0
    emissive: Rgb = (0.0, 0.0, 0.0)
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    ior: float = 1.5
    specular: float = 1.0
    specular_color: Rgb = (1.0, 1.0, 1.0)
    clearcoat: float = 0.0
    clearcoat_roughness: float = 0.0
    clearcoat_normal_scale: float = 1.0
    sheen_color: Rgb = (0.0, 0.0, 0.0)
    sheen_roughness: float = 0.0
    transmission: float = 0.0
    thickness: float = 0.0
    attenuation_color: Rgb = (1.0, 1.0, 1.0)
    attenuation_distance: float = math.inf
    dispersion: float = 0.0  # 20 over the Abbe number
    diffuse_transmission: float = 0.0
    diffuse_transmission_color: Rgb = (1.0, 1.0, 1.0)
    anisotropy: float = 0.0
    anisotropy_rotation: float = 0.0  # in radians, anticlockwise from the tangent
    iridescence: float = 0.0
    iridescence_ior: float = 1.3
    iridescence_thickness_min: float = 100.0  # in nanometres
    iridescence_thickness_max: float = 400.0
    textures: dict[str, TextureUse] = field(default_factory=dict)
    animated: bool = False  # it holds the values of one moment of an animation

    @property
    def transparent(self) -> bool:
        """Whether what lies behind shows through, so that drawing order matters."""
        return self.alpha_mode == "BLEND" or self.transmission > 0

    @property
    def refracts(self) -> bool:
        """Whether what shows through is bent or blurred."""
        return self.transmission > 0 and (self.thickness > 0 or self.roughness > 0 or "specular_gloss" in self.textures)
