"""Short runs of an index buffer, each with a sphere round it and a cone round its normals, to be culled whole."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import inline, kernel

TRIANGLES_PER_CLUSTER, CLUSTERS_PER_RUN = 64, 32
#: `spread` is the sine of the cone's half angle, and infinite where the normals fill more than a hemisphere.
_BOUNDS = np.dtype([("centre", "f4", 3), ("radius", "f4"), ("axis", "f4", 3), ("spread", "f4")])


class Clusters(NamedTuple):
    starts: Array  # in the indices, and lastly where they end
    pieces: Array  # the piece of the buffer that each lies in
    bounds: Array

    def visible(self, wanted: Array, frusta: Array, eyes: Array, cull_backs: bool) -> tuple[Array, Array]:
        """The starts and lengths of the runs of indices to draw: near ones first, so that they hide the rest unshaded.

        Each piece has its flag, its six inward unit planes (6, 4) and its homogeneous eye, all in its own space.
        """
        starts, ends, depths = _visible(self, wanted, frusta, eyes, cull_backs)
        order = np.argsort(depths)
        return starts[order], (ends - starts)[order]


def make_clusters(vertices: Array, indices: Array, piece_starts: Array) -> Clusters:
    """Vertices start with their position. Vertex-cache order already keeps a short run close together."""
    counts = -(-np.diff(piece_starts) // (3 * TRIANGLES_PER_CLUSTER))
    pieces = np.repeat(np.arange(len(counts)), counts)
    starts = np.append(piece_starts[pieces] + 3 * TRIANGLES_PER_CLUSTER * ranges(0 * counts, counts), len(indices))
    return Clusters(starts, pieces, _bound(vertices, indices, starts))


@kernel
def _bound(vertices: Array, indices: Array, starts: Array) -> Array:
    bounds, normals = np.empty(len(starts) - 1, _BOUNDS), np.empty((TRIANGLES_PER_CLUSTER, 3))
    for cluster in range(len(bounds)):
        own, start, end, reach = bounds[cluster], starts[cluster], starts[cluster + 1], 0.0
        for axis in range(3):
            low, high = np.inf, -np.inf
            for place in range(start, end):
                low, high = min(low, vertices[indices[place], axis]), max(high, vertices[indices[place], axis])
            own["centre"][axis] = (low + high) / 2
            reach += max(high - own["centre"][axis], own["centre"][axis] - low) ** 2
        own["radius"] = 1.001 * np.sqrt(reach)
        count, x, y, z = 0, 0.0, 0.0, 0.0
        for place in range(start, end, 3):
            if _unit_normal(vertices, indices, place, normals, count):
                x, y, z, count = x + normals[count, 0], y + normals[count, 1], z + normals[count, 2], count + 1
        length, cosine = np.sqrt(x * x + y * y + z * z) + 1e-30, 1.0
        own["axis"][0], own["axis"][1], own["axis"][2] = x / length, y / length, z / length
        for face in range(count):
            cosine = min(cosine, (x * normals[face, 0] + y * normals[face, 1] + z * normals[face, 2]) / length)
        own["spread"] = np.sqrt(1.001 - cosine * cosine) if cosine > 0 else np.inf
    return bounds


@inline
def _unit_normal(vertices: Array, indices: Array, place: int, normals: Array, row: int) -> bool:
    """Writes it, and returns whether the triangle has one."""
    a, b, c, squared = indices[place], indices[place + 1], indices[place + 2], 0.0
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        a_u, a_v = np.float64(vertices[a, u]), np.float64(vertices[a, v])
        normals[row, axis] = (vertices[b, u] - a_u) * (vertices[c, v] - a_v) - (vertices[b, v] - a_v) * (
            vertices[c, u] - a_u
        )
        squared += normals[row, axis] ** 2
    for axis in range(3):
        normals[row, axis] /= np.sqrt(squared)
    return squared > 0


@kernel
def _visible(
    clusters: Clusters, wanted: Array, frusta: Array, eyes: Array, cull_backs: bool
) -> tuple[Array, Array, Array]:
    starts, ends, depths = (
        np.empty_like(clusters.starts),
        np.empty_like(clusters.starts),
        np.empty(len(clusters.starts)),
    )
    runs = 0
    for cluster, own in enumerate(clusters.bounds):
        piece, skipped, along, squared = clusters.pieces[cluster], False, 0.0, 0.0
        for side in range(6):
            rise = frusta[piece, side, 3]
            for axis in range(3):
                rise += frusta[piece, side, axis] * own["centre"][axis]
            skipped |= rise < -own["radius"]
        for axis in range(3):
            from_eye = own["centre"][axis] * eyes[piece, 3] - eyes[piece, axis]
            along, squared = along + from_eye * own["axis"][axis], squared + from_eye * from_eye
        # From anywhere in the sphere, the eye is behind every face whose normal is in the cone.
        skipped |= cull_backs and along > own["spread"] * np.sqrt(squared) + 2 * own["radius"] * eyes[piece, 3]
        if wanted[piece] and not skipped:
            if not runs or ends[runs - 1] != clusters.starts[cluster] or cluster % CLUSTERS_PER_RUN == 0:
                starts[runs], depths[runs] = clusters.starts[cluster], rise  # over the last plane, the near one
                runs += 1
            ends[runs - 1] = clusters.starts[cluster + 1]
    return starts[:runs], ends[:runs], depths[:runs]
