"""Camera undo, the standard views, the way back, the flying speed and the command palette."""

import numpy as np
import pytest
from imgui_bundle import imgui
from support.user import user_of

from viewer.settings.view_state import SETTINGS
from viewer.ui import commands, palette
from viewer.ui.input_queue import Modifiers

Key = imgui.Key
FRONT = {"eye": (0, 0, 6), "target": (0, 0, 0)}


@pytest.fixture
def scene(model):
    model.square(model.paint(1, 0, 0))
    return model.load()


def turn_wheel(user, notches):
    user.queue.add_wheel(0, notches)
    user.wait()


def test_each_gesture_is_one_step_of_undo_and_redo(scene):
    with user_of(scene, **FRONT) as user:
        eyes = [user.session.state.eye]
        user.drag((300, 200), (320, 200), (340, 210), (360, 220))
        eyes.append(user.session.state.eye)
        for _ in range(3):
            turn_wheel(user, 1)
        eyes.append(user.session.state.eye)
        user.wait(seconds=1)
        user.press(Key.f)
        eyes.append(user.session.state.eye)
        assert len(set(eyes)) == 4
        for eye in (eyes[2], eyes[1], eyes[0], eyes[0]):
            user.press(Key.backspace)
            assert user.session.state.eye == eye
        for eye in (eyes[1], eyes[2], eyes[3], eyes[3]):
            user.press(Key.backspace, ctrl=True)
            assert user.session.state.eye == eye


def test_a_click_on_an_axis_looks_along_it_and_a_second_from_the_other_side(scene):
    with user_of(scene, axes=True, **FRONT) as user:
        for place, eye in (((85, 52), (6, 0, 0)), ((52, 52), (-6, 0, 0)), ((52, 19), (0, 6, 0))):
            user.wait(seconds=1)
            user.click(place)
            assert user.session.state.eye == pytest.approx(eye)
        assert user.session.state.selection is None


@pytest.mark.parametrize("away", [{"eye": (0, 0, 6), "target": (0, 0, 9)}, {"eye": (0, 0, 1e4), "target": (0, 0, 0)}])
def test_a_scene_that_cannot_be_seen_is_offered_back(scene, away):
    with user_of(scene, **away) as user:
        user.click(user.find("Show the scene").middle)
        places = user.session.camera.on_screen(scene.triangles().reshape(-1, 3), 1.6)
        assert ((places > 0) & (places < 1)).all() and np.ptp(places[:, 1]) > 0.3
        assert "Show the scene" not in [each.label for each in user.controls()]


def test_the_wheel_sets_the_speed_of_flight(scene):
    with user_of(scene, **FRONT) as user:

        def step():
            before = user.session.state.eye[0]
            user.wait()
            return user.session.state.eye[0] - before

        user.move((300, 200))
        user.queue.add_key(Key.d, True, Modifiers())
        user.wait(frames=3)
        usual = step()
        turn_wheel(user, 2)
        assert step() == pytest.approx(usual * 1.25**2)
        assert user.session.state.eye[2] == pytest.approx(6)


def enter(user, text):
    user.wait(frames=3)
    user.queue.add_text(text)
    user.wait(frames=2)
    user.press(Key.enter)


def test_the_palette_runs_commands_and_changes_settings(scene):
    with user_of(scene, **FRONT) as user:
        for typed in (["from the left"], ["channel normals"], ["leaf-colors"], ["exposure", "1.5"]):
            user.press(Key.p, ctrl=True)
            for text in typed:
                enter(user, text)
        state = user.session.state
        assert state.eye == pytest.approx((-6, 0, 0))
        assert (state.channel, state.trees.leaf_colors, state.exposure) == ("normals", True, 1.5)
        assert not state.orthographic  # the letters that were typed ran no command


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [("exposure", "999", "cannot be"), ("camera...", "9", "no camera 9"), ("clip...", "run", "no clip 'run'")],
)
def test_the_palette_stays_open_on_a_bad_value(scene, name, value, problem):
    with user_of(scene, **FRONT) as user:
        user.press(Key.p, ctrl=True)
        before = user.session.state
        enter(user, name)
        enter(user, value)
        assert problem in user.context.memory(palette.Palette).problem
        user.press(Key.escape)
        user.press(Key.x)
        assert user.session.state == before.edit(wireframe=True)


def test_the_palette_finds_every_command_and_setting(scene):
    with user_of(scene) as user:
        menus = commands.menus(user.context)
        entries = list(palette.entries(user.session, menus))
    every_command = [command for menu in menus.values() for command in menu]
    for name in (*SETTINGS, *(command.title for command in every_command)):
        assert palette.search(entries, name), name
    chords = [command.chord for command in every_command if command.chord]
    assert len(chords) == len(set(chords))
