"""A BSP's polygons as indexed triangles without cracks, ready to draw.

Each polygon's corners, with the T-junctions on its edges between them, make a *ring*. The ring is triangulated by ear
clipping. A vertex that a cut made is given as barycentric weights in its source triangle, so that any attribute can be
interpolated for it.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged, number_rows
from viewer.base.threads import parallel_map
from viewer.trees.bsp.fragments import Faces, Fragments, corner_of
from viewer.trees.bsp.t_junctions import TJunctions, apart, find_t_junctions, original_corner, points_between
from viewer.trees.building.parallel import joined_rows
from viewer.trees.geometry.polygons import cross, dot, minus, point_of
from viewer.trees.trace.intersect import Vector

POLYGONS_PER_TASK = 16_384
#: New vertices are told apart by their barycentric weights, in this many steps.
WEIGHT_STEPS = 2**30
_NEW_VERTEX = np.dtype([("source", np.int64), ("u", float), ("v", float)])
#: `ear` is twice the area of the triangle that a point of the ring makes with its two neighbours.
_RING = np.dtype([("corner", np.int32), ("vertex", np.int32), ("ear", float)])


class Triangulation(NamedTuple):
    """Vertex 3n + k is corner k of triangle n. Those that cuts made follow all of these."""

    faces: Array  # (t, 3); polygon p has `faces[starts[p] : starts[p + 1]]`
    starts: Array
    cut_sources: Array  # the triangle that each new vertex lies in
    cut_weights: Array  # and its barycentric weights there, (v, 3)


def triangulate(fragments: Fragments, triangles: Array, faces: Faces) -> Triangulation:
    junctions = find_t_junctions(fragments, triangles)
    original_count = 3 * len(triangles)

    def triangulate_from(start: int) -> tuple[Array, ...]:
        batch = Fragments(fragments.polygons[start : start + POLYGONS_PER_TASK], fragments.corners)
        indices, counts, new_vertices = _triangulate(batch, triangles, faces.areas, junctions)
        # Weld the new vertices that several polygons of a triangle share.
        numbers, firsts = number_rows(_weld_keys(new_vertices))
        return _renumbered(indices, numbers, original_count), counts, new_vertices.take(firsts)

    batch_starts = range(0, max(len(fragments.polygons), 1), POLYGONS_PER_TASK)
    indices, counts, new_vertices = zip(*parallel_map(triangulate_from, batch_starts), strict=True)

    # Every batch numbered its new vertices as if it were the first.
    vertex_offsets = offsets([len(batch) for batch in new_vertices]).tolist()
    for batch_indices, offset in zip(indices, vertex_offsets, strict=False):
        is_new = batch_indices >= original_count
        batch_indices += is_new * np.int32(offset)  # quicker than indexing by the mask

    vertices = joined_rows(list(new_vertices))
    weights = np.stack([1 - vertices["u"] - vertices["v"], vertices["u"], vertices["v"]], axis=1)
    starts = offsets(np.concatenate(counts)).astype(np.int32)
    return Triangulation(np.concatenate(indices).reshape(-1, 3), starts, vertices["source"], weights)


@kernel
def _weld_keys(new_vertices: Array) -> Array:
    """The keys that new vertices are welded by. They are rounded, so that all polygons at one vertex get the same."""
    keys = np.empty((len(new_vertices), 3), np.int32)
    for row, vertex in enumerate(new_vertices):
        keys[row, 0] = vertex["source"]
        keys[row, 1] = vertex["u"] * WEIGHT_STEPS + 0.5
        keys[row, 2] = vertex["v"] * WEIGHT_STEPS + 0.5
    return keys


@kernel
def _renumbered(indices: Array, numbers: Array, original_count: int) -> Array:
    for place, index in enumerate(indices):
        if index >= original_count:
            indices[place] = original_count + numbers[index - original_count]
    return indices


@kernel
def _triangulate(
    fragments: Fragments, triangles: Array, areas: Array, junctions: TJunctions
) -> tuple[Array, Array, Array]:
    """Indices, the number of triangles for each polygon, and the new vertices."""
    polygons, corners = fragments
    indices = np.empty(6 * len(polygons), np.int32)
    new_vertices = np.empty(2 * len(polygons), _NEW_VERTEX)
    counts = np.empty(len(polygons), np.int32)
    ring = np.empty(64, _RING)
    index_count = new_count = 0
    for number, polygon in enumerate(polygons):
        source = polygon["source"]
        weld_distance = np.sqrt(areas[source]) / WEIGHT_STEPS  # points that are closer would become one vertex
        while True:  # again, if the ring did not fit
            size = _fill_ring(ring, corners, polygon["first"], polygon["count"], junctions, weld_distance)
            if size <= len(ring):
                break
            ring = np.empty(2 * size, _RING)
        if index_count + 3 * size > len(indices):
            indices = enlarged(indices, index_count + 3 * size)
        if new_count + size > len(new_vertices):
            new_vertices = enlarged(new_vertices, new_count + size)

        # Give each point of the ring a vertex: a corner of the source triangle, or else a new one.
        for place in range(size):
            point = point_of(corners[ring[place]["corner"]])
            k = original_corner(triangles, source, point)
            if k >= 0:
                ring[place]["vertex"] = 3 * source + k
            else:
                ring[place]["vertex"] = 3 * len(triangles) + new_count
                u, v = _barycentric_weights(triangles, source, point)
                new_vertices[new_count]["u"] = u
                new_vertices[new_count]["v"] = v
                new_vertices[new_count]["source"] = source
                new_count += 1

        _clip_ears(ring, size, corners, indices, index_count)
        counts[number] = size - 2
        index_count += 3 * (size - 2)
    return indices[:index_count], counts, new_vertices[:new_count]


@inline
def _fill_ring(ring: Array, corners: Array, first: int, count: int, junctions: TJunctions, slack: float) -> int:
    """List a polygon's corners and the T-junctions between them. Returns their number, even if they do not fit."""
    size = 0
    last_row = len(ring) - 1
    for corner in range(first, first + count):
        following = corner + 1 if corner + 1 < first + count else first
        previous = point_of(corners[corner])
        end = point_of(corners[following])
        ring[min(size, last_row)]["corner"] = corner
        size += 1
        for place in points_between(junctions, corners, corners[corner]["line"], previous, end):
            point = point_of(corners[junctions.points[place]])
            if apart(point, previous, slack) and apart(point, end, slack):
                ring[min(size, last_row)]["corner"] = junctions.points[place]
                size += 1
                previous = point
    return size


