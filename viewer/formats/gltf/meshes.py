"""glTF meshes, with all seven primitive modes turned into lists of points, lines or triangles."""

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits, schema
from viewer.formats.gltf.accessors import Source, component_type
from viewer.formats.gltf.decoders import decode_draco
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.content import ATTRIBUTES, Mesh, Primitive

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
_CORNERS = {POINTS: 1, LINES: 2, TRIANGLES: 3}
_WIDTHS = {name: (len(blank),) for name, blank in ATTRIBUTES.items()} | {"COLOR_0": (3, 4)}
_TARGET_WIDTHS = _WIDTHS | {"TANGENT": (3, 4)}
_SKINNING = ("JOINTS_", "WEIGHTS_")


def read_meshes(source: Source) -> list[Mesh]:
    meshes = []
    for number, mesh in enumerate(source.gltf.meshes):
        progress.report(number / len(source.gltf.meshes))
        read = (_primitive(source, each, f"meshes[{number}].primitives[{n}]") for n, each in enumerate(mesh.primitives))
        meshes.append(Mesh([primitive for primitive in read if primitive], mesh.weights, mesh.name or ""))
    return meshes


def _primitive(source: Source, given: schema.Primitive, where: str) -> Primitive | None:
    """None where there is nothing to draw."""
    if "POSITION" not in given.attributes:
        source.notes.append(f"{where} left out: it has no POSITION")
        return None
    attributes, indices = _vertex_data(source, given, where)
    count = len(attributes["POSITION"])
    targets = [_target(source, each, attributes, f"{where}.targets[{n}]") for n, each in enumerate(given.targets)]
    for arrays in (attributes, *targets):
        for name, values in arrays.items():
            if len(values) != count:
                raise SapwoodError(f"{where}: {name} has {len(values):,} elements, and POSITION has {count:,}")
    # Draco stores faces, even where the primitive calls itself a strip.
    mode = TRIANGLES if given.extensions.draco and given.mode == TRIANGLE_STRIP else given.mode
    elements = _assemble(np.arange(count, dtype=np.uint32) if indices is None else indices, mode)
    used = _used_vertices(elements, count, where)
    if not np.isfinite(attributes["POSITION"]).all():
        sound = np.isfinite(attributes["POSITION"].sum(axis=1, dtype=float)[elements].sum(axis=1))
        if lost := len(sound) - int(sound.sum()):
            kind = ("points", "lines", "triangles")[elements.shape[1] - 1]
            source.notes.append(f"{where}: {lost:,} {kind} left out: their positions are not finite")
        elements = elements[sound]
        used = _used_vertices(elements, count, where)
    if not len(elements):
        return None
    source.budget.spend(elements.nbytes + len(used) * 16 * len(attributes), where)
    if len(used) < count:  # CAD exporters point many primitives at one long vertex list
        elements = used.searchsorted(elements).astype(np.uint32)
        attributes, *targets = (
            {name: each[used] for name, each in arrays.items()} for arrays in (attributes, *targets)
        )
    joints, weights = _take_skinning(attributes, where) if "JOINTS_0" in attributes else (None, None)
    drawn = {name: values for name, values in attributes.items() if name in ATTRIBUTES}
    return Primitive(drawn, elements, *_materials(source, given, where), targets, joints, weights)


def _vertex_data(source: Source, given: schema.Primitive, where: str) -> tuple[dict[str, Array], Array | None]:
    wanted = {name: index for name, index in given.attributes.items() if name in _WIDTHS or name.startswith(_SKINNING)}
    if "NORMAL" not in wanted:
        wanted.pop("TANGENT", None)
    attributes: dict[str, Array] = {}
    indices = None
    if given.extensions.draco:
        attributes, indices = _unpack_draco(source, given.extensions.draco, wanted, where)
    for name, index in wanted.items():
        if name not in attributes:
            attributes[name] = source.floats(index, _WIDTHS.get(name, (4,)), f"{where}.attributes.{name}")
    if "COLOR_0" in attributes:
        attributes["COLOR_0"] = _widened(attributes["COLOR_0"], 4, 1)
    if indices is None and given.indices is not None:
        indices = source.raw(given.indices, (1,), f"{where}.indices")[:, 0]
        if indices.dtype.kind != "u":
            if not ((indices >= 0) & (indices < 2**32) & (indices == np.floor(indices))).all():
                raise SapwoodError(f"{where}.indices: an index is negative or not a whole number")
            indices = indices.astype(np.uint32)
    return attributes, indices


