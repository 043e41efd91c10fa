"""Reads a glTF file into a `Scene`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.error_context import blaming
from viewer.base.errors import SapwoodError, printable
from viewer.formats.gltf import container, limits, schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.animations import read_clips
from viewer.formats.gltf.conform import Misfit
from viewer.formats.gltf.faults import Faults
from viewer.formats.gltf.hierarchy import read_graph, read_layouts
from viewer.formats.gltf.materials import read_materials
from viewer.formats.gltf.meshes import read_meshes
from viewer.formats.gltf.nodes import read_cameras, read_lights, read_nodes, read_skins
from viewer.formats.gltf.pointers import attach_editor
from viewer.formats.gltf.tangents import add_missing_tangents
from viewer.formats.gltf.uris import linked_file, read_file
from viewer.scene.components import Mesh
from viewer.scene.model import Scene


class _MeshSize(NamedTuple):
    primitives: int
    elements: int  # triangles, lines and points
    transparent_elements: int  # in any variant
    deformed_bytes: int  # of the vertices that are skinned or morphed


def load_gltf(path: Path) -> Scene:
    """Faults become the scene's notes. If they leave nothing to draw, the first is raised, after the file's name."""
    try:
        with blaming(path), np.errstate(all="ignore"):  # non-finite numbers are looked for where they matter
            return _read(path)
    except MemoryError:
        raise SapwoodError(f"{path}: there is not enough memory to open it") from None


def _read(path: Path) -> Scene:
    gltf, binary, misfits = container.parse(read_file(path))
    source = Source(gltf, binary, path.parent)
    faults = source.faults
    misplaced = _note_misfits(misfits, faults)
    graph = read_graph(gltf, faults)
    layouts, default_scene = read_layouts(gltf, graph, faults)
    meshes = read_meshes(source)
    skins = read_skins(source)
    scene = Scene(
        graph,
        read_nodes(source, meshes, skins, unplaced=set(graph.below(misplaced))),
        meshes,
        read_materials(source),
        layouts,
        default_scene,
        skins=skins,
        clips=read_clips(source),
        cameras=read_cameras(gltf),
        lights=read_lights(gltf),
        variants=[variant.name or "" for variant in gltf.extensions.variants.variants],
        path=path,
        linked_files=_linked_files(gltf, path.parent),
    )
    attach_editor(scene, gltf)
    _check_size(scene, source.budget)
    add_missing_tangents(scene.meshes, scene.materials)
    if faults.in_geometry and not _draws_anything(scene):
        raise SapwoodError(faults.in_geometry)
    if meshes and all(node.mesh is None for node in gltf.nodes):
        faults.note("no node uses any of the file's meshes")
    transforms = [graph.world, *(node.instances for node in scene.nodes if node.instances is not None)]
    if not all(np.isfinite(matrices).all() for matrices in transforms):
        faults.note("some transforms are not finite; what they place is left out")
    scene.notes = faults.notes() + [printable(note) for note in container.extension_notes(gltf)]
    return scene


def _note_misfits(misfits: list[Misfit], faults: Faults) -> list[int]:
    """Note what did not fit the schema, and return the nodes whose transform is among it."""
    misplaced = []
    for misfit in misfits:
        match misfit.path:
            case ("nodes", int(node), "matrix" | "translation" | "rotation" | "scale"):
                faults.left_out("node", str(misfit))
                misplaced.append(node)
            case (*_, "name"):
                faults.note(f"name left out: {misfit}")
            case _:
                faults.left_out("value", str(misfit))
    return misplaced


def _linked_files(gltf: schema.Gltf, folder: Path) -> list[Path]:
    uris = [buffer.uri for buffer in gltf.buffers if buffer] + [image.uri for image in gltf.images]
    return [path for uri in uris if uri and (path := linked_file(uri, folder))]


def _draws_anything(scene: Scene) -> bool:
    placed = scene.graph.below(root for layout in scene.layouts for root in layout.roots)
    meshes = (scene.nodes[node].mesh for node in placed)
    return any(scene.meshes[mesh].primitives for mesh in meshes if mesh is not None)


def _check_size(scene: Scene, budget: limits.Budget) -> None:
    """Refuse a file whose nodes and instances multiply its meshes past the limits."""
    is_transparent = [material.transparent for material in scene.materials]
    sizes = [_mesh_size(mesh, is_transparent) for mesh in scene.meshes]
    for number, layout in enumerate(scene.layouts):
        parts = elements = transparent = deformed_bytes = 0
        for index in scene.graph.below(layout.roots):
            node = scene.nodes[index]
            if node.mesh is None:
                continue
            size = sizes[node.mesh]
            copies = 1 if node.instances is None else len(node.instances)
            parts += copies * size.primitives
            elements += copies * size.elements
            transparent += copies * size.transparent_elements
            deformed_bytes += size.deformed_bytes  # each node gets a copy, which its instances share
        limits.check(parts, limits.PARTS, f"scenes[{number}]: primitives drawn")
        limits.check(elements, limits.ELEMENTS, f"scenes[{number}]: triangles, lines and points drawn")
        limits.check(transparent, limits.TRANSPARENT_TRIANGLES, f"scenes[{number}]: transparent triangles drawn")
        budget.spend(deformed_bytes, f"scenes[{number}]")


def _mesh_size(mesh: Mesh, is_transparent: list[bool]) -> _MeshSize:
    elements = transparent = deformed_bytes = 0
    for primitive in mesh.primitives:
        elements += len(primitive.elements)
        if any(is_transparent[material] for material in (primitive.material, *primitive.variant_materials.values())):
            transparent += len(primitive.elements)
        if primitive.targets or primitive.joints is not None:
            deformed_bytes += sum(values.nbytes for values in primitive.attributes.values())
    return _MeshSize(len(mesh.primitives), elements, transparent, deformed_bytes)
