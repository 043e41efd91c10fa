"""Short runs of an index buffer, each with a sphere round it and a cone round its normals, to be culled whole."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import inline, kernel, unsigned

TRIANGLES_PER_CLUSTER, CLUSTERS_PER_RUN = 64, 32
TILE = 8  # pixels along a side, for occlusion
DEPTH_SLACK = 1e-6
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
        """The starts and lengths of the indices to draw: near ones first, so that they hide the rest unshaded."""
        shown = np.flatnonzero(depths != np.inf)
        opens = (np.diff(shown, prepend=-2) > 1) | (shown % CLUSTERS_PER_RUN == 0)
        first, last = shown[opens], shown[np.roll(opens, -1)]
        order = np.argsort(depths[first])
        return self.starts[first[order]], (self.starts[last + 1] - self.starts[first])[order]

    def hidden(self, among: Array, to_clip: Array, depth_buffer: Array) -> Array:
        """Which of some lie wholly behind what is drawn. Each piece has its matrix, and depth is reversed."""
        return _hidden(self, among, to_clip, _farthest_in_tiles(depth_buffer), *depth_buffer.shape)


def make_clusters(vertices: Array, indices: Array, piece_starts: Array) -> Clusters:
    """Vertices start with their position. Vertex-cache order already keeps a short run close together."""
    counts = -(-np.diff(piece_starts) // (3 * TRIANGLES_PER_CLUSTER))
    pieces = np.repeat(np.arange(len(counts)), counts)
    starts = np.append(piece_starts[pieces] + 3 * TRIANGLES_PER_CLUSTER * ranges(0 * counts, counts), len(indices))
    clusters = Clusters(starts, pieces, _bound(vertices, indices, starts))
    none = np.zeros(len(counts), bool)  # loads the kernels now, and not during a frame
    clusters.depths(none, np.zeros((len(counts), 6, 4)), np.zeros((len(counts), 4)), cull_backs=True)
    clusters.hidden(np.flatnonzero(none), np.zeros((len(counts), 4, 4)), np.zeros((1, 1), np.float32))
    return clusters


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
def _depths(clusters: Clusters, wanted: Array, frusta: Array, eyes: Array, cull_backs: bool) -> Array:
    depths = np.empty(len(clusters.bounds))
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
        depths[cluster] = np.inf if skipped or not wanted[piece] else rise if rise < np.inf else 0.0
    return depths


@kernel
def _farthest_in_tiles(depth_buffer: Array) -> Array:
    height, width = depth_buffer.shape
    tiles, band = np.ones((-(-height // TILE), -(-width // TILE)), np.float32), np.empty(width, np.float32)
    for row in range(len(tiles)):
        band[:] = 1
        for y in range(TILE * row, min(TILE * (row + 1), height)):
            for x in range(width):
                band[x] = min(band[x], depth_buffer[y, x])
        for x in range(width):
            tiles[row, x // TILE] = min(tiles[row, x // TILE], band[x])
    return tiles


@kernel
def _hidden(clusters: Clusters, among: Array, to_clip: Array, farthest: Array, height: int, width: int) -> Array:
    hidden = np.zeros(len(among), np.bool_)
    for place, cluster in enumerate(among):
        near, far = _clip_range(clusters, to_clip, cluster, 3)
        if not near > 0:
            continue
        left, right = _tile_range(_clip_range(clusters, to_clip, cluster, 0), near, far, width)
        bottom, top = _tile_range(_clip_range(clusters, to_clip, cluster, 1), near, far, height)
        behind, depth = True, _clip_range(clusters, to_clip, cluster, 2)[1] / near + DEPTH_SLACK
        while behind and bottom <= top:
            for column in range(left, right + 1):
                behind &= depth < farthest[unsigned(bottom), unsigned(column)]
            bottom += 1
        hidden[place] = behind
    return hidden


@inline
def _clip_range(clusters: Clusters, to_clip: Array, cluster: int, coordinate: int) -> tuple[float, float]:
    """The least and the most that x, y, z or w can be in a cluster's sphere."""
    own, piece = clusters.bounds[cluster], clusters.pieces[cluster]
    middle, squared = to_clip[piece, 3, coordinate], 0.0
    for axis in range(3):
        middle += own["centre"][axis] * to_clip[piece, axis, coordinate]
        squared += to_clip[piece, axis, coordinate] ** 2
    return middle - own["radius"] * np.sqrt(squared), middle + own["radius"] * np.sqrt(squared)


@inline
def _tile_range(span: tuple[float, float], near: float, far: float, pixels: int) -> tuple[int, int]:
    low, high = min(span[0] / near, span[0] / far), max(span[1] / near, span[1] / far)
    first, last = (low + 1) / 2 * pixels - 1, (high + 1) / 2 * pixels + 1
    return int(min(max(first, 0), pixels - 1)) // TILE, int(min(max(last, 0), pixels - 1)) // TILE
