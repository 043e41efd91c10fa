"""An 8-wide BVH in one array of float32 *rows*. A row has eight numbers, one for each child or triangle.

A node is eight rows, which are four cache lines:

    low x, low y, low z, high x, high y, high z, the children's links, padding

A leaf holds up to eight triangles in ten rows, which are five cache lines:

    x, y and z of the first vertex, of the second and of the third, then the triangles' numbers

A *link* is a 32-bit integer that names a node or a leaf. It has the first cache line in its high bits, and the number
of a leaf's triangles, or zero for a node, in its low bits. A node's spare children have a box that no ray meets.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, widen
from viewer.base.simd import WIDTH, prefetch

ROWS_PER_LINE = 2
NODE_LINES = 4
LEAF_LINES = 5
HIGH_ROW = 3
LINK_ROW = 6
NUMBER_ROW = 9

COUNT_BITS = 4
ROOT_LINK = 0


class WideTree(NamedTuple):
    rows: Array
    words: Array  # the same memory, as a flat array of int32
    triangles: Array  # the soup's, in float64
    stack_capacity: int  # the most entries that a traversal can write to its stack


@inline
def make_link(line: int, triangle_count: int) -> int:
    return line << COUNT_BITS | triangle_count


@inline
def first_row(link: int) -> int:
    return (widen(link) >> COUNT_BITS) * ROWS_PER_LINE


@inline
def triangle_count(link: int) -> int:
    """It is zero for a node."""
    return widen(link) & (1 << COUNT_BITS) - 1


@inline
def child_link(tree: WideTree, node: int, lane: int) -> int:
    return widen(tree.words[np.uint64(WIDTH * (first_row(node) + LINK_ROW) + lane)])


@inline
def triangle_number(tree: WideTree, leaf: int, lane: int) -> int:
    return widen(tree.words[np.uint64(WIDTH * (first_row(leaf) + NUMBER_ROW) + lane)])


@inline
def prefetch_link(tree: WideTree, link: int) -> None:
    """Start to load a node or a leaf. A node asks for its last line twice, which is cheaper than a branch."""
    start = WIDTH * first_row(link)
    line_size = WIDTH * ROWS_PER_LINE
    for line in range(NODE_LINES):
        prefetch(tree.rows, start + line * line_size)
    last_line = LEAF_LINES - 1 if triangle_count(link) else NODE_LINES - 1
    prefetch(tree.rows, start + last_line * line_size)


@inline
def prefetch_triangle(tree: WideTree, triangle: int) -> None:
    """Start to load a float64 triangle. Its nine numbers span two cache lines."""
    prefetch(tree.triangles, 9 * triangle)
    prefetch(tree.triangles, 9 * triangle + 8)
