"""The depth-first index of a two-level tree, in which an instance that is closed is a leaf with all its triangles."""

from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.trees.analysis.depth_first import DepthFirstIndex
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.placed import PlacedTriangles

#: The triangles of closed instances are listed only if there are no more than this many.
MOST_LISTED = 4_000_000


class TwoLevelIndex(DepthFirstIndex):
    def __init__(self, tree: Hierarchy, placed: PlacedTriangles, instance_nodes: Array) -> None:
        super().__init__(tree.children, tree.first, tree.count, tree.items, tree.levels)
        self._placed = placed
        self._instance_nodes = instance_nodes
        self._is_closed = self.is_leaf[instance_nodes]
        self._stored_before = self.before

        own = tree.count.astype(np.int64)
        own[instance_nodes] = np.where(self._is_closed, placed.counts, 0)
        self.before = offsets(own[self.order])
        self.held = self.before[self.place + self.size] - self.before[self.place]

    @cached_property
    def references(self) -> Array:
        """Those of the open instances, and then those of the closed ones."""
        return np.concatenate([self._open_references, self._triangles_of(self._listed_below(0))])

    @cached_property
    def holders(self) -> Array:
        closed = self._listed_below(0)
        closed_holders = np.repeat(self._instance_nodes[closed], self._placed.counts[closed])
        return np.concatenate([self._open_holders, closed_holders])

    def triangles_below(self, node: int) -> Array:
        if not self.size[node]:
            return np.empty(0, np.int64)
        start = self._stored_before[self.place[node]]
        end = self._stored_before[self.place[node] + self.size[node]]
        return np.concatenate([self._open_references[start:end], self._triangles_of(self._listed_below(node))])

    def holders_of(self, triangle: int) -> Array:
        if not 0 <= triangle < len(self._placed):
            return np.empty(0, np.int64)
        instance = int(self._placed.instance_of(triangle))
        if self._is_closed[instance]:
            return self._instance_nodes[instance : instance + 1]
        return np.unique(self._open_holders[self._open_references == triangle])

    @cached_property
    def _open_references(self) -> Array:
        triangles: Array = self._items[ranges(self._first[self.order], self._count[self.order])]
        return triangles

    @cached_property
    def _open_holders(self) -> Array:
        return np.repeat(self.order, self._count[self.order])

    def _listed_below(self, node: int) -> Array:
        """The closed instances below a node, or none if they have too many triangles to list."""
        closed = np.flatnonzero(self._is_closed & self.within(self._instance_nodes, node))
        return closed if self._placed.counts[closed].sum() <= MOST_LISTED else closed[:0]

    def _triangles_of(self, instances: Array) -> Array:
        return ranges(self._placed.starts[instances], self._placed.counts[instances])
