"""The layers at one pixel, in the order in which they were really drawn."""

from typing import NamedTuple

import numpy as np

from viewer.rendering.frame import TransparentDrawList
from viewer.scene.camera import Camera
from viewer.scene.pose import Pose
from viewer.trees.trace.intersect import intersect_every_triangle


class Layer(NamedTuple):
    node: int
    material: int
    depth: float  # along the view direction
    out_of_order: bool  # drawn over something that is nearer


def layers_at(
    transparent: TransparentDrawList, pose: Pose, camera: Camera, aspect: float, x: float, y: float
) -> list[Layer]:
    """The position runs from 0 to 1, from the top left. Faces that culling drops are not layers."""
    layers = transparent.triangles
    assert layers is not None
    batch = layers.batch
    draw_list = pose.draw_list
    vertices = batch.vertices_in(pose)
    parts = batch.column("PART").astype(int)
    points = np.einsum("ni,nij->nj", vertices[:, :3], pose.matrices[parts, :3, :3]) + pose.matrices[parts, 3, :3]
    origin, direction = camera.rays(np.array([2 * x - 1]), np.array([1 - 2 * y]), aspect)
    ts = intersect_every_triangle(origin.copy(), direction.copy(), points, np.ascontiguousarray(layers.faces))
    depths = ts + camera.near * camera.orthographic
    hit = np.flatnonzero((depths > camera.near) & (depths < camera.far))
    if transparent.sorted_per_pixel:
        hit = hit[np.argsort(-ts[hit].astype(np.float32), kind="stable")]  # The GPU sorts by float32 depths.

    found: list[Layer] = []
    nearest = np.inf
    for face in hit:
        a, b, c = points[layers.faces[face]]
        part = parts[layers.faces[face, 0]]
        depth = float(depths[face])
        material = int(draw_list.part_material[part])
        faces_the_eye = np.cross(b - a, c - a) @ direction[0] < 0
        if faces_the_eye or draw_list.materials[material].double_sided:
            out_of_order = depth > nearest + 1e-5 * abs(depth)
            found.append(Layer(int(draw_list.part_node[part]), material, depth, out_of_order))
            nearest = min(nearest, depth)
    return found
