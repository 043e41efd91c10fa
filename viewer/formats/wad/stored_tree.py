"""Turns a map's own two-dimensional tree into a BSP over the scene's triangles. Importing this imports Numba."""

import numpy as np

from viewer.base.arrays import Array, offsets, unit
from viewer.formats.wad.partition import InnerNode, Partition
from viewer.formats.wad.surfaces import to_world
from viewer.trees.bsp.classify import ROOM
from viewer.trees.bsp.fragments import describe_faces, whole_triangles
from viewer.trees.bsp.tree import Bsp
from viewer.trees.building.parallel import NODE
from viewer.trees.geometry.polygons import PLANE
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup


def stored_tree(partition: Partition, triangles: Array, leaves: Array) -> Bsp:
    """`leaves` gives each triangle's leaf. A subsector's surfaces all face into it, so every leaf is a convex one."""
    soup = Soup.of(triangles)
    inner_nodes = {number: node for number, node in enumerate(partition) if isinstance(node, InnerNode)}
    inner = np.array(list(inner_nodes), int)

    nodes = np.empty(len(partition), NODE)
    nodes["split"] = ROOM
    nodes["child"] = -1
    nodes["split"][inner] = np.arange(len(inner))
    nodes["child"][inner] = [node.child for node in inner_nodes.values()]
    nodes["count"] = np.bincount(leaves, minlength=len(nodes))
    nodes["first"] = offsets(nodes["count"])[:-1]

    # Each line becomes an upright plane through its start, whose normal points to the line's right.
    lines = [node.line for node in inner_nodes.values()]
    points = to_world(np.array([(line.x, line.y, 0) for line in lines], float).reshape(-1, 3))
    normals = unit(to_world(np.array([(line.dy, -line.dx, 0) for line in lines], float).reshape(-1, 3)))
    planes = np.column_stack([normals, -(normals * (points - soup.origin)).sum(axis=1)])

    faces = describe_faces(soup, Parameters().sliver)
    np.maximum(faces.slack, _overshoot(nodes, planes, soup.triangles, leaves), out=faces.slack)
    fragments = whole_triangles(soup.triangles, np.argsort(leaves, kind="stable").astype(np.int32), 0.0)
    return Bsp(soup, nodes, planes.ravel().view(PLANE), fragments, faces).labelled("file", "doom", 0.0)


def _overshoot(nodes: Array, planes: Array, triangles: Array, leaves: Array) -> Array:
    """How far each triangle reaches out of its cell. Lines and segs were rounded to whole units, so some do."""
    inner = np.flatnonzero(nodes["split"] >= 0)
    parent = np.zeros(len(nodes), int)
    parent[nodes["child"][inner]] = inner
    parent[nodes["child"][inner] + 1] = inner

    # All the triangles climb from their leaves to the root together, and are measured against each plane on the way.
    overshoot = np.zeros(len(triangles))
    node_of = leaves.copy()
    while len(climbing := np.flatnonzero(node_of)):
        above = nodes[parent[node_of[climbing]]]
        is_behind = node_of[climbing] == above["child"]
        outwards = planes[above["split"]] * np.where(is_behind, 1, -1)[:, None]
        distances = np.einsum("tki,ti->tk", triangles[climbing], outwards[:, :3]).max(axis=1) + outwards[:, 3]
        overshoot[climbing] = np.maximum(overshoot[climbing], distances)
        node_of[climbing] = parent[node_of[climbing]]
    return overshoot
