"""Finds the meshes and transforms of a pose, which are what a two-level tree is built over."""

from itertools import pairwise

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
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
    is_flat = ~are_invertible(matrices)
    is_flat[is_flat] = cofactors_of(matrices[is_flat, :3]).any(axis=(1, 2))

    # Each mesh is taken from its first instance.
    mesh_of = _mesh_numbers(draw_list.part_shape[parts], starts, is_flat)
    _, first_instances = np.unique(mesh_of, return_index=True)
    part_counts = np.diff(starts)[first_instances]
    stored_parts = parts[ranges(starts[first_instances], part_counts)]
    stored = _in_object_space(pose, draw_list.part_shape[stored_parts])
    mesh_starts = offsets(draw_list.face_counts(stored_parts))[offsets(part_counts)]

    for instance in np.flatnonzero(is_flat).tolist():
        mesh = mesh_of[instance]
        in_world = pose.triangles(parts[starts[instance] : starts[instance + 1]])
        stored[mesh_starts[mesh] : mesh_starts[mesh + 1]] = in_world - matrices[instance, 3]
        matrices[instance, :3] = np.eye(3)

    return PlacedTriangles(
        stored=stored,
        members=np.arange(len(stored), dtype=np.int32),
        mesh_starts=mesh_starts,
        mesh_boxes=_mesh_boxes(stored, mesh_starts),
        mesh_of=mesh_of,
        matrices=matrices,
        names=[draw_list.nodes[node].name for node in draw_list.part_node[first_parts].tolist()],
    )


def _instance_starts(pose: Pose, parts: Array) -> Array:
    """Where each instance starts among the parts. The primitives of one node make one instance."""
    nodes = pose.draw_list.part_node[parts]
    shapes = pose.draw_list.part_shape[parts]
    same_node = nodes[1:] == nodes[:-1]
    next_primitive = shapes[1:] != shapes[:-1]
    later = 1 + np.flatnonzero(same_node & next_primitive)
    same_place = (pose.matrices[parts[later]] == pose.matrices[parts[later - 1]]).all(axis=(1, 2))
    is_start = np.ones(len(parts) + 1, bool)
    is_start[later[same_place]] = False
    return np.flatnonzero(is_start)


def _mesh_numbers(shapes: Array, starts: Array, is_flat: Array) -> Array:
    """The mesh of each instance, numbered as they first appear. Those with the same shapes share one, unless flat."""
    listed = shapes.tolist()
    keys: list[object] = [tuple(listed[start:end]) for start, end in pairwise(starts.tolist())]
    for instance in np.flatnonzero(is_flat).tolist():
        keys[instance] = instance
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _in_object_space(pose: Pose, shapes: Array) -> Array:
    copies = pose.draw_list.pool.copies(shapes)
    points = pose.attributes["POSITION"].take(copies.sources, axis=0).astype(float)
    return points.take(copies.indices.reshape(-1, 3), axis=0)


def _mesh_boxes(triangles: Array, starts: Array) -> Array:
    """The AABB of each run of triangles. That of an empty run is a point at the origin."""
    boxes = np.zeros((len(starts) - 1, 2, 3))
    filled = np.flatnonzero(np.diff(starts))
    for axis, column in enumerate(triangles.reshape(-1, 3).T):
        boxes[filled, 0, axis] = np.minimum.reduceat(column, 3 * starts[filled])
        boxes[filled, 1, axis] = np.maximum.reduceat(column, 3 * starts[filled])
    return boxes
