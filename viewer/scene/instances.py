"""Converts between a scene and `PlacedTriangles`, the meshes and transforms that a two-level tree is built over."""

import numpy as np

from viewer.base.arrays import Array, enclosing_box, far_off_origin, offsets
from viewer.scene.components import Mesh, Node, Primitive, SceneRoots
from viewer.scene.graph import Graph, cofactors_of
from viewer.scene.model import Scene
from viewer.scene.pose import MAX_COORDINATE, Pose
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


def instanced_scene(placed: PlacedTriangles) -> Scene:
    """A plain grey scene with a node for each instance."""
    meshes = []
    origins = far_off_origin(placed.mesh_boxes)  # vertices are float32, so those that lie far off are moved
    for mesh, origin in enumerate(origins):
        triangles = placed.stored[placed.members_of(mesh)] - origin
        # A triangle that is out of range shrinks to a point, so that the others keep their numbers.
        in_range = (np.abs(triangles) < MAX_COORDINATE / 10).all(axis=(1, 2))
        triangles[~in_range] = triangles[in_range][0, 0] if in_range.any() else 0
        corners = triangles.reshape(-1, 3).astype(np.float32)
        faces = np.arange(len(corners), dtype=np.uint32).reshape(-1, 3)
        meshes.append(Mesh([Primitive({"POSITION": corners}, faces, 0)] if len(faces) else []))

    count = len(placed.mesh_of)
    local = np.tile(np.eye(4), (count, 1, 1))
    in_range = (np.abs(placed.matrices) < MAX_COORDINATE).all(axis=(1, 2), keepdims=True)
    local[:, :, :3] = np.where(in_range, placed.matrices, 0)
    local[:, 3, :3] += np.einsum("pi,pij->pj", origins[placed.mesh_of], local[:, :3, :3])
    graph = Graph(
        children=[[] for _ in range(count)],
        parent=np.full(count, -1),
        translation=local[:, 3, :3].copy(),
        rotation=np.tile([0.0, 0, 0, 1], (count, 1)),
        scale=np.ones((count, 3)),
        local=local,
    )
    nodes = [
        Node(placed.names[instance] or f"instance {instance}", mesh=mesh)
        for instance, mesh in enumerate(placed.mesh_of.tolist())
    ]
    materials = Scene.from_triangles(np.empty((0, 3, 3))).materials
    return Scene(graph, nodes, meshes, materials, [SceneRoots("", list(range(count)))])
