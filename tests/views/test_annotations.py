"""Captions, labels, themes, transparent stills and copied commands."""

import os
import shlex
import subprocess

import numpy as np
import pytest
from support.models import srgb

from viewer.app.view_to_flags import command_for
from viewer.base.text import Font, font_for
from viewer.cli.main import render as render_command
from viewer.cli.options import given
from viewer.formats.registry import DEMO
from viewer.settings.view_state import SETTINGS, ViewState


@pytest.mark.skipif(os.name == "nt", reason="POSIX quoting")
def test_a_copied_command_gives_back_the_view(tmp_path):
    path = tmp_path / "-it's $(a) `file`; *.glb"
    view = {"eye": (-1.5, 2, 1e-3), "target": (0, 0, 0), "depth": (1, 3), "legend": False, "overlay": True}
    view |= {"title": "--help", "caption": 'a\n"$HOME" !', "moves": [(1, 0, -2, 0.5), (2, 1, 1, 1)], "sliver": 1e-7}
    state = ViewState().edit(**view, ray=(0, 0, 9, 0, 0, -1), scene="a b")
    echo = f"sapwood() {{ printf '%s\\0' \"$@\"; }}; {command_for(path, state, (30, 20))}"
    words = subprocess.check_output(["sh", "-c", echo], text=True).split("\0")[:-1]
    assert shlex.split(command_for(DEMO, ViewState(), (1, 1))) == [
        "sapwood",
        "render",
        "-o",
        "view.png",
        "--size",
        "1x1",
    ]
    parsed = render_command.make_context("render", words[1:]).params
    assert (parsed["file"], parsed["size"]) == (path, (30, 20))
    assert ViewState().edit(**given({name: parsed[name] for name in SETTINGS})) == state


def test_a_transparent_background_lays_over_black_and_white_as_drawn(model):
    model.square(model.paint(1, 0, 0), {"scale": [0.3] * 3, "translation": [-0.5, 0, 0]})
    model.square(model.paint(0.5, 0.5, 0.5, 0.5), {"scale": [0.3] * 3, "translation": [0.5, 0, 0]})
    cut_out = model.picture(alpha=True, background="336699")
    assert cut_out[8, [0, 4]].tolist() == [[0, 0, 0, 0], [255, 0, 0, 255]]
    *color, alpha = cut_out[8, 12]
    for behind in (0, 1):
        assert np.allclose(np.array(color) * alpha / 255 + behind * (255 - alpha), srgb(0.25 + behind / 2), atol=2)


def test_captions_and_legends_follow_the_theme_and_keep_apart(model):
    model.square(model.paint(1, 0, 0), {"scale": [0.01] * 3})
    for background, bright_ink in (("000000", True), ("ffffff", False)):
        view = {"background": background, "present": True, "title": "Title", "caption": "Words " * 30}
        plain = model.picture((640, 360), **view)
        band = plain[-50:].mean(axis=2)
        assert (np.median(band) < 40, np.ptp(band) > 180) == (bright_ink, True)
        with_legend = model.picture((640, 360), overlay=True, **view)
        assert (with_legend[-50:] == plain[-50:]).all()
        assert np.abs(with_legend[:-60, :200] - plain[:-60, :200]).max() > 150


def test_a_label_stands_on_its_node(model):
    model.square(model.paint(0, 0, 0), {"name": "Tag", "scale": [0.1] * 3, "translation": [0.5, 0.4, 0]})
    rows, columns = np.nonzero(model.picture((400, 400), labels="Tag").any(axis=2))
    assert np.allclose([rows.max(), (columns.min() + columns.max()) / 2], [96, 300], atol=2)


@pytest.mark.skipif(not font_for("树"), reason="needs a font with Chinese")
def test_chinese_is_drawn_and_wrapped_between_characters(model):
    text, face = "先画远的一侧\uff0c再画近的一侧。" * 3, Font(20)
    lines = face.wrapped(text, 125)
    assert "".join(lines) == text
    assert all(80 <= face.width(line) <= 125 and line[0] not in "\uff0c。" for line in lines[:-1])
    model.square(model.paint(0, 0, 0))
    one, other = (model.picture((800, 450), caption=each) for each in "树林")
    assert np.abs(one - other).max() > 100  # two empty boxes would be alike
