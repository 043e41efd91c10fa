"""Materials as the shaders see them: a table of fields, a few textures, and the features to compile in."""

import math
from collections.abc import Sequence
from functools import cached_property

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.gpu.device import Device, Unit, set_uniforms
from viewer.rendering.gpu.programs import Defines, glsl_vector
from viewer.rendering.gpu.textures import Binding, has_mipmaps, lowest_alpha, texture_for
from viewer.rendering.lighting.spectrum import spectrum_define
from viewer.scene.material import (
    BY_DIRECTION,
    CUBE_FACE_SIDE,
    ON_CUBE,
    SRGB_SLOTS,
    TEXTURE_SLOTS,
    WRAPPED,
    Image,
    Material,
    TextureUse,
)

FIELDS = (
    "BASE_COLOR",
    "FINISH",
    "COVERAGE",
    "EMISSIVE",
    "SPECULAR",
    "COAT",
    "SHEEN",
    "VOLUME",
    "MASK",
    "DIFFUSE_TRANSMISSION",
    "ANISOTROPY",
    "IRIDESCENCE",
)
#: A material's own textures, and one derived from the base colour: what the alpha test keeps, for distant masks.
SLOTS = (*TEXTURE_SLOTS, "coverage")
FIELD_COUNT = len(FIELDS) + 2 * len(SLOTS)
MATERIALS_PER_ROW = 64
NO_UNIT = -1
#: Of a mask in the shader. The last few slots share this bit.
LAST_BIT = 30
#: Looking through all the groups for each material would take quadratic time.
GROUPS_SEARCHED = 16
#: What nearly all materials have in some fields: no emission, and glTF's index of refraction and specular colour.
USUAL_FIELDS = {"EMISSIVE": (0.0, 0.0, 0.0, 1.5), "SPECULAR": (1.0, 1.0, 1.0, 1.0)}


def _fields(m: Material, bindings: dict[str, Binding]) -> list[tuple[float, ...]]:
    """In the order of FIELDS. `read_surface` in material.glsl takes them apart again."""
    absorption = (
        -math.log(min(max(kept, 1e-9), 1)) / max(m.attenuation_distance, 1e-20) for kept in m.attenuation_color
    )
    mask_width, mask_height = bindings["coverage"].image.size if "coverage" in bindings else (0, 0)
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
        (*m.diffuse_transmission_color, m.diffuse_transmission),
        (math.cos(m.anisotropy_rotation), math.sin(m.anisotropy_rotation), m.anisotropy, m.dispersion),
        (m.iridescence, max(m.iridescence_ior, 1.0), m.iridescence_thickness_min, m.iridescence_thickness_max),
    ]


def _texture_use(material: Material, slot: str) -> TextureUse:
    return material.textures["base_color" if slot == "coverage" else slot]


def _bindings(device: Device, material: Material, units: int) -> dict[str, Binding]:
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
        if len({*bindings.values(), binding}) <= units:
            bindings[slot] = binding
    return bindings


def _coverage_binding(device: Device, material: Material) -> Binding | None:
    """None unless the material's mask has holes, and mipmaps to average them away."""
    use = material.textures.get("base_color")
    if material.alpha_mode != "MASK" or not use or not has_mipmaps(use.sampler):
        return None
    if material.animated:  # Each cutoff would need a texture of its own.
        return None
    least_alpha = math.ceil(255 * min(material.alpha_cutoff / max(material.base_color[3], 1e-9), 2))
    return (
        Binding(use.image, use.sampler, True, least_alpha)
        if lowest_alpha(device, use.image) < least_alpha <= 255
        else None
    )


class MaterialSet:
    """Materials that one draw can mix, because all their textures fit the texture units together."""

    def __init__(
        self, device: Device, materials: list[Material], bindings: list[dict[str, Binding]], table: "_Table"
    ) -> None:
        units = list(dict.fromkeys(binding for each in bindings for binding in each.values()))
        #: Each material's fields, as rows of the batch's table.
        self.rows = np.array([_row(*each, units) for each in zip(materials, bindings, strict=True)], np.float32)
        # For each slot, a mask of the units that any of the materials reads it from.
        slot_units = dict.fromkeys(SLOTS, 0)
        for each in bindings:
            for slot, binding in each.items():
                slot_units[slot] |= 1 << units.index(binding)

        # A field on which all the materials agree is a uniform. A slot's two fields count as one.
        varied = (self.rows != self.rows[0]).any(axis=(0, 2))
        varied_groups = [*varied[: len(FIELDS)], *varied[len(FIELDS) :].reshape(-1, 2).any(axis=1)]

        self.single_sided = not any(material.double_sided for material in materials)
        self.refracts = any(material.refracts for material in materials)
        self.masked = any(material.alpha_mode == "MASK" for material in materials)
        self.textured = bool(units)
        self.has_coverage = bool(slot_units["coverage"])
        self.defines: Defines = {
            **TABLE_LAYOUT,
            **_features(materials),
            **{f"UNITS_{slot.upper()}": mask for slot, mask in slot_units.items()},
            "EACH_UNIT(DO)": " ".join(f"DO({unit})" for unit in range(len(units))),
            "EACH_FIXED_FIELD(DO)": _fixed_fields(self.rows, slot_units),
            **_iridescence_defines(materials),
            "HAS_COVERAGE": int(self.has_coverage),
            "VARIED_FIELDS": sum({1 << min(group, LAST_BIT) for group, differs in enumerate(varied_groups) if differs}),
        }
        #: Sets with equal keys are drawn by the same programs.
        self.key = frozenset(self.defines.items())
        self._table = table if varied.any() else None
        self._textures = [texture_for(device, binding) for binding in units]

    def use(self, device: Device, program: moderngl.Program) -> None:
        set_uniforms(program, {"u_material": self.rows[0]})
        if self._table:
            self._table.texture.use(Unit.MATERIALS)
        for unit, texture in enumerate(self._textures, Unit.TEXTURE0):
            texture.use(device, unit)


