import json
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from support.models import Model, srgb
from support.screen import PATIENCE, SIZE, Window, amount, start_display, where

from viewer.rendering.hud.colormaps import DEPTH, HEAT

pytestmark = pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
RED_OVER_BLUE, BLUE_OVER_RED = srgb([0.5, 0, 0.25]), srgb([0.25, 0, 0.5])
ROOT_LEVEL, ERROR_TEXT = np.rint(255 * DEPTH[0]), (0xFF, 0x80, 0x78)
TICK = (0xE9, 0xB3, 0x5C)
FRONT = ["--eye", "0,0,6", "--target", "0,0,0", "--background", "000000"]
MIDDLE = (SIZE[0] // 2, SIZE[1] // 2)


@pytest.fixture(scope="module")
def display():
    server, name = start_display()
    yield name
    server.terminate()
    server.wait()


@pytest.fixture
def open_window(display):
    windows = []
    yield lambda *arguments: windows.append(Window(display, *arguments)) or windows[-1]
    for window in windows:
        window.process.kill()
        window.process.communicate()


@pytest.fixture
def card(model):
    """Red in front and green behind."""
    model.square(model.material((1, 0, 0), unlit=True))
    model.square(model.material((0, 1, 0), unlit=True), {"rotation": [0, 1, 0, 0]})
    return model.glb()


def showing(color, least=5000):
    return lambda pixels: amount(pixels, color) > least


def test_orbit_pan_zoom_fly_and_frame(open_window, card):
    window = open_window(card, *FRONT)
    start = window.until(showing(RED))
    size, column = amount(start, RED), where(start, RED)[1].mean()

    window.drag(MIDDLE, (MIDDLE[0] + 50, MIDDLE[1]), button=3)
    panned = window.until(lambda seen: abs(where(seen, RED)[1].mean() - column - 50) < 2)
    rows, columns = where(panned, RED)
    window.do("mousemove", columns.min() + 2, rows.min() + 2, "click", "--repeat", 3, 5)
    zoomed = window.until(lambda seen: abs(amount(seen, RED) / size - 0.85**6) < 0.02)
    assert abs(where(zoomed, RED)[1].min() - columns.min()) <= 2  # the corner under the cursor stayed there

    window.do("keydown", "s")
    window.until(lambda seen: amount(seen, RED) < 0.2 * size)
    window.do("keyup", "s", "key", "f")
    window.until(showing(RED, size))
    window.drag((280, 300), (780, 300))
    assert amount(window.until(showing(GREEN)), RED) == 0
    window.quit()


def test_the_key_and_the_checkbox_toggle_bsp_order(open_window, model):
    model.crossed_panes()
    window = open_window(model.glb(), *FRONT)

    def crossing(pixels):
        return min(amount(pixels, RED_OVER_BLUE), amount(pixels, BLUE_OVER_RED)) > 20_000

    rows, columns = where(window.until(crossing)[400:660, 700:], TICK)
    window.do("key", "b")
    window.until(lambda seen: amount(seen, BLUE_OVER_RED) > 50_000 and not amount(seen, RED_OVER_BLUE))
    window.click(700 + int(columns.mean()), 400 + int(rows.mean()))
    window.until(crossing)
    window.quit()


def test_overlays_and_heatmaps(open_window):
    window = open_window("--no-legend", "--tree", "tlas")  # the kind before the kd-tree
    assert amount(window.until(lambda seen: seen[300:400, 450:650].std() > 30), ROOT_LEVEL) < 50
    window.do("key", "o")
    seen = window.until(showing(ROOT_LEVEL, 500))
    for _ in ("kd", "bsp"):
        window.do("key", "t")
        earlier = set(zip(*where(seen, ROOT_LEVEL), strict=True))
        seen = window.until(lambda now: len(set(zip(*where(now, ROOT_LEVEL), strict=True)) - earlier) > 300)
    window.do("key", "o", "h")
    still = window.until(showing((0, 0, 4), 50_000))
    window.do("mousemove", *MIDDLE, "mousedown", 1, "mousemove", 700, 420)
    window.until(lambda seen: showing((0, 0, 4))(seen) and (np.abs(seen - still).max(axis=2) > 40).sum() > 10_000)
    window.do("mouseup", 1)
    window.quit()


def test_clicking_selects_and_escape_lets_go(open_window, card):
    window = open_window(card, *FRONT)
    window.until(showing(RED))
    window.click(*MIDDLE)
    selected = window.until(lambda seen: not amount(seen, RED))
    assert amount(selected[:, :250], (0x5A, 0x48, 0x28)) > 1000  # its row in the outliner is lit
    window.do("key", "Escape")
    window.until(showing(RED))
    window.quit()


def test_a_bad_file_leaves_the_scene_and_a_good_one_replaces_it(open_window, card, tmp_path):
    other = Model(tmp_path)
    other.square(other.paint(0, 0, 1))
    other.glb("other##1.glb")
    (tmp_path / "bad.glb").write_bytes(card.read_bytes()[:99])
    window = open_window(card, *FRONT)
    window.until(showing(RED))

    def choose(name):
        window.do("key", "ctrl+o", "type", name)
        window.do("key", "Return")

    choose("bad.glb")
    window.until(lambda seen: amount(seen, ERROR_TEXT, 30) > 100 and showing(RED)(seen))
    choose("other##1.glb")
    assert amount(window.until(showing(BLUE)), ERROR_TEXT, 30) == 0
    window.do("key", "F12", "2")
    window.until(lambda _: list(Path().glob("sapwood-*.png")))
    window.quit()
    assert amount(np.asarray(Image.open(next(Path().glob("sapwood-*.png")))).astype(int), BLUE) > 5000
    settings = json.loads((tmp_path / "config/sapwood/settings.json").read_text())
    assert (settings["recent"], settings["workspace"]) == ([str(tmp_path / "other##1.glb"), str(card)], "Debug")
    assert settings["view"] == {}  # flags are for one run


def test_what_is_done_while_the_window_is_stalled_takes_effect_afterwards(open_window, card, tmp_path):
    window = open_window(card, *FRONT)
    column = where(window.until(showing(RED)), RED)[1].mean()
    window.process.send_signal(signal.SIGSTOP)
    window.do("mousemove", int(column) + 80, MIDDLE[1], "click", "--repeat", 2, 1)
    window.do("key", "ctrl+b", "ctrl+s", "ctrl+a", "type", "Stalled 1")
    window.do("key", "Return", "4", "1")
    window.process.send_signal(signal.SIGCONT)
    window.until(lambda seen: showing(RED)(seen) and abs(where(seen, RED)[1].mean() - (column - 80)) < 3)
    window.quit()
    tour = (tmp_path / "Stalled 1.toml").read_text()
    assert tour.count("[[step]]") == 1
    assert "transparency" not in tour  # which B without Ctrl would change


def test_playing_moves_the_scene(open_window, model):
    node = model.square(model.paint(1, 0, 0), {"scale": [0.3] * 3})
    model.animate(node, "translation", [0, 0.2, 600], [[0, 0, 0], [1, 0, 0], [1, 0, 0]])
    window = open_window(model.glb(), *FRONT)
    column = where(window.until(showing(RED)), RED)[1].mean()
    window.do("key", "space")
    window.until(lambda seen: where(seen, RED)[1].mean() > column + 140)
    window.quit()


def test_a_bad_file_on_the_command_line_gets_one_line(open_window):
    window = open_window("absent.glb")
    assert window.process.communicate(timeout=PATIENCE)[1] == "sapwood: absent.glb: No such file or directory\n"
    assert window.process.returncode == 1


def test_the_wipe_can_be_dragged_and_wrong_pixels_marked(open_window, model):
    model.crossed_panes()
    window = open_window(model.glb(), *FRONT)
    right = amount(window.until(showing(RED_OVER_BLUE)), RED_OVER_BLUE)
    window.do("key", "v")
    line = int(np.median(where(window.until(showing((240, 240, 240), 1000)), (240, 240, 240), 0)[1]))
    window.drag((line, 620), (line - 75, 620))
    window.until(lambda seen: 0.2 * right < amount(seen, RED_OVER_BLUE) < 0.6 * right)
    window.do("key", "b", "m")
    window.until(showing((255, 40, 120), 0.9 * right))
    window.quit()


def test_a_walker_cannot_pass_a_wall(open_window, card):
    window = open_window(card, *FRONT, "--walk", 1)
    window.until(showing(RED))
    window.do("keydown", "shift", "keydown", "w")
    filled = amount(window.until(showing(RED, 300_000)), RED)
    window.do("sleep", 1, "keyup", "w", "keyup", "shift")
    assert amount(window.pixels(), RED) >= filled
    window.quit()


def test_a_talk_is_given_with_a_clicker_and_a_bookmark_survives_quitting(open_window, card, tmp_path):
    steps = "[[step]]\neye = [0, 0, 6]\n[[step]]\neye = [0, 0, -6]\n"
    (tmp_path / "talk.toml").write_text(f"version = 1\n[defaults]\nfile = '{card.name}'\nseconds = 600\n{steps}")
    window = open_window("talk.toml")
    window.until(showing(RED))
    window.do("key", "F5")
    window.until(lambda seen: showing(RED)(seen) and abs(where(seen, RED)[1].mean() - MIDDLE[0]) < 2)
    window.do("key", "Next")
    window.until(showing(GREEN, 50_000))
    window.do("key", "Left")
    window.until(showing(RED, 50_000))
    window.do("key", "Escape")
    window.until(lambda seen: showing(RED)(seen) and where(seen, RED)[1].mean() < MIDDLE[0] - 100)
    window.do("key", "ctrl+b", "ctrl+q")
    said = window.process.communicate(timeout=PATIENCE)[1]
    (draft,) = (tmp_path / "data/sapwood/unsaved").iterdir()
    assert str(draft) in said
    assert draft.read_text().count("[[step]]") == 3


def test_it_sleeps_when_idle_survives_shrinking_and_quits_cleanly_on_ctrl_c(open_window, card, tmp_path):
    (settings := tmp_path / "config/sapwood/settings.json").parent.mkdir(parents=True)
    settings.write_text(
        json.dumps({"layout": "[Docking][Data]\nDockSpace ID=0x1 Split=X\n  DockNode ID=0x2 Parent=0x9\n"})
    )
    window = open_window(card, *FRONT)
    window.until(showing(RED))
    for size in ((1, 1), (40, 700), (1100, 30), SIZE):
        window.do("search", "--name", "Sapwood", "windowsize", *size, "sleep", 0.3)
    window.until(showing(RED, 50_000))
    process = psutil.Process(window.process.pid)
    window.until(lambda _: not process.children() and process.cpu_percent(1) < 3)
    window.do("key", "o", "key", "h")
    window.process.send_signal(signal.SIGINT)
    assert window.process.communicate(timeout=PATIENCE)[1].strip() == ""
    assert window.process.returncode == 130
    assert json.loads(settings.read_text())["recent"] == [str(card)]


def test_a_window_that_opens_on_a_heatmap_shows_it(open_window, card):
    window = open_window(card, *FRONT, "--heatmap", "nodes", "--heat-max", "1")
    window.until(showing(np.rint(255 * HEAT[-1]), 20_000))
    time.sleep(1)  # the finished frame, which follows the draft, is drawn into other targets
    assert amount(window.pixels(), np.rint(255 * HEAT[-1])) > 20_000


def test_it_compiles_ahead_on_the_first_start_and_its_children_end_with_it(open_window, card, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("SAPWOOD_COMPILE_AHEAD")
    window = open_window(card, *FRONT)
    window.until(showing(RED))
    window.until(lambda _: any(tmp_path.glob("cache/sapwood/kernels/all/*/first-bvh.batch.lock")))
    children = psutil.Process(window.process.pid).children()
    assert children
    window.quit()
    assert not any(child.is_running() for child in children)


def test_it_works_when_the_cache_cannot_be_written(open_window, card, tmp_path, monkeypatch):
    (tmp_path / "not a folder").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "not a folder"))
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")  # or Mesa complains about its own cache
    monkeypatch.delenv("SAPWOOD_COMPILE_AHEAD")
    window = open_window(card, *FRONT)
    window.until(showing(RED))
    assert not psutil.Process(window.process.pid).children()
    window.quit()
