"""glTF meshes, with all seven primitive modes turned into lists of points, lines or triangles."""

from contextlib import nullcontext

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits, schema
from viewer.formats.gltf.accessors import Source, component_type
from viewer.formats.gltf.decoders import decode_draco
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.components import ATTRIBUTES, Mesh, Primitive

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
_CORNERS = {POINTS: 1, LINES: 2, TRIANGLES: 3}
_WIDTHS = {name: (len(blank),) for name, blank in ATTRIBUTES.items()} | {"COLOR_0": (3, 4)}
_TARGET_WIDTHS = _WIDTHS | {"TANGENT": (3, 4)}
_SKINNING = ("JOINTS_", "WEIGHTS_")


def read_meshes(source: Source) -> list[Mesh]:
    meshes = []
    for number, mesh in enumerate(source.gltf.meshes):
        progress.report(number / len(source.gltf.meshes))
        primitives = []
        for index, given in enumerate(mesh.primitives):
            with source.faults.costing("primitive"):
                if given and (primitive := _primitive(source, given, f"meshes[{number}].primitives[{index}]")):
                    primitives.append(primitive)
        meshes.append(Mesh(primitives, mesh.weights, mesh.name or ""))
    return meshes


def _primitive(source: Source, given: schema.Primitive, where: str) -> Primitive | None:
    """None where there is nothing to draw."""
    if "POSITION" not in given.attributes:
        source.faults.note(f"primitive left out: {where} has no POSITION")
        return None
    attributes, indices = _vertex_data(source, given, where)
    count = len(attributes["POSITION"])
    targets = [_target(source, each, attributes, f"{where}.targets[{n}]") for n, each in enumerate(given.targets)]
    # Draco stores faces, even where the primitive calls itself a strip.
    mode = TRIANGLES if given.extensions.draco and given.mode == TRIANGLE_STRIP else given.mode
    elements = _assemble(np.arange(count, dtype=np.uint32) if indices is None else indices, mode)
    elements, used = _valid_elements(source, elements, attributes["POSITION"], where)
    if not len(elements):
        return None
    source.budget.spend(elements.nbytes + len(used) * 16 * len(attributes), where)
    if len(used) < count:  # CAD exporters point many primitives at one long vertex list
        elements = used.searchsorted(elements).astype(np.uint32)
        attributes = _rows_of(attributes, used)
        targets = [_rows_of(target, used) for target in targets]
    joints = weights = None
    if "JOINTS_0" in attributes:
        with source.faults.costing("skinning"):
            joints, weights = _take_skinning(attributes, where)
    drawn = {name: values for name, values in attributes.items() if name in ATTRIBUTES}
    material, variant_materials = _materials(source, given, where)
    return Primitive(drawn, elements, material, variant_materials, targets, joints, weights)


def _rows_of(attributes: dict[str, Array], rows: Array) -> dict[str, Array]:
    return {name: values[rows] for name, values in attributes.items()}


def _vertex_data(source: Source, given: schema.Primitive, where: str) -> tuple[dict[str, Array], Array | None]:
    """The attributes that can be read, and the indices. Only a fault in positions or indices is raised."""
    wanted = {name: index for name, index in given.attributes.items() if name in _WIDTHS or name.startswith(_SKINNING)}
    attributes: dict[str, Array] = {}
    indices = None
    if draco := given.extensions.draco:
        attributes, indices = _unpack_draco(source, draco, wanted, where)
        wanted = {name: index for name, index in wanted.items() if name not in draco.attributes}
    if "POSITION" not in attributes:
        attributes["POSITION"] = source.floats(given.attributes["POSITION"], (3,), f"{where}.attributes.POSITION")
    if indices is None and given.indices is not None:
        indices = _indices(source, given.indices, f"{where}.indices")
    count = len(attributes["POSITION"])
    for name, index in wanted.items():
        if name not in attributes:
            with source.faults.costing("attribute"):
                here = f"{where}.attributes.{name}"
                attributes[name] = _per_vertex(source, index, _WIDTHS.get(name, (4,)), count, here)
    if "NORMAL" not in attributes:
        attributes.pop("TANGENT", None)
    if "COLOR_0" in attributes:
        attributes["COLOR_0"] = _widened(attributes["COLOR_0"], 4, 1)
    return attributes, indices


def _indices(source: Source, index: int, where: str) -> Array:
    indices = source.raw(index, (1,), where)[:, 0]
    if indices.dtype.kind == "u":
        return indices
    if not ((indices >= 0) & (indices < 2**32) & (indices == np.floor(indices))).all():
        raise SapwoodError(f"{where}: an index is negative or not a whole number")
    return indices.astype(np.uint32)


def _per_vertex(source: Source, index: int, widths: tuple[int, ...], count: int, where: str) -> Array:
    values = source.floats(index, widths, where)
    if len(values) != count:
        raise SapwoodError(f"{where}: it has {len(values):,} elements, and POSITION has {count:,}")
    return values


