"""A setting that names something that the file lacks is reported. It never stays in the state, or closes the window."""

from pathlib import Path

import numpy as np
import pytest
from imgui_bundle import imgui
from support.user import user_of

import viewer
from viewer.app.document import Document
from viewer.base.errors import SettingError
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.settings.view_state import DEFAULTS, ViewState

UNFIT = {
    "hide": (7,),
    "hide_primitives": ((7, 7),),
    "only_materials": (7,),
    "unhide": (7,),
    "selection": 7,
    "selected_material": 7,
    "moves": ((7, 0, 0, 0),),
    "camera": 7,
    "clip": 7,
    "scene": 7,
    "variant": 7,
}
each_unfit_setting = pytest.mark.parametrize("name", UNFIT)


def one_triangle():
    return Scene.from_triangles(np.eye(3)[None])


@pytest.mark.parametrize("sketch", [None, "example"])
def test_it_is_refused_at_once_even_while_the_sketch_pad_covers_the_scene(sketch):
    with user_of(one_triangle(), size=(96, 64), sketch=sketch) as user:
        session = user.session
        for name, value in UNFIT.items():
            session.message = None
            session.edit(**{name: value})
            assert session.state.get(name) == DEFAULTS[name]
            assert session.message.is_error
            assert "7" in session.message.text
            user.press(imgui.Key.k, ctrl=True)
            user.drag((20, 20), (60, 40))
            user.press(imgui.Key.k, ctrl=True)


@each_unfit_setting
def test_the_sketch_pad_is_not_drawn_with_it(name):
    with pytest.raises(SettingError, match="7"):
        viewer.render(one_triangle(), size=(96, 64), sketch="example", **{name: UNFIT[name]})


def test_it_does_not_come_in_with_another_document():
    with user_of(one_triangle(), size=(96, 64)) as user:
        for name, value in UNFIT.items():
            user.session.show(Document(one_triangle(), Jobs(wait=True)), ViewState().edit(**{name: value}))
            assert user.session.state.get(name) == DEFAULTS[name]
            user.drag((20, 20), (60, 40))


def test_the_window_goes_on_when_the_last_good_view_has_lost_its_file():
    with user_of(one_triangle(), size=(96, 64)) as user:
        viewer.build("bvh", one_triangle()).save("other.npz")
        user.session.edit(versus="other.npz")
        user.wait(frames=2)
        assert user.session.view.versus.value
        Path("other.npz").write_bytes(b"no longer a tree")
        user.wait(frames=3)
        assert user.session.message.is_error
        assert user.session.state.trees.versus is None
