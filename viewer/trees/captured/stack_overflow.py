"""Tells whether a stack that overflows explains the hits that a tracer lost.

How the tracer uses its stack is not known, so the usual ways are tried in turn. Each says how many entries a ray needs
in order to reach its hit. The stack is blamed if, by one of them, the wrong rays need many and the right rays few.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.trees.captured.rays import CapturedRays, RayQuery
from viewer.trees.captured.sampling import CHANCE, SAMPLE_SIZE, evenly
from viewer.trees.captured.steps import follow, stack_use
from viewer.trees.hits import Hits
from viewer.trees.tree import Tree

#: This share of the wrong rays may need less than the suspected size, since no model is exactly the tracer.
OUTLIERS = 0.2
#: At most this share of the right rays may need that size.
DEEP_SHARE = 0.3
#: Of all the rays that need that size, at least this share must be wrong, unless hardly any right ray needs it.
PREDICTED_SHARE = 0.5
RARE_SHARE = 0.01
#: A ray that needs fewer entries than this proves nothing about the stack's size.
SHALLOWEST = 3

#: Given a ray and its true triangle and t, the entries that it needs under each of some ways to use a stack.
Needs = Callable[[RayQuery, int, float], tuple[int, ...]]


def overflowing_depth(rays: CapturedRays, wrong: Array, right: Array, tree: Tree, truth: Hits) -> int | None:
    """The depth of stack that most wrong rays need, if that sets them apart from the right ones. All have true hits."""
    if not len(right):
        return None

    def sampled(needs: Needs, rows: Array) -> Array:
        table = []
        for row in evenly(rows, SAMPLE_SIZE):
            progress.report(None)
            table.append(needs(rays.query(row), int(truth.triangle[row]), float(truth.t[row])))
        return np.array(table).T

    for needs in _models(tree):
        for wrong_needs, right_needs in zip(sampled(needs, wrong), sampled(needs, right), strict=True):
            depth = int(np.quantile(wrong_needs, OUTLIERS, method="lower"))
            deep_rays = np.count_nonzero(right_needs >= depth)
            deep_share = deep_rays / len(right_needs)
            predicted_share = len(wrong) / (len(wrong) + deep_share * len(right))
            stands_out = deep_share <= (DEEP_SHARE if predicted_share >= PREDICTED_SHARE else RARE_SHARE)
            by_chance = ((deep_rays + 1) / (len(right_needs) + 1)) ** len(wrong_needs)
            if depth >= SHALLOWEST and stands_out and by_chance < CHANCE:
                return depth
    return None


def _models(tree: Tree) -> Iterator[Needs]:
    yield partial(_needs_as_traced, tree)
    if tree.child_order is None:
        return  # a tree of planes or a grid has only one way to be traversed
    if tree.child_order != "distance":
        yield partial(_needs_as_traced, tree.with_child_order("distance"))
    yield partial(_needs_pushing_untested, tree)


def _needs_as_traced(tree: Tree, ray: RayQuery, _triangle: int, _t: float) -> tuple[int, ...]:
    """For a tracer that, like Sapwood, tests a box before it pushes the node."""
    return stack_use(follow(tree, ray))


def _needs_pushing_untested(tree: Tree, ray: RayQuery, triangle: int, t: float) -> tuple[int, ...]:
    """For a tracer that pushes every child and tests each as it comes off.

    The stack then holds the node in hand, and each sibling along the path to it whose turn is still to come. The
    answers are for taking the last child first, the first child first, and the nearest first.
    """
    direction = np.array(ray.direction)
    tree, path, direction = _path_to_hit(tree, triangle, ray.origin + t * direction, direction)
    needs = np.ones(3, int)
    for parent, child in pairwise(path):
        siblings = tree.children_of(parent)
        place = siblings.index(child)
        along_ray = tree.boxes[siblings].sum(axis=1) @ direction
        needs += place, len(siblings) - 1 - place, np.count_nonzero(along_ray > along_ray[place])
    return tuple(needs.tolist())


def _path_to_hit(tree: Tree, triangle: int, point: Array, direction: Array) -> tuple[Tree, list[int], Array]:
    """The tree that holds a triangle, the nodes down to its leaf, and the ray's direction there.

    With two levels that is the bottom tree, which as a rule has a stack of its own.
    """
    from viewer.trees.tlas.tree import TwoLevelTree  # it loads Numba

    if not isinstance(tree, TwoLevelTree):
        leaves = tree.holders_near(triangle, point)
        return tree, tree.path_to(leaves[0]) if leaves else [], direction
    placed = tree.two_levels.placed
    forest = tree.two_levels.forest
    holders = forest.tree.depth_first.holders_of(int(placed.stored_of(triangle)))
    path = forest.tree.path_to(holders[0]) if len(holders) else []
    to_object = np.linalg.pinv(placed.matrices[int(placed.instance_of(triangle)), :3])
    return forest.tree, [node for node in path if not forest.is_joint(node)], direction @ to_object
