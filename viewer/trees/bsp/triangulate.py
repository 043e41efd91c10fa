"""A BSP's polygons as indexed triangles without cracks, ready to draw."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.jit import inline, kernel
from viewer.base.tables import enlarged, number_rows
from viewer.base.threads import parallel_map
from viewer.trees.bsp.fragments import Faces, Fragments, corner_of
from viewer.trees.bsp.t_junctions import Seams, apart, find_seams, original_corner, points_between
from viewer.trees.building.parallel import joined_rows
from viewer.trees.geometry.polygons import cross, dot, minus, point_of
from viewer.trees.trace.intersect import Vector

POLYGONS_PER_TASK = 16_384
#: New vertices are told apart by their barycentric weights, in this many steps.
WEIGHT_STEPS = 2**30
_MADE = np.dtype([("source", np.int64), ("u", float), ("v", float)])
_RING = np.dtype([("corner", np.int32), ("vertex", np.int32), ("ear", float)])


class Triangulation(NamedTuple):
    """Vertex 3n + k is corner k of triangle n. Those that cuts made follow all of these."""

    faces: Array  # (t, 3); polygon p has `faces[starts[p] : starts[p + 1]]`
    starts: Array
    cut_sources: Array  # the triangle that each new vertex lies in
    cut_weights: Array  # and its barycentric weights there, (v, 3)


def triangulate(fragments: Fragments, triangles: Array, faces: Faces) -> Triangulation:
    seams, originals = find_seams(fragments, triangles), 3 * len(triangles)

    def work(start: int) -> tuple[Array, ...]:
        some = Fragments(fragments.polygons[start : start + POLYGONS_PER_TASK], fragments.corners)
        indices, counts, made = _triangulate(some, triangles, faces.areas, seams)
        numbers, firsts = number_rows(_keys(made))
        return _renumbered(indices, numbers, originals), counts, made.take(firsts)

    tasks = range(0, len(fragments.polygons) or 1, POLYGONS_PER_TASK)
    indices, counts, made = zip(*parallel_map(work, tasks), strict=True)
    for part, earlier in zip(indices, offsets([len(each) for each in made]).tolist(), strict=False):
        part += (part >= originals) * np.int32(earlier)
    rows, starts = joined_rows(list(made)), offsets(np.concatenate(counts)).astype(np.int32)
    weights = np.stack([1 - rows["u"] - rows["v"], rows["u"], rows["v"]], axis=1)
    return Triangulation(np.concatenate(indices).reshape(-1, 3), starts, rows["source"], weights)


@kernel
def _keys(made: Array) -> Array:
    """Rounded, so that the polygons round one new vertex all find it."""
    keys = np.empty((len(made), 3), np.int32)
    for row, vertex in enumerate(made):
        keys[row, 0], keys[row, 1], keys[row, 2] = (
            vertex["source"],
            vertex["u"] * WEIGHT_STEPS + 0.5,
            vertex["v"] * WEIGHT_STEPS + 0.5,
        )
    return keys


@kernel
def _renumbered(indices: Array, numbers: Array, originals: int) -> Array:
    for place, index in enumerate(indices):
        if index >= originals:
            indices[place] = originals + numbers[index - originals]
    return indices


@kernel
def _triangulate(fragments: Fragments, triangles: Array, areas: Array, seams: Seams) -> tuple[Array, Array, Array]:
    """Indices, the number of triangles for each polygon, and the new vertices."""
    polygons, corners = fragments
    indices, made = np.empty(6 * len(polygons), np.int32), np.empty(2 * len(polygons), _MADE)
    counts, ring = np.empty(len(polygons), np.int32), np.empty(64, _RING)
    index_count = made_count = 0
    for number, polygon in enumerate(polygons):
        source = polygon["source"]
        same_point = np.sqrt(areas[source]) / WEIGHT_STEPS  # points that are closer would become one vertex
        while True:
            size = _fill_ring(ring, corners, polygon["first"], polygon["count"], seams, same_point)
            if size <= len(ring):
                break
            ring = np.empty(2 * size, _RING)
        if index_count + 3 * size > len(indices):
            indices = enlarged(indices, index_count + 3 * size)
        if made_count + size > len(made):
            made = enlarged(made, made_count + size)
        for place in range(size):
            point = point_of(corners[ring[place]["corner"]])
            k = original_corner(triangles, source, point)
            if k >= 0:
                ring[place]["vertex"] = 3 * source + k
            else:
                ring[place]["vertex"] = 3 * len(triangles) + made_count
                made[made_count]["u"], made[made_count]["v"] = _weights(triangles, source, point)
                made[made_count]["source"], made_count = source, made_count + 1
        _clip_ears(ring, size, corners, indices, index_count)
        counts[number], index_count = size - 2, index_count + 3 * (size - 2)
    return indices[:index_count], counts, made[:made_count]


@inline
def _fill_ring(ring: Array, corners: Array, first: int, count: int, seams: Seams, slack: float) -> int:
    """List a polygon's corners and the seam points between them. Returns their number, even if they do not fit."""
    size = 0
    for at in range(first, first + count):
        previous, end = point_of(corners[at]), point_of(corners[at + 1 if at + 1 < first + count else first])
        ring[min(size, len(ring) - 1)]["corner"], size = at, size + 1
        for place in points_between(seams, corners, corners[at]["line"], previous, end):
            point = point_of(corners[seams.points[place]])
            if apart(point, previous, slack) and apart(point, end, slack):
                ring[min(size, len(ring) - 1)]["corner"], size, previous = seams.points[place], size + 1, point
    return size


