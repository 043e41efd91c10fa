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
    live = starts[1:] - starts[:-1]  # the triangles still to emit at each vertex
    time_stamps = np.full(vertex_count, -cache_size - 1, np.int32)  # when each vertex entered the cache
    emitted = np.zeros(len(indices) // 3, np.bool_)
    result = np.empty_like(indices)
    dead_end_stack = np.empty_like(indices)
    stack_size = 0
    written = 0
    clock = 0  # counts misses
    cursor = 0
    fanning_vertex = 0
    while written < len(indices):
        fan_start = written
        for place in range(starts[fanning_vertex], starts[fanning_vertex + 1]):
            triangle = unsigned(corners[unsigned(place)]) // unsigned(3)
            if emitted[triangle]:
                continue
            emitted[triangle] = True
            for corner in range(3):
                vertex = indices[unsigned(3 * triangle + corner)]
                result[unsigned(written)] = vertex
                written += 1
                live[vertex] -= 1

                # A miss stamps the vertex, pushes it and ticks the clock. Misses are unpredictable, so this is
                # arithmetic on 0 or 1, and not a branch.
                dead_end_stack[unsigned(stack_size)] = vertex
                age = clock - time_stamps[vertex]
                missed = age > cache_size
                time_stamps[vertex] += age * missed
                stack_size += missed
                clock += missed

        fanning_vertex = _best_neighbour(result, fan_start, written, live, time_stamps, clock, cache_size)
        # At a dead end, go back to a recent vertex with triangles left, or else on to the next in the input.
        while fanning_vertex < 0 and stack_size:
            stack_size -= 1
            if live[dead_end_stack[stack_size]]:
                fanning_vertex = dead_end_stack[stack_size]
        while fanning_vertex < 0 and cursor < vertex_count:
            if live[cursor]:
                fanning_vertex = cursor
            cursor += 1
    return result, clock


@inline
def _best_neighbour(
    result: Array, start: int, end: int, live: Array, time_stamps: Array, clock: int, cache_size: int
) -> int:
    """The next fanning vertex, from among those of the fan just emitted; -1 if none has triangles left."""
    best = -1
    best_score = 0
    for place in range(start, end):
        vertex = result[unsigned(place)]
        age = clock - time_stamps[vertex]
        triangles_left = live[vertex]
        stays_cached = age + triangles_left <= cache_size  # until the end of its own fan
        priority = 2 * cache_size + age - 2 * triangles_left

        # Without branches: 0 if it is finished, 1 if it would drop out of the cache, and otherwise more.
        score = (1 + stays_cached * priority) * (triangles_left > 0)
        best = vertex if score > best_score else best
        best_score = max(score, best_score)
    return best
