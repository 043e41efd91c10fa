"""Measuring a two-level tree takes time and memory for its meshes, and not for its world."""

import numpy as np
from support import truth

import viewer
from viewer.trees import placed
from viewer.views.tree import reports


def test_a_world_too_large_to_list_is_measured_and_timed_again(model, monkeypatch):
    triangles = truth.soup(np.random.default_rng(0), 40)
    mesh = model.mesh(triangles.reshape(-1, 3))
    for number in range(5):
        model.node(mesh=mesh, translation=[3 * number, 0, 0])
    tree = viewer.build("tlas", model.load())
    tree.build_seconds = 1.9  # short enough to be timed again, however busy the machine
    monkeypatch.setattr(placed, "MAX_LISTED", 100)

    figures = reports.measure_and_retime(tree)
    assert (figures["triangles"], figures["stored_triangles"]) == (200, 40)
    assert figures["build_seconds"] <= 1.9