@inline
def _weights(triangles: Array, triangle: int, point: Vector) -> tuple[float, float]:
    """How much of a triangle's second and third corners a point in it holds."""
    a = corner_of(triangles, triangle, 0)
    to_b, to_c = minus(corner_of(triangles, triangle, 1), a), minus(corner_of(triangles, triangle, 2), a)
    normal, to_point = cross(to_b, to_c), minus(point, a)
    scale = 1 / dot(normal, normal)
    u, v = dot(cross(to_point, to_c), normal) * scale, dot(cross(to_b, to_point), normal) * scale
    return min(max(u, 0.0), 1.0), min(max(v, 0.0), 1.0)


@inline
def _clip_ears(ring: Array, size: int, corners: Array, indices: Array, written: int) -> None:
    """Cut off one corner after another.

    Seam points lie in straight rows, and a plain fan would join three of them in a triangle of no area, which can turn
    over on screen and blend twice. So take the ear that leaves the most area both to itself and to the rest.
    """
    remaining = 0.0
    if size > 3:
        for place in range(size):
            _measure_ear(ring, size, corners, place)
            remaining += _area(ring, corners, 0, place, (place + 1) % size)
    while size > 3:
        best = _best_ear(ring, size, remaining)
        for k in range(3):
            indices[written + k] = ring[(best + size - 1 + k) % size]["vertex"]
        written, remaining, size = written + 3, remaining - ring[best]["ear"], size - 1
        for place in range(best, size):
            ring[place] = ring[place + 1]
        if size > 3:
            _measure_ear(ring, size, corners, (best + size - 1) % size)
            _measure_ear(ring, size, corners, best % size)
    for k in range(3):
        indices[written + k] = ring[k]["vertex"]


@inline
def _best_ear(ring: Array, size: int, remaining: float) -> int:
    best, best_score = 0, -np.inf
    for place in range(size):
        score = min(ring[place]["ear"], remaining - ring[place]["ear"])
        if score > best_score:
            best, best_score = place, score
    return best


@inline
def _measure_ear(ring: Array, size: int, corners: Array, place: int) -> None:
    ring[place]["ear"] = _area(
        ring, corners, place - 1 if place else size - 1, place, place + 1 if place + 1 < size else 0
    )


@inline
def _area(ring: Array, corners: Array, a: int, b: int, c: int) -> float:
    origin = point_of(corners[ring[a]["corner"]])
    normal = cross(
        minus(point_of(corners[ring[b]["corner"]]), origin), minus(point_of(corners[ring[c]["corner"]]), origin)
    )
    return float(np.sqrt(dot(normal, normal)))


@kernel
def interpolated(vertices: Array, faces: Array, weights: Array) -> Array:
    """Rows of attributes at points within faces. In float32 the two sides of a seam would round to different places."""
    made = np.empty((len(faces), vertices.shape[1]), vertices.dtype)
    for row in range(len(faces)):
        for column in range(vertices.shape[1]):
            first, total = np.float64(vertices[faces[row, 0], column]), 0.0
            for k in (1, 2):  # by differences, so that what all three corners share stays exactly as it is
                total += (vertices[faces[row, k], column] - first) * weights[row, k]
            made[row, column] = first + total
    return made
