"""What the opening view and a file's own cameras show."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.models import EXACT, SQUARE, SQUARE_FACES, TRIANGLE

import viewer

BALL = truth.sphere().reshape(-1, 3)
FAR = np.array([0, -200.0, 0])


def opening_view(model):
    return viewer.render(model.glb(), (48, 48), **EXACT).any(axis=2)


def framed_box(scene):
    outline = scene.pose().outline
    return [outline.min(axis=0), outline.max(axis=0)]


@pytest.mark.parametrize(
    "add_speck",
    [
        lambda model: model.node(mesh=0, scale=[0, 0, 0], translation=FAR.tolist()),
        lambda model: model.node(mesh=0, scale=[0, 0, 0], translation=[3, 0, 0]),
        lambda model: model.node(mesh=model.mesh(BALL * 0.01 + FAR)),
        lambda model: model.node(mesh=model.mesh(TRIANGLE * 0.01 + FAR * 1e4)),
        lambda model: model.node(mesh=model.mesh([FAR], mode=0)),
        lambda model: model.node(mesh=model.mesh([FAR, FAR + 0.01], mode=1)),
    ],
    ids=["hidden", "hidden nearby", "dense", "very far", "point", "line"],
)
def test_a_speck_does_not_change_the_opening_view(model, add_speck):
    model.square(model.paint(1, 1, 1))
    alone = opening_view(model)
    add_speck(model)
    assert alone.mean() > 0.3
    assert_array_equal(opening_view(model), alone)


@pytest.mark.parametrize("mode", [0, 4], ids=["points", "triangles"])
def test_strays_inside_a_mesh(model, mode):
    model.node(mesh=model.mesh([*BALL, *TRIANGLE * 0.01 + FAR, *TRIANGLE * 0.01 - FAR], mode=mode))
    assert_allclose(framed_box(model.load()), [BALL.min(axis=0), BALL.max(axis=0)], atol=1e-6)


@pytest.mark.parametrize(
    "other",
    [BALL + FAR, BALL * 0.01 + (9, 0, 0), SQUARE[SQUARE_FACES].reshape(-1, 3) * 1e4],
    ids=["a far twin", "a speck nearby", "wide ground"],
)
def test_everything_else_is_framed_whole(other):
    points = np.vstack([truth.torus(100, 50).reshape(-1, 3), other])
    scene = viewer.Scene.from_triangles(points.reshape(-1, 3, 3))
    assert_allclose(framed_box(scene), [points.min(axis=0), points.max(axis=0)], atol=0.01)


def test_a_point_cloud_outweighs_a_far_marker(model):
    model.node(mesh=model.mesh(BALL, mode=0))
    model.node(mesh=model.mesh(TRIANGLE * 0.05 + FAR))
    assert_allclose(framed_box(model.load()), [BALL.min(axis=0), BALL.max(axis=0)], atol=1e-6)


@pytest.mark.parametrize("size", [(64, 32), (32, 32), (32, 64), (96, 16)])
@pytest.mark.parametrize("aspect", [2, 0.5])
@pytest.mark.parametrize("orthographic", [False, True])
def test_all_that_a_files_camera_sees_fits_the_picture_undistorted(model, size, aspect, orthographic):
    model.square(model.paint(1, 1, 1), {"scale": [aspect, 1, 1]})  # exactly what the camera sees
    if orthographic:
        camera = model.add("cameras", orthographic={"xmag": aspect, "ymag": 1, "znear": 0.1, "zfar": 9})
    else:
        camera = model.add("cameras", perspective={"aspectRatio": aspect, "yfov": np.pi / 2, "znear": 0.1})
    model.node(camera=camera, translation=[0, 0, 1])
    seen = model.picture(size, camera=0).any(axis=2)
    height = min(size[1], size[0] / aspect)
    assert (seen.any(axis=0).sum(), seen.any(axis=1).sum()) == (height * aspect, height)
