"""Where the cells of a uniform grid are."""

from typing import NamedTuple, cast

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline
from viewer.trees.trace.intersect import Vector

#: A cell also lists what comes within this share of the scene's size of it, so rounding never steps past a triangle.
MARGIN = 1e-8
#: Numba compiles a helper again for each Python integer that it is called with, but only once for NumPy integers.
X, Y, Z = cast(list[int], np.arange(3))


class Lattice(NamedTuple):
    low: Vector  # the low corner of cell (0, 0, 0)
    cell_size: Vector
    shape: tuple[int, int, int]  # the number of cells along each axis
    margin: float

    @classmethod
    def of(cls, box: Array, shape: tuple[int, ...]) -> "Lattice":
        """Cells that fill a box, and the margin round it."""
        margin = MARGIN * (float(np.abs(box).max()) or 1)
        low = box[0] - margin
        cell_size = (box[1] - box[0] + 2 * margin) / shape
        x, y, z = shape
        return cls(tuple(low.tolist()), tuple(cell_size.tolist()), (x, y, z), margin)


@inline
def cell_index(lattice: Lattice, x: int, y: int, z: int) -> int:
    """A cell's position in row-major order."""
    return (x * lattice.shape[1] + y) * lattice.shape[2] + z


@inline
def cell_at(lattice: Lattice, axis: int, position: float) -> int:
    """The cell that contains a position on one axis, or the nearest cell if it is outside the grid."""
    cell = (position - lattice.low[axis]) / lattice.cell_size[axis]
    return int(min(max(cell, 0.0), lattice.shape[axis] - 1.0))


@inline
def wall_at(lattice: Lattice, axis: int, cell: int) -> float:
    """The position of a cell's low wall on one axis."""
    return lattice.low[axis] + cell * lattice.cell_size[axis]
