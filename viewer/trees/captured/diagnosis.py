"""Tells why a tracer lost some hits: because of its tree, its stack, or the side of the triangles."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.captured.causes import Cause
from viewer.trees.captured.judge import Judgement, tests_of
from viewer.trees.captured.rays import CapturedRays
from viewer.trees.captured.sampling import CHANCE, SAMPLE_SIZE, evenly
from viewer.trees.captured.stack_overflow import overflowing_depth
from viewer.trees.hits import Hits
from viewer.trees.tree import Tree

#: A tracer that culls may seem to hit this share of back faces, through ties between the two sides of a sheet.
BACK_FACE_TIES = 0.05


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
        sample = evenly(right[~rays.any_hit[right]], SAMPLE_SIZE)
        if tests_of(rays, sample, truth.triangle[sample], tree).from_behind.sum() <= BACK_FACE_TIES * len(sample):
            cause[lost] = Cause.BACK_FACE
            return Diagnosis(cause, None)

    stack_depth = overflowing_depth(rays, lost, right, tree, truth)
    if stack_depth:
        cause[lost] = Cause.STACK
    return Diagnosis(cause, stack_depth)
