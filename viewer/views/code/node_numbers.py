"""Where to write the numbers of a tree's nodes in the scene. They are the numbers of the diagram and of the code."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.tree import Tree
from viewer.views.tree.result import TreeView

MAX_NUMBERS = 32


class NodeNumber(NamedTuple):
    node: int
    point: Array
    is_current: bool


def numbers_of_view(view: TreeView, with_overlay: bool) -> list[NodeNumber]:
    """The node in hand, those on the ray's stack or made by the split, and optionally those of the overlay."""
    tree = view.tree
    nodes = [] if view.focus is None else [view.focus]
    drawn_as: dict[int, int] = {}
    if view.build_step and view.focus is not None:
        nodes += tree.children_of(view.focus)
    elif view.ray_step:
        log = view.ray_step.log
        taken = view.ray_step.taken
        nodes += log.stack(taken).tolist()[::-1]
        # A node of a mesh's tree is drawn in the instance where the ray last met it.
        tree, steps = tree.unfolded(log.steps)
        drawn_as = dict(zip(log.steps["node"][:taken].tolist(), steps["node"][:taken].tolist(), strict=True))
    if with_overlay and not view.build_step:
        first, last = view.levels
        for level in view.tree.levels[first : last + 1]:
            nodes += level[:MAX_NUMBERS].tolist()
    return numbers_of(tree, nodes, view.focus, drawn_as)


def numbers_of(tree: Tree, nodes: list[int], current: int | None, drawn_as: dict[int, int]) -> list[NodeNumber]:
    """A number stands in the middle of its node's plane or cell, or on top of its box."""
    numbers = []
    for node in list(dict.fromkeys(nodes))[:MAX_NUMBERS]:
        drawn = np.array([drawn_as.get(node, node)], np.int32)
        if drawn[0] >= len(tree.children):  # In the window, a step may be left over from an earlier tree.
            continue
        outlines = tree.outlines(drawn)
        points = outlines.points if len(outlines.points) else tree.cell_outlines(drawn).points
        if not len(points) or not np.isfinite(points).all():
            continue
        point = points.mean(axis=0)
        if not outlines.filled:
            point[1] = points[:, 1].max()
        numbers.append(NodeNumber(node, point, node == current))
    return numbers
