"""Quake 3's shaders as unlit materials, with the light that the level's compiler left in its lightmaps."""

import posixpath
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.srgb import to_srgb
from viewer.formats.maps import PLAIN_SKY, plain_color
from viewer.formats.quake.files import Listing, normal_name
from viewer.formats.quake.lumps import LIGHTMAP_SIDE, Lumps
from viewer.formats.quake.pictures import read_pictures
from viewer.formats.quake.scripts import Blend, Shader, Stage, read_shaders
from viewer.formats.quake.sky import paint_sky, sky_picture_names
from viewer.formats.wad.atlas import pack
from viewer.scene.material import ON_CUBE, Image, Material, Sampler, TextureUse

#: The game makes stored light this many times brighter, so that the file has room for light beyond white.
OVERBRIGHT = 4
#: The game multiplies encoded colours, and Sapwood linear ones. A factor raised to this power has the same effect on
#: them. It is less than 2.2 because the textures are dark, and the sRGB curve is straighter there.
GAMMA = 1.7
#: Places that the compiler left black get this share of full light, so that they can be made out.
LEAST_LIGHT = 0.25
MAX_SKIES = 16
_NO_DRAW = 0x80  # among a shader's surface flags
_MISSING_ALPHA = 0.25  # of a blended surface whose picture is missing
# OpenGL's numbers for filters and wrap modes.
_LINEAR = 0x2601
_TRILINEAR = 0x2703
_REPEAT = 0x2901
_CLAMP = 0x812F
_SMOOTH = Sampler(_LINEAR, _LINEAR, _CLAMP, _CLAMP)
_IDENTITY = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)


class Look(NamedTuple):
    """How a surface is drawn."""

    material: int
    shader: Shader
    has_lightmap: bool
    has_vertex_light: bool


