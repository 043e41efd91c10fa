"""Triangle order for an LRU vertex cache of any size, in linear time.

After Tom Forsyth, "Linear-Speed Vertex Cache Optimisation" (2006): a vertex scores for having been used lately, and for
having few triangles left. The next triangle is the one, among those of the cached vertices, that scores most.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import group_by

MODELLED_SIZE = 32
#: Only this many of a vertex's triangles are looked at, or one large fan would take quadratic time.
MAX_VALENCE = 32
#: By place in the cache. The last triangle's own vertices score a little less, which keeps the order from running
#: off in thin strips. The last three places are those of vertices that have just dropped out.
_RECENCY_SCORE = np.concatenate([[0.75] * 3, np.linspace(1, 0, MODELLED_SIZE - 2) ** 1.5, [0, 0]])
#: By the number of triangles left. Finishing a vertex off spares it a second miss later.
_VALENCE_SCORE = 2 / np.sqrt(np.arange(MAX_VALENCE + 1).clip(min=1))


@kernel
def forsyth(indices: Array, vertex_count: int) -> Array:
    """The indices with their triangles reordered. Separate pieces of mesh keep the order of their first triangles."""
    # Each vertex has a group of corners. The first `live[vertex]` of them are of triangles that are still to emit.
    corners, starts = group_by(indices, vertex_count)
    live = starts[1:] - starts[:-1]
    place_of = np.empty_like(corners)
    for place in range(len(corners)):
        place_of[corners[place]] = place
    scores = np.empty(vertex_count)
    for vertex in range(vertex_count):
        scores[vertex] = _VALENCE_SCORE[min(live[vertex], MAX_VALENCE)]

    emitted = np.zeros(len(indices) // 3, np.bool_)
    result = np.empty_like(indices)
    cache = np.empty(MODELLED_SIZE + 3, np.uint32)
    cached = 0
    triangle = -1
    cursor = 0
    for written in range(0, len(indices), 3):
        if triangle < 0:  # no cached vertex has a triangle left, so take the next in the input
            while emitted[cursor]:
                cursor += 1
            triangle = cursor

        emitted[triangle] = True
        for slot in range(3):
            corner = 3 * triangle + slot
            vertex = indices[corner]
            result[written + slot] = vertex
            cached = _move_to_front(cache, cached, vertex)

            # The vertex's last live corner takes the place of this one.
            live[vertex] -= 1
            last = corners[starts[vertex] + live[vertex]]
            corners[place_of[corner]] = last
            place_of[last] = place_of[corner]

        for age in range(cached):
            vertex = cache[age]
            scores[vertex] = _RECENCY_SCORE[age] + _VALENCE_SCORE[min(live[vertex], MAX_VALENCE)]
        cached = min(cached, MODELLED_SIZE)
        triangle = _best_triangle(indices, corners, starts, live, scores, cache, cached)
    return result


@inline
def _best_triangle(
    indices: Array, corners: Array, starts: Array, live: Array, scores: Array, cache: Array, cached: int
) -> int:
    """The live triangle of a cached vertex whose three vertices score most, or -1."""
    best = -1
    best_score = 0.0
    for age in range(cached):
        vertex = cache[age]
        for place in range(starts[vertex], starts[vertex] + min(live[vertex], MAX_VALENCE)):
            triangle = corners[place] // 3
            first = 3 * triangle
            score = scores[indices[first]] + scores[indices[first + 1]] + scores[indices[first + 2]]
            if score > best_score:
                best = triangle
                best_score = score
    return best


@inline
def _move_to_front(cache: Array, cached: int, vertex: int) -> int:
    """Put a vertex first, and shift those that were ahead of it back. Returns how many are cached now."""
    carried = vertex
    for age in range(cached):
        cache[age], carried = carried, cache[age]
        if carried == vertex:
            return cached
    cache[cached] = carried
    return cached + 1
