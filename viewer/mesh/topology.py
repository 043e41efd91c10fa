"""What kind of surface some faces make, and where they fail to make one. Weld them first."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.mesh.edges import Edges, at_next_corner, connected, find_edges, find_fans
from viewer.mesh.faces import flat_indices, proper_faces

Kind = Literal["closed manifold", "manifold with boundary", "not a manifold", "empty"]


class Summary(NamedTuple):
    kind: Kind
    vertices: int
    edges: int
    faces: int
    euler: int
    components: int
    boundary_edges: int
    non_manifold_edges: int
    bow_tie_vertices: int
    flipped_faces: int
    degenerate_faces: int
    consistently_oriented: bool  # no two faces run an edge the same way
    orientable: bool | None  # None where an edge with three faces leaves the question open


class Topology(NamedTuple):
    """Each array lists places in the faces by a corner, `3 * face + slot`. An edge runs from there to the next corner.

    A degenerate face repeats a vertex. It counts for nothing else.
    """

    vertices: Array
    edges: Array
    faces: Array
    components: Array  # one for each set of faces that hangs together, if only by a vertex
    boundary_edges: Array  # with one face
    non_manifold_edges: Array  # with more than two
    bow_tie_vertices: Array  # where separate fans meet
    flipped_faces: Array  # the fewest to turn over to make each orientable patch consistent
    degenerate_faces: Array
    misoriented_edges: Array  # whose two faces run them the same way
    twisted_patches: Array  # one for each that cannot be oriented
    component_of: Array  # not corners: for each face, its place among the components, or -1

    def summary(self) -> Summary:
        return self.summaries(np.array([len(self.component_of)]))[0]

    def summaries(self, face_counts: Array) -> list[Summary]:
        """Of several meshes that share no vertex, and whose faces were laid end to end."""
        mesh_of = np.repeat(np.arange(len(face_counts), dtype=np.int32), 3 * face_counts)
        counts = [np.bincount(mesh_of[corners], minlength=len(face_counts)).tolist() for corners in self[:-1]]
        return [_summary(*row) for row in zip(*counts, strict=True)]


def analyse(faces: ArrayLike) -> Topology:
    everything, vertex_count = flat_indices(faces)
    proper = proper_faces(everything.reshape(-1, 3))
    corners = np.flatnonzero(np.repeat(proper, 3))
    indices = everything[corners]
    edges = find_edges(indices, vertex_count)
    later = np.flatnonzero(edges.first[edges.of_side] != np.arange(len(indices)))  # sides but the first of their edge
    fan_corners = _leaders(find_fans(indices, later, edges.first[edges.of_side[later]]))
    corner_of = np.full(vertex_count, -1)
    corner_of[indices[fan_corners]] = fan_corners

    piece = connected(vertex_count, indices[edges.first], at_next_corner(indices)[edges.first])
    seeds = np.flatnonzero((piece == np.arange(vertex_count)) & (corner_of >= 0))
    component_of = np.full(len(proper), -1)
    component_of[proper] = seeds.searchsorted(piece[indices[::3]])

    flipped, twisted = _orient(edges, later[edges.uses[edges.of_side[later]] == 2])
    return Topology(
        vertices=corners[corner_of[corner_of >= 0]],
        edges=corners[edges.first],
        faces=corners[::3],
        components=corners[corner_of[seeds]],
        boundary_edges=corners[edges.first[edges.uses == 1]],
        non_manifold_edges=corners[edges.first[edges.uses > 2]],
        bow_tie_vertices=corners[corner_of[np.flatnonzero(np.bincount(indices[fan_corners]) > 1)]],
        flipped_faces=corners[3 * flipped],
        degenerate_faces=3 * np.flatnonzero(~proper),
        misoriented_edges=corners[edges.first[(edges.uses == 2) & (edges.opposite[edges.first] < 0)]],
        twisted_patches=corners[3 * twisted],
        component_of=component_of,
    )


def cut_to_manifold(faces: ArrayLike) -> tuple[Array, Array]:
    """Faces that make an oriented manifold with boundary, and the old number of each vertex.

    Degenerate faces are dropped. A vertex keeps its number in one of its fans, and gets a new one in each other.
    """
    everything, vertex_count = flat_indices(faces)
    indices = everything[np.repeat(proper_faces(everything.reshape(-1, 3)), 3)]
    fans = manifold_fans(indices, find_edges(indices, vertex_count))
    leaders, keeper, number = _leaders(fans), np.empty(vertex_count, int), indices.copy()
    keeper[indices[leaders]] = leaders
    others = leaders[keeper[indices[leaders]] != leaders]
    number[others] = vertex_count + np.arange(len(others))
    return number[fans].reshape(-1, 3), np.concatenate([np.arange(vertex_count), indices[others]])


def manifold_fans(indices: Array, edges: Edges) -> Array:
    """The fan of each corner, where fans reach only across edges with two faces that agree."""
    sides = edges.first[edges.opposite[edges.first] >= 0]
    return find_fans(indices, sides, edges.opposite[sides])


def _leaders(labels: Array) -> Array:
    return np.flatnonzero(labels == np.arange(len(labels)))


def _orient(edges: Edges, second_sides: Array) -> tuple[Array, Array]:
    """The flipped faces, and a face of each twisted patch.

    Face f has a front, 2f, and a back, 2f + 1. They are joined across edges, and on a Möbius band they meet.
    """
    count, crossed = len(edges.of_side) // 3, edges.opposite[second_sides] < 0
    if not crossed.any():
        return np.empty(0, int), np.empty(0, int)
    ones = (second_sides // 3 * 2).astype(np.uint32)
    others = (edges.first[edges.of_side[second_sides]] // 3 * 2 + crossed).astype(np.uint32)
    front, back = connected(2 * count, np.append(ones, ones ^ 1), np.append(others, others ^ 1)).reshape(-1, 2).T
    sizes = np.bincount(front, minlength=2 * count)
    outvoted = (sizes[front] < sizes[back]) | ((sizes[front] == sizes[back]) & (front > back))
    return np.flatnonzero(outvoted), np.flatnonzero((front == back) & (front == 2 * np.arange(count)))


def _summary(vertices: int, edges: int, faces: int, components: int, *flaws: int) -> Summary:
    boundary, non_manifold, bow_ties, flipped, degenerate, misoriented, twisted = flaws
    kind: Kind = "manifold with boundary" if boundary else "closed manifold" if faces else "empty"
    return Summary(
        "not a manifold" if non_manifold or bow_ties else kind,
        *(vertices, edges, faces, vertices - edges + faces, components),
        *(boundary, non_manifold, bow_ties, flipped, degenerate),
        consistently_oriented=not (misoriented or non_manifold),
        orientable=False if twisted else None if non_manifold else True,
    )
