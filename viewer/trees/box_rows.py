"""A box tree laid out for tracing: 32 bytes a node, with siblings side by side, so that a pair fills a cache line."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, aligned_rows, prefetch, store
from viewer.trees.boxes import HIGH, nothing
from viewer.trees.rays import Vector

#: In place of an axis: the node has eight children, and bit a of a child's place says that it is the upper on axis a.
OCTANTS = 4
#: A box's two spare lanes hold whole numbers, which `links_of` takes apart.
_START, _ABOUT = HIGH - 1, WIDTH - 1
_AXES, HOLDS_ITEMS, IS_INNER, SIZE_SHIFT = 7, 8, 16, 5
MAX_PACKED = 1 << 26


class BoxRows(NamedTuple):
    """Rows come in blocks of `width`, a power of two, padded with boxes that no ray meets. Row 0 is the root."""

    triangles: Array
    items: Array
    first: Array
    held: Array
    boxes: Array
    words: Array  # the same memory, as a flat array of integers
    nodes: Array  # of each row; -1 in padding
    farthest: Array  # by octant and axes, flat: the place in a block that rays reach last
    width: int
    stack_size: int


class Links(NamedTuple):
    start: int  # the children's block, or a leaf's first item
    size: int  # how many children, or items
    is_inner: bool
    holds_items: bool
    axes: int  # a bit for each that the children are in order along


def lay_out(
    triangles: Array, bounds: Array, children: Array, first: Array, count: Array, items: Array, axis: Array
) -> BoxRows:
    width = 1 << (children.shape[1] - 1).bit_length()
    boxes = aligned_rows((_inner_count(children) + 2) * width, np.float32)
    octant, axes = np.divmod(np.arange(64, dtype=np.uint32), 8)
    farthest = np.where(axes == _AXES, octant ^ 7, (octant & axes == 0) * (width - 1)).astype(np.uint32)
    words, nodes = boxes.view(np.uint32).ravel(), np.empty(len(boxes), np.int32)
    rows = BoxRows(triangles, items, first, count, boxes, words, nodes, farthest, width, 0)
    return rows._replace(stack_size=min(_fill_rows(rows, bounds, children, axis), len(boxes)) + width)


@inline
def links_of(tree: BoxRows, row: int) -> Links:
    start, about = tree.words[np.uint64(WIDTH * row + _START)] + 0, tree.words[np.uint64(WIDTH * row + _ABOUT)] + 0
    return Links(start, about >> SIZE_SHIFT, about & IS_INNER != 0, about & HOLDS_ITEMS != 0, about & _AXES)


@inline
def farthest_child(tree: BoxRows, links: Links, octant: int) -> int:
    """Its row; the kth farthest is this XOR k. The order depends only on signs, so a packet can share it."""
    return int(links.start + tree.farthest[unsigned(8 * octant + links.axes)])


@inline
def near_and_far(tree: BoxRows, row: int, octant: int) -> tuple[Vector, Vector]:
    """A box's corners in the space that is mirrored to make an octant's directions positive, the far one negated."""
    x, y, z = (octant & 1) * HIGH, (octant >> 1 & 1) * HIGH + 1, (octant >> 2) * HIGH + 2
    boxes, at = tree.boxes, unsigned(row)
    near = boxes[at, unsigned(x)], boxes[at, unsigned(y)], boxes[at, unsigned(z)]
    return near, (boxes[at, unsigned(x ^ HIGH)], boxes[at, unsigned(y ^ HIGH)], boxes[at, unsigned(z ^ HIGH)])


@inline
def items_of(tree: BoxRows, row: int) -> tuple[int, int]:
    """The first, and how many."""
    links = links_of(tree, row)
    if links.is_inner:
        return tree.first[tree.nodes[row]] + 0, tree.held[tree.nodes[row]] + 0
    return links.start, links.size


@inline
def prefetch_triangles(tree: BoxRows, first: int, count: int) -> None:
    """The first four of a leaf's, without a branch."""
    for item in range(4):
        start = 9 * tree.items[unsigned(first + min(item, count - 1))]
        prefetch(tree.triangles, start)
        prefetch(tree.triangles, start + 8)


@kernel
def _inner_count(children: Array) -> int:
    total = 0
    for node in range(len(children)):
        total += _child_count(children, node) > 0
    return total


@inline
def _child_count(children: Array, node: int) -> int:
    total = 0
    for place in range(children.shape[1]):
        total += children[node, place] >= 0
    return total


@kernel
def _fill_rows(tree: BoxRows, bounds: Array, children: Array, axis: Array) -> int:
    """Depth first, so that subtrees stay together. Returns the most rows that can wait on a ray's stack."""
    width, waiting = tree.width, np.empty((len(tree.nodes), 2), np.int32)
    for row in range(2 * width):  # the second block stays empty
        _pad(tree, row)
    tree.nodes[0], waiting[0, 0], waiting[0, 1], height, used, deepest = 0, 0, 1, 1, 2 * width, 1
    while height:
        height -= 1
        row, depth = unsigned(waiting[height, 0]), waiting[height, 1]
        node = unsigned(tree.nodes[row])
        below, held = _child_count(children, node) if used < len(tree.nodes) else 0, tree.held[node]
        axes = 1 << axis[node] if 0 <= axis[node] < 3 else _AXES * (axis[node] == OCTANTS and width == 8)
        is_inner = below > 0 or held >= MAX_PACKED
        start, size = (used if below else width, below) if is_inner else (tree.first[node] + 0, held + 0)
        for k in range(3):
            tree.boxes[row, k], tree.boxes[row, HIGH + k] = bounds[node, 0, k], -bounds[node, 1, k]
        tree.words[WIDTH * row + _START] = start
        tree.words[WIDTH * row + _ABOUT] = size << SIZE_SHIFT | IS_INNER * is_inner | HOLDS_ITEMS * (held > 0) | axes
        if below:
            for place in range(width - 1, -1, -1):
                if place < children.shape[1] and children[node, place] >= 0:
                    tree.nodes[used + place] = children[node, place]
                    waiting[height, 0], waiting[height, 1], height = used + place, depth + 1, height + 1
                else:
                    _pad(tree, used + place)
            used, deepest = used + width, max(deepest, depth + 1)
    return deepest * width


@inline
def _pad(tree: BoxRows, row: int) -> None:
    store(tree.boxes, row, nothing())
    tree.nodes[row] = -1
