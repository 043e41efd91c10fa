"""Tells why a tracer lost some hits: because of its tree, its stack, or the side of the triangles."""

from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.trees.captured.causes import Cause
from viewer.trees.captured.judge import Judgement, tests_of
from viewer.trees.captured.rays import CapturedRays
from viewer.trees.captured.steps import deepest_stack, follow
from viewer.trees.records import Hits
from viewer.trees.tree import Tree

#: The stack is measured for this many of the wrong rays, and for as many of the right ones.
STACK_SAMPLE = 400
#: This share of the wrong rays may need less than the suspected size, since the tracer's order may not be Sapwood's.
STACK_OUTLIERS = 0.02
#: A stack is blamed only if the wrong rays all need a depth that at most this share of the right rays need.
DEEP_SHARE = 0.5
#: A pattern among the wrong rays is believed if it is less likely than this to be chance.
CHANCE = 0.01


class Diagnosis(NamedTuple):
    cause: Array  # of each ray
    stack_depth: int | None  # what the rays with `Cause.STACK` need, at the least


def diagnose(rays: CapturedRays, judgement: Judgement, tree: Tree, in_tree: Hits, truth: Hits) -> Diagnosis:
    """`in_tree` is what Sapwood's traversal finds in the tracer's tree."""
    cause = judgement.cause.copy()
    lost = np.flatnonzero(judgement.lost_triangle >= 0)
    tests = tests_of(rays, lost, judgement.lost_triangle[lost], tree)
    tree_misses = in_tree.triangle[lost] < 0
    tree_hits_farther = ~rays.any_hit[lost] & (in_tree.t[lost] > tests.t + tests.t_error)
    tree_loses_it = tree_misses | tree_hits_farther
    cause[lost[tree_loses_it]] = Cause.BOX

    from_behind = tests.from_behind[~tree_loses_it]
    lost = lost[~tree_loses_it]
    right = np.flatnonzero((cause == Cause.NONE) & (truth.triangle >= 0))
    if not len(lost):
        return Diagnosis(cause, None)

    # A tracer that culls back faces loses nothing else, and finds none of them.
    if from_behind.all() and 0.5 ** len(lost) < CHANCE:
        sample = evenly(right[~rays.any_hit[right]], STACK_SAMPLE)
        if tests_of(rays, sample, truth.triangle[sample], tree).from_behind.sum() <= STACK_OUTLIERS * len(sample):
            cause[lost] = Cause.BACK_FACE
            return Diagnosis(cause, None)

    stack_depth = _overflowing_depth(rays, lost, right, tree)
    if stack_depth:
        cause[lost] = Cause.STACK
    return Diagnosis(cause, stack_depth)


def evenly(rows: Array, most: int) -> Array:
    """A sample that is the same every time. It is random, since a stride could fall on one column of a picture."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _overflowing_depth(rays: CapturedRays, wrong: Array, right: Array, tree: Tree) -> int | None:
    """The depth of stack that the wrong rays all need, if that sets them apart from the right ones."""
    if not len(right):
        return None
    wrong_depths = _stack_depths(rays, evenly(wrong, STACK_SAMPLE), tree)
    right_depths = _stack_depths(rays, evenly(right, STACK_SAMPLE), tree)
    depth = int(np.quantile(wrong_depths, STACK_OUTLIERS, method="lower"))
    deep_share = float(np.mean(right_depths >= depth))
    stands_out = deep_share <= DEEP_SHARE and deep_share ** len(wrong_depths) < CHANCE
    return depth if stands_out else None


def _stack_depths(rays: CapturedRays, rows: Array, tree: Tree) -> Array:
    depths = []
    for row in rows:
        progress.report(None)
        depths.append(deepest_stack(follow(tree, rays.query(row))))
    return np.array(depths)
