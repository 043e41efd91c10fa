"""A linear BVH: sort the triangles along a Z-order curve, and split where the leading bit of their codes changes.

After Lauterbach, Garland, Sengupta, Luebke and Manocha, "Fast BVH Construction on GPUs" (2009).
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import load
from viewer.trees.building.parallel import LEAF, NODE, set_node
from viewer.trees.geometry.aabb import centre
from viewer.trees.tree import Parameters, Soup

#: Each step doubles the gaps between groups of bits, until two zeros follow every bit.
_SPREADS = (32, 0x1F00000000FFFF), (16, 0x1F0000FF0000FF), (8, 0x100F00F00F00F00F), (4, 0x10C30C30C30C30C3)
_LAST_SPREAD = 2, 0x1249249249249249


class Lattice(NamedTuple):
    """The cube of cells whose numbers make the codes. A sort key is a code followed by a triangle's row."""

    low: Array
    scale: float  # cells to a unit of length
    bits: int  # on each axis
    row_bits: int

    @classmethod
    def of(cls, soup: Soup) -> "Lattice":
        row_bits = len(soup.usable).bit_length()
        bits = (63 - row_bits) // 3
        return cls(soup.box[0].copy(), 2**bits / (float(np.ptp(soup.box, axis=0).max()) or 1), bits, row_bits)

    def wall_between(self, axis: int, lower: float, upper: float) -> float:
        """The coarsest wall that parts two positions; their middle if they share a cell."""
        one, other = (min(max(int((at - self.low[axis]) * self.scale), 0), 2**self.bits - 1) for at in (lower, upper))
        bit = (one ^ other).bit_length() - 1
        return float(self.low[axis] + (other >> bit << bit) / self.scale) if bit >= 0 else (lower + upper) / 2


def z_order(soup: Soup, boxes: Array) -> tuple[Array, Array]:
    """The rows of the usable triangles' boxes in order along the curve, and their codes."""
    lattice = Lattice.of(soup)
    keys = _keys(boxes, lattice)
    keys.sort()
    return (keys & (1 << lattice.row_bits) - 1).astype(np.int32), keys >> lattice.row_bits


@kernel
def _keys(boxes: Array, lattice: Lattice) -> Array:
    keys = np.empty(len(boxes), np.int64)
    for row in range(len(boxes)):
        middle, code = centre(load(boxes, row)), 0
        for axis in range(3):
            cell = min(max((middle[axis] - lattice.low[axis]) * lattice.scale, 0.0), (1 << lattice.bits) - 1.0)
            code |= _spread(int(cell)) << axis
        keys[row] = code << lattice.row_bits | row
    return keys


@inline
def _spread(bits: int) -> int:
    for shift, mask in _SPREADS:
        bits = (bits | bits << shift) & mask
    return (bits | bits << _LAST_SPREAD[0]) & _LAST_SPREAD[1]


@kernel
def split_by_codes(codes: Array, parameters: Parameters) -> Array:
    """The nodes over sorted codes. Equal codes are split in the middle."""
    nodes, waiting = np.empty(2 * len(codes) + 1, NODE), np.empty((128, 3), np.int64)
    set_node(nodes, 0, LEAF, -1, 0, len(codes))
    waiting[0, 0], waiting[0, 1], waiting[0, 2], height, node_count = 0, 0, 62, 1, 1
    while height:
        height -= 1
        at, depth, bit = waiting[height, 0], waiting[height, 1], waiting[height, 2]
        start, end = nodes[at]["first"] + 0, nodes[at]["first"] + nodes[at]["count"]
        if end - start <= parameters.leaf_size or 0 < parameters.max_depth <= depth:
            continue
        while bit >= 0 and not (codes[start] ^ codes[end - 1]) >> bit:
            bit -= 1
        middle = _first_with_bit(codes, start, end, bit) if bit >= 0 else (start + end) // 2
        set_node(nodes, at, max(bit, 0) % 3, node_count, start, 0)
        set_node(nodes, node_count, LEAF, -1, start, middle - start)
        set_node(nodes, node_count + 1, LEAF, -1, middle, end - middle)
        for child in (node_count + 1, node_count):
            waiting[height, 0], waiting[height, 1], waiting[height, 2], height = child, depth + 1, bit, height + 1
        node_count += 2
    return nodes[:node_count]


@inline
def _first_with_bit(codes: Array, start: int, end: int, bit: int) -> int:
    while start < end:
        middle = (start + end) >> 1
        start, end = (start, middle) if codes[unsigned(middle)] >> bit & 1 else (middle + 1, end)
    return start
