"""A simulated post-transform vertex cache. Current GPUs reuse vertices by batch, so these figures are a model."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel

CACHE_SIZE = 16


@kernel
def fifo_misses(indices: Array, vertex_count: int, cache_size: int) -> int:
    """How many vertices a first-in, first-out cache has to transform. Divided by the triangles, this is the ACMR."""
    entered = np.full(vertex_count, -cache_size - 1, np.int32)  # the count of misses when each vertex last came in
    misses = 0
    for vertex in indices:
        missed = misses - entered[vertex] > cache_size
        entered[vertex] = misses if missed else entered[vertex]
        misses += missed
    return misses
