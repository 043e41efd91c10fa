"""The two levels of a tree, and the one numbering of nodes that spans both.

| Nodes | Are |
|---|---|
| 0 | The root of the top tree |
| 1 to m | The m bottom nodes, numbered as in `forest` |
| then | The other top nodes, so that top node t is m + t |
| last | A node for each instance |
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.boxtree.reference import BoxArrays
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.bvh import build as bvh
from viewer.trees.parameters import Parameters
from viewer.trees.placed import PlacedTriangles, are_invertible
from viewer.trees.records import ChildOrder
from viewer.trees.soup import Soup
from viewer.trees.tlas.forest import Forest
from viewer.trees.tlas.traverse import TwoLevelArrays

#: An instance's box is widened by this share of its coordinates, which covers the rounding error of its transform.
BOX_MARGIN = 1e-14
#: Entering an instance costs far more than testing a box, so each has a leaf to itself.
TOP_PARAMETERS = Parameters(leaf_size=1, node_cost=0.0)


class Levels(NamedTuple):
    placed: PlacedTriangles
    top: BoxTree  # its "triangles" are the instances' `stand_ins`
    forest: Forest

    @property
    def first_instance_node(self) -> int:
        return self.forest.size + len(self.top.children)

    @property
    def instance_roots(self) -> Array:
        """The root of each instance's bottom tree."""
        roots: Array = self.forest.roots[self.placed.mesh_of]
        return roots

    def of_top(self, top_nodes: Array) -> Array:
        """The numbers of some top nodes. The root and -1, which means no node, stay as they are."""
        return np.where(top_nodes > 0, top_nodes + self.forest.size, top_nodes)

    def by_node(self, top: Array, forest: Array, instances: Array) -> Array:
        """One array with a row for each node, from those for the top tree, the forest and the instances."""
        return np.concatenate([top[:1], forest[1 : self.forest.size + 1], top[1:], instances])

    def traversal_arrays(self, order: ChildOrder | None, charges_instances: bool) -> TwoLevelArrays:
        top = self.top.with_child_order(order).traversal_arrays
        forest = self.forest.tree.with_child_order(order).traversal_arrays
        width = max(top.children.shape[1], forest.children.shape[1])
        no_rows = np.empty(0, np.int32)  # an instance's node is entered from a top leaf's items, and is never looked up
        nodes = BoxArrays(
            triangles=forest.triangles,
            bounds=self.by_node(top.bounds, forest.bounds, top.bounds[:0]),
            children=self.by_node(
                padded(self.of_top(top.children), width), padded(forest.children, width), no_rows.reshape(0, width)
            ),
            axis=self.by_node(top.axis, forest.axis, no_rows),
            first=self.by_node(top.first + len(forest.items), forest.first, no_rows),
            item_count=self.by_node(top.item_count, forest.item_count, no_rows),
            items=np.concatenate([forest.items, top.items]),
            by_distance=top.by_distance,
        )

        placed = self.placed
        invertible = are_invertible(placed.matrices)
        inverse_axes = np.full((len(invertible), 3, 3), np.nan)
        inverse_axes[invertible] = np.linalg.inv(placed.matrices[invertible, :3])
        # On its way down, a ray leaves at most all the siblings of each node on the stack.
        depth = len(self.top.levels) + len(self.forest.tree.levels)
        return TwoLevelArrays(
            nodes=nodes,
            stack_capacity=min(depth * width, len(nodes.children)) + 1,
            first_instance_node=self.first_instance_node,
            charges_instances=charges_instances,
            roots=self.instance_roots.astype(np.int32),
            translations=placed.matrices[:, 3] - self.top.soup.origin,
            inverse_axes=inverse_axes,
            first_triangles=placed.starts,
            first_members=placed.mesh_starts[placed.mesh_of],
            members=placed.members,
            stored_origin=self.forest.tree.soup.origin,
        )


def build_top(placed: PlacedTriangles) -> BoxTree:
    return bvh.build(Soup.of(stand_ins(placed)), "sah", TOP_PARAMETERS)


def stand_ins(placed: PlacedTriangles) -> Array:
    """For each instance, a triangle with the instance's box. A BVH over these triangles is a top tree."""
    with np.errstate(all="ignore"):
        margins = BOX_MARGIN * np.abs(placed.boxes).max(axis=1)
        low = placed.boxes[:, 0] - margins
        high = placed.boxes[:, 1] + margins
    return np.stack([low, high, np.where([True, False, False], high, low)], axis=1)


def padded(children: Array, width: int) -> Array:
    """A copy of a table of children, with more slots to a node."""
    wide = np.full((len(children), width), -1, np.int32)
    wide[:, : children.shape[1]] = children
    return wide
