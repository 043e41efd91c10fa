"""Tangents for a mesh that has none, as Mikkelsen's MikkTSpace makes them. The glTF specification asks for those.

Normal maps are baked against these tangents, so any other way of making them tilts the normals a little wrongly. A
face's tangent is the direction in which u grows. A vertex takes the mean over its faces, each flattened into the plane
of the vertex's normal and weighted by its angle there. Faces whose texture is mirrored are averaged apart from the
rest.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array


class Tangents(NamedTuple):
    """A vertex on the line where a texture is mirrored needs two tangents, so vertices may be added."""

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

    # Each distinct vertex has two sums: one for its mirrored faces, and one for the others.
    distinct = _number_equal_rows(np.hstack([positions, normals, uvs]))
    groups = (2 * distinct[corners] + mirrored).ravel()
    sums = np.array([np.bincount(groups, axis.ravel(), 2 * count) for axis in weighted])

    # A face with no area in the texture has no tangent and no side, and takes whatever its vertices get.
    has_side = np.broadcast_to(uv_areas != 0, corners.shape)
    on_mirrored = np.bincount(corners[mirrored], minlength=count) > 0
    on_plain = np.bincount(corners[has_side & ~mirrored], minlength=count) > 0
    split = np.flatnonzero(on_mirrored & on_plain)
    mirrored_copy = np.arange(count)
    mirrored_copy[split] = count + np.arange(len(split))

    sources = np.concatenate([np.arange(count), split])
    vertex_mirrored = np.concatenate([on_mirrored & ~on_plain, np.ones(len(split), bool)])
    directions = _normalized(sums.take(2 * distinct[sources] + vertex_mirrored, axis=1))
    tangents = np.column_stack([*directions, np.where(vertex_mirrored, -1, 1)]).astype(np.float32)
    new_faces = np.where(mirrored, mirrored_copy[corners], corners).T
    return Tangents(tangents, sources, np.ascontiguousarray(new_faces, np.uint32))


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
