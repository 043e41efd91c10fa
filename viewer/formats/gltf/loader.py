"""Reads a glTF file into a `Scene`."""

from pathlib import Path

import numpy as np

from viewer.base.blame import blaming
from viewer.base.errors import SapwoodError, printable
from viewer.formats.gltf import container, limits, schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.animations import read_clips
from viewer.formats.gltf.materials import read_materials
from viewer.formats.gltf.meshes import read_meshes
from viewer.formats.gltf.nodes import read_cameras, read_graph, read_lights, read_nodes, read_skins
from viewer.formats.gltf.schema_base import lookup
from viewer.formats.gltf.uris import read_file
from viewer.scene.content import Layout
from viewer.scene.model import Scene


def load_gltf(path: Path) -> Scene:
    """Any fault is a `SapwoodError` of one line, which starts with the file's name."""
    try:
        with blaming(path), np.errstate(all="ignore"):  # non-finite numbers are looked for where they matter
            return _read(path)
    except MemoryError:
        raise SapwoodError(f"{path}: there is not enough memory to open it") from None


def _read(path: Path) -> Scene:
    gltf, binary = container.parse(read_file(path))
    source = Source(gltf, binary, path.parent)
    graph, layouts = read_graph(gltf), _read_layouts(gltf)
    meshes, skins = read_meshes(source), read_skins(source)
    scene = Scene(
        graph,
        read_nodes(source, meshes, skins),
        meshes,
        read_materials(source),
        layouts,
        default_layout=gltf.scene or 0,
        skins=skins,
        clips=read_clips(source),
        cameras=read_cameras(gltf),
        lights=read_lights(gltf),
        variants=[variant.name or "" for variant in gltf.extensions.variants.variants],
        path=path,
    )
    _check_size(scene, source.budget)
    if not np.isfinite(graph.world).all() or any(
        not np.isfinite(node.instances).all() for node in scene.nodes if node.instances is not None
    ):
        source.notes.append("some transforms are not finite; what they place is left out")
    scene.notes = [printable(note) for note in dict.fromkeys(source.notes + container.extension_notes(gltf))]
    return scene


def _read_layouts(gltf: schema.Gltf) -> list[Layout]:
    for number, scene in enumerate(gltf.scenes):
        if scene.nodes:
            lookup(gltf.nodes, max(scene.nodes), f"scenes[{number}].nodes")
    layouts = [Layout(scene.name or "", list(dict.fromkeys(scene.nodes))) for scene in gltf.scenes] or [Layout("", [])]
    lookup(layouts, gltf.scene or 0, "scene")
    return layouts


def _check_size(scene: Scene, budget: limits.Budget) -> None:
    """Refuse a file whose nodes and instances multiply its meshes past the limits."""
    transparent = [material.transparent for material in scene.materials]
    sizes = []
    for mesh in scene.meshes:
        elements = glass = deformed = 0
        for each in mesh.primitives:
            elements += len(each.elements)
            if transparent[each.material] or any(transparent[other] for other in each.variant_materials.values()):
                glass += len(each.elements)
            if each.targets or each.joints is not None:  # every node that uses it gets a copy
                deformed += sum(values.nbytes for values in each.attributes.values())
        sizes.append((len(mesh.primitives), elements, glass, deformed))
    for number, layout in enumerate(scene.layouts):
        placed = [node for index in scene.graph.below(layout.roots) if (node := scene.nodes[index]).mesh is not None]
        used = np.array([sizes[node.mesh or 0] for node in placed], np.int64).reshape(-1, 4)
        copies = np.array([1 if node.instances is None else len(node.instances) for node in placed], float)
        parts, elements, glass = (int(total) for total in copies @ used[:, :3])
        limits.check(parts, limits.PARTS, f"scenes[{number}]: primitives drawn")
        limits.check(elements, limits.ELEMENTS, f"scenes[{number}]: triangles, lines and points drawn")
        limits.check(glass, limits.TRANSPARENT_TRIANGLES, f"scenes[{number}]: transparent triangles drawn")
        budget.spend(int(used[:, 3].sum()), f"scenes[{number}]")
