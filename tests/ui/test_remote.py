"""The window that does not block, and pictures in a notebook."""

import io
import shutil
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

import viewer
from tests.support.screen import PATIENCE, start_display

TRIANGLES = np.random.default_rng(0).random((30, 3, 3))


@pytest.fixture
def display(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    server, name = start_display()
    monkeypatch.setenv("DISPLAY", name)
    monkeypatch.setenv("XDG_SESSION_TYPE", "x11")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    yield name
    server.terminate()
    server.wait()


def test_the_handle_changes_and_reads_the_window(display):
    with viewer.show(viewer.build("bvh", TRIANGLES), (900, 600), block=False, eye=(3, 2, 4), node=1) as window:
        assert window.view["eye"] == (3, 2, 4)
        assert window.selection.node == 1
        with pytest.raises(viewer.SettingError, match="fov"):
            window.update(fov=-1)
        with pytest.raises(viewer.SapwoodError, match=r"missing\.glb"):
            window.update("missing.glb")

        window.update(viewer.build("bvh", TRIANGLES[:9]), triangle=2)
        assert window.view["eye"] == (3, 2, 4)
        assert window.selection[:2] == (None, 2)

        window.update(viewer.load(), background="00ff00", overlay=False, eye=(300, 0, 0), transparency="none")
        deadline = time.monotonic() + PATIENCE
        while not (np.asarray(ImageGrab.grab(xdisplay=display))[..., :3] == (0, 255, 0)).all(axis=2).mean() > 0.1:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert window.closed
    with pytest.raises(viewer.SapwoodError, match="the window is closed"):
        window.update(fov=30)


def test_a_window_that_cannot_open_raises_in_the_caller(display):
    with pytest.raises(viewer.SapwoodError, match=r"missing\.glb"):
        viewer.show("missing.glb", block=False)


def test_scenes_and_trees_are_pictures_in_a_notebook():
    for what in (viewer.Scene.from_triangles(TRIANGLES), viewer.build("bvh", TRIANGLES)):
        picture = Image.open(io.BytesIO(what._repr_png_()))
        assert np.array_equal(picture, viewer.render(what, picture.size))
