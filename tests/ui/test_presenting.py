"""Giving a talk and recording movement, by mouse and key."""

import shutil
import threading
from unittest import mock

import numpy as np
import pytest
from imgui_bundle import imgui
from support.screen import Window, amount, start_display
from support.user import user_of

from viewer.app.tours.script import Script
from viewer.app.tours.tour import parse_tour
from viewer.app.tours.video import Film
from viewer.base.errors import SapwoodError
from viewer.formats.registry import open_scene
from viewer.jobs.scheduler import Jobs
from viewer.ui import commands
from viewer.ui.panels.present import progress
from viewer.ui.panels.present.pen import Pen

Key = imgui.Key
INK = (0xFF, 0x3D, 0x71)
TALK = """version = 1
[defaults]
file = "model.glb"
eye = [0, 0, 6]
target = [0, 0, 0]
ease = 0
[[step]]
title = "Opening"
notes = "Say hello."
[[step]]
title = "The middle part"
exposure = 1
[[step]]
title = "Closing"
"""


@pytest.fixture
def card(model):
    """A green square that slides one unit a second along X, for two seconds."""
    model.square(model.material((0, 1, 0), unlit=True))
    model.animate(0, "translation", [0, 2], [[0, 0, 0], [2, 0, 0]])
    return model.glb()


@pytest.fixture
def talk(card):
    path = card.with_name("talk.toml")
    path.write_text(TALK)
    return path


@pytest.fixture
def speaker(card, talk):
    with user_of(open_scene(card)) as user:
        user.context.open(talk)
        user.wait(frames=8)
        user.press(Key.f5)
        user.wait(frames=3)
        yield user


@pytest.fixture
def author(card):
    with user_of(open_scene(card), "Present", panels=True, size=(900, 700), eye=(0, 0, 6), target=(0, 0, 0)) as user:
        yield user


def test_no_key_has_two_commands(speaker):
    chords = [each.chord for menu in commands.menus(speaker.context).values() for each in menu if each.chord]
    assert len(chords) == len(set(chords))


def test_escape_wipes_ink_and_clears_a_selection_before_it_ends_the_talk(speaker):
    speaker.session.edit(selection=0)
    speaker.press(Key.f9)
    speaker.drag((100, 100), (200, 150))
    speaker.press(Key.escape)
    assert speaker.context.memory(Pen).strokes == []
    assert speaker.session.state.selection == 0
    speaker.press(Key.escape)
    assert speaker.session.state.selection is None
    assert speaker.context.presenting
    speaker.press(Key.escape)
    assert not speaker.context.presenting


def test_the_pen_leaves_the_camera_alone_and_its_ink_goes_with_the_step(speaker):
    before = speaker.session.state
    speaker.press(Key.f9)
    speaker.drag((320, 200), (420, 200), (420, 100))
    assert speaker.context.memory(Pen).strokes == [[(0, 0), (0.25, 0), (0.25, -0.25)]]
    assert speaker.session.state == before
    speaker.press(Key.right_arrow)
    assert speaker.context.memory(Pen).strokes == []


def test_one_key_goes_back_to_the_step_as_written(speaker):
    as_written = speaker.session.state
    speaker.drag((100, 100), (200, 150))
    speaker.press(Key.x)
    assert speaker.session.state.wireframe
    assert speaker.session.state.eye != as_written.eye
    speaker.press(Key._0)
    assert speaker.session.state == as_written


@pytest.mark.parametrize(("typed", "title"), [("3", "Closing"), ("MIDDLE", "The middle part"), ("9", "Opening")])
def test_jumping_by_number_or_title(speaker, typed, title):
    speaker.click(speaker.find("##counter").middle)
    speaker.wait(frames=4)
    speaker.queue.add_text(typed)
    speaker.wait(frames=2)
    speaker.press(Key.enter)
    speaker.wait(frames=2)
    assert speaker.session.state.presentation.title == title


def test_escape_closes_the_list_of_steps_and_nothing_else(speaker):
    speaker.press(Key.j, ctrl=True)
    speaker.wait(frames=4)
    speaker.press(Key.escape)
    speaker.wait(frames=2)
    assert speaker.context.presenting
    speaker.press(Key.right_arrow)
    assert speaker.context.player.current == 1


def test_slow_work_is_named_over_the_picture(speaker):
    finish = threading.Event()
    jobs = speaker.session.ui_jobs = Jobs()
    try:
        with mock.patch.object(progress, "_draw_bar", wraps=progress._draw_bar) as draw_bar:
            for _ in range(5):
                jobs.request("slow", 0, finish.wait, "Thinking")
                speaker.wait(0.2)
    finally:
        finish.set()
    assert [call.args[0] for call in draw_bar.call_args_list] == ["Thinking"] * 2  # but not in its first half second


def test_a_sweep_goes_from_here_to_there_round_the_target(author, tmp_path):
    author.click(author.find("Sweep from here").middle)
    author.session.edit(eye=(0, 0, -6), exposure=2, time=1.5, wireframe=True, title="Behind")
    author.click(author.find("To here").middle)
    path = tmp_path / "made.toml"
    author.context.player.script.save(path)

    (step,) = Script(path).tour.steps
    start, middle, end = (step.state(share, {}) for share in (0, 0.5, 1))
    assert (start.eye, start.exposure, start.time, start.wireframe) == ((0, 0, 6), 0, 0, False)
    assert (end.eye, end.exposure, end.time, end.wireframe) == ((0, 0, -6), 2, 1.5, True)
    assert (middle.exposure, middle.time) == (1, 0.75)
    assert start.presentation.title == "Behind"
    assert step.sweeps.keys() == {"eye", "exposure", "time", "wireframe"}
    distances = [np.linalg.norm(step.state(share, {}).eye) for share in np.linspace(0, 1, 50).tolist()]
    assert distances == pytest.approx([6] * 50, rel=0.01)


