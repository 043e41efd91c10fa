"""Input means the same however slow the frames are, and on a Mac."""

from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest
from imgui_bundle import imgui
from numpy.testing import assert_allclose
from support.user import user_of

from viewer.ui.input_queue import InputQueue, Modifiers

Key = imgui.Key
FRONT = {"eye": (0, 0, 6), "target": (0, 0, 0)}
POINT = (0.5, 0.25, 0)


@pytest.fixture
def user(model):
    model.square(model.paint(1, 0, 0))
    with user_of(model.load(), **FRONT) as user:
        yield user


def random_gestures(user, seed):
    random = np.random.default_rng(seed)
    keys = [Key.x, Key.b, Key.p, Key.k, Key.f, Key.z, Key.escape, Key._1, Key._4]
    for _ in range(25):
        start, end = random.integers((200, 100), (440, 300), (2, 2))
        match random.integers(7):
            case 0:
                user.click(start)
            case 1:
                user.click(start)
                user.click(start)
            case 2:
                user.drag(start, end, button=int(random.integers(3)), shift=random.random() < 0.3)
            case 3:
                user.move(start)
                user.queue.add_wheel(0, 1)
                user.wait()
            case 4:
                user.press(Key.b, ctrl=True)
            case _:
                user.press(keys[random.integers(len(keys))])


@pytest.mark.parametrize("seed", range(3))
def test_gestures_within_one_slow_frame_end_as_they_do_in_quick_frames(model, seed):
    model.crossed_panes()
    scene, outcomes = model.load(), []
    for slow in (False, True):
        with user_of(scene, **FRONT) as user:
            first_view = user.session.state
            with user.stalled() if slow else nullcontext():
                random_gestures(user, seed)
            assert user.session.state != first_view
            outcomes.append((user.session.state, user.context.workspace, len(user.context.player.steps)))
    assert outcomes[0] == outcomes[1]


def test_a_backlog_is_drawn_once(user):
    with mock.patch.object(user.session.live, "draw") as draw, user.stalled():
        for key in (Key.x, Key.b, Key.x, Key.k, Key.x):
            user.press(key)
    assert user.session.state.wireframe
    assert [call.args[0].state for call in draw.call_args_list[:1]] == [user.session.state]


def test_a_double_click_survives_a_slow_frame_between_its_clicks(user):
    place = user.place_of(POINT)
    user.click(place)
    with user.stalled():
        user.click(place)
    assert_allclose(user.session.camera.target, POINT, atol=0.02)
    assert user.session.state.selection is None


def test_two_clicks_well_apart_stay_two_when_frames_are_slow(user):
    place, session = user.place_of(POINT), user.session
    session.frame_ms.append(2000)
    with mock.patch.object(session.live, "draw") as draw:
        user.click(place)
        assert (session.state.selection, draw.called) == (0, False)  # it still listens for a second click
        user.wait(seconds=0.3)
        assert draw.called
    with user.stalled():
        user.click(place)
    assert (session.state.selection, session.camera.target.tolist()) == (0, [0, 0, 0])


def test_a_chord_keeps_its_ctrl_and_a_plain_key_gains_none(user):
    with user.stalled():
        user.press(Key.b, ctrl=True)
        user.press(Key.z)
        user.press(Key.b, ctrl=True)
    assert (user.session.state.ordering.transparency, len(user.context.player.steps)) == ("auto", 2)
    assert user.session.state.frozen_eye is not None


def test_a_drag_that_comes_back_is_no_click(user):
    place = user.place_of(POINT)
    with user.stalled():
        user.drag(place, place + (50, 0), place)
    assert user.session.state.selection is None


def test_typing_goes_to_the_dialog_just_opened_and_the_next_key_to_the_window(user, tmp_path):
    with mock.patch.object(user.session, "open") as opened, user.stalled():
        user.press(Key.o, ctrl=True)
        for letter in "boxx":
            user.press(getattr(Key, letter), letter)
        user.press(Key.backspace)
        user.queue.add_text("城市")  # as an input method sends it, with no key
        user.press(Key.enter)
        user.press(Key._4, "4")
    assert opened.call_args.args[0] == tmp_path / "box城市"
    assert (user.context.workspace, user.session.state.wireframe) == ("Mesh", False)


def test_a_key_repeats_only_while_it_is_really_held(user):
    with mock.patch("viewer.ui.tree_actions.take_steps") as step:
        with user.stalled():
            user.queue.add_key(Key.equal, True, Modifiers())
            user.move((5, 5))
        with user.stalled():
            user.move((9, 9))
            user.queue.add_key(Key.equal, False, Modifiers())
        assert step.call_count == 1
        user.queue.add_key(Key.equal, True, Modifiers())
        user.wait(seconds=0.1, frames=10)
        assert step.call_count > 4


@pytest.mark.parametrize("mac", [False, True])
def test_ctrl_drag_looks_around_and_ctrl_chords_work(user, mac):
    imgui.get_io().config_mac_osx_behaviors = mac
    user.drag((300, 200), (380, 200), ctrl=True)
    assert user.session.camera.eye.tolist() == [0, 0, 6]
    assert abs(user.session.camera.target[0]) > 0.5
    assert not imgui.is_any_mouse_down()
    user.press(Key.b, ctrl=True)
    assert len(user.context.player.steps) == 1


def test_a_wait_that_seems_short_is_not_taken_for_input(monkeypatch):
    """Windows' clocks tick every 15.6 ms, so a wait that ran its full time can seem to have been cut short."""
    from viewer.ui import listener

    glfw = mock.Mock(**{"window_should_close.return_value": False, "get_cursor_pos.return_value": (0, 0)})
    monkeypatch.setattr(listener, "glfw", glfw)
    waiting = listener.Listener(None)
    waiting.queue = InputQueue()
    assert not waiting.listen(patience=0.5)
    glfw.wait_events_timeout.side_effect = lambda _: waiting.wake()
    assert waiting.listen(patience=0.5)


def test_the_ways_of_examining_an_order_replace_each_other(user):
    def shown():
        ordering = user.session.state.ordering
        return [name for name in ("compare", "difference", "layers") if getattr(ordering, name)]

    user.press(Key.v)
    user.press(Key.l, ctrl=True)
    assert shown() == ["layers"]
    user.press(Key.m)
    assert shown() == ["difference"]
    user.press(Key.l, ctrl=True)
    user.press(Key.v)
    assert shown() == ["compare"]
