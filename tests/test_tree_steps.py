"""What a traversal records, against what it returns."""

import numpy as np
import pytest
import truth
from numpy.testing import assert_allclose, assert_array_equal
from test_trees import BUILDERS, SCENES, built, rays_at

import viewer
from viewer.trees.box_tree import BoxTree
from viewer.trees.records import Event, NodeWork, Objects
from viewer.trees.registry import KINDS, build
from viewer.trees.tree import Soup

QUERIES = [{}, {"reach": 0.7}, {"any_hit": True}]


def no_work(tree):
    return NodeWork(*np.zeros((2, len(tree.children)), np.int64))


def assert_steps_tell_the_hits(tree, origins, directions, **query):
    work, replayed = no_work(tree), no_work(tree)
    hits = tree.intersect(origins, directions, **query)
    assert_array_equal(tree.intersect(origins, directions, work=work, **query), hits)
    for ray, (origin, direction) in enumerate(zip(origins + 0 * directions, directions, strict=True)):
        steps = tree.steps(origin, direction, **query)
        visits, tests = steps[steps["event"] < Event.TRIANGLE_MISS], steps[steps["triangle"] >= 0]
        assert (len(visits), len(tests)) == (hits.nodes[ray], hits.tests[ray])
        found = steps[steps["event"] == Event.TRIANGLE_HIT][["triangle", "t"]].tolist()
        assert [(-1, np.inf), *found][-1] == (hits.triangle[ray], hits.t[ray])
        np.add.at(replayed.visits, visits["node"], 1)
        np.add.at(replayed.tests, tests["node"], 1)
        stack = []
        for event, node, triangle, enter, _, t in steps.tolist():
            if event == Event.PUSH:
                stack.append(node)
            elif event > Event.PUSH:
                assert stack.pop() == node
                assert event == Event.POP or enter > t
            elif triangle >= 0:
                assert triangle in tree.items[tree.first[node] :][: tree.count[node]]
        assert not stack or (found and query.get("any_hit"))
    assert_array_equal(work, replayed)


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_steps_and_work_add_up_to_the_hits(kind, method, query):
    tree = built(kind, method, "tori")
    assert_steps_tell_the_hits(tree, *rays_at(SCENES["tori"], np.random.default_rng(4), 40), **query)


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_pixels_heat_is_the_number_of_its_rays_steps(kind, query):
    eye, directions = truth.pixel_rays((1.3, 0.1, 1.3), (0.9, 0.1, 0.9), 8, (19, 11))
    assert_steps_tell_the_hits(built(kind, None, "tori"), eye, directions * 2, **query)


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("kind", ["bvh", "hybrid"])
def test_lanes_packets_and_single_rays_agree_to_the_last_bit(kind, query):
    triangles, rng = np.concatenate([SCENES["tori"], SCENES["duplicates"]]), np.random.default_rng(11)
    tree = build(kind, triangles, objects=Objects(np.array([0, 200, len(triangles)]), np.array([False, True])))
    eye, directions = truth.pixel_rays((0.1, 0.2, 0.9), (0, 0, 0), 110, (150, 101))
    directions[rng.integers(len(directions), size=50)] = rng.choice([0, np.nan, np.inf], (50, 1))
    order, works = rng.permutation(len(directions)), (no_work(tree), no_work(tree))
    packets = np.array(tree.intersect(eye, directions, work=works[0], **query))[:, order]
    assert_array_equal(tree.intersect(eye, directions[order], **query), packets)
    assert_array_equal(tree.intersect(eye, directions[order], work=works[1], **query), packets)
    assert_array_equal(*works)


@pytest.mark.parametrize(("kind", "method"), BUILDERS)
def test_reach_bounds_a_ray_and_any_hit_finds_a_real_one_with_less_work(kind, method):
    tree, rays = built(kind, method, "soup"), rays_at(SCENES["soup"], np.random.default_rng(5))
    full, short, first = tree.intersect(*rays), tree.intersect(*rays, 0.4), tree.intersect(*rays, 0.4, any_hit=True)
    assert_array_equal(short.t, np.where(full.t < 0.4, full.t, np.inf))
    assert_array_equal(first.triangle >= 0, full.t < 0.4)
    struck = np.flatnonzero(first.triangle >= 0)
    assert_allclose(first.t[struck], truth.all_hits(SCENES["soup"], *rays)[0][struck, first.triangle[struck]])
    assert first.tests.sum() < short.tests.sum() < full.tests.sum()


def test_the_steps_of_a_ray_followed_by_hand():
    tree = viewer.build("bvh", [truth.pane()[0] + (0, 0, z) for z in (0, -50)], leaf_size=1)
    steps = tree.steps([0.5, 0, 1], [0, 0, -2])
    told = " ".join(f"{Event(event).name}:{node}" for event, node in steps[["event", "node"]].tolist())
    assert told == "BOX_HIT:0 PUSH:0 POP:0 BOX_HIT:1 PUSH:1 BOX_HIT:2 PUSH:2 POP:2 TRIANGLE_HIT:2 SKIP:1"
    assert_allclose(steps[["enter", "leave"]][0].tolist(), (0.5, 25.5), rtol=1e-5)


@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_box_tree_of_any_shape_with_any_bounds(width):
    """Inner nodes hold triangles, children have gaps, and the last node is unreachable."""
    rng, triangles = np.random.default_rng(width), SCENES["soup"][:60]
    children, bounds = (
        np.full((61, width), -1, np.int32),
        np.stack([triangles.min(1) - 1e-6, triangles.max(1) + 1e-6], 1),
    )
    for node in range(1, 60):
        children[tuple(rng.choice(np.argwhere(children[:node] < 0)))] = node
    for node in range(59, -1, -1):
        family = bounds[[node, *children[node][children[node] >= 0]]]
        bounds[node] = family[:, 0].min(0), family[:, 1].max(0)
    bounds, numbers = bounds[[*range(60), 0]].astype(np.float32), np.arange(61, dtype=np.int32) % 60

    def tree():
        axis = rng.integers(-1, 5, 61, np.int32)
        return BoxTree(Soup.of(triangles), bounds, children, numbers, np.ones(61, np.int32), numbers, axis)

    scattered, picture = rays_at(triangles, rng, 40), truth.pixel_rays((0, 0.2, 3), (0, 0, 0), 8, (11, 9))
    for rays in (scattered, picture):
        assert_allclose(tree().intersect(*rays).t, truth.all_hits(triangles, *rays)[0].min(axis=1))
    bounds.ravel()[rng.integers(6, bounds.size, 40)] = rng.choice([np.nan, np.inf, -np.inf, 5, -5], 40)
    for rays in (scattered, picture):
        assert_steps_tell_the_hits(tree(), *rays)
