"""A map's own nodes as a BSP over the scene's triangles. Importing this imports Numba."""

import numpy as np

from viewer.base.arrays import Array, offsets, unit
from viewer.formats.wad.partition import Fork, Partition
from viewer.formats.wad.surfaces import to_world
from viewer.trees.bsp.classify import ROOM
from viewer.trees.bsp.fragments import describe_faces, whole_triangles
from viewer.trees.bsp.tree import Bsp
from viewer.trees.building.parallel import NODE
from viewer.trees.geometry.polygons import PLANE
from viewer.trees.tree import Parameters, Soup


def stored_tree(partition: Partition, triangles: Array, leaves: Array) -> Bsp:
    """Every line becomes an upright plane. A subsector's surfaces all face into it, so it is a convex leaf."""
    soup, nodes = Soup.of(triangles), np.empty(len(partition), NODE)
    forks = {number: node for number, node in enumerate(partition) if isinstance(node, Fork)}
    inner = np.array(list(forks), int)
    nodes["split"], nodes["child"], nodes["count"] = ROOM, -1, np.bincount(leaves, minlength=len(nodes))
    nodes["split"][inner], nodes["child"][inner] = np.arange(len(inner)), [fork.child for fork in forks.values()]
    nodes["first"] = offsets(nodes["count"])[:-1]

    lines = [((x, y, 0), (dy, -dx, 0)) for x, y, dx, dy in (fork.line for fork in forks.values())]
    points, normals = to_world(np.array(lines, float).reshape(-1, 2, 3)).swapaxes(0, 1)
    planes = np.column_stack([unit(normals), -(unit(normals) * (points - soup.origin)).sum(axis=1)])

    faces = describe_faces(soup, Parameters().sliver)
    np.maximum(faces.slack, _strays(nodes, planes, soup.triangles, leaves), out=faces.slack)
    fragments = whole_triangles(soup.triangles, np.argsort(leaves, kind="stable").astype(np.int32), 0.0)
    return Bsp(soup, nodes, planes.ravel().view(PLANE), fragments, faces).labelled("file", "doom", 0.0)


def _strays(nodes: Array, planes: Array, triangles: Array, leaves: Array) -> Array:
    """How far each triangle reaches out of its cell. Lines and segs were rounded to whole units, so some do."""
    parent, inner = np.zeros(len(nodes), int), np.flatnonzero(nodes["split"] >= 0)
    parent[nodes["child"][inner]] = parent[nodes["child"][inner] + 1] = inner
    strays, at = np.zeros(len(triangles)), leaves.copy()
    while len(climbing := np.flatnonzero(at)):
        above = nodes[parent[at[climbing]]]
        outwards = planes[above["split"]] * np.where(at[climbing] == above["child"], 1, -1)[:, None]
        rises = np.einsum("tki,ti->tk", triangles[climbing], outwards[:, :3]).max(axis=1) + outwards[:, 3]
        strays[climbing], at[climbing] = np.maximum(strays[climbing], rises), parent[at[climbing]]
    return strays
