"""What follows from welding each of a file's meshes by position: its topology, and smooth normals.

All meshes are handled at once, so ten thousand small ones cost no more than one large one.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.mesh.normals import smooth_normals
from viewer.mesh.topology import Summary, analyse
from viewer.mesh.weld import number_places
from viewer.scene.components import Mesh, Primitive


class _Welded(NamedTuple):
    points: Array
    faces: Array
    point_of_vertex: Array  # for the vertices of all the triangle primitives, end to end


def mesh_topology(meshes: list[Mesh]) -> list[Summary]:
    """Each mesh's triangle primitives are judged together."""
    face_counts = [sum(len(each.elements) for each in _surfaces([mesh])) for mesh in meshes]
    return analyse(_weld(meshes).faces).summaries(np.array(face_counts, int))


def with_normals(meshes: list[Mesh], smooth: bool) -> list[Mesh]:
    """The meshes with smooth normals, or else with none, which glTF shades flat."""
    normals = iter(_smooth_normals(meshes) if smooth else [])
    dropped = {"NORMAL"} if smooth else {"NORMAL", "TANGENT"}

    def kept(attributes: dict[str, Array]) -> dict[str, Array]:
        return {name: values for name, values in attributes.items() if name not in dropped}

    def changed(primitive: Primitive) -> Primitive:
        if not _is_surface(primitive):
            return primitive
        attributes = kept(primitive.attributes)
        if smooth:
            attributes["NORMAL"] = next(normals)
        return primitive._replace(attributes=attributes, targets=[kept(target) for target in primitive.targets])

    return [mesh._replace(primitives=[changed(each) for each in mesh.primitives]) for mesh in meshes]


def _smooth_normals(meshes: list[Mesh]) -> list[Array]:
    """One array for each triangle primitive."""
    welded = _weld(meshes)
    point_normals = smooth_normals(welded.points, welded.faces).astype(np.float32)
    vertex_normals = point_normals.take(welded.point_of_vertex, axis=0)
    ends = np.cumsum([len(each.attributes["POSITION"]) for each in _surfaces(meshes)], dtype=int)
    return np.split(vertex_normals, ends[:-1])


def _is_surface(primitive: Primitive) -> bool:
    return bool(primitive.elements.shape[1] == 3)


def _surfaces(meshes: list[Mesh]) -> list[Primitive]:
    return [each for mesh in meshes for each in mesh.primitives if _is_surface(each)]


def _weld(meshes: list[Mesh]) -> _Welded:
    surfaces = _surfaces(meshes)
    positions = [each.attributes["POSITION"] for each in surfaces]
    vertices = np.concatenate([np.empty((0, 3), np.float32), *positions])
    vertex_starts = offsets([len(each) for each in positions])
    first_surface_of_mesh = offsets([len(_surfaces([mesh])) for mesh in meshes])
    mesh_vertex_counts = np.diff(vertex_starts[first_surface_of_mesh])

    point_of_vertex, first_vertices = number_places(vertices, mesh_vertex_counts)
    faces = [point_of_vertex[start:][each.elements] for start, each in zip(vertex_starts, surfaces, strict=False)]
    return _Welded(vertices[first_vertices], np.concatenate([np.empty((0, 3), np.uint32), *faces]), point_of_vertex)
