"""A simulated post-transform vertex cache. Current GPUs reuse vertices by batch, so these figures are a model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.jit import kernel
from viewer.mesh.faces import flat_indices

CACHE_SIZE = 16
_SEARCH_CHUNK = 4096  # indices


class Simulation(NamedTuple):
    faces: Array
    missed: Array  # (n, 3): whether each corner's vertex had to be transformed
    vertex_count: int  # of those in use
    size: int
    model: str

    @property
    def acmr(self) -> float:
        """The average cache miss ratio, in misses a triangle: 3 at worst, and about 0.5 at best."""
        return int(np.count_nonzero(self.missed)) / max(len(self.faces), 1)

    @property
    def atvr(self) -> float:
        """The average transform to vertex ratio, in misses a vertex: 1 at best."""
        return int(np.count_nonzero(self.missed)) / max(self.vertex_count, 1)

    def contents(self, drawn: int) -> list[int]:
        """The cached vertices after some triangles. The last is the next to be dropped."""
        indices = self.faces[:drawn].ravel()
        missed = self.missed[:drawn].ravel()

        # Search backwards, a chunk at a time, until enough different vertices are found.
        newest: dict[int, None] = {}  # a set that keeps its order
        end = len(indices)
        while end and len(newest) < self.size:
            start = max(end - _SEARCH_CHUNK, 0)
            moved_to_front = indices[start:end]
            if self.model == "fifo":  # a hit does not renew a vertex
                moved_to_front = moved_to_front[missed[start:end]]
            newest |= dict.fromkeys(moved_to_front[::-1].tolist())
            end = start
        return list(newest)[: self.size]


def simulate(faces: ArrayLike, size: int = CACHE_SIZE, model: str = "fifo") -> Simulation:
    """Draw faces through a cache that drops the vertex that came in first (fifo) or was used longest ago (lru)."""
    indices, vertex_count = flat_indices(faces)
    missed = find_misses(indices, vertex_count, size, model)
    return Simulation(indices.reshape(-1, 3), missed.reshape(-1, 3), len(np.unique(indices[missed])), size, model)


def count_misses(indices: Array, vertex_count: int, size: int = CACHE_SIZE, model: str = "fifo") -> int:
    return int(np.count_nonzero(find_misses(indices, vertex_count, size, model)))


def find_misses(indices: Array, vertex_count: int, size: int, model: str) -> Array:
    """For each index, whether its vertex is missing from the cache."""
    if model not in ("fifo", "lru") or size < 1:
        raise SettingError("a cache is fifo or lru, and holds 1 or more vertices")
    return (_fifo if model == "fifo" else _lru)(indices, vertex_count, min(int(size), vertex_count))


@kernel
def _fifo(indices: Array, vertex_count: int, size: int) -> Array:
    """A vertex is dropped `size` misses after it came in, so no queue is kept."""
    leaves_at = np.zeros(vertex_count, np.int32)  # the count of misses at which each vertex is dropped
    missed = np.empty(len(indices), np.bool_)
    misses = 0
    for place in range(len(indices)):
        vertex = indices[place]
        miss = leaves_at[vertex] <= misses
        missed[place] = miss
        misses += miss
        leaves_at[vertex] = misses + size if miss else leaves_at[vertex]
    return missed


@kernel
def _lru(indices: Array, vertex_count: int, size: int) -> Array:
    """The cache is whatever has been used since `oldest`, so no list is kept and its size costs nothing."""
    last_use = np.full(vertex_count, -1, np.int32)
    missed = np.empty(len(indices), np.bool_)
    misses = 0
    oldest = 0
    for place in range(len(indices)):
        vertex = indices[place]
        miss = last_use[vertex] < oldest
        missed[place] = miss
        last_use[vertex] = place
        misses += miss
        if miss and misses > size:
            # Drop the least recently used vertex: skip the uses that have been repeated since, and then one more.
            while last_use[indices[oldest]] != oldest:
                oldest += 1
            oldest += 1
    return missed
