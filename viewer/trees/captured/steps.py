"""One ray's steps through a tree, and the stack that they need. Nothing here imports Numba."""

import numpy as np

from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.captured.rays import RayQuery
from viewer.trees.records import Event
from viewer.trees.tree import Tree


def follow(tree: Tree, ray: RayQuery) -> RayLog:
    return RayLog.of(tree, np.array(ray.origin), np.array(ray.direction), ray.t_max, ray.any_hit, tmin=ray.t_min)


def deepest_stack(log: RayLog) -> int:
    """The most nodes that wait at one time. A node that is pushed only to be popped at once has not waited."""
    events = log.steps["event"]
    is_pop = (events == Event.POP) | (events == Event.SKIP)
    sizes = np.cumsum((events == Event.PUSH).astype(int) - is_pop)
    is_triangle_test = (events == Event.TRIANGLE_MISS) | (events == Event.TRIANGLE_HIT)
    return int(sizes[is_pop | is_triangle_test | (events == Event.CELL)].max(initial=0))
