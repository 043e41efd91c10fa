"""A simulated post-transform vertex cache. Current GPUs reuse vertices by batch, so these figures are a model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.jit import kernel
from viewer.mesh.faces import flat_indices

CACHE_SIZE = 16


class Simulation(NamedTuple):
    faces: Array
    missed: Array  # (n, 3): whether each corner's vertex had to be transformed
    vertex_count: int  # of those in use
    size: int
    model: str

    @property
    def acmr(self) -> float:
        """Misses a triangle: 3 at worst, and about 0.5 at best."""
        return int(np.count_nonzero(self.missed)) / max(len(self.faces), 1)

    @property
    def atvr(self) -> float:
        """Misses a vertex: 1 at best."""
        return int(np.count_nonzero(self.missed)) / max(self.vertex_count, 1)

    def contents(self, drawn: int) -> list[int]:
        """The cached vertices after some triangles. The last is the next to be dropped."""
        used, newest, end = self.faces[:drawn].ravel(), dict[int, None](), 3 * min(drawn, len(self.faces))
        while end and len(newest) < self.size:
            start = max(end - 4096, 0)
            renewed = used[start:end] if self.model == "lru" else used[start:end][self.missed.ravel()[start:end]]
            newest, end = newest | dict.fromkeys(renewed[::-1].tolist()), start
        return list(newest)[: self.size]


def simulate(faces: ArrayLike, size: int = CACHE_SIZE, model: str = "fifo") -> Simulation:
    """Draw faces through a cache that drops the vertex that came in first (fifo) or was used longest ago (lru)."""
    indices, vertex_count = flat_indices(faces)
    missed = find_misses(indices, vertex_count, size, model)
    return Simulation(indices.reshape(-1, 3), missed.reshape(-1, 3), len(np.unique(indices[missed])), size, model)


def count_misses(indices: Array, vertex_count: int, size: int = CACHE_SIZE, model: str = "fifo") -> int:
    return int(np.count_nonzero(find_misses(indices, vertex_count, size, model)))


def find_misses(indices: Array, vertex_count: int, size: int, model: str) -> Array:
    if model not in ("fifo", "lru") or size < 1:
        raise SettingError("a cache is fifo or lru, and holds 1 or more vertices")
    return (_fifo if model == "fifo" else _lru)(indices, vertex_count, min(int(size), vertex_count))


@kernel
def _fifo(indices: Array, vertex_count: int, size: int) -> Array:
    leaves_at = np.zeros(vertex_count, np.int32)  # the count of misses at which each vertex is dropped
    missed, misses = np.empty(len(indices), np.bool_), 0
    for place in range(len(indices)):
        vertex = indices[place]
        miss = missed[place] = leaves_at[vertex] <= misses
        misses += miss
        leaves_at[vertex] = misses + size if miss else leaves_at[vertex]
    return missed


@kernel
def _lru(indices: Array, vertex_count: int, size: int) -> Array:
    """The cache is whatever has been used since `oldest`, so no list is kept and its size costs nothing."""
    last_use = np.full(vertex_count, -1, np.int32)
    missed, misses, oldest = np.empty(len(indices), np.bool_), 0, 0
    for place in range(len(indices)):
        miss = missed[place] = last_use[indices[place]] < oldest
        last_use[indices[place]] = place
        misses += miss
        if miss and misses > size:
            while last_use[indices[oldest]] != oldest:
                oldest += 1
            oldest += 1
    return missed
