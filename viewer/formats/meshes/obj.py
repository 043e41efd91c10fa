"""Wavefront OBJ models."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.formats.gltf.uris import read_file
from viewer.formats.meshes import assemble
from viewer.formats.meshes.mtl import MaterialLibraries
from viewer.formats.meshes.obj_parsing import ParsedObj, parse_obj
from viewer.formats.meshes.parsers import ParsedMesh
from viewer.formats.meshes.polygons import triangle_counts, triangulate
from viewer.scene.components import Mesh, Primitive
from viewer.scene.model import Scene


def load_obj(path: Path) -> Scene:
    with assemble.reading(path):
        model = parse_obj(read_file(path))
        origin = assemble.origin_of(model.mesh.positions)
        assemble.check_indices(model.mesh.corners, len(model.mesh.positions), "vertex")
        attributes = {"POSITION": model.mesh.positions - origin}
        colors = model.mesh.colors
        if (colors != 1).any():
            attributes["COLOR_0"] = assemble.linear_colors(colors / 255 if colors.max() > 2 else colors)

        libraries = MaterialLibraries(path, model.libraries)
        materials = [libraries.material(name) for name in libraries.definitions]
        materials.append(assemble.plain_material("COLOR_0" in attributes))
        if len(model.mesh.corners):
            meshes = _meshes(model, attributes, list(libraries.definitions))
        else:
            points = np.arange(len(model.mesh.positions))[:, None]
            meshes = [Mesh([assemble.primitive_of(attributes, points, len(materials) - 1)])]
        scene = assemble.scene_of_meshes(path, meshes, materials, origin)
        scene.linked_files = libraries.files
        scene.notes = libraries.faults.notes()
        return scene


def _meshes(model: ParsedObj, attributes: dict[str, Array], defined: list[str]) -> list[Mesh]:
    """A mesh for each object or group, and in it a primitive for each run of faces in one material.

    Gathering a material's faces would change their order. The plain material comes after the defined ones.
    """
    vertices, corners = _with_one_index(model.mesh, attributes)
    triangles = triangulate(vertices["POSITION"], corners, model.mesh.sides)
    first_triangles = offsets(triangle_counts(model.mesh.sides))

    numbers = {name: number for number, name in enumerate(defined)}
    material_of_section = np.array([numbers.get(section.material, len(defined)) for section in model.sections])
    group_of_section = np.array([section.group for section in model.sections])
    run_of_section = group_of_section * (len(defined) + 1) + material_of_section
    run_starts = np.flatnonzero(np.diff(run_of_section[model.mesh.materials], prepend=-1))

    primitives: dict[int, list[Primitive]] = {}
    for start, end in pairwise([*run_starts.tolist(), len(model.mesh.sides)]):
        section = model.mesh.materials[start]
        elements = triangles[first_triangles[start] : first_triangles[end]]
        primitive = _primitive(vertices, elements, int(material_of_section[section]))
        primitives.setdefault(int(group_of_section[section]), []).append(primitive)
    return [Mesh(each, name=model.group_names[group]) for group, each in primitives.items()]


def _with_one_index(mesh: ParsedMesh, attributes: dict[str, Array]) -> tuple[dict[str, Array], Array]:
    """Vertices that have all their attributes, and each corner's vertex.

    In the file, normals and texture coordinates have indices of their own. Where a corner lacks one, it is NaN here.
    """
    texcoords = mesh.texcoords * (1, -1) + (0, 1)  # v goes up in OBJ
    tables = {"NORMAL": (mesh.normals, mesh.normal_of_corner), "TEXCOORD_0": (texcoords, mesh.texcoord_of_corner)}
    corners = mesh.corners
    for name, (values, indices) in tables.items():
        if indices is None:
            continue
        # Lagrange gives a row of infinities to each corner that has no index. One last row stands for them all.
        missing = np.uint32(len(values))
        values = np.vstack([values, np.full(values.shape[1], np.nan)]).astype(np.float32)
        indices = np.minimum(indices, missing)
        indices[~np.isfinite(values[:, 0])[indices]] = missing

        corners, originals, value_of_vertex = _split_vertices(corners, indices, len(attributes["POSITION"]))
        attributes = {key: np.concatenate([column, column[originals]]) for key, column in attributes.items()}
        attributes[name] = values[value_of_vertex]
    return attributes, corners


def _split_vertices(corners: Array, indices: Array, vertex_count: int) -> tuple[Array, Array, Array]:
    """Give a vertex a copy for each further index that its corners have. The copies go after the other vertices.

    Returns each corner's new vertex, the vertex that each copy was made from, and each vertex's index.
    """
    index_of_vertex = np.zeros(vertex_count, np.uint32)
    index_of_vertex[corners] = indices
    differs = np.flatnonzero(index_of_vertex[corners] != indices)
    pairs = corners[differs].astype(np.int64) << 32 | indices[differs]
    copies, copy_of_corner = np.unique(pairs, return_inverse=True)
    corners = corners.copy()
    corners[differs] = vertex_count + copy_of_corner
    return corners, copies >> 32, np.concatenate([index_of_vertex, copies.astype(np.uint32)])


def _primitive(vertices: dict[str, Array], elements: Array, material: int) -> Primitive:
    """It has normals if all its corners do, and texture coordinates if any does."""
    used, elements = assemble.used_vertices(elements, len(vertices["POSITION"]))
    attributes = {name: values[used] for name, values in vertices.items()}
    if "NORMAL" in attributes and np.isnan(attributes["NORMAL"]).any():
        del attributes["NORMAL"]
    if "TEXCOORD_0" in attributes and np.isnan(attributes["TEXCOORD_0"]).all():
        del attributes["TEXCOORD_0"]
    return assemble.primitive_of(attributes, elements, material)