@inline
def _barycentric_weights(triangles: Array, triangle: int, point: Vector) -> tuple[float, float]:
    """A point's barycentric weights for a triangle's second and third corners."""
    a = corner_of(triangles, triangle, 0)
    to_b = minus(corner_of(triangles, triangle, 1), a)
    to_c = minus(corner_of(triangles, triangle, 2), a)
    normal = cross(to_b, to_c)
    to_point = minus(point, a)
    scale = 1 / dot(normal, normal)
    u = dot(cross(to_point, to_c), normal) * scale
    v = dot(cross(to_b, to_point), normal) * scale
    return min(max(u, 0.0), 1.0), min(max(v, 0.0), 1.0)


@inline
def _clip_ears(ring: Array, size: int, corners: Array, indices: Array, written: int) -> None:
    """Triangulate a ring by cutting off one ear after another.

    T-junctions lie in straight rows, and a plain fan would join three of them in a triangle of no area, which can turn
    over on screen and blend twice. So take the ear that leaves the most area both to itself and to the rest.
    """
    remaining = 0.0
    if size > 3:
        for place in range(size):
            _measure_ear(ring, size, corners, place)
            remaining += _double_area(ring, corners, 0, place, (place + 1) % size)
    while size > 3:
        best = _best_ear(ring, size, remaining)
        for k in range(3):
            indices[written + k] = ring[(best + size - 1 + k) % size]["vertex"]
        written += 3
        remaining -= ring[best]["ear"]
        size -= 1
        for place in range(best, size):
            ring[place] = ring[place + 1]
        if size > 3:
            _measure_ear(ring, size, corners, (best + size - 1) % size)
            _measure_ear(ring, size, corners, best % size)
    for k in range(3):
        indices[written + k] = ring[k]["vertex"]


@inline
def _best_ear(ring: Array, size: int, remaining: float) -> int:
    best = 0
    best_score = -np.inf
    for place in range(size):
        score = min(ring[place]["ear"], remaining - ring[place]["ear"])
        if score > best_score:
            best = place
            best_score = score
    return best


@inline
def _measure_ear(ring: Array, size: int, corners: Array, place: int) -> None:
    previous = place - 1 if place > 0 else size - 1
    following = place + 1 if place + 1 < size else 0
    ring[place]["ear"] = _double_area(ring, corners, previous, place, following)


@inline
def _double_area(ring: Array, corners: Array, a: int, b: int, c: int) -> float:
    origin = point_of(corners[ring[a]["corner"]])
    to_b = minus(point_of(corners[ring[b]["corner"]]), origin)
    to_c = minus(point_of(corners[ring[c]["corner"]]), origin)
    normal = cross(to_b, to_c)
    return float(np.sqrt(dot(normal, normal)))


@kernel
def interpolated(vertices: Array, faces: Array, weights: Array) -> Array:
    """Rows of attributes at points within faces. In float32 the two sides of a cut would round to different places."""
    result = np.empty((len(faces), vertices.shape[1]), vertices.dtype)
    for row in range(len(faces)):
        for column in range(vertices.shape[1]):
            first = np.float64(vertices[faces[row, 0], column])
            total = 0.0
            for k in (1, 2):  # by differences, so that what all three corners share stays exactly as it is
                total += (vertices[faces[row, k], column] - first) * weights[row, k]
            result[row, column] = first + total
    return result
