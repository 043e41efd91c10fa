"""Triangle order for the post-transform vertex cache, and vertex order for fetching."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.jit import kernel
from viewer.base.threads import parallel_map
from viewer.mesh.cache_model import CACHE_SIZE, count_misses
from viewer.mesh.faces import checked_faces, flat_indices
from viewer.mesh.forsyth import forsyth
from viewer.mesh.tipsify import tipsify

#: The number of blocks is fixed, so that the order does not depend on the machine.
BLOCKS = 4
THREADED_TRIANGLES = 200_000
#: A vertex that two blocks share misses in both, so a mesh is only split if at most this share of them does.
MAX_SHARED_VERTICES = 0.005
ORDERS = ("best", "file", "shuffled", "forsyth", "tipsify")


def reorder(faces: ArrayLike, order: str = "best", cache_size: int = CACHE_SIZE) -> Array:
    """The same (n, 3) faces in another order. The best is never worse than the given one for a FIFO cache."""
    given = checked_faces(faces)
    if order not in ORDERS or cache_size < 1:
        raise SettingError(f"the order must be one of {', '.join(ORDERS)}, and the cache must hold 1 or more")
    if given.max(initial=0) > 4 * given.size:  # the tables grow with the highest number, so close the gaps
        numbers, dense = np.unique(given, return_inverse=True)
        return numbers.take(reorder(dense.reshape(-1, 3), order, cache_size))
    indices, vertex_count = flat_indices(given)
    ordered = order_triangles(indices, vertex_count, order, cache_size=min(int(cache_size), vertex_count))
    unchanged = ordered is indices  # which may be the caller's own array
    return ordered.astype(given.dtype, copy=unchanged).reshape(-1, 3)


def order_triangles(
    indices: Array, vertex_count: int, order: str, starts: Array | None = None, cache_size: int = CACHE_SIZE
) -> Array:
    """Reorder flat uint32 indices. If they are separate meshes end to end, each stays between its `starts`."""
    if order == "file":
        return indices
    if order == "forsyth":
        return forsyth(indices, vertex_count)
    if order == "shuffled":
        places = np.random.default_rng(0).permutation(len(indices) // 3)
        if starts is not None:
            places = places[np.argsort(starts.searchsorted(3 * places, "right"), kind="stable")]
        return indices.reshape(-1, 3).take(places, axis=0).ravel()
    misses = partial(count_misses, vertex_count=vertex_count, size=cache_size)
    blocks = _separate_blocks(indices, vertex_count)
    if blocks:
        tipsified = np.concatenate(parallel_map(lambda block: tipsify(block, vertex_count, cache_size)[0], blocks))
        before, after = parallel_map(misses, (indices, tipsified))
    else:
        before = misses(indices)
        tipsified, after = tipsify(indices, vertex_count, cache_size)
    return tipsified if order == "tipsify" or after < before else indices


def _separate_blocks(indices: Array, vertex_count: int) -> list[Array]:
    """A large mesh in blocks to order on several cores, provided that they share few vertices."""
    if len(indices) < 3 * THREADED_TRIANGLES:
        return []
    step = 3 * -(-len(indices) // (3 * BLOCKS))  # whole triangles, rounded up
    if _shared_vertices(indices, vertex_count, step) > MAX_SHARED_VERTICES * vertex_count:
        return []
    return np.split(indices, step * np.arange(1, BLOCKS))


@kernel
def _shared_vertices(indices: Array, vertex_count: int, step: int) -> int:
    """How often a block of `step` indices uses a vertex that an earlier block did."""
    last_block = np.zeros(vertex_count, np.uint8)  # blocks count from 1
    shared = 0
    for block in range(1, BLOCKS + 1):
        for vertex in indices[(block - 1) * step : block * step]:
            shared += 0 < last_block[vertex] < block
            last_block[vertex] = block
    return shared


@kernel
def order_for_fetch(indices: Array, vertex_count: int) -> tuple[Array, Array]:
    """Renumber vertices in order of first use. Returns the new indices, and the old number of each new vertex."""
    new_number = np.full(vertex_count, -1, np.int32)
    old_number = np.empty(vertex_count, np.int32)
    renumbered = np.empty_like(indices)
    count = 0
    for place in range(len(indices)):
        vertex = indices[place]
        if new_number[vertex] < 0:
            new_number[vertex] = count
            old_number[count] = vertex
            count += 1
        renumbered[place] = new_number[vertex]
    return renumbered, old_number[:count]
