"""A tree laid out depth first, so that every subtree is one slice of nodes and one slice of triangles."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.base.jit import kernel
from viewer.trees.tree import Tree

_taken: "WeakKeyDictionary[Tree, DepthFirstIndex]" = WeakKeyDictionary()


class DepthFirstIndex:
    """Nodes that the root does not reach have the place -1, and a subtree of no size."""

    def __init__(self, tree: Tree) -> None:
        self._first, self._count, self._items, self._levels = tree.first, tree.count, tree.items, tree.levels
        self.order, self.place, self.size = _depth_first(np.ascontiguousarray(tree.children, np.int32))
        self.is_leaf: Array = self.size == 1
        self.before = offsets(tree.count[self.order])  # for each place, the references that come before it
        self.held: Array = self.before[self.place + self.size] - self.before[self.place]  # by each whole subtree

    @cached_property
    def references(self) -> Array:
        """Every triangle that a node holds, in the order of the nodes."""
        triangles: Array = self._items[ranges(self._first[self.order], self._count[self.order])]
        return triangles

    @cached_property
    def holders(self) -> Array:
        """The node of each reference."""
        return np.repeat(self.order, self._count[self.order])

    @cached_property
    def splits(self) -> Array:
        """The inner nodes, level by level: the order in which a build is replayed."""
        nodes = np.concatenate(self._levels)
        return np.asarray(nodes[~self.is_leaf[nodes]])

    def triangles_below(self, node: int) -> Array:
        """A triangle that was split comes once for each piece."""
        start = self.before[self.place[node]]
        return self.references[start : start + self.held[node]]

    def holders_of(self, triangle: int) -> Array:
        return np.unique(self.holders[self.references == triangle])

    def within(self, nodes: Array, root: int) -> Array:
        """For each node, whether it is in a subtree."""
        offset = self.place[nodes] - self.place[root]
        return np.asarray((offset >= 0) & (offset < self.size[root]))


def depth_first_index(tree: Tree) -> DepthFirstIndex:
    if tree not in _taken:
        _taken[tree] = DepthFirstIndex(tree)
    return _taken[tree]


def holders_near(tree: Tree, triangle: int, point: Array) -> list[int]:
    """The nodes that hold a triangle, the nearest to a point in the world first."""
    holders, local = depth_first_index(tree).holders_of(triangle), point - tree.soup.origin
    boxes = np.nan_to_num(tree.boxes[holders])
    return list(
        holders[np.argsort(np.maximum(boxes[:, 0] - local, local - boxes[:, 1]).max(axis=1), kind="stable")].tolist()
    )


def children_of(tree: Tree, node: int) -> list[int]:
    return [child for child in tree.children[node].tolist() if child >= 0]


@kernel
def _depth_first(children: Array) -> tuple[Array, Array, Array]:
    total = len(children)
    order, place, size = np.empty(total, np.int32), np.full(total, -1, np.int32), np.zeros(total, np.int32)
    stack, height, reached = np.zeros(total, np.int32), 1, 0
    while height:
        height -= 1
        node = stack[height]
        order[reached], place[node], reached = node, reached, reached + 1
        for slot in range(children.shape[1] - 1, -1, -1):
            if children[node, slot] >= 0:
                stack[height], height = children[node, slot], height + 1
    for at in range(reached - 1, -1, -1):
        size[order[at]] = 1
        for slot in range(children.shape[1]):
            if children[order[at], slot] >= 0:
                size[order[at]] += size[children[order[at], slot]]
    return order[:reached], place, size
