"""The Python API takes what a NumPy user would hand it, and survives a fork."""

import multiprocessing
import sys

import numpy as np
import pytest
from support.models import TRIANGLE

import viewer
from viewer.ui import window

SIZE = (64, 48)
RAY = (0.2, 0.1, 3.0, 0.0, 0.0, -1.0)


@pytest.fixture
def file(model):
    model.crossed_panes()
    return model.glb()


@pytest.mark.parametrize(
    "arrays",
    [
        {"ray": np.array(RAY)},
        {"ray": np.reshape(RAY, (2, 3))},
        {"ray": (np.array(RAY[:3]), np.array(RAY[3:]))},
        {"reach": np.array(2.5)},
        {"reach": np.array([2.5], np.float32)},
        {"size": np.array(SIZE)},
        {"size": np.array(SIZE, float)},
    ],
)
def test_arrays_draw_what_tuples_do(file, arrays):
    tree, plain = viewer.build("bvh", file), {"size": SIZE, "ray": RAY, "reach": 2.5}
    assert np.array_equal(viewer.render(tree, **plain | arrays), viewer.render(tree, **plain))


def test_the_window_takes_arrays_and_trees_too(file, monkeypatch):
    seen = []

    def run_window(_source, settings, size):
        seen.append((size, viewer.load_tree(settings["versus"]).kind, settings["overlay"]))

    monkeypatch.setattr(window, "run_window", run_window)
    viewer.show(viewer.build("bvh", file), np.array(SIZE), ray=np.array(RAY), versus=viewer.build("grid", file))
    assert seen == [(SIZE, "grid", False)]


@pytest.mark.parametrize(
    "wrong", [{"ray": np.zeros((3, 3))}, {"reach": np.ones(2)}, {"size": np.ones(3)}, {"size": object()}]
)
def test_the_wrong_array_is_a_setting_error(wrong):
    with pytest.raises(viewer.SettingError, match=next(iter(wrong))):
        viewer.render([TRIANGLE], **wrong)


def test_build_takes_a_path_or_a_tree(file):
    triangles = viewer.load(file).triangles()
    for source in (file, str(file)):
        assert np.array_equal(viewer.build("bvh", source).triangles, triangles)
    tree = viewer.build("bvh", triangles + 0.1)  # which float32 cannot hold
    tree.save("tree.npz")
    for source in (tree, "tree.npz"):
        assert np.array_equal(viewer.build("bvh", source, "median").triangles, triangles + 0.1)


def test_a_tree_as_versus_is_drawn_as_its_file_is(file):
    other = viewer.build("bvh", file, leaf_size=1)
    other.save("other.npz")
    pictures = [viewer.render(file, SIZE, overlay=True, versus=each) for each in (other, "other.npz", None)]
    assert np.array_equal(pictures[0], pictures[1])
    assert not np.array_equal(pictures[0], pictures[2])


def test_an_object_is_not_taken_for_text(file):
    with pytest.raises(viewer.SettingError, match="tree cannot be a Tree"):
        viewer.render(file, tree=viewer.build("bvh", file))
    with pytest.raises(viewer.SettingError, match="versus cannot be <Scene"):
        viewer.render(file, versus=viewer.load(file))


def trace_many():
    """Enough triangles and rays to be shared out among the threads."""
    rng = np.random.default_rng(0)
    triangles = rng.random((40_000, 1, 3)) + 0.02 * rng.random((40_000, 3, 3))
    return viewer.build("bvh", triangles).intersect(rng.random((20_000, 3)), [0, 0, 1]).triangle


def in_forked_child(work, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work, arguments).get(timeout=300)


@pytest.mark.skipif(sys.platform != "linux", reason="only there is forking safe at all")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_has_trees_and_is_told_that_it_cannot_draw():
    expected = trace_many()
    viewer.render([TRIANGLE], SIZE)
    assert np.array_equal(in_forked_child(trace_many), expected)
    for draw in (viewer.render, viewer.show):
        with pytest.raises(viewer.SapwoodError, match=r"forked after drawing; use .*spawn"):
            in_forked_child(draw, [TRIANGLE], SIZE)
    assert viewer.render([TRIANGLE], SIZE).std() > 0
