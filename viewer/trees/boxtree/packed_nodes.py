"""A box tree packed for the tuned traversals: 32 bytes a node, with siblings adjacent, so a pair fills a cache line.

A node is a *row* of eight 32-bit words:

    low x, low y, low z, start, -high x, -high y, -high z, info

`start` and `info` are integers, which `read_links` decodes. The children of a node fill a *block* of `width` rows,
where the width is a power of two. Spare rows are padded with a box that no ray meets. Row 0 is the root, and the block
that starts at row `width` holds only padding.

The high corner is negated so that a traversal can *mirror* space, on each axis where a ray's direction is negative, at
no cost: the mirror image of a box is the same numbers with the two halves swapped. Every direction is then positive.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.simd import WIDTH, aligned_rows, prefetch, store
from viewer.trees.geometry.aabb import HIGH, empty_aabb
from viewer.trees.records import ROOT
from viewer.trees.trace.intersect import Vector

#: In place of an axis: the node has eight children, and bit a of a child's place says that it is the upper on axis a.
OCTANTS = 4

ROOT_ROW = 0

_START_WORD = HIGH - 1
_INFO_WORD = WIDTH - 1
#: The bits of `info`, lowest first. The first three mark the axes along which the children are in rising order.
_ALL_AXES = 0b00111
HOLDS_ITEMS = 0b01000
IS_INNER = 0b10000
SIZE_SHIFT = 5
#: A leaf with this many items does not fit `info`. It is packed as an inner node that has items and no children.
MAX_PACKED_ITEMS = 1 << 26

_UNPACKED_NODE = np.dtype([("row", np.int32), ("depth", np.int32)])


class PackedNodes(NamedTuple):
    triangles: Array
    items: Array
    first: Array  # this and `item_count` are by node, and are needed only for inner nodes that hold items
    item_count: Array
    boxes: Array  # the rows, as float32
    words: Array  # the same memory, as a flat array of integers
    nodes: Array  # the tree's node for each row, or -1 for padding
    farthest: Array  # at `8 * octant + axes`, the place in a block of the child that such a ray reaches last
    width: int
    stack_capacity: int  # the most entries that a ray's stack can need
    by_distance: bool  # whether a ray takes children in the order in which it enters them


class Links(NamedTuple):
    """The `start` and `info` of a row, decoded."""

    start: int  # the first row of the children's block, or a leaf's first item
    size: int  # the number of children, or of a leaf's items
    is_inner: bool
    holds_items: bool
    axes: int  # a bit for each axis along which the children are in rising order


def pack_nodes(
    triangles: Array,
    bounds: Array,
    children: Array,
    first: Array,
    count: Array,
    items: Array,
    axis: Array,
    by_distance: bool = False,
) -> PackedNodes:
    width = 1 << (children.shape[1] - 1).bit_length()
    block_count = _count_inner_nodes(children) + 2  # the root's block and the empty one come first
    boxes = aligned_rows(block_count * width, np.float32)
    words = boxes.view(np.uint32).ravel()
    nodes = np.empty(len(boxes), np.int32)
    tree = PackedNodes(
        triangles, items, first, count, boxes, words, nodes, _farthest_places(width), width, 0, by_distance
    )
    depth = _fill_rows(tree, bounds, children, axis)
    # Each level leaves at most one block on the stack. The spare block is for entries written past the top.
    return tree._replace(stack_capacity=min(depth * width, len(boxes)) + width)


def _farthest_places(width: int) -> Array:
    """The table `PackedNodes.farthest`."""
    octant, axes = np.divmod(np.arange(64, dtype=np.uint32), 8)
    along_one_axis = np.where(octant & axes, 0, width - 1)
    opposite_octant = octant ^ 7
    return np.where(axes == _ALL_AXES, opposite_octant, along_one_axis).astype(np.uint32)


@inline
def read_links(tree: PackedNodes, row: int) -> Links:
    start = widen(tree.words[np.uint64(WIDTH * row + _START_WORD)])
    info = widen(tree.words[np.uint64(WIDTH * row + _INFO_WORD)])
    return Links(start, info >> SIZE_SHIFT, info & IS_INNER != 0, info & HOLDS_ITEMS != 0, info & _ALL_AXES)


@inline
def farthest_child(tree: PackedNodes, links: Links, octant: int) -> int:
    """The row of the child that rays of an octant reach last. The kth farthest is at this row XOR k."""
    return widen(links.start + tree.farthest[unsigned(8 * octant + links.axes)])


@inline
def mirrored_corners(tree: PackedNodes, row: int, octant: int) -> tuple[Vector, Vector]:
    """A box's near corner and minus its far corner, in the mirrored space of an octant's rays."""
    # The word that holds each coordinate of the near corner. The far corner's is in the other half of the row.
    x = (octant & 1) * HIGH
    y = (octant >> 1 & 1) * HIGH + 1
    z = (octant >> 2) * HIGH + 2
    boxes = tree.boxes
    box = unsigned(row)
    near = boxes[box, unsigned(x)], boxes[box, unsigned(y)], boxes[box, unsigned(z)]
    minus_far = boxes[box, unsigned(x ^ HIGH)], boxes[box, unsigned(y ^ HIGH)], boxes[box, unsigned(z ^ HIGH)]
    return near, minus_far


@inline
def item_range(tree: PackedNodes, row: int) -> tuple[int, int]:
    """The first of a node's items, and their number."""
    links = read_links(tree, row)
    if links.is_inner:
        node = tree.nodes[row]
        return widen(tree.first[node]), widen(tree.item_count[node])
    return links.start, links.size


