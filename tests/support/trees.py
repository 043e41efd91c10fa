"""Trees of every kind over awkward scenes, and checks of their hits and steps."""

from functools import cache

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import viewer
from support import truth
from viewer.trees.kinds import KINDS
from viewer.trees.records import Event, NodeWork, is_box_test, is_visit

BUILDERS = [(kind, method) for kind in KINDS for method in KINDS[kind].methods]


SCENES = truth.awkward_scenes(np.random.default_rng(1))


@cache
def built(kind, method, scene):
    return viewer.build(kind, SCENES[scene], method)


def rays_at(triangles, rng, count=300):
    """From all round and within; a third run along an axis, with zeros of both signs."""
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    targets = np.einsum(
        "nk,nki->ni", rng.dirichlet([1, 1, 1], count), triangles[rng.integers(len(triangles), size=count)]
    )
    directions = rng.normal(size=(count, 3))
    directions[::3] *= np.eye(3)[rng.integers(3, size=len(directions[::3]))]
    directions *= (high - low).max()
    targets[::4] += rng.normal(size=targets[::4].shape) * (high - low) * 0.3
    return targets - directions * rng.uniform(0.01, 2, (count, 1)), directions


def assert_agrees_with_brute_force(tree, triangles, origins, directions):
    hits = tree.intersect(origins, directions)
    t, inside, _ = truth.all_hits(triangles, origins, directions)
    thin = np.linalg.norm(truth.areas(triangles), axis=1) < 1e-5 * np.ptp(triangles, axis=1).max(axis=1) ** 2
    # On an edge or a sliver, two ways of testing a triangle can fairly disagree.
    clear = ~((np.abs(inside) < 1e-6) | (thin & (inside > -1))).any(axis=1)
    assert clear.mean() > 0.3
    assert_allclose(hits.t[clear], t.min(axis=1)[clear], rtol=1e-6)
    struck = clear & (hits.t < np.inf)
    assert_allclose(t[struck, hits.triangle[struck]], hits.t[struck], rtol=1e-6)
    assert (hits.triangle[hits.t == np.inf] == -1).all()


def no_work(tree):
    return NodeWork(*np.zeros((2, len(tree.children)), np.int64))


def assert_steps_tell_the_hits(tree, origins, directions, **query):
    """The reference's steps give the hits, the counts and the work by node that the tuned traversals return."""
    work, replayed = no_work(tree), no_work(tree)
    hits = tree.intersect(origins, directions, **query)
    assert_array_equal(tree.intersect(origins, directions, work=work, **query), hits)
    for ray, (origin, direction) in enumerate(zip(origins + 0 * directions, directions, strict=True)):
        steps = tree.steps(origin, direction, **query)
        visits, tests = steps[is_visit(steps)], steps[steps["triangle"] >= 0]
        assert (len(visits), len(tests)) == (hits.nodes[ray], hits.tests[ray])
        assert is_box_test(steps).sum() == hits.boxes[ray]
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
