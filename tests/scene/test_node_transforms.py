"""The matrix stack, and moves of nodes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import viewer
from viewer.scene.node_edits import Move
from viewer.scene.traversal import Traversal


def test_the_stack_holds_the_path_from_the_root_and_ends_empty():
    scene = viewer.load()
    pose, path = scene.pose(time=1.3, moves=[(3, 1, 2, 3, 0, 40, 0)]), []
    traversal = Traversal(pose)
    for step, (node, pushed) in enumerate(traversal.steps):
        path = [*path, node] if pushed else path[:-1]
        stack = traversal.stack(step, pose)
        assert [level.node for level in stack] == path
        for level in stack:
            assert_allclose(level.composite, pose.world[level.node])
    assert (path, len(traversal.steps)) == ([], 2 * len(scene.nodes))


@pytest.mark.parametrize("seed", range(6))
def test_turns_add_up(seed):
    rng, turns = np.random.default_rng(seed), [(0, 0, 0), (0, 180, 0), (90, 0, 0)]
    first, second = (Move.of((0, 0, 0, 0, *(turns[seed] if seed < 3 else rng.normal(size=3) * 90))) for _ in range(2))
    rotation = second.applied_to(np.eye(4))
    assert_allclose(
        first.turned_by(rotation[:3, :3]).applied_to(np.eye(4)), first.applied_to(np.eye(4)) @ rotation, atol=1e-7
    )
    assert_allclose(
        np.array([1, 0, 0, 1]) @ Move.of((0, 0, 0, 5, 0, 0, 90, 2, 1, 1)).applied_to(np.eye(4)),
        [0, 2, 5, 1],
        atol=1e-12,
    )
