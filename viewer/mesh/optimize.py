"""Index and vertex order for fast drawing."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.mesh.cache_model import CACHE_SIZE, fifo_misses
from viewer.mesh.tipsify import tipsify


def order_for_cache(indices: Array, vertex_count: int) -> Array:
    """Reorder the triangles of flat uint32 indices, unless they are already in the better order."""
    tipsified = tipsify(indices, vertex_count, CACHE_SIZE)
    before, after = (fifo_misses(each, vertex_count, CACHE_SIZE) for each in (indices, tipsified))
    return tipsified if after < before else indices


@kernel
def order_for_fetch(indices: Array, vertex_count: int) -> tuple[Array, Array]:
    """Renumber vertices in order of first use. Returns the new indices, and the old number of each new vertex."""
    new_number = np.full(vertex_count, -1, np.int32)
    old_number, renumbered, count = np.empty(vertex_count, np.int32), np.empty_like(indices), 0
    for place in range(len(indices)):
        vertex = indices[place]
        if new_number[vertex] < 0:
            new_number[vertex], old_number[count] = count, vertex
            count += 1
        renumbered[place] = new_number[vertex]
    return renumbered, old_number[:count]
