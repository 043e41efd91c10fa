"""Materials as the shaders see them: a table of fields, a few textures, and the features to compile in."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.context import SRGB8_ALPHA8
from viewer.rendering.gpu.device import Device, Unit, set_uniforms
from viewer.rendering.gpu.programs import Defines
from viewer.scene.material import BY_DIRECTION, SRGB_SLOTS, TEXTURE_SLOTS, WRAPPED, Image, Material, Sampler, TextureUse

FIELDS = ("BASE_COLOR", "FINISH", "COVERAGE", "EMISSIVE", "SPECULAR", "COAT", "SHEEN", "VOLUME", "MASK")
#: A material's own textures, and one derived from the base colour: what the alpha test keeps, for distant masks.
SLOTS = (*TEXTURE_SLOTS, "coverage")
FIELD_COUNT = len(FIELDS) + 2 * len(SLOTS)
MATERIALS_PER_ROW = 64


class Binding(NamedTuple):
    """One texture on the GPU."""

    image: Image
    sampler: Sampler
    srgb: bool
    least_alpha: int | None = None  # for a coverage texture: texels with less become zero, and the rest opaque


def _fields(m: Material, bindings: dict[str, Binding]) -> list[tuple[float, ...]]:
    """In the order of FIELDS. `read_surface` in material.glsl takes them apart again."""
    absorption = (
        -math.log(min(max(kept, 1e-9), 1)) / max(m.attenuation_distance, 1e-20) for kept in m.attenuation_color
    )
    mask_height, mask_width = bindings["coverage"].image.pixels.shape[:2] if "coverage" in bindings else (0, 0)
    return [
        m.base_color,
        (m.metallic, m.roughness, m.normal_scale, m.occlusion_strength),
        (m.alpha_cutoff if m.alpha_mode == "MASK" else -1, m.alpha_mode == "BLEND", m.double_sided, m.unlit),
        (*m.emissive, min(m.ior, 1e6)),
        (*m.specular_color, m.specular),
        (m.clearcoat, m.clearcoat_roughness, m.clearcoat_normal_scale, m.transmission),
        (*m.sheen_color, m.sheen_roughness),
        (*absorption, m.thickness),
        (mask_width, mask_height, 0, 0),
    ]


def _texture_use(material: Material, slot: str) -> TextureUse:
    return material.textures["base_color" if slot == "coverage" else slot]


def _bindings(device: Device, material: Material) -> dict[str, Binding]:
    """By slot. A material with more textures than there are units loses the least important."""
    wanted = {
        slot: Binding(use.image, use.sampler, slot in SRGB_SLOTS)
        for slot in TEXTURE_SLOTS
        if (use := material.textures.get(slot))
    }
    if coverage := _coverage_binding(device, material):
        wanted["coverage"] = coverage
    bindings: dict[str, Binding] = {}
    for slot, binding in wanted.items():
        if len({*bindings.values(), binding}) <= device.material_units:
            bindings[slot] = binding
    return bindings


def _coverage_binding(device: Device, material: Material) -> Binding | None:
    """None unless the material's mask has holes, and mipmaps to average them away."""
    use = material.textures.get("base_color")
    if material.alpha_mode != "MASK" or not use or not _has_mipmaps(use.sampler):
        return None
    least_alpha = math.ceil(255 * min(material.alpha_cutoff / max(material.base_color[3], 1e-9), 2))
    lowest_alpha = device.cached_resource(use.image, "lowest alpha", lambda: int(use.image.pixels[..., 3].min()))
    return Binding(use.image, use.sampler, True, least_alpha) if lowest_alpha < least_alpha <= 255 else None


def _has_mipmaps(sampler: Sampler) -> bool:
    return sampler.min_filter not in (moderngl.NEAREST, moderngl.LINEAR)


