"""A level's own BSP and its potentially visible sets."""

from typing import Any

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.base.errors import SapwoodError
from viewer.formats.quake.lumps import METRES, Lumps, require, to_world
from viewer.mesh.normals import area_normals
from viewer.scene.pvs import VisibleSets

MAX_DEPTH = 1000
MAX_LISTED_SURFACES = 1 << 24
MAX_FRAGMENTS = 1 << 23


def read_visible_sets(lumps: Lumps, drawn_surfaces: list[int], first_surface_of_node: Array) -> VisibleSets:
    """`drawn_surfaces` has the file's number for each of the scene's primitives, in order.

    Inner nodes keep their numbers. The leaves follow them, in the order in which the nodes name them.
    """
    inner_count = len(lumps.nodes)
    stored_children = lumps.nodes["children"][:, ::-1]  # behind, then in front
    is_leaf = stored_children < 0
    leaves = lumps.leaves[-1 - stored_children[is_leaf]]
    node_count = inner_count + len(leaves)
    children = np.full((node_count, 2), -1, np.int32)
    children[:inner_count] = stored_children
    children[:inner_count][is_leaf] = np.arange(inner_count, node_count)
    _check_depth(children)

    stored_planes = lumps.planes[lumps.nodes["plane"]]
    planes = np.zeros((node_count, 4))
    planes[:inner_count, :3] = to_world(stored_planes["normal"])
    planes[:inner_count, 3] = -stored_planes["distance"] * METRES

    clusters = np.full(node_count, -1)
    clusters[inner_count:] = leaves["cluster"]
    boxes = np.zeros((node_count, 2, 3))
    boxes[inner_count:] = np.sort(to_world(leaves["box"]), axis=1) * METRES

    require(leaves["surface_count"].sum(dtype=np.int64) <= MAX_LISTED_SURFACES, "its leaves list too many surfaces")
    renumbered = np.full(len(lumps.surfaces), -1)
    renumbered[drawn_surfaces] = np.arange(len(drawn_surfaces))
    listed = renumbered[lumps.leaf_surfaces[ranges(leaves["first_surface"], leaves["surface_count"])]]
    listers = np.repeat(np.arange(inner_count, node_count), leaves["surface_count"])
    is_kept = (listed >= 0) & (clusters[listers] >= 0)
    return VisibleSets(
        planes, children, clusters, boxes, lumps.visibility, listers[is_kept], listed[is_kept], first_surface_of_node
    )


def _check_depth(children: Array) -> None:
    nodes = np.array([0])
    for _ in range(MAX_DEPTH):
        below = children[nodes]
        nodes = below[below >= 0]
        if not len(nodes):
            return
    raise SapwoodError(f"its tree is past the limit of {MAX_DEPTH:,} levels")


def stored_tree(sets: VisibleSets, triangles: Array) -> Any:
    """The level's planes as a `Tree`, in which each leaf holds the triangles that reach into it.

    The leaves' own lists would not do for rays. They have whole surfaces, and lack doors and whatever is inside a wall.
    """
    from viewer.formats.quake.tree import QuakeTree  # these import Numba
    from viewer.trees.io.imported_planes import PLANE_ROUNDING

    # An imported tree allows twice this much for the rounding of its planes.
    thickness = PLANE_ROUNDING / 2 * float(np.abs(triangles).max())
    leaves, items = _filter_triangles(sets, triangles, thickness)
    counts = np.bincount(leaves, minlength=len(sets.children))
    tables = {"planes": sets.planes, "children": sets.children, "first": offsets(counts)[:-1], "count": counts}
    return QuakeTree(tables | {"triangles": triangles, "items": items})


def _filter_triangles(sets: VisibleSets, triangles: Array, thickness: float) -> tuple[Array, Array]:
    """Send all the triangles down the tree, a level at a time. Returns pairs of a leaf and a triangle, sorted."""
    fragments = triangles
    sources = np.arange(len(triangles))
    nodes = np.zeros(len(triangles), np.int64)
    normals = area_normals(triangles)
    pairs = []
    fragment_count = len(triangles)
    while len(nodes):
        planes = sets.planes[nodes]
        distances = np.einsum("tki,ti->tk", fragments, planes[:, :3]) + planes[:, 3:]
        in_front = (distances > thickness).any(axis=1)
        behind = (distances < -thickness).any(axis=1)
        # A triangle that lies in the plane goes to the side that it faces, which is the empty one.
        faces_front = np.einsum("ti,ti->t", normals[sources], planes[:, :3]) > 0
        sides = np.where(in_front | behind, in_front, faces_front)

        whole = np.flatnonzero(~(in_front & behind))
        cut = np.flatnonzero(in_front & behind)
        fragment_count += 2 * len(cut)
        if fragment_count > MAX_FRAGMENTS:
            raise SapwoodError(f"the level's planes cut it into more than the limit of {MAX_FRAGMENTS:,} pieces")
        pieces, piece_sides = _cut_in_three(fragments[cut], distances[cut])
        rows = np.concatenate([whole, np.tile(cut, 3)])
        fragments = np.concatenate([fragments[whole], pieces])
        sources = sources[rows]
        nodes = sets.children[nodes[rows], np.concatenate([sides[whole], piece_sides]).astype(int)].astype(np.int64)

        arrived = sets.children[nodes, 0] < 0
        pairs.append(nodes[arrived] * len(triangles) + sources[arrived])
        fragments = fragments[~arrived]
        sources = sources[~arrived]
        nodes = nodes[~arrived]
    leaves, items = np.divmod(np.unique(np.concatenate(pairs)), len(triangles))
    return leaves, items


def _cut_in_three(triangles: Array, distances: Array) -> tuple[Array, Array]:
    """Cut off the corner that is alone on its side of a plane. Returns the pieces, and whether each is in front."""
    in_front = distances > 0
    tip_in_front = in_front.sum(axis=1) == 1
    tip = np.argmax(in_front == tip_in_front[:, None], axis=1)
    order = (tip[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(triangles, order[..., None], axis=1).swapaxes(0, 1)
    to_a, to_b, to_c = np.take_along_axis(distances, order, axis=1).T[..., None]
    on_ab = a + (b - a) * (to_a / (to_a - to_b))
    on_ac = a + (c - a) * (to_a / (to_a - to_c))
    pieces = [np.stack(corners, axis=1) for corners in ((a, on_ab, on_ac), (on_ab, b, c), (on_ab, c, on_ac))]
    return np.concatenate(pieces), np.concatenate([tip_in_front, ~tip_in_front, ~tip_in_front])