@inline
def prefetch_triangles(tree: PackedNodes, first: int, count: int) -> None:
    """Start to load a leaf's first four triangles. A smaller leaf repeats its last, which is cheaper than a branch."""
    for item in range(4):
        triangle = tree.items[unsigned(first + min(item, count - 1))]
        # Its nine numbers span two cache lines, so ask for the first and the last.
        prefetch(tree.triangles, 9 * triangle)
        prefetch(tree.triangles, 9 * triangle + 8)


@kernel
def _count_inner_nodes(children: Array) -> int:
    total = 0
    for node in range(len(children)):
        total += _count_children(children, node) > 0
    return total


@inline
def _count_children(children: Array, node: int) -> int:
    total = 0
    for place in range(children.shape[1]):
        total += children[node, place] >= 0
    return total


@kernel
def _fill_rows(tree: PackedNodes, bounds: Array, children: Array, axis: Array) -> int:
    """Pack the nodes depth first, so that each subtree is contiguous in memory. Returns the number of levels."""
    width = tree.width
    next_block = 2 * width
    for row in range(next_block):
        _pad(tree, row)
    tree.nodes[ROOT_ROW] = ROOT

    stack = np.empty(len(tree.nodes), _UNPACKED_NODE)
    stack[0]["row"] = ROOT_ROW
    stack[0]["depth"] = 1
    stack_size = 1
    levels = 1
    while stack_size:
        stack_size -= 1
        row = unsigned(stack[stack_size]["row"])
        depth = stack[stack_size]["depth"]
        node = unsigned(tree.nodes[row])
        levels = max(levels, depth)

        # A tree never runs out of blocks. The check keeps links that form a cycle from writing out of bounds.
        child_count = _count_children(children, node) if next_block < len(tree.nodes) else 0
        item_count = widen(tree.item_count[node])
        if child_count:
            start = next_block
            info = child_count << SIZE_SHIFT | IS_INNER
        elif item_count >= MAX_PACKED_ITEMS:
            start = width  # the empty block
            info = IS_INNER
        else:
            start = widen(tree.first[node])
            info = item_count << SIZE_SHIFT
        if item_count > 0:
            info |= HOLDS_ITEMS
        if 0 <= axis[node] < 3:
            info |= 1 << axis[node]
        elif axis[node] == OCTANTS and children.shape[1] == 8:
            info |= _ALL_AXES

        for k in range(3):
            tree.boxes[row, k] = bounds[node, 0, k]
            tree.boxes[row, HIGH + k] = -bounds[node, 1, k]
        tree.words[WIDTH * row + _START_WORD] = start
        tree.words[WIDTH * row + _INFO_WORD] = info

        if child_count:
            for place in range(width - 1, -1, -1):
                if place < children.shape[1] and children[node, place] >= 0:
                    tree.nodes[next_block + place] = children[node, place]
                    stack[stack_size]["row"] = next_block + place
                    stack[stack_size]["depth"] = depth + 1
                    stack_size += 1
                else:
                    _pad(tree, next_block + place)
            next_block += width
    return levels


@inline
def _pad(tree: PackedNodes, row: int) -> None:
    store(tree.boxes, row, empty_aabb())
    tree.nodes[row] = -1
