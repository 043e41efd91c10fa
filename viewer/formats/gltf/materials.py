"""glTF materials, with their extensions folded into one model."""

import math

from viewer.base.errors import SapwoodError
from viewer.formats.gltf import schema_materials as schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.images import read_images
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.material import UV_SETS, Image, Material, Rgb, Sampler, TextureUse

# OpenGL's numbers for filters and wrap modes, which glTF shares.
NEAREST = 9728
LINEAR = 9729
NEAREST_MIPMAP_NEAREST = 9984
LINEAR_MIPMAP_NEAREST = 9985
NEAREST_MIPMAP_LINEAR = 9986
LINEAR_MIPMAP_LINEAR = 9987
REPEAT = 10497
CLAMP_TO_EDGE = 33071
MIRRORED_REPEAT = 33648
MIN_FILTERS = (
    NEAREST,
    LINEAR,
    NEAREST_MIPMAP_NEAREST,
    LINEAR_MIPMAP_NEAREST,
    NEAREST_MIPMAP_LINEAR,
    LINEAR_MIPMAP_LINEAR,
)
WRAPS = (REPEAT, CLAMP_TO_EDGE, MIRRORED_REPEAT)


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


def edited_material(given: schema.Material, rest: Material) -> Material:
    """A material that has been read before, with the factors and texture transforms of an animated copy."""
    material = _factors(given)
    material.animated = True
    infos = _texture_slots(given)
    for slot, use in rest.textures.items():
        material.textures[slot] = use._replace(uv_transform=_uv_transform(infos[slot].extensions.transform))
    return material


def _factors(given: schema.Material) -> Material:
    pbr = given.pbr_metallic_roughness
    extensions = given.extensions
    red, green, blue = (channel * extensions.emissive.emissive_strength for channel in given.emissive_factor)
    coat_normal = extensions.clearcoat.clearcoat_normal_texture
    material = Material(
        name=given.name or "",
        base_color=pbr.base_color_factor,
        metallic=pbr.metallic_factor,
        roughness=pbr.roughness_factor,
        alpha_mode=given.alpha_mode,
        alpha_cutoff=given.alpha_cutoff,
        double_sided=given.double_sided,
        unlit=extensions.unlit is not None,
    )
    if material.unlit:
        return material
    material.emissive = red, green, blue
    material.normal_scale = given.normal_texture.scale if given.normal_texture else 1.0
    material.occlusion_strength = given.occlusion_texture.strength if given.occlusion_texture else 1.0
    material.ior = max(extensions.ior.ior, 1.0) if extensions.ior.ior else math.inf  # zero stands for infinity
    material.specular = extensions.specular.specular_factor
    material.specular_color = extensions.specular.specular_color_factor
    material.clearcoat = extensions.clearcoat.clearcoat_factor
    material.clearcoat_roughness = extensions.clearcoat.clearcoat_roughness_factor
    material.clearcoat_normal_scale = coat_normal.scale if coat_normal else 1.0
    material.sheen_color = extensions.sheen.sheen_color_factor
    material.sheen_roughness = extensions.sheen.sheen_roughness_factor
    material.transmission = extensions.transmission.transmission_factor
    material.dispersion = extensions.dispersion.dispersion
    material.diffuse_transmission = extensions.diffuse_transmission.diffuse_transmission_factor
    material.diffuse_transmission_color = extensions.diffuse_transmission.diffuse_transmission_color_factor
    material.anisotropy = extensions.anisotropy.anisotropy_strength
    material.anisotropy_rotation = extensions.anisotropy.anisotropy_rotation
    material.iridescence = extensions.iridescence.iridescence_factor
    material.iridescence_ior = extensions.iridescence.iridescence_ior
    material.iridescence_thickness_min = extensions.iridescence.iridescence_thickness_minimum
    material.iridescence_thickness_max = extensions.iridescence.iridescence_thickness_maximum
    lets_light_in = material.transmission > 0 or material.diffuse_transmission > 0
    if lets_light_in and extensions.volume.thickness_factor > 0:
        material.thickness = extensions.volume.thickness_factor
        material.attenuation_color = extensions.volume.attenuation_color
        material.attenuation_distance = extensions.volume.attenuation_distance or math.inf
        material.double_sided = False  # the thickness already stands for the whole way through
    if gloss := extensions.specular_glossiness:
        # A dielectric of infinite index reflects exactly its specular colour, so nothing is lost.
        material.base_color = gloss.diffuse_factor
        material.specular_color = gloss.specular_factor
        material.metallic = 0.0
        material.roughness = 1 - gloss.glossiness_factor
        material.ior = math.inf
    return material


def _texture_slots(given: schema.Material) -> dict[str, schema.TextureInfo]:
    pbr = given.pbr_metallic_roughness
    extensions = given.extensions
    slots = {
        "base_color": pbr.base_color_texture,
        "metal_rough": pbr.metallic_roughness_texture,
        "normal": given.normal_texture,
        "emissive": given.emissive_texture,
        "occlusion": given.occlusion_texture,
        "transmission": extensions.transmission.transmission_texture,
        "thickness": extensions.volume.thickness_texture,
        "specular": extensions.specular.specular_texture,
        "specular_color": extensions.specular.specular_color_texture,
        "clearcoat": extensions.clearcoat.clearcoat_texture,
        "clearcoat_roughness": extensions.clearcoat.clearcoat_roughness_texture,
        "clearcoat_normal": extensions.clearcoat.clearcoat_normal_texture,
        "sheen_color": extensions.sheen.sheen_color_texture,
        "sheen_roughness": extensions.sheen.sheen_roughness_texture,
        "anisotropy": extensions.anisotropy.anisotropy_texture,
        "diffuse_transmission": extensions.diffuse_transmission.diffuse_transmission_texture,
        "diffuse_transmission_color": extensions.diffuse_transmission.diffuse_transmission_color_texture,
        "iridescence": extensions.iridescence.iridescence_texture,
        "iridescence_thickness": extensions.iridescence.iridescence_thickness_texture,
    }
    if extensions.unlit is not None:
        slots = {"base_color": pbr.base_color_texture}
    elif gloss := extensions.specular_glossiness:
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
    # Each round reads the next choice of every texture that still lacks an image, all at once, on all cores.
    for rank in range(max(map(len, candidates.values()), default=0)):
        wanted = {
            texture: offered[rank]
            for texture, offered in candidates.items()
            if texture not in chosen and rank < len(offered)
        }
        images |= read_images(source, set(wanted.values()) - images.keys())
        chosen |= {texture: images[image] for texture, image in wanted.items() if image in images}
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
    transform = info.extensions.transform
    uv_set = info.tex_coord if transform.tex_coord is None else transform.tex_coord
    return TextureUse(image, sampler, uv_set, _uv_transform(transform))


def _uv_transform(transform: schema.UvTransform) -> tuple[Rgb, Rgb]:
    cos = math.cos(transform.rotation)
    sin = math.sin(transform.rotation)
    scale_u, scale_v = transform.scale
    offset_u, offset_v = transform.offset
    u_row = (cos * scale_u, sin * scale_v, offset_u)
    v_row = (-sin * scale_u, cos * scale_v, offset_v)  # v runs downwards
    return u_row, v_row
