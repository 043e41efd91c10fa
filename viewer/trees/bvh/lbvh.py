"""A linear BVH: sort the triangles by the Morton codes of their centroids, and split where the leading bit changes.

After Lauterbach, Garland, Sengupta, Luebke and Manocha, "Fast BVH Construction on GPUs" (2009).

A Morton code interleaves the bits of a grid cell's x, y and z, so bit k of a code belongs to the axis k % 3.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.simd import load
from viewer.trees.building.parallel import LEAF, NODE, set_node
from viewer.trees.geometry.aabb import centroid
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

#: The bits of an int64 that a sort key can use without becoming negative.
_KEY_BITS = 63
#: A node that is still to be split. Its codes all agree above `bit`.
_STACK_ENTRY = np.dtype([("node", np.int64), ("depth", np.int64), ("bit", np.int64)])
#: Each level of the tree uses up a bit of the codes or halves a run of equal ones, so no tree is this deep.
_STACK_CAPACITY = 128


class MortonGrid(NamedTuple):
    """The cube of cells that centroids are quantised to. A sort key is a cell's code followed by a triangle's row."""

    low: Array
    cells_per_unit: float
    axis_bits: int
    row_bits: int

    @classmethod
    def of(cls, soup: Soup) -> "MortonGrid":
        row_bits = len(soup.usable).bit_length()
        axis_bits = (_KEY_BITS - row_bits) // 3
        side = float(np.ptp(soup.box, axis=0).max()) or 1
        return cls(soup.box[0].copy(), 2**axis_bits / side, axis_bits, row_bits)

    def plane_between(self, axis: int, lower: float, upper: float) -> float:
        """The coarsest grid plane that separates two positions, or their midpoint if they share a cell."""
        lower_cell = self._cell_at(axis, lower)
        upper_cell = self._cell_at(axis, upper)
        if lower_cell == upper_cell:
            return (lower + upper) / 2
        bit = (lower_cell ^ upper_cell).bit_length() - 1
        first_cell_above = (upper_cell >> bit) << bit
        return float(self.low[axis] + first_cell_above / self.cells_per_unit)

    def _cell_at(self, axis: int, position: float) -> int:
        cell = int((position - self.low[axis]) * self.cells_per_unit)
        return min(max(cell, 0), (1 << self.axis_bits) - 1)


def morton_order(soup: Soup, boxes: Array) -> tuple[Array, Array]:
    """The rows of the usable triangles' boxes in the order of their Morton codes, and the sorted codes."""
    grid = MortonGrid.of(soup)
    keys = _sort_keys(boxes, grid)
    keys.sort()  # the keys carry their rows, because a plain sort is much faster than an argsort
    row_mask = (1 << grid.row_bits) - 1
    return (keys & row_mask).astype(np.int32), keys >> grid.row_bits


@kernel
def _sort_keys(boxes: Array, grid: MortonGrid) -> Array:
    keys = np.empty(len(boxes), np.int64)
    last_cell = (1 << grid.axis_bits) - 1.0
    for row in range(len(boxes)):
        point = centroid(load(boxes, row))
        code = 0
        for axis in range(3):
            cell = (point[axis] - grid.low[axis]) * grid.cells_per_unit
            cell = min(max(cell, 0.0), last_cell)
            code |= _spread_bits(int(cell)) << axis
        keys[row] = (code << grid.row_bits) | row
    return keys


@inline
def _spread_bits(bits: int) -> int:
    """Move bit k of a 21-bit number to bit 3k. Each step halves the groups of bits and moves the halves apart."""
    bits = (bits | bits << 32) & 0x001F00000000FFFF
    bits = (bits | bits << 16) & 0x001F0000FF0000FF
    bits = (bits | bits << 8) & 0x100F00F00F00F00F
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3
    return (bits | bits << 2) & 0x1249249249249249


@kernel
def split_by_codes(codes: Array, parameters: Parameters) -> Array:
    """The nodes of the tree over sorted codes. A run of equal codes is split in the middle."""
    nodes = np.empty(2 * len(codes) + 1, NODE)
    set_node(nodes, 0, LEAF, -1, 0, len(codes))
    node_count = 1
    stack = np.empty(_STACK_CAPACITY, _STACK_ENTRY)
    stack_size = _push(stack, 0, 0, 0, _KEY_BITS - 1)
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]["node"]
        depth = stack[stack_size]["depth"]
        bit = stack[stack_size]["bit"]
        start = widen(nodes[node]["first"])
        end = start + nodes[node]["count"]
        if end - start <= parameters.leaf_size or 0 < parameters.max_depth <= depth:
            continue

        # The codes are sorted, so the highest bit in which any differ is one in which the first and last do.
        differing_bits = codes[start] ^ codes[end - 1]
        while bit >= 0 and (differing_bits >> bit) == 0:
            bit -= 1
        if bit >= 0:
            axis = bit % 3
            middle = _first_with_bit(codes, start, end, bit)
        else:
            axis = 0
            middle = (start + end) // 2

        left = node_count
        right = node_count + 1
        node_count += 2
        set_node(nodes, node, axis, left, start, 0)
        set_node(nodes, left, LEAF, -1, start, middle - start)
        set_node(nodes, right, LEAF, -1, middle, end - middle)
        stack_size = _push(stack, stack_size, right, depth + 1, bit)
        stack_size = _push(stack, stack_size, left, depth + 1, bit)
    return nodes[:node_count]


@inline
def _push(stack: Array, stack_size: int, node: int, depth: int, bit: int) -> int:
    entry = stack[stack_size]
    entry["node"] = node
    entry["depth"] = depth
    entry["bit"] = bit
    return stack_size + 1


@inline
def _first_with_bit(codes: Array, start: int, end: int, bit: int) -> int:
    """The first row whose code has the bit set, by binary search."""
    while start < end:
        middle = (start + end) >> 1
        if (codes[unsigned(middle)] >> bit) & 1:
            end = middle
        else:
            start = middle + 1
    return start