class MaterialLibrary:
    """Makes each material when it is first asked for. A missing picture gets a plain colour of its own."""

    def __init__(self, lumps: Lumps, files: Listing) -> None:
        scripts = read_shaders(files)
        self._names = [normal_name(str(name.partition(b"\0")[0], "latin-1")) for name in lumps.shaders["name"]]
        self._shaders: dict[int, Shader] = {}  # those that are drawn
        for number in np.unique(lumps.surfaces["shader"]).tolist():
            name = self._names[number]
            shader = scripts.get(posixpath.splitext(name)[0]) or Shader.implicit(name)
            # A shader with no stages is fog, or is there only for the compiler or for collisions.
            if (shader.stages or shader.is_sky) and not lumps.shaders["surface_flags"][number] & _NO_DRAW:
                self._shaders[number] = shader
        self._pictures = read_pictures(files, (name for each in self._shaders.values() for name in _needs(each)))

        tiles = [_rgba(to_srgb(linear_light(lightmap))) for lightmap in lumps.lightmaps]
        atlas, corners = pack(tiles)
        self._lightmaps = TextureUse(Image(atlas), _SMOOTH, 1, _IDENTITY)
        self._lightmap_corners = np.array(corners, float).reshape(-1, 2)
        self._images: dict[tuple[str, Blend | None], Image] = {}
        self._looks: dict[tuple[int, bool], Look] = {}
        self.materials: list[Material] = []
        self.missing: list[str] = []

    def look_of(self, shader_number: int, lightmap: int) -> Look | None:
        """None for a surface that is not drawn. As in the game, one whose lightmap is not there is lit by vertex."""
        shader = self._shaders.get(shader_number)
        if shader is None:
            return None
        key = (shader_number, 0 <= lightmap < len(self._lightmap_corners))
        if key not in self._looks:
            self._looks[key] = self._look(self._names[shader_number], shader, lightmap_exists=key[1])
        return self._looks[key]

    def in_atlas(self, lightmap: int, uv: Array) -> Array:
        """Where points of one lightmap are in the atlas of them all."""
        texels = (uv * LIGHTMAP_SIDE).clip(0.5, LIGHTMAP_SIDE - 0.5)
        return np.asarray((self._lightmap_corners[lightmap] + texels) / self._lightmaps.image.size)

    def _look(self, name: str, shader: Shader, lightmap_exists: bool) -> Look:
        stage = shader.main_stage
        if shader.is_sky or stage is None:
            self.materials.append(self._sky(name, shader))
            return Look(len(self.materials) - 1, shader, has_lightmap=False, has_vertex_light=False)
        material = self._surface(name, shader, stage)
        has_lightmap = shader.uses_lightmap and lightmap_exists
        if has_lightmap:
            material.textures["lightmap"] = self._lightmaps
        self.materials.append(material)
        has_vertex_light = not has_lightmap and (shader.uses_lightmap or shader.uses_vertex_light)
        return Look(len(self.materials) - 1, shader, has_lightmap, has_vertex_light)

    def _surface(self, name: str, shader: Shader, stage: Stage) -> Material:
        material = Material(name, unlit=True, double_sided=shader.is_double_sided)
        blend = Blend.OPAQUE if shader.is_cut_out else shader.blend
        if blend is not Blend.OPAQUE:
            material.alpha_mode = "BLEND"
        if stage.image not in self._pictures:
            self.missing.append(name)
            material.base_color = (*plain_color(name), 1.0 if blend is Blend.OPAQUE else _MISSING_ALPHA)
            return material

        if shader.is_cut_out:
            material.alpha_mode = "MASK"
        red, green, blue = (part**GAMMA for part in stage.color[:3])
        if blend is Blend.ADD:  # A dimmer glow covers less. It must not darken what is behind it.
            strength = max(red, green, blue, 1e-6)
            material.base_color = (red / strength, green / strength, blue / strength, strength)
        else:
            material.base_color = (red, green, blue, stage.color[3] if blend is Blend.ALPHA else 1.0)
        if (stage.image, blend) not in self._images:
            self._images[stage.image, blend] = Image(_for_alpha_blending(self._pictures[stage.image], blend))
        wrap = _CLAMP if "clampmap" in stage else _REPEAT
        scale_u, scale_v = stage.scale
        material.textures["base_color"] = TextureUse(
            self._images[stage.image, blend],
            Sampler(_LINEAR, _TRILINEAR, wrap, wrap),
            uv_set=0,
            uv_transform=((scale_u, 0.0, 0.0), (0.0, scale_v, 0.0)),
        )
        return material

    def _sky(self, name: str, shader: Shader) -> Material:
        if (name, None) not in self._images:
            if sum(blend is None for _, blend in self._images) >= MAX_SKIES:
                return Material(name, PLAIN_SKY, unlit=True)
            pixels = paint_sky(shader, self._pictures)
            if pixels is None:
                self.missing.append(name)
                return Material(name, PLAIN_SKY, unlit=True)
            self._images[name, None] = Image(pixels)
        use = TextureUse(self._images[name, None], _SMOOTH, ON_CUBE, _IDENTITY)
        return Material(name, unlit=True, textures={"base_color": use})


def linear_light(stored: Array) -> Array:
    """From the file's bytes to linear light. What would pass white is scaled back as a whole, and so keeps its hue."""
    peak = np.maximum(np.maximum(stored[..., :1], stored[..., 1:2]), stored[..., 2:3])
    light = stored / np.maximum(peak, np.float32(255 / OVERBRIGHT))
    return np.asarray(np.maximum(light, LEAST_LIGHT) ** GAMMA)


def _needs(shader: Shader) -> list[str]:
    if shader.is_sky:
        return sky_picture_names(shader)
    return [shader.main_stage.image] if shader.main_stage else []


def _rgba(color: Array, alpha: Array | float = 1.0) -> Array:
    pixels = np.empty((*color.shape[:2], 4), np.uint8)
    pixels[..., :3] = 255 * color + 0.5
    pixels[..., 3:] = 255 * alpha + 0.5
    return pixels


def _for_alpha_blending(pixels: Array, blend: Blend) -> Array:
    """Materials blend only by alpha, so a picture that adds or multiplies becomes one that looks much the same."""
    if blend in (Blend.OPAQUE, Blend.ALPHA):
        return pixels
    color = pixels[..., :3] / np.float32(255)
    peak = np.maximum(np.maximum(color[..., :1], color[..., 1:2]), color[..., 2:])
    if blend is Blend.ADD:
        return _rgba(color / np.maximum(peak, 1e-6), peak**GAMMA * (pixels[..., 3:] / np.float32(255)))
    return _rgba(np.zeros_like(color), 1 - peak)
