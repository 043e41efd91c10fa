"""Triangle order for a FIFO vertex cache, in linear time.

After Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw" (2007): emit all
the triangles round one vertex, then move to the oldest neighbour that will still be cached when its own are done.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import group_by


@kernel
def tipsify(indices: Array, vertex_count: int, cache_size: int) -> Array:
    """The indices with their triangles reordered. Separate pieces of mesh keep the order of their vertex numbers."""
    corners, starts = group_by(indices, vertex_count)
    unfinished = starts[1:] - starts[:-1]  # the triangles still to emit at each vertex
    entered = np.full(vertex_count, -cache_size - 1, np.int32)
    emitted = np.zeros(len(indices) // 3, np.bool_)
    result, trail = np.empty_like(indices), np.empty_like(indices)
    written = trail_length = clock = unvisited = hub = 0
    while written < len(indices):
        fan_start = written
        for place in range(starts[hub], starts[hub + 1]):
            triangle = corners[place] // 3
            if emitted[triangle]:
                continue
            emitted[triangle] = True
            for corner in range(3):
                vertex = indices[3 * triangle + corner]
                result[written] = trail[trail_length] = vertex
                written, trail_length = written + 1, trail_length + 1
                unfinished[vertex] -= 1
                if clock - entered[vertex] > cache_size:
                    entered[vertex] = clock
                    clock += 1
        hub = _best_neighbour(result, fan_start, written, unfinished, entered, clock, cache_size)
        while hub < 0 and trail_length:  # a dead end: go back along the way we came
            trail_length -= 1
            hub = trail[trail_length] if unfinished[trail[trail_length]] else -1
        while hub < 0 and unvisited < vertex_count:
            hub = unvisited if unfinished[unvisited] else -1
            unvisited += 1
    return result


@inline
def _best_neighbour(
    fans: Array, start: int, end: int, unfinished: Array, entered: Array, clock: int, cache_size: int
) -> int:
    best, best_age = -1, -1
    for place in range(start, end):
        vertex = fans[place]
        age = clock - entered[vertex]
        if age + 2 * unfinished[vertex] > cache_size:  # it would drop out halfway round its fan
            age = 0
        if unfinished[vertex] and age > best_age:
            best, best_age = vertex, age
    return best
