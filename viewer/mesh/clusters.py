"""Short runs of an index buffer, each with a sphere round it and a cone round its normals, to be culled whole.

A cluster is culled when it is outside the frustum, or when all its faces point away from the eye. A *piece* is a range
of the index buffer that has a transform of its own.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import inline, kernel

TRIANGLES_PER_CLUSTER = 64
#: Neighbouring clusters are drawn as one range, up to this many, so that the ranges can still be sorted by depth.
CLUSTERS_PER_RUN = 32
#: Bounds are made this much too large, so that rounding never culls what is visible.
_MARGIN = 1.001
_X, _Y, _Z, _W = range(4)
#: `spread` is the sine of the cone's half angle, and infinite where the normals fill more than a hemisphere.
_BOUNDS = np.dtype([("centre", "f4", 3), ("radius", "f4"), ("axis", "f4", 3), ("spread", "f4")])


class Clusters(NamedTuple):
    starts: Array  # in the indices, and lastly where they end
    pieces: Array  # the piece of the buffer that each lies in
    bounds: Array

    def depths(self, wanted: Array, frusta: Array, eyes: Array, cull_backs: bool) -> Array:
        """How far beyond the near plane each one is; infinite if it is out of view or faces away.

        Each piece has its flag, its six inward unit planes (6, 4) and its homogeneous eye, all in its own space.
        """
        return _depths(self, wanted, frusta, eyes, cull_backs)

    def runs(self, depths: Array) -> tuple[Array, Array]:
        """The starts and lengths of the indices to draw: near ones first, so that they hide the rest unshaded.

        Each run lies within one piece.
        """
        shown = np.flatnonzero(depths != np.inf)
        after_gap = np.diff(shown, prepend=-2) > 1
        opens_piece = np.diff(self.pieces[shown], prepend=-1) != 0
        opens_run = after_gap | (shown % CLUSTERS_PER_RUN == 0) | opens_piece
        first = shown[opens_run]
        last = shown[np.roll(opens_run, -1)]
        order = np.argsort(depths[first])
        return self.starts[first[order]], (self.starts[last + 1] - self.starts[first])[order]


def make_clusters(vertices: Array, indices: Array, piece_starts: Array) -> Clusters:
    """Vertices start with their position. Vertex-cache order already keeps a short run close together."""
    cluster_indices = 3 * TRIANGLES_PER_CLUSTER
    counts = -(-np.diff(piece_starts) // cluster_indices)  # of clusters in each piece, rounded up
    pieces = np.repeat(np.arange(len(counts)), counts)
    place_in_piece = ranges(np.zeros_like(counts), counts)
    starts = np.append(piece_starts[pieces] + cluster_indices * place_in_piece, len(indices))
    clusters = Clusters(starts, pieces, _bound(vertices, indices, starts))

    # Culling nothing loads the kernel now, and not during a frame.
    none = np.zeros(len(counts), bool)
    clusters.depths(none, np.zeros((len(counts), 6, 4)), np.zeros((len(counts), 4)), cull_backs=True)
    return clusters


@kernel
def _bound(vertices: Array, indices: Array, starts: Array) -> Array:
    bounds = np.empty(len(starts) - 1, _BOUNDS)
    normals = np.empty((TRIANGLES_PER_CLUSTER, 3))
    for cluster in range(len(bounds)):
        _bounding_sphere(vertices, indices, starts[cluster], starts[cluster + 1], bounds, cluster)
        count = 0
        for place in range(starts[cluster], starts[cluster + 1], 3):
            if _unit_normal(vertices, indices, place, normals, count):
                count += 1
        _normal_cone(normals, count, bounds, cluster)
    return bounds


@inline
def _bounding_sphere(vertices: Array, indices: Array, start: int, end: int, bounds: Array, cluster: int) -> None:
    """Write the sphere round the AABB of a range of indices."""
    centre = bounds[cluster]["centre"]
    radius_squared = 0.0
    for axis in range(3):
        low = np.inf
        high = -np.inf
        for place in range(start, end):
            coordinate = vertices[indices[place], axis]
            low = min(low, coordinate)
            high = max(high, coordinate)
        centre[axis] = (low + high) / 2
        radius_squared += max(high - centre[axis], centre[axis] - low) ** 2
    bounds[cluster]["radius"] = _MARGIN * np.sqrt(radius_squared)


@inline
def _normal_cone(normals: Array, count: int, bounds: Array, cluster: int) -> None:
    """Write the cone about the mean of the first `count` normals that holds them all."""
    x = y = z = 0.0
    for face in range(count):
        x += normals[face, _X]
        y += normals[face, _Y]
        z += normals[face, _Z]
    length = np.sqrt(x * x + y * y + z * z) + 1e-30
    axis = bounds[cluster]["axis"]
    axis[_X] = x / length
    axis[_Y] = y / length
    axis[_Z] = z / length

    cosine = 1.0
    for face in range(count):
        cosine = min(cosine, (x * normals[face, _X] + y * normals[face, _Y] + z * normals[face, _Z]) / length)
    bounds[cluster]["spread"] = np.sqrt(_MARGIN - cosine * cosine) if cosine > 0 else np.inf


@inline
def _unit_normal(vertices: Array, indices: Array, place: int, normals: Array, row: int) -> bool:
    """Write a triangle's normal to a row of `normals`. Returns whether it has one, which takes some area."""
    a = indices[place]
    b = indices[place + 1]
    c = indices[place + 2]
    length_squared = 0.0
    for axis in range(3):
        u = (axis + 1) % 3
        v = (axis + 2) % 3
        ab_u = vertices[b, u] - np.float64(vertices[a, u])
        ab_v = vertices[b, v] - np.float64(vertices[a, v])
        ac_u = vertices[c, u] - np.float64(vertices[a, u])
        ac_v = vertices[c, v] - np.float64(vertices[a, v])
        normals[row, axis] = ab_u * ac_v - ab_v * ac_u
        length_squared += normals[row, axis] ** 2
    for axis in range(3):
        normals[row, axis] /= np.sqrt(length_squared)
    return length_squared > 0


@kernel
def _depths(clusters: Clusters, wanted: Array, frusta: Array, eyes: Array, cull_backs: bool) -> Array:
    depths = np.empty(len(clusters.bounds))
    for cluster, bound in enumerate(clusters.bounds):
        piece = clusters.pieces[cluster]
        culled = not wanted[piece]

        # The near plane comes last, so this loop leaves the centre's depth in `distance`.
        for plane in range(6):
            distance = frusta[piece, plane, _W]
            for axis in range(3):
                distance += frusta[piece, plane, axis] * bound["centre"][axis]
            culled |= distance < -bound["radius"]

        along_cone = 0.0
        length_squared = 0.0
        for axis in range(3):
            from_eye = bound["centre"][axis] * eyes[piece, _W] - eyes[piece, axis]
            along_cone += from_eye * bound["axis"][axis]
            length_squared += from_eye * from_eye
        # Past this limit the eye is behind every face whose normal is in the cone, wherever in the sphere it lies.
        limit = bound["spread"] * np.sqrt(length_squared) + 2 * bound["radius"] * eyes[piece, _W]
        culled |= cull_backs and along_cone > limit

        depth = distance if distance < np.inf else 0.0  # an overflow must not read as culled
        depths[cluster] = np.inf if culled else depth
    return depths
