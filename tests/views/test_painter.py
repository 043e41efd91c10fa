"""The views that explain an order."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.models import HEAD_ON, SQUARE, SQUARE_FACES, picture

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.image_diff import MARK
from viewer.scene.camera import Y_UP, Camera
from viewer.settings.view_state import ViewState
from viewer.trees.bsp import culling
from viewer.views.walk import walked

SIZE = (240, 160)


@pytest.fixture(scope="module")
def ferry():
    return Document(viewer.load(), Jobs(wait=True))


@pytest.fixture
def crossed(model):
    model.crossed_panes()
    return model.load()


def view_of(document, **settings):
    return document.view(ViewState().edit(**settings), SIZE)


def scene_only(frame):
    """The picture without what is drawn over it."""
    frame = replace(frame, highlights=(), shapes=(), legends=())
    with headless_renderer() as renderer:
        return renderer.draw(frame).pixels()[::-1].astype(int)


def test_a_wipe_has_one_order_on_each_side(crossed):
    left, right = (picture(crossed, (200, 200), transparency=mode)[100:] for mode in ("object", "peel"))
    wiped = picture(crossed, (200, 200), transparency="object", compare="peel", wipe=0.25)[100:]
    assert_array_equal(wiped[:, :48], left[:, :48])
    assert_array_equal(wiped[:, 52:], right[:, 52:])
    assert (left != right).any()


@pytest.mark.parametrize(("mode", "share"), [("object", 0.5), ("bsp", 0)])
def test_the_difference_marks_exactly_the_wrong_pixels(crossed, mode, share):
    wrong = (picture(crossed, (64, 64), transparency=mode) != picture(crossed, (64, 64), transparency="peel")).any(
        axis=2
    )
    marked = picture(crossed, (64, 64), transparency=mode, difference=True, legend=False, samples=4)
    assert_array_equal((marked == MARK[:3]).all(axis=2), wrong)
    view = view_of(Document(crossed, Jobs(wait=True)), transparency=mode, difference=True, **HEAD_ON)
    with headless_renderer() as renderer:
        assert renderer.draw(view.frame).difference.share == share


@pytest.mark.parametrize("camera", range(4))
def test_painting_everything_without_a_depth_test_gives_the_z_buffers_picture(ferry, camera):
    painted, usual = (scene_only(view_of(ferry, camera=camera, samples=1, painter=done).frame) for done in (1, None))
    assert (np.abs(painted - usual).max(axis=2) > 24).mean() < 0.004


@pytest.mark.parametrize(("front_to_back", "columns"), [(False, [1, 1, 0, 0]), (True, [0, 0, 1, 1])])
def test_the_scrubber_paints_from_either_end_and_lights_its_plane(model, front_to_back, columns):
    for step in (2, 0, 3, 1):  # a staircase that comes nearer to the right
        points = SQUARE * (0.25, 1, 1) + (step / 2 - 0.75, 0, step / 5)
        model.node(mesh=model.mesh(points, SQUARE_FACES, material=model.paint(0, 0, 1)))
    settings = {"painter": 0.5, "front_to_back": front_to_back, **HEAD_ON}
    view = view_of(Document(model.load(), Jobs(wait=True)), **settings)
    *planes, polygon = view.frame.shapes
    assert planes
    assert_allclose(polygon.origin[2], 0.4 if front_to_back else 0.2, atol=1e-6)
    assert (scene_only(view.frame)[80, 60:200:40, 2] == 255).tolist() == columns


def test_cut_edges_are_drawn_where_panes_cross(crossed):
    assert (picture(crossed, (64, 64), cuts=True)[20, :, 1] > 0).nonzero()[0].tolist() == [30, 31, 32, 33]


def test_order_colours_run_from_far_to_near(model):
    for step in range(-20, 21):
        model.square(model.paint(0, 0, 0, 0.5), {"translation": [step / 21, 0, step / 50], "scale": [0.024, 1, 1]})
    reds = model.picture((41, 41), order_colors=True, legend=False)[20, 2:-2:4, 0]
    assert (np.diff(reds) > 0).all()


def test_a_pixels_layers_are_listed_as_drawn(crossed):
    document = Document(crossed, Jobs(wait=True))

    def layers(x, mode):
        found = view_of(document, probe=(x, 0.45), transparency=mode, **HEAD_ON).order.layers
        return [(layer.node, layer.out_of_order) for layer in found]

    for mode in ("bsp", "peel"):
        assert (layers(0.4, mode), layers(0.6, mode)) == ([(1, False), (0, False)], [(0, False), (1, False)])
    assert (layers(0.4, "object"), layers(0.01, "bsp")) == ([(0, False), (1, True)], [])


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(
    "camera",
    [
        {"eye": (12, 4, 6), "target": (4, 3, 0)},
        {"eye": (-1.5, 2.3, 0.8), "target": (3, 2, 1), "fov": 80},
        {"eye": (-9, 1, 9), "target": (-3, 2, 0), "orthographic": True},
    ],
)
def test_culling_skips_much_and_never_changes_the_picture(ferry, camera, samples):
    frozen = view_of(ferry, samples=samples, frozen_eye=camera["eye"], frozen_target=camera["target"], **camera)
    whole = view_of(ferry, samples=samples, painter=1, **camera)
    assert frozen.order.progress.drawn < 0.7 * whole.order.progress.drawn
    assert_array_equal(scene_only(replace(frozen.frame, camera=whole.frame.camera)), scene_only(whole.frame))


@pytest.mark.parametrize(
    ("wall", "hides"), [(culling.TWO_SIDED, True), (culling.ONE_SIDED, False), (culling.SEE_THROUGH, False)]
)
def test_only_what_is_opaque_from_that_side_hides(wall, hides):
    behind, ui_jobs = truth.sphere(4) * 0.3 - (0, 0, 3), truth.sphere(4) + (40, 0, -3)
    tree = viewer.build("bsp", np.concatenate([truth.pane()[:, ::-1] * 5, behind, ui_jobs]), "input")
    camera = Camera(np.array([0, 0, 4.0]), np.zeros(3), Y_UP, near=0.1)
    solidity = np.where(np.arange(len(tree.triangles)) < 2, wall, culling.SEE_THROUGH).astype(np.int8)
    fates = culling.cull(tree, solidity, camera.viewpoint, camera.eye, camera.projection(1), (50, 50)).polygon_fates
    assert set(fates[(tree.items >= 2) & (tree.items < 2 + len(behind))]) == {culling.HIDDEN if hides else culling.KEPT}
    assert culling.KEPT not in fates[tree.items >= 2 + len(behind)] or not hides


def test_a_walker_climbs_a_ramp_and_is_stopped_by_a_wall():
    ramp = truth.pane()[:, :, [0, 2, 1]] * 10
    ramp[:, :, 1] = 0.2 * ramp[:, :, 0]
    tree = viewer.build("bsp", np.concatenate([ramp, truth.pane()[:, :, [2, 0, 1]] * 10 + (5, 0, 0)]))
    camera = Camera(np.array([0, 3.0, 0]), np.array([1, 3.0, 0]), Y_UP)
    for _ in range(100):
        camera = walked(tree, camera, camera.moved(0.02, 0, 0.1), 1.5)
    assert_allclose(camera.eye, [5 - 0.27, 0.2 * 4.73 + 1.5, 2], atol=0.02)
