"""Arrays stored tile by tile, so that neighbours along every axis share a cache line or a page.

A cell's place in memory is a sum of one term for each axis, so it is read from small tables: `x[i] + y[j] + z[k]`.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError

#: For the second level in 3D. With tiles of 4 x 4 x 4 words, a brick is half a page.
TILES_ALONG_A_BRICK = 2


class Tiling(NamedTuple):
    """A memory order. As in NumPy the last axis varies fastest, within a tile and among tiles. Kernels can take it."""

    tables: tuple[Array, ...]  # for each axis, what each index adds to a cell's place
    size: int  # of the storage, which is padded to whole tiles

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(table) for table in self.tables)

    def places(self) -> Array:
        """Every cell's place in the storage, as an array of the untiled shape."""
        return np.asarray(sum(np.ix_(*self.tables)))

    def pack(self, cells: Array) -> Array:
        """The storage for an array, with zeros for padding. Axes beyond the tiling's stay with their cell."""
        storage = np.zeros((self.size, *cells.shape[len(self.tables) :]), cells.dtype)
        storage[self.places()] = cells
        return storage

    def unpack(self, storage: Array) -> Array:
        return storage.take(self.places(), axis=0)


def make_tiling(shape: Sequence[int], *edges: int) -> Tiling:
    """Each edge adds a level: cells along a tile, then tiles along a tile of tiles. With none it is row-major."""
    if not len(shape) or min((*shape, *edges)) < 1:
        raise SettingError("a tiling needs at least one axis, and sides and tile edges of 1 or more")
    tables = [np.zeros(side, np.int64) for side in shape]
    levels = [[edge] * len(shape) for edge in edges]
    levels.append([-(-side // prod(edges)) for side in shape])  # the outermost tiles, rounded up to cover the array

    # Each level takes one digit from every index, innermost first, as in a number of mixed radix.
    remaining = [np.arange(side) for side in shape]
    stride = 1
    for sides in levels:
        for axis in reversed(range(len(shape))):
            remaining[axis], within = np.divmod(remaining[axis], sides[axis])
            tables[axis] += within * stride
            stride *= int(sides[axis])
    return Tiling(tuple(tables), stride)
