"""The JSON of glTF materials, their textures and their extensions. Defaults are the spec's."""

import math
from typing import Annotated, Literal

from msgspec import Meta, field

from viewer.formats.gltf.schema_base import Index, Item, Named, Number, Vec2, Vec3, Vec4

WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


class Image(Item):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Item):
    mag_filter: int = 0
    min_filter: int = 0
    wrap_s: int = 0
    wrap_t: int = 0


class ImageSource(Item):
    source: Index | None = None


class TextureExtensions(Item):
    webp: ImageSource = field(name="EXT_texture_webp", default=ImageSource())
    basisu: ImageSource = field(name="KHR_texture_basisu", default=ImageSource())


class Texture(ImageSource):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class UvTransform(Item):
    offset: Vec2 = (0.0, 0.0)
    rotation: Number = 0.0
    scale: Vec2 = (1.0, 1.0)
    tex_coord: Index | None = None


class TextureInfoExtensions(Item):
    transform: UvTransform = field(name="KHR_texture_transform", default=UvTransform())


class TextureInfo(Item):
    index: Index
    tex_coord: Index = 0
    scale: Number = 1.0  # of a normal texture
    strength: Number = 1.0  # of an occlusion texture
    extensions: TextureInfoExtensions = TextureInfoExtensions()


class MetallicRoughness(Item):
    base_color_factor: Vec4 = (*WHITE, 1.0)
    base_color_texture: TextureInfo | None = None
    metallic_factor: Number = 1.0
    roughness_factor: Number = 1.0
    metallic_roughness_texture: TextureInfo | None = None


class SpecularGlossiness(Item):
    diffuse_factor: Vec4 = (*WHITE, 1.0)
    diffuse_texture: TextureInfo | None = None
    specular_factor: Vec3 = WHITE
    glossiness_factor: Number = 1.0
    specular_glossiness_texture: TextureInfo | None = None


class EmissiveStrength(Item):
    emissive_strength: Number = 1.0


class Ior(Item):
    ior: Number = 1.5


class Specular(Item):
    specular_factor: Number = 1.0
    specular_texture: TextureInfo | None = None
    specular_color_factor: Vec3 = WHITE
    specular_color_texture: TextureInfo | None = None


class Clearcoat(Item):
    clearcoat_factor: Number = 0.0
    clearcoat_texture: TextureInfo | None = None
    clearcoat_roughness_factor: Number = 0.0
    clearcoat_roughness_texture: TextureInfo | None = None
    clearcoat_normal_texture: TextureInfo | None = None


class Sheen(Item):
    sheen_color_factor: Vec3 = BLACK
    sheen_color_texture: TextureInfo | None = None
    sheen_roughness_factor: Number = 0.0
    sheen_roughness_texture: TextureInfo | None = None


class Transmission(Item):
    transmission_factor: Number = 0.0
    transmission_texture: TextureInfo | None = None


class Volume(Item):
    thickness_factor: Number = 0.0
    thickness_texture: TextureInfo | None = None
    attenuation_distance: Annotated[float, Meta(ge=0)] = math.inf
    attenuation_color: Vec3 = WHITE


class Dispersion(Item):
    dispersion: Number = 0.0


class DiffuseTransmission(Item):
    diffuse_transmission_factor: Number = 0.0
    diffuse_transmission_texture: TextureInfo | None = None
    diffuse_transmission_color_factor: Vec3 = WHITE
    diffuse_transmission_color_texture: TextureInfo | None = None


class Anisotropy(Item):
    anisotropy_strength: Number = 0.0
    anisotropy_rotation: Number = 0.0
    anisotropy_texture: TextureInfo | None = None


class Iridescence(Item):
    iridescence_factor: Number = 0.0
    iridescence_texture: TextureInfo | None = None
    iridescence_ior: Number = 1.3
    iridescence_thickness_minimum: Number = 100.0
    iridescence_thickness_maximum: Number = 400.0
    iridescence_thickness_texture: TextureInfo | None = None


class MaterialExtensions(Item):
    unlit: Item | None = field(name="KHR_materials_unlit", default=None)
    specular_glossiness: SpecularGlossiness | None = field(name="KHR_materials_pbrSpecularGlossiness", default=None)
    emissive: EmissiveStrength = field(name="KHR_materials_emissive_strength", default=EmissiveStrength())
    ior: Ior = field(name="KHR_materials_ior", default=Ior())
    specular: Specular = field(name="KHR_materials_specular", default=Specular())
    clearcoat: Clearcoat = field(name="KHR_materials_clearcoat", default=Clearcoat())
    sheen: Sheen = field(name="KHR_materials_sheen", default=Sheen())
    transmission: Transmission = field(name="KHR_materials_transmission", default=Transmission())
    volume: Volume = field(name="KHR_materials_volume", default=Volume())
    dispersion: Dispersion = field(name="KHR_materials_dispersion", default=Dispersion())
    diffuse_transmission: DiffuseTransmission = field(
        name="KHR_materials_diffuse_transmission", default=DiffuseTransmission()
    )
    anisotropy: Anisotropy = field(name="KHR_materials_anisotropy", default=Anisotropy())
    iridescence: Iridescence = field(name="KHR_materials_iridescence", default=Iridescence())


class Material(Named):
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: TextureInfo | None = None
    occlusion_texture: TextureInfo | None = None
    emissive_texture: TextureInfo | None = None
    emissive_factor: Vec3 = BLACK
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()
