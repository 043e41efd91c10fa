"""What follows from welding each of a file's meshes by position: its topology, and smooth normals.

All meshes are handled at once, so ten thousand small ones cost no more than one large one.
"""

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.mesh.normals import smooth_normals
from viewer.mesh.topology import Summary, analyse
from viewer.mesh.weld import number_places
from viewer.scene.components import Mesh, Primitive


def mesh_topology(meshes: list[Mesh]) -> list[Summary]:
    """Each mesh's triangle primitives are judged together."""
    face_counts = [sum(len(each.elements) for each in _surfaces([mesh])) for mesh in meshes]
    return analyse(_weld(meshes)[1]).summaries(np.array(face_counts, int))


def with_normals(meshes: list[Mesh], smooth: bool) -> list[Mesh]:
    """Without normals a surface is shaded flat, as glTF asks."""
    normals = iter(_smooth_normals(meshes) if smooth else [])
    dropped = {"NORMAL"} if smooth else {"NORMAL", "TANGENT"}

    def changed(primitive: Primitive) -> Primitive:
        attributes, *targets = (
            {name: values for name, values in arrays.items() if name not in dropped}
            for arrays in (primitive.attributes, *primitive.targets)
        )
        return primitive._replace(
            attributes=attributes | ({"NORMAL": next(normals)} if smooth else {}), targets=targets
        )

    return [
        mesh._replace(primitives=[changed(each) if each.elements.shape[1] == 3 else each for each in mesh.primitives])
        for mesh in meshes
    ]


def _smooth_normals(meshes: list[Mesh]) -> list[Array]:
    points, faces, numbers = _weld(meshes)
    ends = np.cumsum([len(each.attributes["POSITION"]) for each in _surfaces(meshes)], dtype=int)
    return np.split(smooth_normals(points, faces).astype(np.float32).take(numbers, axis=0), ends[:-1])


def _surfaces(meshes: list[Mesh]) -> list[Primitive]:
    return [each for mesh in meshes for each in mesh.primitives if each.elements.shape[1] == 3]


def _weld(meshes: list[Mesh]) -> tuple[Array, Array, Array]:
    """The points, the faces, and the point at each of the primitives' vertices."""
    positions = [each.attributes["POSITION"] for each in _surfaces(meshes)]
    starts = offsets([len(each) for each in positions])
    points = np.concatenate([np.empty((0, 3), np.float32), *positions])
    numbers, firsts = number_places(points, np.diff(starts[offsets([len(_surfaces([mesh])) for mesh in meshes])]))
    faces = [numbers[start:][each.elements] for start, each in zip(starts, _surfaces(meshes), strict=False)]
    return points[firsts], np.concatenate([np.empty((0, 3), np.uint32), *faces]), numbers
