"""An 8-wide BVH in one array of float32.

A node is eight *rows* of eight numbers, one for each child. It fills four cache lines:

    low x, low y, low z, high x, high y, high z, the children's links, padding

A leaf holds up to 16 triangles, in ten cache lines of 16 numbers:

    x, y and z of the first vertex, of the second and of the third, then the triangles' numbers

A *link* is a 32-bit integer that names a node or a leaf. It has the first cache line in its high bits, and the number
of a leaf's triangles, or zero for a node, in its low bits. A node's spare children have a box that no ray meets.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, widen
from viewer.base.simd import WIDTH, loader, prefetch

ROWS_PER_LINE = 2
LEAF_SIZE = ROWS_PER_LINE * WIDTH
NODE_LINES = 4
LEAF_LINES = 10
HIGH_ROW = 3
LINK_ROW = 6
NUMBER_LINE = 9

COUNT_BITS = 5
ROOT_LINK = 0

load_line = loader(LEAF_SIZE)


class WideTree(NamedTuple):
    rows: Array
    words: Array  # the same memory, as a flat array of int32
    triangles: Array  # the soup's, in float64
    stack_capacity: int  # the most entries that a traversal can write to its stack


@inline
def make_link(line: int, triangle_count: int) -> int:
    return line << COUNT_BITS | triangle_count


@inline
def first_line(link: int) -> int:
    return widen(link) >> COUNT_BITS


@inline
def first_row(link: int) -> int:
    return first_line(link) * ROWS_PER_LINE


@inline
def triangle_count(link: int) -> int:
    """It is zero for a node."""
    return widen(link) & (1 << COUNT_BITS) - 1


@inline
def child_link(tree: WideTree, node: int, lane: int) -> int:
    return widen(tree.words[np.uint64(WIDTH * (first_row(node) + LINK_ROW) + lane)])


@inline
def triangle_number(tree: WideTree, leaf: int, lane: int) -> int:
    return widen(tree.words[np.uint64(LEAF_SIZE * (first_line(leaf) + NUMBER_LINE) + lane)])


@inline
def prefetch_lines(tree: WideTree, link: int, start: int, end: int) -> None:
    """Start to load some of the cache lines of a node or a leaf."""
    for line in range(start, end):
        prefetch(tree.rows, LEAF_SIZE * (first_line(link) + line))


@inline
def prefetch_triangle(tree: WideTree, triangle: int) -> None:
    """Start to load a float64 triangle. Its nine numbers span two cache lines."""
    prefetch(tree.triangles, 9 * triangle)
    prefetch(tree.triangles, 9 * triangle + 8)
