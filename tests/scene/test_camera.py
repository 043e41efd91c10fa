"""Framing, zooming and orbiting."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from viewer.scene.camera import Y_UP, Camera


def on_screen(camera, points, aspect=1.5):
    clip = np.column_stack([points - camera.eye, np.ones(len(points))]) @ camera.projection(aspect)
    return clip[:, :3] / clip[:, 3:]


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_framing_fits_and_zooming_holds_its_anchor(orthographic, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(50, 3)) * rng.uniform(0.2, 5, 3) + 100
    box = np.array([points.min(axis=0), points.max(axis=0)])
    camera = Camera(rng.normal(size=3), np.zeros(3), Y_UP, 40, orthographic).framing(points, 1.5).clipped_to(box)
    seen = on_screen(camera, points)
    assert 0.5 < np.abs(seen[:, :2]).max() < 1
    assert 0 < seen[:, 2].min() < seen[:, 2].max() < 1
    assert_allclose(on_screen(camera.zoomed(0.5, points[0]).clipped_to(box), points[:1])[0, :2], seen[0, :2], atol=1e-9)


def test_orbiting_keeps_its_distance_and_stops_short_of_the_pole():
    camera = Camera(np.array([0, 0, 2.0]), np.zeros(3), Y_UP)
    assert_allclose(camera.orbited(np.pi / 2, 0).eye, [2, 0, 0], atol=1e-9)
    assert_allclose(camera.orbited(0, -9).eye, [0, 2, 0], atol=0.01)