def _unpack_draco(
    source: Source, draco: schema.Draco, wanted: dict[str, int], where: str
) -> tuple[dict[str, Array], Array | None]:
    ids = {name: number for name, number in draco.attributes.items() if name in wanted}
    for name in ids:
        if wanted[name] < len(source.gltf.accessors) and (accessor := source.gltf.accessors[wanted[name]]):
            limits.check(accessor.count, limits.VERTICES, f"accessors[{wanted[name]}].count")
    packed = source.view(draco.buffer_view, f"{where}.extensions.KHR_draco_mesh_compression.bufferView")
    decoded, indices = decode_draco(packed, ids, where)
    attributes = {}
    for name in ids:
        with nullcontext() if name == "POSITION" else source.faults.costing("attribute"):
            attributes[name] = _draco_attribute(source, decoded, name, wanted[name], where)
    return attributes, indices


def _draco_attribute(source: Source, decoded: dict[str, Array], name: str, index: int, where: str) -> Array:
    accessor = lookup(source.gltf.accessors, index, f"{where}.attributes.{name}")
    values = decoded.get(name)
    if values is None:
        raise SapwoodError(f"{where}: its Draco data has no {name}")
    if values.ndim != 2 or values.shape[1] not in _WIDTHS.get(name, (4,)):
        raise SapwoodError(f"{where}: {name} in its Draco data has the wrong number of components")
    # The decoder may widen integers, and normalising needs their true range.
    stored = component_type(accessor.component_type, f"accessors[{index}]")
    narrowed = values.astype(np.float32 if values.dtype.kind == "f" else stored, copy=False)
    return source.as_floats(narrowed, accessor.normalized, where)


def _target(source: Source, target: dict[str, int], attributes: dict[str, Array], where: str) -> dict[str, Array]:
    offsets = {}
    for name, index in target.items():
        if name in attributes and name in ATTRIBUTES:
            with source.faults.costing("morph target attribute"):
                values = _per_vertex(source, index, _TARGET_WIDTHS[name], len(attributes[name]), f"{where}.{name}")
                offsets[name] = _widened(values, len(ATTRIBUTES[name]), 0)
    return offsets


def _widened(values: Array, width: int, filler: float) -> Array:
    return values if values.shape[1] == width else np.pad(values, ((0, 0), (0, 1)), constant_values=filler)


def _assemble(indices: Array, mode: int) -> Array:
    """Primitive assembly: a row of vertex numbers for each point, line or triangle."""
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


def _valid_elements(source: Source, elements: Array, positions: Array, where: str) -> tuple[Array, Array]:
    """The elements whose vertices all exist and are finite, and the vertices that they use."""
    count = len(positions)
    kind = ("points", "lines", "triangles")[elements.shape[1] - 1]
    try:
        used = _used_vertices(elements, count)
    except IndexError:
        valid = elements.max(axis=1) < count
        cause = f"{where}.indices: index {elements.max():,} is out of range for {count:,} vertices"
        source.faults.left_out(f"{np.count_nonzero(~valid):,} {kind}", cause)
        elements = elements[valid]
        used = _used_vertices(elements, count)
    finite = np.isfinite(positions)
    if np.count_nonzero(finite) < finite.size:
        valid = np.asarray(finite.all(axis=1))[elements].all(axis=1)
        if lost := np.count_nonzero(~valid):
            source.faults.note(f"{where}: {lost:,} {kind} left out: their positions are not finite")
        elements = elements[valid]
        used = _used_vertices(elements, count)
    return elements, used


def _used_vertices(elements: Array, count: int) -> Array:
    used = np.zeros(count, bool)
    used[elements] = True
    return used.nonzero()[0]


def _take_skinning(attributes: dict[str, Array], where: str) -> tuple[Array, Array]:
    """All of a vertex's joints, and their weights scaled to a sum of one."""
    sets = [name.removeprefix("JOINTS_") for name in attributes if name.startswith("JOINTS_")]
    if missing := [each for each in sets if f"WEIGHTS_{each}" not in attributes]:
        raise SapwoodError(f"{where}.attributes: JOINTS_{missing[0]} has no WEIGHTS_{missing[0]}")
    joints = np.hstack([attributes[f"JOINTS_{each}"] for each in sets])
    weights = np.hstack([attributes[f"WEIGHTS_{each}"] for each in sets])
    weights = np.where(np.isfinite(weights) & (weights > 0), weights, 0).astype(float)
    weights[~weights.any(axis=1), 0] = 1
    joints = np.where(weights > 0, np.nan_to_num(joints), 0)  # unused places may hold anything
    return joints.clip(-1, 2**30).astype(np.int32), weights / weights.sum(axis=1, keepdims=True)


def _materials(source: Source, given: schema.Primitive, where: str) -> tuple[int, dict[int, int]]:
    """The primitive's own material, and those of its variants."""
    materials = source.gltf.materials
    by_variant: dict[int, int] = {}
    for mapping in given.extensions.variants.mappings:
        if mapping:
            with source.faults.costing("variant"):
                lookup(materials, mapping.material, f"{where}.extensions.KHR_materials_variants")
                by_variant |= dict.fromkeys(mapping.variants, mapping.material)
    if given.material is not None:
        with source.faults.costing("material"):
            lookup(materials, given.material, f"{where}.material")
            return given.material, by_variant
    return len(materials), by_variant