def _unpack_draco(
    source: Source, draco: schema.Draco, wanted: dict[str, int], where: str
) -> tuple[dict[str, Array], Array | None]:
    ids = {name: number for name, number in draco.attributes.items() if name in wanted}
    accessors = {name: lookup(source.gltf.accessors, wanted[name], f"{where}.attributes.{name}") for name in ids}
    for name, accessor in accessors.items():
        limits.check(accessor.count, limits.VERTICES, f"accessors[{wanted[name]}].count")
    packed = source.view(draco.buffer_view, f"{where}.extensions.KHR_draco_mesh_compression.bufferView")
    attributes, indices = decode_draco(packed, ids, where)
    for name, values in attributes.items():
        if values.ndim != 2 or values.shape[1] not in _WIDTHS.get(name, (4,)):
            raise SapwoodError(f"{where}: {name} in its Draco data has the wrong number of components")
        # The decoder may widen integers, and normalising needs their true range.
        stored = component_type(accessors[name].component_type, f"accessors[{wanted[name]}]")
        narrowed = values.astype(np.float32 if values.dtype.kind == "f" else stored, copy=False)
        attributes[name] = source.as_floats(narrowed, accessors[name].normalized, where)
    return attributes, indices


def _target(source: Source, target: dict[str, int], attributes: dict[str, Array], where: str) -> dict[str, Array]:
    return {
        name: _widened(source.floats(index, _TARGET_WIDTHS[name], f"{where}.{name}"), len(ATTRIBUTES[name]), 0)
        for name, index in target.items()
        if name in attributes and name in ATTRIBUTES
    }


def _widened(values: Array, width: int, filler: float) -> Array:
    return values if values.shape[1] == width else np.pad(values, ((0, 0), (0, 1)), constant_values=filler)


def _assemble(indices: Array, mode: int) -> Array:
    if corners := _CORNERS.get(mode):
        return indices[: len(indices) - len(indices) % corners].reshape(-1, corners)
    if mode == LINE_STRIP:
        return np.stack([indices[:-1], indices[1:]], axis=1)
    if mode == LINE_LOOP:
        return np.stack([indices, np.roll(indices, -1)], axis=1)
    if mode == TRIANGLE_FAN:
        return np.stack([indices[1:-1], indices[2:], np.repeat(indices[:1], len(indices[2:]))], axis=1)
    faces = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    faces[1::2] = faces[1::2, [0, 2, 1]]  # every second triangle of a strip runs the other way
    return faces


def _used_vertices(elements: Array, count: int, where: str) -> Array:
    used = np.zeros(count, bool)
    try:
        used[elements] = True
    except IndexError:
        raise SapwoodError(
            f"{where}.indices: index {elements.max():,} is out of range for {count:,} vertices"
        ) from None
    return used.nonzero()[0]


def _take_skinning(attributes: dict[str, Array], where: str) -> tuple[Array, Array]:
    """All of a vertex's joints, and their weights scaled to a sum of one."""
    sets = [name.removeprefix("JOINTS_") for name in attributes if name.startswith("JOINTS_")]
    if missing := [each for each in sets if f"WEIGHTS_{each}" not in attributes]:
        raise SapwoodError(f"{where}.attributes: JOINTS_{missing[0]} has no WEIGHTS_{missing[0]}")
    joints, weights = (np.hstack([attributes[kind + each] for each in sets]) for kind in _SKINNING)
    weights = np.where(np.isfinite(weights) & (weights > 0), weights, 0).astype(float)
    weights[~weights.any(axis=1), 0] = 1
    joints = np.where(weights > 0, np.nan_to_num(joints), 0)  # unused places may hold anything
    return joints.clip(-1, 2**30).astype(np.int32), weights / weights.sum(axis=1, keepdims=True)


def _materials(source: Source, given: schema.Primitive, where: str) -> tuple[int, dict[int, int]]:
    """The primitive's own material, and those of its variants."""
    materials = source.gltf.materials
    by_variant: dict[int, int] = {}
    for mapping in given.extensions.variants.mappings:
        lookup(materials, mapping.material, f"{where}.extensions.KHR_materials_variants")
        by_variant |= dict.fromkeys(mapping.variants, mapping.material)
    if given.material is None:
        return len(materials), by_variant
    lookup(materials, given.material, f"{where}.material")
    return given.material, by_variant