class _Table:
    """The fields of all a batch's materials. Its sets share it, so that memory is linear in the materials."""

    def __init__(self, device: Device, count: int) -> None:
        self._device = device
        self.rows = np.zeros((count, FIELD_COUNT, 4), np.float32)

    @cached_property
    def texture(self) -> moderngl.Texture:
        return self._device.table(self.rows, MATERIALS_PER_ROW)


def make_material_sets(device: Device, materials: Sequence[Material], units: int) -> tuple[list[MaterialSet], Array]:
    """Few sets that hold all the materials within so many texture units each, and the number of each material's set."""
    bindings = [_bindings(device, material, units) for material in materials]
    _upload_and_release(device, bindings)
    table = _Table(device, len(materials))
    material_sets: list[MaterialSet] = []
    set_numbers = np.zeros(len(materials), np.int32)
    for members in _group(bindings, units - 1):  # the table takes a sampler too
        material_set = MaterialSet(
            device, [materials[row] for row in members], [bindings[row] for row in members], table
        )
        table.rows[members] = material_set.rows
        set_numbers[members] = len(material_sets)
        material_sets.append(material_set)
    return material_sets, set_numbers


def _upload_and_release(device: Device, bindings: list[dict[str, Binding]]) -> None:
    """One image at a time, so that no more than one is ever in memory twice."""
    by_image: dict[Image, list[Binding]] = {}
    for binding in dict.fromkeys(binding for each in bindings for binding in each.values()):
        by_image.setdefault(binding.image, []).append(binding)
    for image, its_bindings in by_image.items():
        for binding in its_bindings:
            texture_for(device, binding)
        image.release()


def _group(bindings: list[dict[str, Binding]], units: int) -> list[list[int]]:
    """Each material goes into the first group that has room for its textures, of the last few."""
    members: list[list[int]] = []
    held: list[set[Binding]] = []
    for row, each in enumerate(bindings):
        needed = set(each.values())
        recent = range(max(len(held) - GROUPS_SEARCHED, 0), len(held))
        number = next((number for number in recent if len(held[number] | needed) <= units), len(held))
        if number == len(held):
            members.append([])
            held.append(set())
        members[number].append(row)
        held[number] |= needed
    return members


def _row(material: Material, bindings: dict[str, Binding], units: list[Binding]) -> list[tuple[float, ...]]:
    """A material's fields. Each texture slot has two: the rows of its UV transform, with its UV set and its unit."""
    row = _fields(material, bindings)
    for slot in SLOTS:
        if slot in bindings:
            use = _texture_use(material, slot)
            row += [(*use.uv_transform[0], use.uv_set), (*use.uv_transform[1], units.index(bindings[slot]))]
        else:
            row += [(0, 0, 0, 0), (0, 0, 0, NO_UNIT)]
    return row


TABLE_LAYOUT = {
    **{f"FIELD_{name}": number for number, name in enumerate(FIELDS)},
    **{f"SLOT_{slot.upper()}": number for number, slot in enumerate(SLOTS)},
    "FIRST_SLOT_FIELD": len(FIELDS),
    "FIELD_COUNT": FIELD_COUNT,
    "LAST_BIT": LAST_BIT,
    "CUBE_FACE_SIDE": CUBE_FACE_SIDE,
    "MATERIALS_PER_ROW": MATERIALS_PER_ROW,
}


def _fixed_fields(rows: Array, slot_units: dict[str, int]) -> str:
    """The fields that have their usual value in all of some materials. As constants, much of their work compiles away.

    Other values stay uniforms, so that the number of programs does not grow with the number of materials.
    """
    usual = [{FIELDS.index(name): value} for name, value in USUAL_FIELDS.items()]
    for number, slot in enumerate(SLOTS):
        if slot_units[slot]:  # It usually reads the first UV set as it is.
            first = len(FIELDS) + 2 * number
            unit = slot_units[slot].bit_length() - 1
            usual.append({first: (1.0, 0.0, 0.0, 0.0), first + 1: (0.0, 1.0, 0.0, unit)})
    fixed = [group for group in usual if (rows[:, list(group)] == list(group.values())).all()]
    return " ".join(f"DO({field}, {glsl_vector(value)})" for group in fixed for field, value in group.items())


def _iridescence_defines(materials: list[Material]) -> Defines:
    if any(each.iridescence > 0 for each in materials):
        return {"HAS_IRIDESCENCE": 1, "EACH_WAVELENGTH(DO)": spectrum_define()}
    return {"HAS_IRIDESCENCE": 0}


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
        "HAS_SKY_BOX": any(use.uv_set == ON_CUBE for each in materials for use in each.textures.values()),
        "HAS_TILES": any(use.uv_set == WRAPPED for each in materials for use in each.textures.values()),
        "HAS_DISPERSION": any(each.dispersion > 0 and each.thickness > 0 for each in materials),
        "HAS_DIFFUSE_TRANSMISSION": any(each.diffuse_transmission > 0 for each in materials),
        "HAS_ANISOTROPY": any(each.anisotropy > 0 for each in materials),
        "HAS_VOLUME": any(each.thickness > 0 for each in materials),
    }
