"""Painter's order: at each node the side away from the eye, then the node's own polygons, then the eye's side."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.trees.bsp.classify import ROOM
from viewer.trees.polygons import Plane, dot, plane_at


@kernel
def back_to_front(nodes: Array, planes: Array, face_planes: Array, items: Array, eye: Plane, levels: int) -> Array:
    """The numbers of all polygons, far ones first. `eye` is homogeneous."""
    order, written = np.empty(len(items) + 1, np.int32), 0
    passed, near_sides, height = np.empty(levels, np.int32), np.empty(levels, np.int32), 0
    at = 0
    while True:
        node = nodes[unsigned(at)]
        if node["split"] >= 0:
            in_front = _sees_front(plane_at(planes, node["split"]), eye)
            passed[height], near_sides[height], height = at, node["child"] + in_front, height + 1
            at = node["child"] + (not in_front)
            continue
        # A convex set needs no planes. Of a solid the back faces are the far ones, and of a room the front faces.
        for facing in (node["split"] == ROOM, node["split"] != ROOM):
            for polygon in range(node["first"], node["first"] + node["count"]):
                order[written] = polygon
                written += _sees_front(plane_at(face_planes, items[polygon]), eye) == facing
        if not height:
            return order[:written]
        height -= 1
        node, at = nodes[unsigned(passed[height])], near_sides[height]
        for polygon in range(node["first"], node["first"] + node["count"]):
            order[written], written = polygon, written + 1


@inline
def _sees_front(plane: Plane, eye: Plane) -> bool:
    return dot(plane, eye) + plane[3] * eye[3] > 0


@kernel
def faces_in_order(order: Array, starts: Array, faces: Array) -> Array:
    """The triangles of the polygons, one polygon after another."""
    total = 0
    for polygon in order:
        total += starts[polygon + 1] - starts[polygon]
    ordered, written = np.empty((total, 3), faces.dtype), 0
    for polygon in order:
        for face in range(unsigned(starts[polygon]), unsigned(starts[polygon + 1])):
            ordered[written, 0], ordered[written, 1], ordered[written, 2] = (
                faces[face, 0],
                faces[face, 1],
                faces[face, 2],
            )
            written += 1
    return ordered
