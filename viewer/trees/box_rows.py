"""A box tree laid out for tracing: 32 bytes a node, with siblings side by side, so that a pair fills a cache line."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, aligned_rows, store
from viewer.trees.boxes import HIGH, nothing

#: In place of an axis: the node has eight children, and bit a of a child's place says that it is the upper on axis a.
OCTANTS = 4
_NO_AXIS = 3
#: A box's two spare lanes hold whole numbers: the row of the first child, and the bits that `links_of` takes apart.
_BELOW, _ABOUT = HIGH - 1, WIDTH - 1
_CONTENTS = np.dtype([("node", np.int32), ("first", np.int32), ("count", np.int32)])


class BoxRows(NamedTuple):
    """Rows come in blocks of `width`, padded with boxes that no ray meets. The first block is all padding, and serves
    as the children of every leaf. The second starts with the root."""

    triangles: Array
    items: Array
    boxes: Array
    words: Array  # the same memory as int32
    contents: Array  # the node is -1 in padding
    width: int
    stack_size: int


class Links(NamedTuple):
    below: int
    child_count: int
    holds_items: int
    axis: int


def lay_out(
    triangles: Array, bounds: Array, children: Array, first: Array, count: Array, items: Array, axis: Array
) -> BoxRows:
    width = children.shape[1]
    boxes = aligned_rows((_inner_count(children) + 2) * width, np.float32)
    rows = BoxRows(triangles, items, boxes, boxes.view(np.int32), np.empty(len(boxes), _CONTENTS), width, 0)
    return rows._replace(stack_size=min(_fill_rows(rows, bounds, children, first, count, axis), len(boxes)) + width)


@inline
def links_of(tree: BoxRows, row: int) -> Links:
    about = tree.words[unsigned(row), _ABOUT]
    return Links(tree.words[unsigned(row), _BELOW] + 0, about >> 4, about >> 3 & 1, about & 7)


@inline
def far_to_near(links: Links, width: int, octant: int, step: int) -> int:
    """The row of a child. The order depends only on the signs of the direction, so a packet can share it."""
    place = step if octant >> links.axis & 1 else width - 1 - step
    return links.below + (place ^ octant if links.axis == OCTANTS else place)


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
def _fill_rows(tree: BoxRows, bounds: Array, children: Array, first: Array, count: Array, axis: Array) -> int:
    """Depth first, so that subtrees stay together. Returns the most rows that can wait on a ray's stack."""
    width, contents = tree.width, tree.contents
    for row in range(2 * width):
        _pad(tree, row)
    waiting = np.empty((len(contents), 2), np.int32)
    contents[width]["node"], waiting[0, 0], waiting[0, 1] = 0, width, 1
    height, used, deepest = 1, 2 * width, 1
    while height:
        height -= 1
        row, depth = unsigned(waiting[height, 0]), waiting[height, 1]
        node = unsigned(contents[row]["node"])
        below = _child_count(children, node) if used < len(contents) else 0
        order = axis[node] if 0 <= axis[node] < _NO_AXIS or (axis[node] == OCTANTS and width == 8) else _NO_AXIS
        for k in range(3):
            tree.boxes[row, k], tree.boxes[row, HIGH + k] = bounds[node, 0, k], -bounds[node, 1, k]
        tree.words[row, _BELOW], tree.words[row, _ABOUT] = (
            used * (below > 0),
            below << 4 | (count[node] > 0) << 3 | order,
        )
        contents[row]["first"], contents[row]["count"] = first[node], count[node]
        if below:
            for place in range(width - 1, -1, -1):
                if children[node, place] < 0:
                    _pad(tree, used + place)
                else:
                    contents[used + place]["node"] = children[node, place]
                    waiting[height, 0], waiting[height, 1], height = used + place, depth + 1, height + 1
            used, deepest = used + width, max(deepest, depth + 1)
    return deepest * width


@inline
def _pad(tree: BoxRows, row: int) -> None:
    store(tree.boxes, row, nothing())
    tree.words[row, _BELOW], tree.contents[row]["node"] = 0, -1
