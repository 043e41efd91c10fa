"""One ray's steps through a tree, and the stack that they need. Nothing here imports Numba."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.captured.rays import RayQuery
from viewer.trees.records import Event
from viewer.trees.tree import Tree


def follow(tree: Tree, ray: RayQuery) -> RayLog:
    return RayLog.of(tree, np.array(ray.origin), np.array(ray.direction), ray.t_max, ray.any_hit, tmin=ray.t_min)


class StackUse(NamedTuple):
    """Numbers of entries. A node that is pushed only to be popped at once has not waited, and does not count."""

    deepest: int = 0  # the most nodes that wait at one time
    dropping_newest: int = 0  # the smallest stack that keeps the hit, if a push on to a full one is lost
    dropping_oldest: int = 0  # the same, if the stack wraps round


@dataclass
class _Entry:
    path_needs: StackUse  # of the nodes above this one in the tree
    most_entries: int = 0  # from this one to the top of the stack, while it waited; 0 if it never did


def stack_use(log: RayLog) -> StackUse:
    """Replay a ray's pushes and pops, and see how the nodes on the path to its hit waited."""
    stack: list[_Entry] = []
    deepest = 0
    path_needs = StackUse()
    hit_needs = StackUse()
    for event in log.steps["event"].tolist():
        if event == Event.PUSH:
            stack.append(_Entry(path_needs))
        elif event in (Event.POP, Event.SKIP):
            entry = stack.pop()
            position = len(stack) + 1 if entry.most_entries else 0
            path_needs = StackUse(
                dropping_newest=max(entry.path_needs.dropping_newest, position),
                dropping_oldest=max(entry.path_needs.dropping_oldest, entry.most_entries),
            )
        elif event == Event.TRIANGLE_HIT:
            hit_needs = path_needs

        # With any other step the traversal has moved on, so all that is on the stack is waiting.
        if event not in (Event.PUSH, Event.BOX_HIT, Event.BOX_MISS):
            deepest = max(deepest, len(stack))
            for below, waiting in enumerate(stack):
                waiting.most_entries = max(waiting.most_entries, len(stack) - below)
    return hit_needs._replace(deepest=deepest)
