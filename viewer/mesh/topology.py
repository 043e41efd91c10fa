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


class _Counts(NamedTuple):
    """The lengths of a `Topology`'s lists, for one mesh."""

    vertices: int
    edges: int
    faces: int
    components: int
    boundary_edges: int
    non_manifold_edges: int
    bow_tie_vertices: int
    flipped_faces: int
    degenerate_faces: int
    misoriented_edges: int
    twisted_patches: int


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
        lists = [getattr(self, name) for name in _Counts._fields]
        counts = [np.bincount(mesh_of[corners], minlength=len(face_counts)).tolist() for corners in lists]
        return [_summary(_Counts(*row)) for row in zip(*counts, strict=True)]


def analyse(faces: ArrayLike) -> Topology:
    """Find the surface's elements, its components and its flaws."""
    all_indices, vertex_count = flat_indices(faces)
    proper = proper_faces(all_indices.reshape(-1, 3))
    corners = np.flatnonzero(np.repeat(proper, 3))  # maps the corners used below back to the caller's
    indices = all_indices[corners]
    edges = find_edges(indices, vertex_count)

    # Pairing each side with the first on its edge gathers the corners round a vertex into fans.
    first_on_edge = edges.first[edges.of_side]
    later_sides = np.flatnonzero(first_on_edge != np.arange(len(indices)))
    fan_corners = _roots(find_fans(indices, later_sides, first_on_edge[later_sides]))  # one for each fan
    fans_at_vertex = np.bincount(indices[fan_corners])
    corner_of = np.full(vertex_count, -1)  # a corner at each vertex that is used
    corner_of[indices[fan_corners]] = fan_corners

    # A component is named by its lowest vertex.
    lowest_connected = connected(vertex_count, indices[edges.first], at_next_corner(indices)[edges.first])
    component_roots = np.flatnonzero((lowest_connected == np.arange(vertex_count)) & (corner_of >= 0))
    component_of = np.full(len(proper), -1)
    component_of[proper] = component_roots.searchsorted(lowest_connected[indices[::3]])

    second_of_two = later_sides[edges.uses[edges.of_side[later_sides]] == 2]
    flipped, twisted = _orient(edges, second_of_two)
    return Topology(
        vertices=corners[corner_of[corner_of >= 0]],
        edges=corners[edges.first],
        faces=corners[::3],
        components=corners[corner_of[component_roots]],
        boundary_edges=corners[edges.first[edges.uses == 1]],
        non_manifold_edges=corners[edges.first[edges.uses > 2]],
        bow_tie_vertices=corners[corner_of[np.flatnonzero(fans_at_vertex > 1)]],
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
    all_indices, vertex_count = flat_indices(faces)
    indices = all_indices[np.repeat(proper_faces(all_indices.reshape(-1, 3)), 3)]
    fans = manifold_fans(indices, find_edges(indices, vertex_count))
    fan_corners = _roots(fans)  # one for each fan
    keeping_fan = np.empty(vertex_count, int)
    keeping_fan[indices[fan_corners]] = fan_corners  # of several at one vertex, the last is left
    other_fans = fan_corners[keeping_fan[indices[fan_corners]] != fan_corners]

    vertex_of_fan = indices.copy()
    vertex_of_fan[other_fans] = vertex_count + np.arange(len(other_fans))
    old_numbers = np.concatenate([np.arange(vertex_count), indices[other_fans]])
    return vertex_of_fan[fans].reshape(-1, 3), old_numbers


def manifold_fans(indices: Array, edges: Edges) -> Array:
    """The fan of each corner, where fans reach only across edges with two faces that agree."""
    sides = edges.first[edges.opposite[edges.first] >= 0]
    return find_fans(indices, sides, edges.opposite[sides])


def _roots(labels: Array) -> Array:
    """One member of each set that union-find has labelled."""
    return np.flatnonzero(labels == np.arange(len(labels)))


def _orient(edges: Edges, second_sides: Array) -> tuple[Array, Array]:
    """The flipped faces, and a face of each twisted patch.

    Face f has a front, 2f, and a back, 2f + 1. They are joined across edges, and on a Möbius band they meet.
    """
    count = len(edges.of_side) // 3
    misoriented = edges.opposite[second_sides] < 0
    if not misoriented.any():
        return np.empty(0, int), np.empty(0, int)

    # Across an edge a front joins a front, or a back if the faces disagree. `^ 1` joins the two that remain.
    first_sides = edges.first[edges.of_side[second_sides]]
    ones = (second_sides // 3 * 2).astype(np.uint32)
    others = (first_sides // 3 * 2 + misoriented).astype(np.uint32)
    sheets = connected(2 * count, np.append(ones, ones ^ 1), np.append(others, others ^ 1))
    front_sheet = sheets[0::2]
    back_sheet = sheets[1::2]

    # An orientable patch has two sheets. The one with more fronts is its outside, and a tie goes to the lower.
    fronts_in_sheet = np.bincount(front_sheet, minlength=2 * count)
    agreeing = fronts_in_sheet[front_sheet]
    disagreeing = fronts_in_sheet[back_sheet]
    flipped = (agreeing < disagreeing) | ((agreeing == disagreeing) & (front_sheet > back_sheet))
    first_of_twisted_patch = (front_sheet == back_sheet) & (front_sheet == 2 * np.arange(count))
    return np.flatnonzero(flipped), np.flatnonzero(first_of_twisted_patch)


def _summary(counts: _Counts) -> Summary:
    return Summary(
        kind=_kind(counts),
        vertices=counts.vertices,
        edges=counts.edges,
        faces=counts.faces,
        euler=counts.vertices - counts.edges + counts.faces,
        components=counts.components,
        boundary_edges=counts.boundary_edges,
        non_manifold_edges=counts.non_manifold_edges,
        bow_tie_vertices=counts.bow_tie_vertices,
        flipped_faces=counts.flipped_faces,
        degenerate_faces=counts.degenerate_faces,
        consistently_oriented=not (counts.misoriented_edges or counts.non_manifold_edges),
        orientable=_orientable(counts),
    )


def _kind(counts: _Counts) -> Kind:
    if counts.non_manifold_edges or counts.bow_tie_vertices:
        return "not a manifold"
    if counts.boundary_edges:
        return "manifold with boundary"
    return "closed manifold" if counts.faces else "empty"


def _orientable(counts: _Counts) -> bool | None:
    if counts.twisted_patches:
        return False
    return None if counts.non_manifold_edges else True
