"""Wavefront OBJ models."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from viewer.base.arrays import Array
from viewer.formats.meshes import assemble
from viewer.formats.meshes.mtl import MaterialLibraries, read_text
from viewer.formats.meshes.obj_statements import Statements
from viewer.formats.meshes.polygons import triangulate
from viewer.scene.components import Mesh, Primitive
from viewer.scene.model import Scene


def load_obj(path: Path) -> Scene:
    with assemble.reading(path):
        text = read_text(path)
        text = re.sub(r"\\\r?\n(?=[ \t]*[-+.\d])", " ", text)  # Rhino continues long lines so
        statements = Statements(text)
        attributes = _attributes(statements)
        origin = assemble.origin_of(attributes["POSITION"])
        attributes["POSITION"] = attributes["POSITION"] - origin

        libraries = MaterialLibraries(path, text)
        materials = [libraries.material(name) for name in libraries.definitions]
        materials.append(assemble.plain_material("COLOR_0" in attributes))
        meshes = _meshes(statements, attributes, list(libraries.definitions))
        meshes = meshes or [_point_cloud(attributes, len(materials) - 1)]
        scene = assemble.scene_of_meshes(path, meshes, materials, origin)
        scene.linked_files = libraries.files
        scene.notes = libraries.faults.notes()
        return scene


def _attributes(statements: Statements) -> dict[str, Array]:
    """Positions and colours share their indices. Normals and texture coordinates each have their own."""
    positions, colors = np.hsplit(statements.vertices(), 2)
    attributes = {
        "POSITION": positions,
        "NORMAL": statements.numbers("vn", width=3),
        "TEXCOORD_0": statements.numbers("vt", width=2) * (1, -1) + (0, 1),  # v goes up in OBJ
    }
    # A fourth number alone is a weight, not a red.
    if (colors[:, 1:] != 1).any():
        attributes["COLOR_0"] = assemble.linear_colors(colors / 255 if colors.max() > 2 else colors)
    return attributes


def _meshes(statements: Statements, attributes: dict[str, Array], defined: list[str]) -> list[Mesh]:
    """A mesh for each object or group, and in it a primitive for each run of faces in one material.

    Gathering a material's faces would change their order. The plain material comes after the defined ones.
    """
    corners, sides = statements.faces()
    assemble.check_indices(corners[:, 0], len(attributes["POSITION"]), "vertex")
    triangles = triangulate(attributes["POSITION"], corners[:, 0], sides)
    faces = np.repeat(np.arange(len(sides)), sides)[triangles[:, 0]]

    group_names, group_of_face = statements.names_of_faces("o", "g")
    used_names, use_of_face = statements.names_of_faces("usemtl")
    numbers = {name: number for number, name in enumerate(defined)}
    material_of_use = np.array([numbers.get(name, len(defined)) for name in used_names])
    groups = group_of_face[faces]
    materials = material_of_use[use_of_face[faces]]

    starts_run = (np.diff(groups, prepend=-1) != 0) | (np.diff(materials, prepend=-1) != 0)
    primitives: dict[int, list[Primitive]] = {}
    for start, end in pairwise([*np.flatnonzero(starts_run).tolist(), len(triangles)]):
        primitive = _primitive(corners[triangles[start:end].ravel()], attributes, int(materials[start]))
        primitives.setdefault(int(groups[start]), []).append(primitive)
    return [Mesh(each, name=group_names[group]) for group, each in primitives.items()]


def _primitive(corners: Array, attributes: dict[str, Array], material: int) -> Primitive:
    """Each distinct combination of the three indices becomes a vertex."""
    order = np.lexsort(corners.T[::-1])
    is_new = np.diff(corners[order], axis=0, prepend=-2).any(axis=1)
    position, uv, normal = corners[order[is_new]].T
    elements = np.empty(len(corners), np.int64)
    elements[order] = np.cumsum(is_new) - 1

    vertices: dict[str, Array] = {
        name: attributes[name][position] for name in ("POSITION", "COLOR_0") if name in attributes
    }
    if ((normal >= 0) & (normal < len(attributes["NORMAL"]))).all():
        vertices["NORMAL"] = attributes["NORMAL"][normal]
    if len(attributes["TEXCOORD_0"]) and (uv >= 0).any():
        vertices["TEXCOORD_0"] = attributes["TEXCOORD_0"].take(uv, axis=0, mode="clip")
    return assemble.primitive_of(vertices, elements.reshape(-1, 3), material)


def _point_cloud(attributes: dict[str, Array], material: int) -> Mesh:
    vertices: dict[str, Array] = {name: attributes[name] for name in ("POSITION", "COLOR_0") if name in attributes}
    return Mesh([assemble.primitive_of(vertices, np.arange(len(vertices["POSITION"]))[:, None], material)])