def test_notes_are_typed_and_a_sweep_is_removed_in_the_panel(author):
    author.press(Key.f8)
    author.session.edit(exposure=2, wireframe=True)
    author.press(Key.f8)
    player = author.context.player
    author.click(author.find("Notes").middle)
    author.click(author.find("##notes 0").middle)
    author.queue.add_text('Say "hello".')
    author.wait(frames=3)
    assert player.steps[0].notes == 'Say "hello".'
    author.click(author.find("Movement").middle)
    author.click(next(each for each in author.controls() if each.label.endswith("##exposure")).middle)
    assert player.steps[0].sweeps == {"wireframe": [False, True]}


@pytest.mark.parametrize(
    "text",
    [
        "[[step]]\nsweep.exposure = [0, 1]\nseconds = 3\nsweep.orbit = [0, 9]",
        "[[step]]\nsweep = {exposure = [0, 1], orbit = [0, 9]}",
        "[[step]]\n[step.sweep]\nexposure = [0, 1]\norbit = [0, 9]",
        "[defaults]\nsweep.exposure = [0, 1]\nsweep.orbit = [0, 9]\n[[step]]",
    ],
)
def test_sweeps_are_removed_however_they_are_written(tmp_path, text):
    path = tmp_path / "tour.toml"
    path.write_text(f"version = 1\n{text}\n")
    script = Script(path)
    script.remove_sweep(0, "exposure")
    assert (script.tour.steps[0].sweeps, script.tour.steps[0].orbit) == ({}, [0, 9])
    script.put(0, "notes", "Still here.")
    script.remove_sweep(0, "orbit")
    assert not script.tour.steps[0].moves
    assert script.tour.steps[0].notes == "Still here."


def test_a_playing_animation_is_recorded_as_playing(author):
    author.session.playback.speed = 2.0
    author.press(Key.space)
    author.press(Key.b, ctrl=True)
    author.press(Key._0)
    start = author.session.state.time
    author.wait(0.25, frames=30)  # past the end of the step, and several times round the loop
    assert author.session.state.time == pytest.approx((start + 2 * 7.5) % 2)
    author.press(Key.space)
    paused = author.session.state.time
    author.wait(0.25, frames=3)
    assert author.session.state.time == paused


def test_an_animation_that_does_not_loop_is_swept_at_its_own_speed(author):
    author.session.playback.loop = False
    author.press(Key.space)
    author.press(Key.b, ctrl=True)
    (step,) = author.context.player.steps
    times = [step.state(step.progress(step.ease + clock), {}).time for clock in (0, 0.5, 2)]
    assert times == pytest.approx([0, 0.5, 2], abs=0.01)


def test_a_film_loops_the_animation(card):
    def film(keys, fps):
        text = f"version = 1\n[[step]]\nfile = 'model.glb'\neye = [0, 0, 6]\ntarget = [0, 0, 0]\n{keys}"
        return list(Film(parse_tour(text, "tour", card.parent), (48, 32), fps, {}))

    played = film("play = 0.5\ntime = 1\nseconds = 3", 1)
    assert not np.array_equal(played[0], played[1])
    for picture, time in zip(played, (1.5, 0, 0.5), strict=True):
        assert np.array_equal(picture, film(f"time = {time}", None)[0])


@pytest.mark.parametrize("keys", ["notes = 3", "play = -1", "play = 1\nsweep.time = [0, 1]"])
def test_mistakes_name_their_key(tmp_path, keys):
    with pytest.raises(SapwoodError, match=f"step 1: {keys.split()[0]}"):
        parse_tour(f"version = 1\n[[step]]\n{keys}", "tour", tmp_path)


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
def test_the_speakers_window_shows_the_picture_and_its_ink_and_hears_keys(talk):
    def left_of(pixels):  # the speaker's window opens in the top left corner, and has its picture on the left
        return pixels[50:300, :300]

    server, display = start_display()
    window = Window(display, talk)
    try:
        window.until(lambda seen: amount(seen, (0, 255, 0)) > 5000)
        window.do("key", "F5", "key", "F9")
        window.until(lambda seen: amount(seen[:, 620:], (0, 255, 0)) > 1000)
        window.drag((500, 350), (1000, 350))
        window.until(lambda seen: amount(seen, INK) > 1000)
        window.do("key", "F7")
        window.until(lambda seen: amount(left_of(seen), (0, 255, 0)) > 1000 and amount(left_of(seen), INK, 40) > 50)
        window.do("mousemove", 600, 400, "key", "Right")
        window.until(lambda seen: not amount(seen, INK, 40))
        window.do("key", "F7")
        window.until(lambda seen: amount(seen[:, 500:], (0, 255, 0), 20) > 5000)
        window.quit()
    finally:
        window.process.kill()
        window.process.communicate()
        server.terminate()
        server.wait()
