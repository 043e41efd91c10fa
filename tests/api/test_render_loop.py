"""`viewer.render` keeps its work between calls. That must not show in any picture, or keep anything alive."""

import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import truth, wads

import viewer
from viewer.app import geometry
from viewer.app.output.headless import headless_renderer

SIZE = (48, 36)
CHANGES = [
    {},
    {"size": (30, 40)},
    {"samples": 1},
    {"exposure": 1.5},
    {"time": 0.5},
    {"time": 0.9, "tree": "bvh", "overlay": True, "refit": True},
    {"tree": "bvh", "heatmap": "nodes"},
    {"hide": (0,)},
    {"selection": 1},
    {"transparency": "object"},
    {"transparency": "bsp", "bsp_variant": "lazy", "order_colors": True},
    {"triangle_order": "shuffled"},
    {"normals": "smooth"},
    {"shadows": True},
]


@pytest.fixture
def scene(model):
    torus = truth.torus(12, 8).reshape(-1, 3) / 2
    node = model.node(mesh=model.mesh(torus, material=model.material((0.8, 0.5, 0.2))))
    model.animate(node, "translation", [0, 1], [[0, 0, 0], [0.5, 0, 0]])
    model.crossed_panes()
    return model.load()


@pytest.fixture
def layouts(monkeypatch):
    """An entry for each time that a scene's buffers are laid out."""
    made = []
    make_batches = geometry.make_batches
    monkeypatch.setattr(geometry, "make_batches", lambda draw_list: made.append(1) or make_batches(draw_list))
    return made


def test_no_picture_depends_on_the_calls_before_it(scene):
    rng = np.random.default_rng(0)
    views = [
        {"size": SIZE, "eye": rng.normal(size=3) * 2, "target": rng.normal(size=3) / 2} | CHANGES[number]
        for number in np.repeat([*rng.permutation(len(CHANGES)), *rng.permutation(len(CHANGES))], 2)
    ]
    in_a_loop = [viewer.render(scene, **view) for view in views]
    for view, picture in zip(views, in_a_loop, strict=True):
        assert_array_equal(picture, viewer.render(replace(scene), **view), str(view))


def test_the_buffers_are_laid_out_once(scene, layouts):
    for step in range(4):
        viewer.render(scene, (20 + step, 20), eye=(step, 1, 3), exposure=step // 2)
    assert len(layouts) == 1


def test_a_file_that_was_written_again_is_read_again(scene):
    for color in ((255, 0, 0), (0, 0, 255)):
        Path("sky.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([*color, 128]) * 8)
        corner = viewer.render(scene, SIZE, environment="sky.hdr", show_environment=True)[0, 0]
        assert corner.argmax() == np.argmax(color)


def test_a_bad_setting_spoils_no_later_picture(scene):
    before = viewer.render(scene, SIZE)
    with pytest.raises(viewer.SettingError):
        viewer.render(scene, SIZE, selection=99)
    assert_array_equal(viewer.render(scene, SIZE), before)


@pytest.mark.parametrize("is_level", [False, True])
def test_a_scene_is_freed_as_soon_as_it_is_dropped(model, is_level):
    model.crossed_panes()
    scene = viewer.load(wads.write({"MAP01": wads.two_rooms()})) if is_level else model.load()
    viewer.render(scene, SIZE, transparency="object")
    alive = [weakref.ref(scene), weakref.ref(scene.draw_list())]
    del scene
    assert [each() for each in alive] == [None, None]


def test_only_the_last_scene_keeps_its_buffers(scene, layouts):
    for each in (scene, replace(scene), scene):
        viewer.render(each, SIZE)
    assert len(layouts) == 3


def test_threads_can_draw_one_scene(scene):
    def draw(time):
        return viewer.render(scene, SIZE, time=time)

    times = np.linspace(0, 1, 12)
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(draw, times)), [draw(time) for time in times])


def test_face_colors_follow_a_change_in_how_depth_is_written(scene, monkeypatch):
    """Without clip control, the shaders change when the eye comes near the scene."""
    with headless_renderer() as renderer:
        monkeypatch.setattr(renderer.device.gl, "has_clip_control", False)
    view = {"size": SIZE, "overlay": True, "leaf_colors": True, "target": (0, 0, 0)}
    viewer.render(scene, eye=(0, 0, 40), **view)
    near = viewer.render(scene, eye=(0, 0.5, 1), **view)
    assert_array_equal(near, viewer.render(replace(scene), eye=(0, 0.5, 1), **view))
