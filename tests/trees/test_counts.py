"""`tmin`, the orders of children, and the counts of node visits and box tests."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import builders, truth
from support.trees import assert_steps_tell_the_hits, no_work

import viewer
from viewer.trees.kinds import KINDS
from viewer.trees.records import Event, is_box_test, is_visit

RANDOM = np.random.default_rng(5)
TRIANGLES = RANDOM.uniform(-1, 1, (300, 1, 3)) + RANDOM.normal(size=(300, 3, 3)) * 0.15
SCATTERED = RANDOM.uniform(-1.5, 1.5, (150, 3)), RANDOM.normal(size=(150, 3))
_ACROSS = np.linspace(-0.1, 0.1, 16)
COHERENT = np.full((256, 3), [0.1, 0.2, 3]), np.array([(x, y, -1) for y in _ACROSS for x in _ACROSS])
both_sorts_of_rays = pytest.mark.parametrize("rays", [SCATTERED, COHERENT], ids=["scattered", "coherent"])


@both_sorts_of_rays
@pytest.mark.parametrize("kind", KINDS)
def test_a_ray_starts_at_tmin(kind, rays):
    tree = viewer.build(kind, TRIANGLES)
    every_t = truth.all_hits(TRIANGLES, *rays)[0]
    each_its_own = np.random.default_rng(0).uniform(0, 3, len(every_t))
    for tmin in (0.7, 2.9, each_its_own):
        expected = np.where(every_t > np.reshape(tmin, (-1, 1)), every_t, np.inf).min(axis=1)
        assert_allclose(tree.intersect(*rays, tmin=tmin).t, expected)
    assert_steps_tell_the_hits(tree, *rays, tmin=0.7)
    assert_steps_tell_the_hits(tree, *rays, tmin=2.5, reach=3.5, any_hit=True)

    first = tree.intersect(*rays)
    struck = first.triangle >= 0
    second = tree.intersect(*rays, tmin=np.where(struck, first.t, 0))
    assert struck.any() and (second.t[struck] > first.t[struck]).all()
    assert (tree.intersect(*rays, tmin=2, reach=1).triangle == -1).all()


@pytest.mark.parametrize("tmin", [-1, np.nan, np.inf, [1, 2]])
def test_a_bad_tmin_is_named(tmin):
    with pytest.raises(viewer.SettingError, match="tmin must be"):
        viewer.build("bvh", TRIANGLES).intersect(*SCATTERED, tmin=tmin)


def counted_by_a_plain_tracer(arrays, origin, direction, order):
    """A recursive tracer, as a user would write it."""
    counts = Counter()
    every_t = truth.all_hits(TRIANGLES, origin[None], direction[None])[0][0]

    def entry(node, t_max):
        counts["boxes"] += 1
        near, far = np.sort((arrays["bounds"][node] - origin) / direction, axis=0)
        t_enter = max(near.max(), 0)
        return t_enter if t_enter <= min(far.min(), t_max) else None

    def visit(node, t_max):
        counts["nodes"] += 1
        met = [(entry(child, t_max), child) for child in arrays["children"][node] if child >= 0]
        met = [(t_enter, child) for t_enter, child in met if t_enter is not None]
        for t_enter, child in sorted(met) if order == "distance" else met:
            if t_enter <= t_max:
                t_max = visit(child, t_max)
        held = arrays["items"][arrays["first"][node] :][: arrays["count"][node]]
        counts["tests"] += len(held)
        return every_t[held].min(initial=t_max)

    if entry(0, np.inf) is not None:
        visit(0, np.inf)
    return counts["nodes"], counts["boxes"], counts["tests"]


@pytest.mark.parametrize("width", [2, 8])
@pytest.mark.parametrize("order", ["distance", "stored"])
def test_the_counts_are_those_of_a_plain_tracer(order, width):
    arrays = builders.plain_arrays(TRIANGLES, width)
    tree = viewer.Tree.from_arrays(**arrays)
    assert tree.child_order == "distance"
    hits = tree.with_child_order(order).intersect(*SCATTERED)
    expected = [counted_by_a_plain_tracer(arrays, *ray, order) for ray in zip(*SCATTERED, strict=True)]
    assert_array_equal(np.transpose([hits.nodes, hits.boxes, hits.tests]), expected)


TREES = {
    "bvh": lambda: viewer.build("bvh", TRIANGLES),
    "octree": lambda: viewer.build("octree", TRIANGLES),
    "bvh8": lambda: viewer.build("bvh8", TRIANGLES),
    "imported": lambda: viewer.Tree.from_arrays(**builders.plain_arrays(TRIANGLES, 2)),
    "three wide": lambda: viewer.Tree.from_arrays(**builders.plain_arrays(TRIANGLES, 3)),
}


@both_sorts_of_rays
@pytest.mark.parametrize("order", ["distance", "sign", "stored"])
@pytest.mark.parametrize("name", TREES)
def test_in_every_order_the_tuned_traversals_count_as_the_reference_does(name, order, rays):
    tree = TREES[name]().with_child_order(order)
    assert_allclose(tree.intersect(*rays).t, truth.all_hits(TRIANGLES, *rays)[0].min(axis=1))
    assert_steps_tell_the_hits(tree, *rays)
    assert_steps_tell_the_hits(tree, *rays, reach=3.0, any_hit=True)


def test_the_order_decides_which_leaf_comes_first():
    """The first child stored is a small box in the middle of the second's."""
    small = [[-1, -1, 0], [1, -1, 0], [0, 1, 0]]
    tall = [[5, 5, -9], [-5, 5, 3], [5, -5, 3]]
    bounds = [[-5, -5, -9, 5, 5, 3], [-1, -1, 0, 1, 1, 0], [-5, -5, -9, 5, 5, 3]]
    tree = viewer.Tree.from_arrays(
        triangles=[small, tall], bounds=bounds, children=[[1, 2], [], []], first=[0, 0, 1], count=[0, 1, 1]
    )

    def first_tested(order, dz):
        steps = tree.with_child_order(order).steps([0, 0, -20 * dz], [0, 0, dz])
        return steps["triangle"][steps["triangle"] >= 0][0]

    assert [first_tested("distance", dz) for dz in (-1, 1)] == [1, 1]
    assert [first_tested("sign", dz) for dz in (-1, 1)] == [0, 1]
    assert [first_tested("stored", dz) for dz in (-1, 1)] == [0, 0]
    with pytest.raises(viewer.SettingError, match="no child order 'up'"):
        tree.with_child_order("up")