class MaterialSet:
    """Materials that one draw can mix, because all their textures fit the texture units together."""

    def __init__(self, device: Device, materials: Sequence[Material], members: list[int]) -> None:
        chosen = [materials[row] for row in members]
        bindings = [_bindings(device, material) for material in chosen]
        units = list(dict.fromkeys(binding for each in bindings for binding in each.values()))
        table = np.zeros((len(materials), FIELD_COUNT, 4), np.float32)
        table[members, : len(FIELDS)] = [_fields(*each) for each in zip(chosen, bindings, strict=True)]
        table[:, len(FIELDS) + 1 :: 2, 3] = -1
        slot_units = dict.fromkeys(SLOTS, 0)
        for row, material, each in zip(members, chosen, bindings, strict=True):
            for slot, binding in each.items():
                use, field = _texture_use(material, slot), len(FIELDS) + 2 * SLOTS.index(slot)
                table[row, field] = *use.uv_transform[0], use.uv_set
                table[row, field + 1] = *use.uv_transform[1], units.index(binding)
                slot_units[slot] |= 1 << units.index(binding)

        varied = (table[members] != table[members[0]]).any(axis=(0, 2))
        varied_groups = [*varied[: len(FIELDS)], *varied[len(FIELDS) :].reshape(-1, 2).any(axis=1)]
        self.single_sided = not any(material.double_sided for material in chosen)
        self.refracts = any(material.refracts for material in chosen)
        self.textured = bool(units)
        self.has_coverage = bool(slot_units["coverage"])
        self.defines: Defines = {
            **TABLE_LAYOUT,
            **_features(chosen),
            **{f"UNITS_{slot.upper()}": mask for slot, mask in slot_units.items()},
            "EACH_UNIT(DO)": " ".join(f"DO({unit})" for unit in range(len(units))),
            "HAS_COVERAGE": int(self.has_coverage),
            "VARIED_FIELDS": sum(int(differs) << bit for bit, differs in enumerate(varied_groups)),
        }
        self._shared = {"u_material": table[members[0]]}
        self._table = device.table(table, MATERIALS_PER_ROW) if varied.any() else None
        self._textures = [_texture(device, binding) for binding in units]

    def use(self, program: moderngl.Program) -> None:
        set_uniforms(program, self._shared)
        if self._table:
            self._table.use(Unit.MATERIALS)
        for unit, texture in enumerate(self._textures, Unit.TEXTURE0):
            texture.use(unit)


def make_material_sets(device: Device, materials: Sequence[Material]) -> tuple[list[MaterialSet], Array]:
    """As few palettes as hold the materials, and the number of each material's palette."""
    groups: list[tuple[list[int], set[Binding]]] = []
    numbers = np.zeros(len(materials), np.int32)
    shared_units = device.material_units - 1  # the table that tells materials apart takes a sampler too
    for row, material in enumerate(materials):
        needed = set(_bindings(device, material).values())
        fitting = (n for n, (_, held) in enumerate(groups) if len(held | needed) <= shared_units)
        if (number := next(fitting, len(groups))) == len(groups):
            groups.append(([], set()))
        groups[number][0].append(row)
        groups[number][1].update(needed)
        numbers[row] = number
    return [MaterialSet(device, materials, members) for members, _ in groups], numbers


TABLE_LAYOUT = {
    **{f"FIELD_{name}": number for number, name in enumerate(FIELDS)},
    **{f"SLOT_{slot.upper()}": number for number, slot in enumerate(SLOTS)},
    "FIRST_SLOT_FIELD": len(FIELDS),
    "FIELD_COUNT": FIELD_COUNT,
    "MATERIALS_PER_ROW": MATERIALS_PER_ROW,
}


def _features(materials: list[Material]) -> dict[str, bool]:
    return {
        "MASKED": any(each.alpha_mode == "MASK" for each in materials),
        "MIXED_SIDES": len({each.double_sided for each in materials}) > 1,
        "ALL_UNLIT": all(each.unlit for each in materials),
        "SOME_UNLIT": any(each.unlit for each in materials),
        "HAS_CLEARCOAT": any(each.clearcoat > 0 for each in materials),
        "HAS_SHEEN": any(max(each.sheen_color) > 0 for each in materials),
        "HAS_TRANSMISSION": any(each.transmission > 0 for each in materials),
        "HAS_SKY": any(use.uv_set == BY_DIRECTION for each in materials for use in each.textures.values()),
        "HAS_TILES": any(use.uv_set == WRAPPED for each in materials for use in each.textures.values()),
        "HAS_VOLUME": any(each.thickness > 0 for each in materials),
    }


def _texture(device: Device, binding: Binding) -> moderngl.Texture:
    image, sampler, srgb, least_alpha = binding

    def upload() -> moderngl.Texture:
        step = -(-max(image.pixels.shape) // device.context.info["GL_MAX_TEXTURE_SIZE"])
        pixels = np.ascontiguousarray(image.pixels[::step, ::step])
        if least_alpha is not None:
            pixels = _alpha_tested(pixels, least_alpha)
        texture = device.context.texture(pixels.shape[1::-1], 4, pixels, internal_format=SRGB8_ALPHA8 if srgb else 0)
        if _has_mipmaps(sampler):
            texture.build_mipmaps()
        texture.filter = sampler.min_filter, sampler.mag_filter
        if sampler.mag_filter == moderngl.LINEAR and sampler.min_filter == moderngl.LINEAR_MIPMAP_LINEAR:
            texture.anisotropy = device.anisotropy
        device.gl.set_wrap(texture, sampler.wrap_s, sampler.wrap_t)
        return texture

    return device.cached_resource(image, (sampler, srgb, least_alpha), upload)


def _alpha_tested(pixels: Array, least_alpha: int) -> Array:
    """The mipmaps of this hold the share of texels that pass the test, and their colour premultiplied by it."""
    opaque: Array = pixels.view("<u4") | np.uint32(0xFF000000)
    opaque *= pixels[..., 3:] >= least_alpha
    return opaque.view(np.uint8)
