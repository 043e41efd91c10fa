"""Tangents for a mesh that has none, as Mikkelsen's MikkTSpace makes them. The glTF specification asks for those.

Normal maps are baked against these tangents, so any other way of making them tilts the normals a little wrongly. A
face's tangent is the direction in which u grows. A vertex takes the mean over a fan of its faces, each flattened into
the plane of the vertex's normal and weighted by its angle there. A fan ends at a seam and where a texture is mirrored.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array


class Tangents(NamedTuple):
    """A vertex with several fans needs a tangent for each, so vertices may be added."""

    tangents: Array  # float32 (v, 4); w is the sign of the bitangent, as in glTF
    sources: Array  # the given vertex behind each; the given ones come first, in their order
    faces: Array


@np.errstate(all="ignore")  # normals and UVs from a file may not be finite
def make_tangents(positions: Array, normals: Array, uvs: Array, faces: Array) -> Tangents:
    """`uvs` are glTF's, with v running down the image."""
    count = len(positions)
    corners = faces.T.astype(np.intp)  # (3, n), so that the arithmetic runs along rows
    points = np.ascontiguousarray(positions.T).take(corners, axis=1)  # (3 axes, 3 corners, n)
    face_tangents, uv_areas = _face_tangents(points, np.ascontiguousarray(uvs.T).take(corners, axis=1))
    # With v running down, a face that is not mirrored has a negative area.
    mirrored = np.broadcast_to(uv_areas > 0, corners.shape)
    weighted = _weighted_at_corners(face_tangents, points, np.ascontiguousarray(normals.T).take(corners, axis=1))

    # From here on, arrays have an entry for each corner.
    vertices = corners.ravel()
    distinct = _number_equal_rows(np.hstack([positions, normals, uvs]))
    fans = _fans(distinct[corners], mirrored)
    sums = np.array([np.bincount(fans, axis.ravel(), len(fans)) for axis in weighted])

    # A vertex keeps the tangent of one of its fans, and is copied for each of the others.
    corner_of_vertex = np.zeros(count, np.intp)
    corner_of_vertex[vertices] = np.arange(len(vertices))
    elsewhere = np.flatnonzero(fans != fans[corner_of_vertex[vertices]])
    _, first, copy = np.unique(fans[elsewhere] * count + vertices[elsewhere], return_index=True, return_inverse=True)
    corner_of_vertex = np.concatenate([corner_of_vertex, elsewhere[first]])
    sources = np.concatenate([np.arange(count), vertices[elsewhere[first]]])
    new_vertices = vertices.astype(np.uint32)
    new_vertices[elsewhere] = count + copy

    directions = _normalized(sums.take(fans[corner_of_vertex], axis=1))
    signs = np.where(mirrored.ravel()[corner_of_vertex], -1, 1)
    tangents = np.column_stack([*directions, signs]).astype(np.float32)
    return Tangents(tangents, sources, np.ascontiguousarray(new_vertices.reshape(3, -1).T))


def _fans(corners: Array, mirrored: Array) -> Array:
    """For each corner, a number that it shares with the corners that it reaches across edges, going round its vertex.

    No edge is crossed between a mirrored face and one that is not.
    """
    face_count = corners.shape[1]
    vertex_count = int(corners.max()) + 1
    here = corners.ravel()
    following = np.roll(corners, -1, axis=0).ravel()
    edges = 2 * (here * vertex_count + following) + mirrored.ravel()
    reversed_edges = 2 * (following * vertex_count + here) + mirrored.ravel()
    by_edge = np.argsort(edges)
    twin = by_edge[edges[by_edge].searchsorted(reversed_edges).clip(max=len(edges) - 1)]

    # The twin starts at the edge's far end, so it is the corner after the twin that is at this vertex.
    own = np.arange(len(edges))
    neighbour = np.where(edges[twin] == reversed_edges, (twin + face_count) % len(edges), own)
    # Pointer jumping doubles the distance covered in each round. An open fan ends at its last corner, and a closed one
    # is named after its lowest.
    lowest = own
    for _ in range(int(np.bincount(here).max()).bit_length()):
        lowest = np.minimum(lowest, lowest[neighbour])
        neighbour = neighbour[neighbour]
    return np.asarray(lowest[neighbour])


def _face_tangents(points: Array, uvs: Array) -> tuple[Array, Array]:
    """The direction (3, n) in which u grows across each face, and twice the face's signed area in the texture."""
    first_edge = points[:, 1] - points[:, 0]
    second_edge = points[:, 2] - points[:, 0]
    first_u, first_v = uvs[:, 1] - uvs[:, 0]
    second_u, second_v = uvs[:, 2] - uvs[:, 0]
    uv_areas = first_u * second_v - second_u * first_v
    return (first_edge * second_v - second_edge * first_v) * np.sign(uv_areas), uv_areas


def _weighted_at_corners(face_tangents: Array, points: Array, normals: Array) -> Array:
    """Each face's tangent in the plane of each corner's normal, times the face's angle at that corner."""

    def flattened(vectors: Array) -> Array:
        return _normalized(vectors - normals * _dot(normals, vectors))

    to_next = flattened(np.roll(points, -1, axis=1) - points)
    to_previous = flattened(np.roll(points, 1, axis=1) - points)
    angles = np.arccos(_dot(to_next, to_previous).clip(-1, 1))
    return np.asarray(flattened(face_tangents[:, None]) * angles)


def _number_equal_rows(rows: Array) -> Array:
    """Numbers that are the same for equal rows. It hashes in NumPy, since loading a file must not wait for Numba."""
    words = (rows + np.float32(0)).astype(np.float32).view(np.uint32).astype(np.uint64)  # adding zero turns -0 into 0
    multipliers = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64) | np.uint64(1)
    return np.unique(words @ multipliers, return_inverse=True)[1]


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(first[0] * second[0] + first[1] * second[1] + first[2] * second[2])


def _normalized(vectors: Array) -> Array:
    """Zero stays zero."""
    lengths = np.sqrt(_dot(vectors, vectors))
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
