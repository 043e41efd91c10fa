"""What hides what, from inside a large scene, and that a driver without clip control draws the same."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import truth
from support.models import EXACT, SQUARE, SQUARE_FACES, srgb

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState

SIZE = (96, 72)
#: The far wall stands 100 m from the eye, which has a speck beside it and so is inside the scene.
VIEWS = {
    "inside": {"eye": (0, 0, 100), "target": (0, 0, 99), "fov": 30, "orthographic": False},
    "aslant": {"eye": (30, 9, 95), "target": (29.7, 8.91, 94.05), "fov": 25, "orthographic": False},
    "outside": {"eye": (20, 30, 260), "target": (0, 0, 0), "fov": 10, "orthographic": False},
    "parallel": {"eye": (10, 20, 200), "target": (0, 0, 0), "fov": 15, "orthographic": True},
}
EACH_VIEW = pytest.mark.parametrize("view", VIEWS)
WITH_AND_WITHOUT_MSAA = pytest.mark.parametrize("samples", [1, 4])


def wall(model, z, *color, size=50):
    return model.node(mesh=model.mesh(SQUARE * size + (0, 0, z), SQUARE_FACES, material=model.paint(*color)))


@pytest.fixture
def hall(model):
    model.node(mesh=model.mesh(SQUARE * 0.01 + (49, 49, 101), SQUARE_FACES, material=model.paint(1, 1, 1)))
    return model


@EACH_VIEW
@WITH_AND_WITHOUT_MSAA
def test_a_wall_hides_another_a_millimetre_behind_it(hall, view, samples):
    wall(hall, 0, 0, 1, 0)
    wall(hall, -0.001, 1, 0, 0)
    assert (hall.picture(SIZE, samples=samples, **VIEWS[view]) == (0, 255, 0)).all()


@pytest.mark.parametrize("view", ["inside", "outside", "parallel"])
@pytest.mark.parametrize(("order", "samples"), [("bsp", 1), ("bsp", 4), ("peel", 1)])
def test_glass_is_hidden_just_behind_a_wall_and_seen_on_it_and_before_it(hall, view, order, samples):
    gap = 0.001 if view == "inside" else 0.002
    wall(hall, 2 * gap, 0, 0, 1, 0.5, size=45)
    wall(hall, gap, 0, 1, 0, 0.5, size=46)
    wall(hall, 0, 1, 1, 1, 0.5, size=47)
    wall(hall, 0, 0, 0, 0)
    wall(hall, -gap, 1, 0, 0, 0.9)
    seen = hall.picture(SIZE, transparency=order, samples=samples, **VIEWS[view])
    assert_allclose(seen, np.broadcast_to(srgb([0.125, 0.375, 0.625]), seen.shape), atol=1)


@EACH_VIEW
def test_picking_finds_the_nearer_of_two_walls_a_millimetre_apart(hall, view):
    nearer = wall(hall, 0, 0, 1, 0)
    wall(hall, -0.001, 1, 0, 0)
    frame = Document(hall.load(), Jobs(wait=True)).view(ViewState().edit(**VIEWS[view]), SIZE).frame
    with headless_renderer() as renderer:
        picked = [renderer.pick(frame, x, 0.3 * x) for x in np.linspace(-0.9, 0.9, 7)]
    assert {each.node for each in picked} == {nearer}
    assert_allclose([each.point[2] for each in picked], 0, atol=0.02)


@WITH_AND_WITHOUT_MSAA
def test_a_wall_hides_the_wireframe_behind_it(hall, samples):
    wall(hall, 0, 1, 1, 1)
    view = VIEWS["inside"] | {"wireframe": True, "samples": samples}
    alone = hall.picture(SIZE, **view)
    hall.node(mesh=hall.mesh((truth.sphere(6) * (9, 9, 0.01) - (0, 0, 0.02)).reshape(-1, 3)))
    assert alone.min() < 200
    assert (hall.picture(SIZE, **view) == alone).all()


def test_the_far_plane_of_a_files_camera_clips(model):
    wall(model, -20, 1, 0, 0)
    lens = model.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1, "zfar": 15})
    model.node(camera=lens)
    assert not model.picture(camera=0).any()


def street(model):
    """Crossing solids and glass on a wide floor, each at its own distance, with a decal and some lines."""
    rng = np.random.default_rng(0)
    floor = SQUARE[:, [0, 2, 1]]
    checks = {"baseColorTexture": model.texture(np.indices((8, 8)).sum(axis=0) % 2 * 150 + 100)}
    ground = model.paint(1, 1, 1, pbr=checks)
    model.node(mesh=model.mesh(floor * 60, SQUARE_FACES, material=ground, TEXCOORD_0=SQUARE[:, :2]))
    model.node(mesh=model.mesh(floor * (2, 1, 30), SQUARE_FACES, material=model.paint(1, 0.5, 0, 0.5)))
    for distance in np.geomspace(3, 50, 12):
        for alpha in ((), (0.5,)):
            place = np.array([rng.uniform(-0.5, 0.5), 0.05, -1]) * distance
            shape = truth.sphere(4) @ truth.rotation(rng) * 0.12 * distance + place
            model.node(mesh=model.mesh(shape.reshape(-1, 3), material=model.paint(*rng.uniform(0.1, 1, 3), *alpha)))
    model.node(mesh=model.mesh(rng.uniform(-30, 30, (20, 3)), mode=1, material=model.paint(0, 1, 1)))
    return model.load()


@WITH_AND_WITHOUT_MSAA
@pytest.mark.parametrize(
    "settings",
    [
        {"transparency": "bsp"},
        {"transparency": "peel"},
        {"wireframe": True},
        {"overlay": True},
        {"overlay": True, "leaf_colors": True},
        {"eye": (90, 90, 200), "wireframe": True},
        {"eye": (9, 9, 20), "orthographic": True, "overlay": True},
    ],
    ids=lambda settings: "-".join(f"{name}={value}" for name, value in settings.items()),
)
def test_pictures_are_the_same_without_clip_control(model, monkeypatch, settings, samples):
    with headless_renderer() as renderer:
        if not renderer.device.gl.has_clip_control:
            pytest.skip("the driver has no clip control to compare with")
    scene = street(model)
    view = EXACT | {"eye": (0.3, 1.6, 1), "target": (0, 1.4, -1), "fov": 60, "samples": samples} | settings
    with_it = viewer.render(scene, (240, 160), **view).astype(int)
    monkeypatch.setattr(renderer.device.gl, "has_clip_control", False)
    without = viewer.render(scene, (240, 160), **view)
    assert with_it.any(axis=2).mean() > 0.05
    assert (np.abs(with_it - without).max(axis=2) > 8).mean() < 0.001