def test_a_skipped_node_is_a_box_test_but_no_visit():
    tree = viewer.build("bvh", [truth.pane()[0] + (0, 0, z) for z in (0, -50)], leaf_size=1)
    work = no_work(tree)
    hits = tree.intersect([0.5, 0, 1], [0, 0, -1], work=work)
    steps = tree.steps([0.5, 0, 1], [0, 0, -1])
    assert steps["event"][-1] == Event.SKIP
    assert (hits.nodes, hits.boxes) == (is_visit(steps).sum(), is_box_test(steps).sum()) == (2, 3)
    assert work.visits[steps["node"][-1]] == 0


def test_the_setting_reaches_the_heatmap():
    tree = TREES["three wide"]()
    view = {"size": (48, 32), "heatmap": "boxes", "heat_max": 60, "legend": False}
    stored = viewer.render(tree, child_order="stored", **view)
    assert_array_equal(stored, viewer.render(tree.with_child_order("stored"), **view))
    assert (stored != viewer.render(tree, **view)).any()


@pytest.mark.parametrize("kind", ["bvh", "bvh4", "bvh8"])
def test_rays_of_a_packet_that_disagree_on_the_nearest_child_count_as_they_do_alone(kind):
    tree = viewer.build(kind, TRIANGLES).with_child_order("distance")
    across = np.linspace(-0.5, 0.5, 96)
    directions = np.array([(x - 1, y - 1, -1) for y in across for x in across])
    shuffled = np.random.default_rng(0).permutation(len(directions))
    in_packets = np.array(tree.intersect([2, 2, 2], directions))
    assert_array_equal(in_packets[:, shuffled], tree.intersect([2, 2, 2], directions[shuffled]))
