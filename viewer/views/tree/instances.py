"""Finds the meshes and transforms of a pose, which are what a two-level tree is built over."""

import numpy as np

from viewer.base.arrays import Array, enclosing_box, offsets
from viewer.scene.graph import cofactors_of
from viewer.scene.pose import Pose
from viewer.trees.placed import PlacedTriangles, are_invertible


def placed_triangles(pose: Pose, parts: Array) -> PlacedTriangles:
    """The same triangles as `pose.triangles(parts)` in the same order, with each mesh stored once."""
    draw_list = pose.draw_list
    starts = _instance_starts(pose, parts)
    first_parts = parts[starts[:-1]]
    matrices = pose.matrices[first_parts][:, :, :3].copy()
    # No ray can be taken into the space of an instance that is squashed flat, so it is stored as it lies in the world.
    is_flat = ~are_invertible(matrices) & cofactors_of(matrices[:, :3]).any(axis=(1, 2))

    shapes = draw_list.part_shape[parts].tolist()
    meshes: list[Array] = []
    mesh_numbers: dict[tuple[int, ...], int] = {}
    mesh_of = np.empty(len(first_parts), np.int64)
    for instance, (start, end) in enumerate(zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)):
        if is_flat[instance]:
            mesh_of[instance] = len(meshes)
            meshes.append(pose.triangles(parts[start:end]) - matrices[instance, 3])
            matrices[instance, :3] = np.eye(3)
            continue
        key = tuple(shapes[start:end])
        if key not in mesh_numbers:
            mesh_numbers[key] = len(meshes)
            meshes.append(_in_object_space(pose, np.array(key)))
        mesh_of[instance] = mesh_numbers[key]

    stored = np.concatenate([np.empty((0, 3, 3)), *meshes])
    return PlacedTriangles(
        stored=stored,
        members=np.arange(len(stored), dtype=np.int32),
        mesh_starts=offsets([len(mesh) for mesh in meshes]),
        mesh_boxes=np.array([enclosing_box(mesh) for mesh in meshes]).reshape(-1, 2, 3),
        mesh_of=mesh_of,
        matrices=matrices,
        names=[draw_list.nodes[node].name for node in draw_list.part_node[first_parts].tolist()],
    )


def _instance_starts(pose: Pose, parts: Array) -> Array:
    """Where each instance starts among the parts. The primitives of one node make one instance."""
    nodes = pose.draw_list.part_node[parts]
    shapes = pose.draw_list.part_shape[parts]
    matrices = pose.matrices[parts]
    same_node = nodes[1:] == nodes[:-1]
    same_place = (matrices[1:] == matrices[:-1]).all(axis=(1, 2))
    next_primitive = shapes[1:] != shapes[:-1]
    is_start = np.ones(len(parts) + 1, bool)
    is_start[1:-1] = ~(same_node & same_place & next_primitive)
    return np.flatnonzero(is_start)


def _in_object_space(pose: Pose, shapes: Array) -> Array:
    copies = pose.draw_list.pool.copies(shapes)
    points = pose.attributes["POSITION"].take(copies.sources, axis=0)
    return points.take(copies.indices.reshape(-1, 3), axis=0)
