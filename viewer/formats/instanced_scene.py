"""Makes a scene from the meshes and instances of a two-level tree, so that the tree's file can be shown."""

import numpy as np

from viewer.base.arrays import far_off_origin
from viewer.scene.components import Mesh, Node, Primitive, SceneRoots
from viewer.scene.graph import Graph
from viewer.scene.model import Scene
from viewer.scene.pose import MAX_COORDINATE
from viewer.trees.placed import PlacedTriangles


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
