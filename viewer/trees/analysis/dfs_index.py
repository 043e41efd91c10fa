"""Three members of a tree, as functions."""

from viewer.base.arrays import Array
from viewer.trees.analysis.depth_first import DepthFirstIndex
from viewer.trees.hierarchy import Hierarchy


def depth_first_index(tree: Hierarchy) -> DepthFirstIndex:
    return tree.depth_first


def holders_near(tree: Hierarchy, triangle: int, point: Array) -> list[int]:
    return tree.holders_near(triangle, point)


def children_of(tree: Hierarchy, node: int) -> list[int]:
    return tree.children_of(node)
