"""The top-down BVH builder's fast paths, against plain NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import viewer
from viewer.base import threads
from viewer.base.arrays import enclosing_box
from viewer.trees.building import parallel
from viewer.trees.soup import TRIANGLES_PER_TASK, Soup


def scattered(count, seed, size=0.1):
    rng = np.random.default_rng(seed)
    return np.float32(rng.uniform(-1, 1, (count, 1, 3)) + rng.normal(size=(count, 3, 3)) * size)


def on_a_lattice(count, seed):
    """Many of these have equal centroids, equal costs or no area."""
    return np.float32(np.random.default_rng(seed).integers(0, 3, (count, 3, 3)))


def items_below(tree, node):
    left, right = tree.children[node]
    if left < 0:
        return tree.items[tree.first[node] :][: tree.count[node]]
    return np.concatenate([items_below(tree, left), items_below(tree, right)])


def centroids(triangles):
    return (triangles.min(axis=1) + triangles.max(axis=1)) / 2


def half_area(triangles):
    x, y, z = np.ptp(triangles.reshape(-1, 3).astype(float), axis=0)
    return x * y + y * z + z * x


def cost_of(*sides):
    return sum(half_area(side) * len(side) for side in sides)


def cost_at(triangles, axis, position):
    is_below = centroids(triangles)[:, axis].astype(float) < position
    return cost_of(triangles[is_below], triangles[~is_below])


def cheapest_cost(triangles):
    planes = [(axis, at) for axis in range(3) for at in np.unique(centroids(triangles)[:, axis])[1:]]
    return min((cost_at(triangles, *plane) for plane in planes), default=np.inf)


@pytest.mark.parametrize("make", [scattered, on_a_lattice])
@pytest.mark.parametrize(("leaf_size", "node_cost"), [(1, 1.0), (4, 1.0), (8, 0.3), (20, 2.5)])
def test_a_small_node_takes_the_cheapest_of_all_splits_or_is_a_leaf(make, leaf_size, node_cost):
    triangles = make(150, seed=leaf_size)
    tree = viewer.build("bvh", triangles, leaf_size=leaf_size, node_cost=node_cost)
    assert sorted(tree.items) == list(range(150))
    assert tree.count.max() <= leaf_size
    for node, children in enumerate(tree.children):
        own = triangles[items_below(tree, node)]
        assert_array_equal(tree.bounds[node], enclosing_box(own))
        if len(own) > 8:
            continue
        cheapest = cheapest_cost(own)
        saving = cost_of(own) - node_cost * half_area(own) - cheapest
        if children[0] < 0:
            assert saving < 1e-6
            continue
        assert len(own) > leaf_size or saving > -1e-6
        sides = [triangles[items_below(tree, child)] for child in children]
        if np.isfinite(cheapest):
            assert_allclose(cost_of(*sides), cheapest, rtol=1e-5)
        else:
            assert len(sides[0]) == len(own) // 2


@pytest.mark.parametrize("make", [scattered, on_a_lattice])
def test_the_replay_of_every_node_shows_the_split_that_was_made(make):
    triangles = make(90, seed=3)
    tree = viewer.build("bvh", triangles, leaf_size=1)
    for node in np.flatnonzero(tree.children[:, 0] >= 0):
        left, right = (triangles[items_below(tree, child)] for child in tree.children[node])
        own = np.concatenate([left, right])
        split = tree.split_of(node)
        name, position, cost = split.chosen
        axis = "xyz".index(name)
        assert axis == tree.axis[node]
        assert centroids(left)[:, axis].max() <= position <= centroids(right)[:, axis].min()
        assert_allclose(cost, 1 + cost_of(left, right) / half_area(own), rtol=1e-5)
        assert ("neighbouring centroids" in split.rule) == (len(own) <= 8)
        if len(own) > 8:
            continue
        for name, (positions, costs) in split.curves.items():
            axis = "xyz".index(name)
            assert len(positions) == len(np.unique(centroids(own)[:, axis])) - 1
            assert_allclose(costs, [1 + cost_at(own, axis, at) / half_area(own) for at in positions], rtol=1e-5)


@pytest.mark.parametrize(
    ("count", "bins", "used"), [(9, 32, 6), (41, 32, 14), (129, 32, 32), (1001, 2, 2), (2001, 256, 256)]
)
def test_the_edges_of_the_bins_have_their_true_costs(count, bins, used):
    triangles = scattered(count, seed=count)
    curves = viewer.build("bvh", triangles, bins=bins).split_of(0).curves
    for axis, name in enumerate("xyz"):
        positions, costs = curves[name]
        spread = centroids(triangles)[:, axis]
        assert_allclose(positions, np.linspace(spread.min(), spread.max(), used + 1)[1:-1], atol=1e-6)
        assert_allclose(costs, [1 + cost_at(triangles, axis, at) / half_area(triangles) for at in positions], rtol=1e-5)


@pytest.mark.parametrize("max_depth", [1, 2, 4])
def test_max_depth_holds_among_small_nodes(max_depth):
    tree = viewer.build("bvh", scattered(20, seed=4), leaf_size=1, max_depth=max_depth)
    assert len(tree.levels) == max_depth + 1
    assert tree.validate() == []


@pytest.mark.parametrize("power", [-80, 100])
def test_the_tree_is_the_same_at_sizes_whose_areas_do_not_fit_a_float32(power):
    triangles = scattered(300, seed=5)
    plain, scaled = (viewer.build("bvh", each) for each in (triangles, triangles * np.float32(2.0**power)))
    assert_array_equal(scaled.children, plain.children)
    assert_array_equal(scaled.items, plain.items)


@pytest.mark.parametrize("method", ["sah", "sbvh", "median"])
def test_a_large_tree_is_sound_and_the_same_on_any_number_of_cores(method, monkeypatch):
    triangles = scattered(70_001, seed=6, size=0.004)  # the numbers of some need more than 16 bits
    triangles[[5, 69_000]] = np.nan
    trees = []
    for cores in (1, 5):
        with ThreadPoolExecutor(cores) as pool:
            monkeypatch.setattr(threads, "pool", pool)
            monkeypatch.setattr(parallel, "pool", pool)
            trees.append(viewer.build("bvh", triangles, method))
    monkeypatch.undo()
    for name, table in trees[0].tables().items():
        assert_array_equal(table, trees[1].tables()[name])
    assert_array_equal(np.unique(trees[0].items), np.delete(np.arange(70_001), [5, 69_000]))
    assert_array_equal(items_below(trees[0], 0), trees[0].items)
    assert trees[0].validate() == []


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
def test_a_soup_is_a_float64_copy_with_its_box(dtype):
    for count in (1, 342, 2 * TRIANGLES_PER_TASK + 77):
        given = (scattered(count, seed=count) * 100).astype(dtype)[:, ::-1]
        given[-1, -1] = (-500, 600, -700)
        soup = Soup.of(given)
        assert soup.triangles.dtype == float and soup.triangles.flags.c_contiguous
        assert not np.shares_memory(soup.triangles, given)
        assert_array_equal(soup.triangles, given)
        assert_array_equal(soup.box, [given.min(axis=(0, 1)), given.max(axis=(0, 1))])
