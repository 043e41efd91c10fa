"""Wide BVHs and reinsertion. The tests of every kind of tree also check their hits, steps and saving."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import viewer
from viewer.trees.kinds import KINDS

RANDOM = np.random.default_rng(3)
SIZES = RANDOM.choice([0.02, 0.05, 0.5], (1500, 1, 1), p=[0.6, 0.37, 0.03])
TRIANGLES = RANDOM.uniform(-1, 1, (1500, 1, 3)) + RANDOM.normal(size=(1500, 3, 3)) * SIZES
RAYS = RANDOM.uniform(-1, 1, (2000, 3)), RANDOM.normal(size=(2000, 3))


def leaves_of(tree):
    leaves = np.flatnonzero((tree.children < 0).all(axis=1))
    return sorted(sorted(tree.items[tree.first[leaf] :][: tree.count[leaf]].tolist()) for leaf in leaves)


@pytest.mark.parametrize("method", KINDS["bvh"].methods)
@pytest.mark.parametrize("width", [4, 8])
def test_a_wide_bvh_has_the_leaves_of_the_binary_one_and_fewer_visits(width, method):
    binary = viewer.build("bvh", TRIANGLES, method)
    wide = viewer.build(f"bvh{width}", TRIANGLES, method)
    assert leaves_of(wide) == leaves_of(binary)
    assert wide.validate() == []

    # A node has a free slot only if all its children are leaves.
    child_counts = (wide.children >= 0).sum(axis=1)
    below_unfilled = wide.children[child_counts < width]
    assert child_counts.max() == width and not child_counts[below_unfilled[below_unfilled >= 0]].any()

    narrow_hits = binary.intersect(*RAYS)
    wide_hits = wide.intersect(*RAYS)
    assert_array_equal(wide_hits.triangle, narrow_hits.triangle)
    assert wide_hits.nodes.sum() < 0.8 * narrow_hits.nodes.sum()


def test_reinsertion_keeps_the_leaves_and_lowers_the_cost():
    before = viewer.build("bvh", TRIANGLES, "sah")
    after = viewer.build("bvh", TRIANGLES, "reinsertion")
    assert leaves_of(after) == leaves_of(before)
    assert after.validate() == []
    assert after.stats()["sah_cost"] < 0.98 * before.stats()["sah_cost"]
    assert after.intersect(*RAYS).nodes.sum() < before.intersect(*RAYS).nodes.sum()
    assert_array_equal(after.refitted(TRIANGLES).bounds, after.bounds)  # so every box is tight
