"""Tells why a tracer lost some hits: because of its tree, its stack, or the side of the triangles."""

from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.trees.captured.causes import Cause
from viewer.trees.captured.judge import Judgement, tests_of
from viewer.trees.captured.rays import CapturedRays
from viewer.trees.captured.steps import StackUse, follow, stack_use
from viewer.trees.records import Hits
from viewer.trees.tree import Tree

#: The stack is measured for this many of the wrong rays, and for as many of the right ones.
STACK_SAMPLE = 300
#: This share of the wrong rays may need less than the suspected size, since the tracer's order may not be Sapwood's.
STACK_OUTLIERS = 0.2
#: A tracer that culls may seem to hit this share of back faces, through ties between the two sides of a sheet.
BACK_FACE_TIES = 0.05
#: A stack is blamed if at least this share of the rays whose hit it would lose are indeed wrong.
PREDICTED_SHARE = 0.5
#: It is also blamed if the wrong rays all reach a depth that at most this share of the right rays reach.
DEEP_SHARE = 0.03
#: A ray that needs a stack of fewer entries than this proves nothing about the stack's size.
SHALLOWEST = 3
#: A pattern among the wrong rays is believed if it is less likely than this to be chance.
CHANCE = 0.01


class Diagnosis(NamedTuple):
    cause: Array  # of each ray
    stack_depth: int | None  # what the rays with `Cause.STACK` mostly need, at the least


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
        if tests_of(rays, sample, truth.triangle[sample], tree).from_behind.sum() <= BACK_FACE_TIES * len(sample):
            cause[lost] = Cause.BACK_FACE
            return Diagnosis(cause, None)

    stack_depth = _overflowing_depth(rays, lost, right, tree)
    if not stack_depth and tree.child_order not in (None, "distance"):  # most tracers take the nearest child first
        stack_depth = _overflowing_depth(rays, lost, right, tree.with_child_order("distance"))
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
    wrong_uses = _stack_uses(rays, evenly(wrong, STACK_SAMPLE), tree)
    right_uses = _stack_uses(rays, evenly(right, STACK_SAMPLE), tree)
    for measure in ("dropping_newest", "dropping_oldest", "deepest"):
        depth = int(np.quantile([getattr(use, measure) for use in wrong_uses], STACK_OUTLIERS, method="lower"))
        deep_rays = sum(getattr(use, measure) >= depth for use in right_uses)
        deep_share = deep_rays / len(right_uses)
        if measure == "deepest":
            stands_out = deep_share <= DEEP_SHARE
        else:
            stands_out = len(wrong) / (len(wrong) + deep_share * len(right)) >= PREDICTED_SHARE
        by_chance = ((deep_rays + 1) / (len(right_uses) + 1)) ** len(wrong_uses)
        if depth >= SHALLOWEST and stands_out and by_chance < CHANCE:
            return depth
    return None


def _stack_uses(rays: CapturedRays, rows: Array, tree: Tree) -> list[StackUse]:
    uses = []
    for row in rows:
        progress.report(None)
        uses.append(stack_use(follow(tree, rays.query(row))))
    return uses
