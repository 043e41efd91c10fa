"""PLY models and point clouds."""

from pathlib import Path

import numpy as np

from viewer.base.arrays import Array
from viewer.formats.gltf.uris import read_file
from viewer.formats.meshes import assemble
from viewer.formats.meshes.ply_elements import Column, read_elements
from viewer.formats.meshes.polygons import triangulate
from viewer.scene.components import Mesh
from viewer.scene.model import Scene


def load_ply(path: Path) -> Scene:
    with assemble.reading(path):
        columns = read_elements(read_file(path))
        vertex = columns.get("vertex", {})
        positions = _vectors(vertex, "x", "y", "z")
        normals = _vectors(vertex, "nx", "ny", "nz")
        colors = _vectors(vertex, "red", "green", "blue")
        origin = assemble.origin_of(positions)

        attributes = {"POSITION": positions - origin}
        if normals.any():
            attributes["NORMAL"] = normals
        if len(colors):
            white = 255 if colors.dtype.kind == "i" or colors.max() > 2 else 1
            attributes["COLOR_0"] = assemble.linear_colors(colors / white)
        triangles = _triangles(columns.get("face", {}), attributes["POSITION"])
        elements = triangles if len(triangles) else np.arange(len(positions))[:, None]
        mesh = Mesh([assemble.primitive_of(attributes, elements, 0)])
        return assemble.scene_of_meshes(path, [mesh], [assemble.plain_material(len(colors) > 0)], origin)


def _vectors(element: dict[str, Column], *names: str) -> Array:
    """Three properties side by side, or no rows if the element lacks one."""
    if not all(name in element for name in names):
        return np.zeros((0, 3))
    return np.column_stack([element[name].values for name in names])


def _triangles(face: dict[str, Column], positions: Array) -> Array:
    polygons = face.get("vertex_indices") or face.get("vertex_index")
    if polygons is None:
        return np.zeros((0, 3), np.int64)
    corners = polygons.values.astype(np.int64)
    assemble.check_indices(corners, len(positions), "vertex")
    return corners[triangulate(positions, corners, polygons.lengths)]
