"""glTF materials, with their extensions folded into one model."""

import math

from viewer.base.errors import SapwoodError
from viewer.formats.gltf import schema_materials as schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.images import read_images
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.material import UV_SETS, Image, Material, Sampler, TextureUse

NEAREST, LINEAR, LINEAR_MIPMAP_LINEAR, REPEAT = 9728, 9729, 9987, 10497
MIN_FILTERS = (NEAREST, LINEAR, 9984, 9985, 9986, LINEAR_MIPMAP_LINEAR)
WRAPS = (REPEAT, 33071, 33648)


def read_materials(source: Source) -> list[Material]:
    """The file's materials, and lastly the default one."""
    slots = [_texture_slots(material) for material in source.gltf.materials]
    candidates = {}
    for number, infos in enumerate(slots):
        for slot, info in infos.items():
            with source.faults.costing("texture"):
                where = f"materials[{number}]: its {slot} texture"
                candidates[info.index] = _image_candidates(source, info.index, where)
    images = _first_readable(source, candidates)
    materials = [_factors(material) for material in source.gltf.materials]
    for number, (material, infos) in enumerate(zip(materials, slots, strict=True)):
        for slot, info in infos.items():
            if info.index in images:
                use = _texture_use(source, info, images[info.index])
                if use.uv_set < UV_SETS:
                    material.textures[slot] = use
                else:
                    source.faults.left_out("texture", f"materials[{number}] uses a UV set past the first {UV_SETS}")
    return [*materials, Material(name="default")]


def _factors(given: schema.Material) -> Material:
    pbr, more = given.pbr_metallic_roughness, given.extensions
    red, green, blue = (channel * more.emissive.emissive_strength for channel in given.emissive_factor)
    coat_normal = more.clearcoat.clearcoat_normal_texture
    material = Material(
        name=given.name or "",
        base_color=pbr.base_color_factor,
        metallic=pbr.metallic_factor,
        roughness=pbr.roughness_factor,
        alpha_mode=given.alpha_mode,
        alpha_cutoff=given.alpha_cutoff,
        double_sided=given.double_sided,
        unlit=more.unlit is not None,
    )
    if material.unlit:
        return material
    material.emissive = red, green, blue
    material.normal_scale = given.normal_texture.scale if given.normal_texture else 1.0
    material.occlusion_strength = given.occlusion_texture.strength if given.occlusion_texture else 1.0
    material.ior = max(more.ior.ior, 1.0) if more.ior.ior else math.inf  # zero stands for infinity
    material.specular = more.specular.specular_factor
    material.specular_color = more.specular.specular_color_factor
    material.clearcoat = more.clearcoat.clearcoat_factor
    material.clearcoat_roughness = more.clearcoat.clearcoat_roughness_factor
    material.clearcoat_normal_scale = coat_normal.scale if coat_normal else 1.0
    material.sheen_color = more.sheen.sheen_color_factor
    material.sheen_roughness = more.sheen.sheen_roughness_factor
    material.transmission = more.transmission.transmission_factor
    if material.transmission > 0 and more.volume.thickness_factor > 0:
        material.thickness = more.volume.thickness_factor
        material.attenuation_color = more.volume.attenuation_color
        material.attenuation_distance = more.volume.attenuation_distance or math.inf
        material.double_sided = False  # the thickness already stands for the whole way through
    if gloss := more.specular_glossiness:
        # A dielectric of infinite index reflects exactly its specular colour, so nothing is lost.
        material.base_color, material.specular_color = gloss.diffuse_factor, gloss.specular_factor
        material.metallic, material.roughness, material.ior = 0.0, 1 - gloss.glossiness_factor, math.inf
    return material


def _texture_slots(given: schema.Material) -> dict[str, schema.TextureInfo]:
    pbr, more = given.pbr_metallic_roughness, given.extensions
    slots = {
        "base_color": pbr.base_color_texture,
        "metal_rough": pbr.metallic_roughness_texture,
        "normal": given.normal_texture,
        "emissive": given.emissive_texture,
        "occlusion": given.occlusion_texture,
        "transmission": more.transmission.transmission_texture,
        "thickness": more.volume.thickness_texture,
        "specular": more.specular.specular_texture,
        "specular_color": more.specular.specular_color_texture,
        "clearcoat": more.clearcoat.clearcoat_texture,
        "clearcoat_roughness": more.clearcoat.clearcoat_roughness_texture,
        "clearcoat_normal": more.clearcoat.clearcoat_normal_texture,
        "sheen_color": more.sheen.sheen_color_texture,
        "sheen_roughness": more.sheen.sheen_roughness_texture,
    }
    if more.unlit is not None:
        slots = {"base_color": pbr.base_color_texture}
    elif gloss := more.specular_glossiness:
        slots |= {"base_color": gloss.diffuse_texture, "specular_gloss": gloss.specular_glossiness_texture}
        del slots["metal_rough"]
    return {slot: info for slot, info in slots.items() if info}


def _image_candidates(source: Source, index: int, where: str) -> list[int]:
    """The images that a texture offers, best first."""
    texture = lookup(source.gltf.textures, index, where)
    offered = [each.source for each in (texture.extensions.webp, texture, texture.extensions.basisu)]
    images = [image for image in offered if image is not None]
    if not images:
        raise SapwoodError(f"textures[{index}] has no image in a supported format")
    existing = []
    for image in images:
        with source.faults.costing("texture"):
            lookup(source.gltf.images, image, f"textures[{index}].source")
            existing.append(image)
    return existing


def _first_readable(source: Source, candidates: dict[int, list[int]]) -> dict[int, Image]:
    """For each texture, the best of its images that can be read."""
    images: dict[int, Image] = {}
    chosen: dict[int, Image] = {}
    while candidates := {texture: rest for texture, rest in candidates.items() if rest and texture not in chosen}:
        images |= read_images(source, {best for best, *_ in candidates.values()} - images.keys())
        chosen |= {texture: images[best] for texture, (best, *_) in candidates.items() if best in images}
        candidates = {texture: rest for texture, (_, *rest) in candidates.items()}
    return chosen


def _texture_use(source: Source, info: schema.TextureInfo, image: Image) -> TextureUse:
    index = source.gltf.textures[info.index].sampler
    given = schema.Sampler()
    if index is not None:
        with source.faults.costing("sampler"):
            given = lookup(source.gltf.samplers, index, f"textures[{info.index}].sampler")
    sampler = Sampler(
        NEAREST if given.mag_filter == NEAREST else LINEAR,
        given.min_filter if given.min_filter in MIN_FILTERS else LINEAR_MIPMAP_LINEAR,
        given.wrap_s if given.wrap_s in WRAPS else REPEAT,
        given.wrap_t if given.wrap_t in WRAPS else REPEAT,
    )
    moved = info.extensions.transform
    cos, sin = math.cos(moved.rotation), math.sin(moved.rotation)
    (scale_u, scale_v), (offset_u, offset_v) = moved.scale, moved.offset
    rows = (cos * scale_u, sin * scale_v, offset_u), (-sin * scale_u, cos * scale_v, offset_v)  # v runs downwards
    return TextureUse(image, sampler, info.tex_coord if moved.tex_coord is None else moved.tex_coord, rows)
