"""The depth-first walk of a scene graph, one push or pop at a time."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.scene.graph import MatrixStack
from viewer.scene.pose import Pose


class Level(NamedTuple):
    """One entry of the matrix stack."""

    node: int
    local: Array
    composite: Array  # `local @` the composite of the level below


class Traversal:
    """A step is a node, and whether it is pushed or popped."""

    def __init__(self, pose: Pose) -> None:
        self._graph = pose.draw_list.graph
        placed = set(pose.draw_list.placed)
        roots = [node for node in pose.draw_list.placed if self._graph.parent[node] not in placed]
        self.steps = [step for each in roots for step in self._graph.visit(each)]
        self.pushed_at = np.full(len(self._graph.parent), len(self.steps))  # for each node; past the end if never
        for number, (node, pushed) in enumerate(self.steps):
            if pushed:
                self.pushed_at[node] = number

    def stack(self, step: int, pose: Pose) -> list[Level]:
        """The matrix stack after a step, from the bottom up."""
        node, pushed = self.steps[step]
        path = list(self._graph.ancestors(node))[::-1]
        if pushed:
            path.append(node)
        stack = MatrixStack(np.eye(4))
        levels = []
        for each in path:
            stack.push(pose.local[each])
            levels.append(Level(each, pose.local[each], stack.top))
        return levels
