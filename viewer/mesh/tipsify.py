"""Triangle order for a FIFO vertex cache, in linear time.

After Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw" (2007): emit all
the triangles round one vertex, then move to the oldest neighbour that will still be cached when its own are done.
Unlike the paper's, it reckons on one new vertex a triangle and favours nearly finished vertices, which misses less.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.tables import group_by


@kernel
def tipsify(indices: Array, vertex_count: int, cache_size: int) -> tuple[Array, int]:
    """The indices with their triangles reordered, and the misses. Separate meshes keep the order of their vertices."""
    corners, starts = group_by(indices, vertex_count)
    unfinished = starts[1:] - starts[:-1]  # the triangles still to emit at each vertex
    entered = np.full(vertex_count, -cache_size - 1, np.int32)  # by the clock, which counts misses
    emitted = np.zeros(len(indices) // 3, np.bool_)
    result, trail = np.empty_like(indices), np.empty_like(indices)
    written = trail_length = clock = unvisited = hub = 0
    while written < len(indices):
        fan_start = written
        for place in range(starts[hub], starts[hub + 1]):
            triangle = unsigned(corners[unsigned(place)]) // unsigned(3)
            if emitted[triangle]:
                continue
            emitted[triangle] = True
            for corner in range(3):
                vertex = indices[unsigned(3 * triangle + corner)]
                result[unsigned(written)] = trail[unsigned(trail_length)] = vertex
                unfinished[vertex] -= 1
                missed = clock - entered[vertex] > cache_size  # unpredictable, so nothing branches on it
                entered[vertex] += (clock - entered[vertex]) * missed
                written, trail_length, clock = written + 1, trail_length + missed, clock + missed
        hub = _best_neighbour(result, fan_start, written, unfinished, entered, clock, cache_size)
        while hub < 0 and trail_length:  # a dead end: go back along the way we came
            trail_length -= 1
            hub = trail[trail_length] if unfinished[trail[trail_length]] else -1
        while hub < 0 and unvisited < vertex_count:
            hub = unvisited if unfinished[unvisited] else -1
            unvisited += 1
    return result, clock


@inline
def _best_neighbour(
    fans: Array, start: int, end: int, unfinished: Array, entered: Array, clock: int, cache_size: int
) -> int:
    best, best_score = -1, 0
    for place in range(start, end):
        vertex = fans[unsigned(place)]
        age, left = clock - entered[vertex], unfinished[vertex]
        stays = age + left <= cache_size  # or it would drop out halfway round its fan
        score = (1 + stays * (2 * cache_size + age - 2 * left)) * (left > 0)
        best, best_score = vertex if score > best_score else best, max(score, best_score)
    return best
