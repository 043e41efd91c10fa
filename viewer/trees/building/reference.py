"""The loop of a top-down build, in the order in which a build is replayed. This is the code that a talk shows.

The real builders share the subtrees among the cores, which changes the order of the splits but not the tree. Here the
decisions are read back from the finished tree. Tests hold the order equal to `DepthFirstIndex.splits`.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from viewer.trees.records import ROOT, Split
from viewer.trees.tree import Tree


class FinishedBuild(NamedTuple):
    """Answers as the builder of a tree did."""

    tree: Tree
    splits: dict[int, Split | None]  # only for the nodes of interest, since weighing a node again is slow

    def makes_leaf(self, node: int) -> bool:
        return bool(self.tree.depth_first.is_leaf[node])

    def choose_split(self, node: int) -> Split | None:
        return self.splits.get(node)

    def partition(self, node: int, _split: Split | None) -> list[int]:
        return self.tree.children_of(node)


def build_top_down(builder: FinishedBuild) -> Iterator[int]:
    """Yields each node as it is split."""
    queue = deque([ROOT])
    while queue:
        node = queue.popleft()
        if builder.makes_leaf(node):
            continue
        split = builder.choose_split(node)
        children = builder.partition(node, split)
        yield node
        queue.extend(children)
