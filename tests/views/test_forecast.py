"""`auto` foresees when a BSP would not pay, and then builds none."""

import numpy as np
import pytest
from support import truth

from viewer.app.document import Document
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.views.transparency.forecast import mean_crossings


def crossings_by_brute_force(triangles):
    """Each edge is cast as a ray at every triangle."""
    starts, ways = triangles.reshape(-1, 3), (np.roll(triangles, -1, axis=1) - triangles).reshape(-1, 3)
    t, _, _ = truth.all_hits(triangles, starts, ways)
    pierces = ((t > 1e-9) & (t < 1 - 1e-9)).reshape(len(triangles), 3, -1).any(axis=1)
    np.fill_diagonal(pierces, False)
    return (pierces | pierces.T).sum() / len(triangles)


@pytest.mark.parametrize(("count", "tolerance"), [(100, 0.01), (700, 0.2)])
def test_the_sample_tells_how_many_triangles_each_one_crosses(count, tolerance):
    triangles = truth.soup(np.random.default_rng(0), count, 0.4)
    assert mean_crossings(triangles) == pytest.approx(crossings_by_brute_force(triangles), rel=tolerance)


def test_neighbours_in_a_mesh_and_parallel_cards_do_not_cross():
    cards = (truth.pane() + np.random.default_rng(1).normal(size=(500, 1, 1, 3))).reshape(-1, 3, 3)
    assert mean_crossings(truth.torus(60, 40)) == mean_crossings(cards) == 0


@pytest.mark.parametrize(("side", "has_tree"), [(0.02, True), (0.6, False)])
def test_a_tangle_gets_no_tree(model, monkeypatch, side, has_tree):
    if not has_tree:
        monkeypatch.setattr("viewer.trees.registry.build", None)
    triangles = truth.soup(np.random.default_rng(2), 3000, side)
    model.node(mesh=model.mesh(triangles.reshape(-1, 3), material=model.paint(1, 1, 1, 0.5)))
    frame = Document(model.load(), Jobs(wait=True)).view(ViewState(), (32, 32)).frame
    assert frame.transparent.sorted_per_pixel != has_tree
