"""Cameras, picking, batching, overlays and heatmaps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import truth
from support.models import HEAD_ON, SQUARE, SQUARE_FACES, picture

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.base.srgb import to_linear
from viewer.jobs.scheduler import Jobs
from viewer.rendering.hud import colormaps
from viewer.settings.view_state import ViewState


def view_of(scene, size=(64, 48), **settings):
    return Document(scene, Jobs(wait=True)).view(ViewState().edit(**settings), size)


def on_screen(camera, points, aspect=1.5):
    clip = np.column_stack([points - camera.eye, np.ones(len(points))]) @ camera.projection(aspect)
    return clip[:, :3] / clip[:, 3:]


def test_looking_straight_down_works(model):
    model.node(mesh=model.mesh(SQUARE[:, [0, 2, 1]], SQUARE_FACES, material=model.paint(1, 1, 1)))
    assert model.middle(eye=(0, 3, 0), orthographic=False) == [255] * 3


def test_picking_finds_the_node_and_point_in_the_pose_on_screen(model):
    back = model.square(model.paint(1, 0, 0))
    front = model.square(model.paint(0, 1, 0, 0.5), {"scale": [0.25] * 3})
    model.square(model.paint(0, 0, 1, 0, alphaMode="MASK"), {"translation": [0, 0, 0.8]})
    model.animate(front, "translation", [0, 1], [[-0.5, 0, 0.5], [0.5, 0, 0.5]])
    with headless_renderer() as renderer:
        for time, node, z in ((0, back, 0), (1, front, 0.5)):
            frame = view_of(model.load(), (64, 64), time=time, **HEAD_ON).frame
            picked = renderer.pick(frame, 0.5, 0.1)
            assert picked.node == node
            assert_allclose(picked.point, [0.5, 0.1, z], atol=1e-5)
        assert renderer.pick(view_of(model.load(), eye=(0, 0, 50), target=(0, 0, 0)).frame, 0.9, 0.9) is None


def test_draw_calls_follow_materials_and_not_nodes(model):
    materials = [model.paint(1, 0, 0), model.paint(0, 1, 0), model.paint(0, 0, 1, 0.5), model.paint(1, 1, 0, 0.5)]
    for number in range(400):
        model.square(materials[number % 4], {"translation": [number % 20 * 2, number // 20 * 2, 0]})
    with headless_renderer() as renderer:
        renderer.draw(view_of(model.load()).frame)
        assert renderer.device.draw_calls == 3
    close = {"eye": (20, 20, 4), "target": (20, 20, 0)}  # most are culled, and the rest must stay where they are
    assert model.picture(**close)[8, [4, 8, 12]].tolist() == [[0, 255, 0], [0, 0, 188], [188, 188, 0]]


@pytest.mark.parametrize("kind", ["bvh", "kd", "bsp"])
@pytest.mark.parametrize("orthographic", [False, True])
def test_a_heatmap_shows_the_counts_of_each_pixels_ray(kind, orthographic):
    scene, camera = viewer.Scene.from_triangles(truth.torus()), {"eye": (1, 2, 4), "target": (0, 0, 0), "fov": 40}
    settings = {"tree": kind, "heatmap": "tests", "orthographic": orthographic, "legend": False, **camera}
    heatmap = view_of(scene, **settings).heatmap
    hits = viewer.build(kind, scene).intersect(*truth.pixel_rays(size=(64, 48), orthographic=orthographic, **camera))
    assert_array_equal(heatmap.heats[0].nodes.ravel(), hits.nodes)
    assert_array_equal(heatmap.heats[0].tests.ravel(), hits.tests)
    assert_allclose(
        picture(scene, (64, 48), **settings),
        255 * colormaps.sample(colormaps.HEAT, heatmap.heats[0].tests / heatmap.top),
        atol=1,
    )


def test_the_heat_scale_rises_in_lightness():
    lightness = to_linear(colormaps.sample(colormaps.HEAT, np.linspace(0, 1, 40))) @ (0.2126, 0.7152, 0.0722)
    assert (np.diff(lightness) > 0).all()


def test_an_overlay_draws_the_boxes_of_the_chosen_levels_in_their_colour():
    tree = viewer.build("bvh", [truth.pane()[0] * 0.25 + (x, 0, 0) for x in (-0.5, 0.5)], leaf_size=1)

    def outlined(depth):
        seen = picture(tree, (80, 80), depth=depth, legend=False)
        return (np.abs(seen - 255 * colormaps.DEPTH[0]).max(axis=2) < 30)[40].nonzero()[0].tolist()

    assert outlined((0, 0)) == [9, 10, 69, 70]
    assert outlined((1, 1)) == [9, 10, 29, 30, 49, 50, 69, 70]


@pytest.mark.parametrize("kind", ["bvh", "kd", "bsp"])
def test_the_default_overlay_of_a_large_scene_is_no_thicket(kind):
    tree = viewer.build(kind, truth.torus(400, 250))
    plain, overlaid = (viewer.render(tree, (640, 480), overlay=on, legend=False).astype(int) for on in (False, True))
    vivid = np.ptp(overlaid, axis=2) > 90
    assert not (np.ptp(plain, axis=2) > 90).any()
    assert 0.005 < vivid.mean() < 0.1


def test_the_transparent_scope_shows_the_tree_that_does_the_ordering():
    view = view_of(viewer.load(), tree="bsp", scope="transparent", overlay=True)
    assert_array_equal(view.tree.value.nodes, view.transparency.bsp.tree.nodes)
    assert_array_equal(view.tree.value.planes, view.transparency.bsp.tree.planes)


@pytest.mark.parametrize(
    ("settings", "method"), [({"tree": "bsp"}, "axis"), ({"tree": "bsp", "method": "cost"}, "cost"), ({}, "sah")]
)
def test_the_method_named_is_the_one_that_built_the_tree(settings, method):
    view = view_of(viewer.Scene.from_triangles(truth.torus()), overlay=True, planes="axis", **settings)
    assert view.frame.state.tree_method == view.tree.value.method == method
