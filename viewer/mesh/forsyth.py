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
#: The last triangle's own vertices score a little less, which keeps the order from running off in thin strips.
_RECENCY_SCORE = np.concatenate([[0.75] * 3, np.linspace(1, 0, MODELLED_SIZE - 2) ** 1.5, [0, 0]])
_VALENCE_SCORE = 2 / np.sqrt(np.arange(MAX_VALENCE + 1).clip(min=1))


@kernel
def forsyth(indices: Array, vertex_count: int) -> Array:
    """The indices with their triangles reordered. Separate pieces of mesh keep the order of their first triangles."""
    corners, starts = group_by(indices, vertex_count)
    unfinished = starts[1:] - starts[:-1]  # a vertex's corners that are still to draw come first in its group
    place_of, scores = np.empty_like(corners), np.empty(vertex_count)
    for place in range(len(corners)):
        place_of[corners[place]] = place
    for vertex in range(vertex_count):
        scores[vertex] = _VALENCE_SCORE[min(unfinished[vertex], MAX_VALENCE)]
    emitted, result = np.zeros(len(indices) // 3, np.bool_), np.empty_like(indices)
    cache = np.empty(MODELLED_SIZE + 3, np.uint32)
    cached, triangle, unvisited = 0, -1, 0
    for written in range(0, len(indices), 3):
        while triangle < 0:
            triangle = -1 if emitted[unvisited] else unvisited
            unvisited += 1
        emitted[triangle] = True
        for slot in range(3):
            corner = 3 * triangle + slot
            vertex = result[written + slot] = indices[corner]
            unfinished[vertex] -= 1
            last = corners[starts[vertex] + unfinished[vertex]]
            corners[place_of[corner]], place_of[last] = last, place_of[corner]
            cached = _move_to_front(cache, cached, vertex)
        for age in range(cached):
            scores[cache[age]] = _RECENCY_SCORE[age] + _VALENCE_SCORE[min(unfinished[cache[age]], MAX_VALENCE)]
        cached, triangle, best = min(cached, MODELLED_SIZE), -1, 0.0
        for age in range(cached):
            for place in range(starts[cache[age]], starts[cache[age]] + min(unfinished[cache[age]], MAX_VALENCE)):
                first = corners[place] // 3 * 3
                score = scores[indices[first]] + scores[indices[first + 1]] + scores[indices[first + 2]]
                if score > best:
                    triangle, best = first // 3, score
    return result


@inline
def _move_to_front(cache: Array, cached: int, vertex: int) -> int:
    """Returns how many are cached now."""
    carried = vertex
    for age in range(cached):
        cache[age], carried = carried, cache[age]
        if carried == vertex:
            return cached
    cache[cached] = carried
    return cached + 1
