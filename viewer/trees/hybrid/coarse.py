"""The coarse cells of a hybrid, and the walls that divide them."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.geometry.polygons import PLANE
from viewer.trees.soup import Soup

#: An octant is split again only if it has more than this fraction of the static triangles.
CROWDED = 1 / 32


class Block(NamedTuple):
    """A box of coarse cells, from the cell `low` up to but not including `high`."""

    low: tuple[int, ...]
    high: tuple[int, ...]
    depth: int


class Wall(NamedTuple):
    """A plane between coarse cells that splits a block in two."""

    plane: Array  # one row of PLANE
    back: Block
    front: Block


class CoarseGrid(NamedTuple):
    """A grid splits every block that has triangles, down to single cells. An octree splits only crowded octants."""

    box: Array
    shape: tuple[int, ...]  # the number of cells along each axis
    octant_capacity: float | None  # the most polygons in an octant that is not split; None for a grid

    @classmethod
    def of(cls, soup: Soup, method: str, cells: int) -> "CoarseGrid":
        """`cells` is the number along the longest side."""
        size = soup.box[1] - soup.box[0]
        if method == "octree":
            power_of_two = 1 << (cells - 1).bit_length()
            shape = np.where(size > 0, power_of_two, 1)
            return cls(soup.box, tuple(shape.tolist()), CROWDED * len(soup.usable))
        shape = np.maximum(np.rint(cells * size / (size.max() or 1)), 1).astype(int)
        return cls(soup.box, tuple(shape.tolist()), None)

    def wall_in(self, block: Block, polygon_count: int) -> Wall | None:
        """The wall that halves a block's longest side, or None if the block is not to be split."""
        cells = np.subtract(block.high, block.low)
        axis = int(cells.argmax())
        if cells[axis] == 1 or polygon_count == 0:
            return None
        # A block that is not a cube is an octant partway through its three splits, which must all be made.
        is_cube = len(set(cells[np.greater(self.shape, 1)])) == 1
        if self.octant_capacity is not None and is_cube and polygon_count <= self.octant_capacity:
            return None
        middle = block.low[axis] + int(cells[axis]) // 2
        position = np.interp(middle, (0, self.shape[axis]), self.box[:, axis])
        return Wall(
            plane=np.array([(*np.eye(3)[axis], -position)], PLANE),
            back=Block(block.low, _replaced(block.high, axis, middle), block.depth + 1),
            front=Block(_replaced(block.low, axis, middle), block.high, block.depth + 1),
        )


def _replaced(cell: tuple[int, ...], axis: int, value: int) -> tuple[int, ...]:
    return (*cell[:axis], value, *cell[axis + 1 :])
