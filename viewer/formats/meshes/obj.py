"""Wavefront OBJ models, read by tinyobjloader. Most tracers use it too, so polygons are cut as theirs are."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tinyobjloader

from viewer.base.arrays import Array, offsets
from viewer.base.errors import SapwoodError
from viewer.formats.meshes import assemble
from viewer.formats.meshes.mtl import MaterialLibraries, read_text
from viewer.scene.components import Mesh, Primitive
from viewer.scene.model import Scene

#: A vertex with anything but three or more numbers. tinyobjloader would read "1,5" as 1, and a missing number as 0.
_BAD_VERTEX = re.compile(r"\n[ \t]*+v[ \t](?!(?:[ \t]*+[-+.\deE]++){3,}+[ \t]*+(?:[\r\n#]|\Z))")


def load_obj(path: Path) -> Scene:
    with assemble.reading(path):
        text = read_text(path)
        text = re.sub(r"\\\r?\n(?=[ \t]*[-+.\d])", " ", text)  # Rhino continues long lines so
        if bad := _BAD_VERTEX.search("\n" + text):
            line = text.count("\n", 0, bad.start()) + 1
            raise SapwoodError(f"line {line:,}: a vertex needs three numbers, with points for decimals")
        libraries = MaterialLibraries(path, text)
        reader = _parse(text, libraries.text, triangulate=True)

        attributes = _attributes(reader.GetAttrib())
        if re.search("Vertex indices out of bounds|invalid vertex index", reader.Warning()):
            raise SapwoodError("a face refers to a vertex that the file does not have")
        origin = assemble.origin_of(attributes["POSITION"])
        attributes["POSITION"] = attributes["POSITION"] - origin
        materials = [libraries.material(each) for each in reader.GetMaterials()]
        plain = len(materials)
        materials.append(assemble.plain_material("COLOR_0" in attributes))

        shapes = reader.GetShapes()
        corners = [_indices(shape.mesh).reshape(-1, 3, 3) for shape in shapes]
        for triangles in corners:
            assemble.check_indices(triangles[..., 0], len(attributes["POSITION"]), "vertex")
        _recut_concave_quads(corners, attributes["POSITION"], text)
        meshes = [
            Mesh(_primitives(triangles, shape.mesh.material_ids, attributes, plain), name=shape.name.strip())
            for shape, triangles in zip(shapes, corners, strict=True)
        ]
        meshes = [mesh for mesh in meshes if mesh.primitives] or [_point_cloud(attributes, plain)]
        scene = assemble.scene_of_meshes(path, meshes, materials, origin)
        scene.linked_files = libraries.files
        scene.notes = libraries.faults.notes()
        return scene


def _parse(text: str, material_text: str, triangulate: bool) -> Any:
    config = tinyobjloader.ObjReaderConfig()
    config.triangulate = triangulate
    reader = tinyobjloader.ObjReader()
    if not reader.ParseFromString(text, material_text, config):
        raise SapwoodError(reader.Error().strip().partition("\n")[0])
    return reader


def _attributes(given: Any) -> dict[str, Array]:
    """Positions and colours share their indices. Normals and texture coordinates each have their own.

    The library's `numpy_` methods are avoided: under NumPy 2 they return the first number over and over.
    """
    attributes = {
        "POSITION": np.array(given.vertices).reshape(-1, 3),
        "NORMAL": np.array(given.normals).reshape(-1, 3),
        "TEXCOORD_0": np.array(given.texcoords).reshape(-1, 2) * (1, -1) + (0, 1),  # v goes up in OBJ
    }
    colors = np.array(given.colors).reshape(-1, 3)
    # A fourth number alone is a weight, which tinyobjloader puts in red.
    if len(colors) == len(attributes["POSITION"]) and (colors[:, 1:] != 1).any():
        attributes["COLOR_0"] = assemble.linear_colors(colors / 255 if colors.max() > 2 else colors)
    return attributes


def _indices(faces: Any) -> Array:
    """For each corner of each face, the indices of its position, its normal and its texture coordinates."""
    return np.array([faces.vertex_indices(), faces.normal_indices(), faces.texcoord_indices()], np.int64).T.copy()


def _recut_concave_quads(shapes: list[Array], positions: Array, text: str) -> None:
    """tinyobjloader cuts a quad along its shorter diagonal, even if that lies outside, which folds one half over."""
    folds = [assemble.folds(positions, corners[..., 0]) for corners in shapes]
    if not any(each.any() for each in folds):
        return
    # Two triangles of the file may be folded on purpose. Only a second reading tells them from the halves of a quad.
    uncut = _parse(text, "", triangulate=False)
    for corners, folded, shape in zip(shapes, folds, uncut.GetShapes(), strict=False):
        sides = np.array(shape.mesh.num_face_vertices, np.int64)
        first_triangles = offsets(sides - 2)
        if first_triangles[-1] != len(corners):
            continue  # a degenerate polygon gave fewer triangles, so the quads' places are not known
        quads = np.flatnonzero(sides == 4)
        quads = quads[folded[first_triangles[quads]]]
        outlines = _indices(shape.mesh)[offsets(sides)[quads, None] + np.arange(4)]
        at = first_triangles[quads]
        was_cut_from_first = corners[at, 2, 0] == outlines[:, 2, 0]
        halves = np.where(was_cut_from_first[:, None, None], [[0, 1, 3], [1, 2, 3]], [[0, 1, 2], [0, 2, 3]])
        corners[np.column_stack([at, at + 1])] = outlines[np.arange(len(quads))[:, None, None], halves]


def _primitives(corners: Array, material_ids: list[int], attributes: dict[str, Array], plain: int) -> list[Primitive]:
    """One for each run of faces in one material. Gathering a material's faces would change their order."""
    materials = np.array(material_ids, np.int64)
    materials[materials < 0] = plain
    starts = np.flatnonzero(np.diff(materials, prepend=-1)).tolist()
    runs = pairwise([*starts, len(materials)])
    return [_primitive(corners[start:end].reshape(-1, 3), attributes, int(materials[start])) for start, end in runs]


def _primitive(corners: Array, attributes: dict[str, Array], material: int) -> Primitive:
    """Each distinct combination of the three indices becomes a vertex."""
    order = np.lexsort(corners.T[::-1])
    is_new = np.diff(corners[order], axis=0, prepend=-2).any(axis=1)
    position, normal, uv = corners[order[is_new]].T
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
