"""A tree laid out in depth-first order, so that every subtree is one slice of nodes and one slice of triangles.

A *reference* is one node's hold on one triangle. A triangle that was split has several.
"""

from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.base.jit import kernel


class DepthFirstIndex:
    """It is made from the arrays of a tree, which keeps it as `depth_first`.

    A node that the root does not reach has the place -1 and the size 0.
    """

    order: Array  # the nodes in preorder
    place: Array  # where each node stands in `order`
    size: Array  # for each node, the nodes of its subtree, itself included
    is_leaf: Array
    before: Array  # for each place, the references that come before it
    held: Array  # for each node, the references of its whole subtree

    def __init__(self, children: Array, first: Array, count: Array, items: Array, levels: list[Array]) -> None:
        self._first = first
        self._count = count
        self._items = items
        self._levels = levels
        self.order, self.place, self.size = _preorder(np.ascontiguousarray(children, np.int32))
        self.is_leaf = self.size == 1
        self.before = offsets(count[self.order])
        self.held = self.before[self.place + self.size] - self.before[self.place]

    @cached_property
    def references(self) -> Array:
        """The triangle of each reference, in the order of the nodes."""
        triangles: Array = self._items[ranges(self._first[self.order], self._count[self.order])]
        return triangles

    @cached_property
    def holders(self) -> Array:
        """The node of each reference."""
        return np.repeat(self.order, self._count[self.order])

    @cached_property
    def splits(self) -> Array:
        """The inner nodes, level by level. This is the order in which a build is replayed."""
        nodes = np.concatenate(self._levels)
        return np.asarray(nodes[~self.is_leaf[nodes]])

    def triangles_below(self, node: int) -> Array:
        """The triangles of a subtree. One that was split comes once for each piece."""
        start = self.before[self.place[node]]
        return self.references[start : start + self.held[node]]

    def holders_of(self, triangle: int) -> Array:
        return np.unique(self.holders[self.references == triangle])

    def within(self, nodes: Array, root: int) -> Array:
        """For each node, whether it is in the subtree of `root`."""
        offset = self.place[nodes] - self.place[root]
        return np.asarray((offset >= 0) & (offset < self.size[root]))


@kernel
def _preorder(children: Array) -> tuple[Array, Array, Array]:
    """The `order`, `place` and `size` of a `DepthFirstIndex`."""
    node_count, width = children.shape
    order = np.empty(node_count, np.int32)
    place = np.full(node_count, -1, np.int32)
    stack = np.zeros(node_count, np.int32)  # it starts with the root on it
    stack_size = 1
    reached = 0
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]
        order[reached] = node
        place[node] = reached
        reached += 1
        # The last child is pushed first, so that the first is visited first.
        for slot in range(width - 1, -1, -1):
            if children[node, slot] >= 0:
                stack[stack_size] = children[node, slot]
                stack_size += 1

    # Going backwards, a node comes after all of its children.
    size = np.zeros(node_count, np.int32)
    for position in range(reached - 1, -1, -1):
        node = order[position]
        size[node] = 1
        for slot in range(width):
            if children[node, slot] >= 0:
                size[node] += size[children[node, slot]]
    return order[:reached], place, size
