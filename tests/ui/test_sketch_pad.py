"""The sketch pad, worked by mouse and key."""

import tomllib

import numpy as np
import pytest
from imgui_bundle import imgui

import viewer
from tests.support.user import user_of
from viewer.app.sketch_editor import drafts_folder
from viewer.formats.sketch_file import read_sketch, write_sketch
from viewer.scene.model import Scene
from viewer.scene.sketch import Sketch, parse_sketch
from viewer.ui.panels.sketch import pad
from viewer.ui.panels.sketch.tools import Tool
from viewer.views.sketch.pieces import ends_of, fronts_of


@pytest.fixture
def path(tmp_path):
    write_sketch(Sketch(), tmp_path / "walls.glb")
    return tmp_path / "walls.glb"


@pytest.fixture
def user(path):
    with user_of(Scene.from_triangles(np.eye(3)[None]), size=(480, 270), sketch=str(path), tree="bsp") as user:
        yield user


def drag(user, *points, tool=Tool.WALL, **how):
    user.context.memory(pad._Memory).hand.tool = tool
    user.drag(*user.session.view.pad.layout.to_pixels(points), **how)


def corners(user):
    return {figure.name: figure.corners for figure in user.session.view.pad.sketch.figures}


def test_walls_are_drawn_moved_deleted_and_brought_back(user):
    drag(user, (2, 6), (3, 6), (6, 6))
    drag(user, (12, 10), (10, 8), tool=Tool.BOX)
    drawn = {"A": ((2, 6), (6, 6)), "B": ((10, 8), (12, 8), (12, 10), (10, 10))}
    assert corners(user) == drawn
    drag(user, (4, 6), (4, 7), (5, 8))
    drag(user, (7, 8), (7, 11))
    assert corners(user)["A"] == ((3, 8), (7, 11))
    drag(user, (11, 8), button=1)
    assert [piece.name for piece in user.session.view.pad.findings.study.pieces] == ["A"]
    for _ in range(3):
        user.press(imgui.Key.z, ctrl=True)
    assert corners(user) == drawn
    user.press(imgui.Key.y, ctrl=True)
    assert corners(user)["A"] == ((3, 8), (7, 8))


def test_a_shape_faces_outwards_and_a_click_chooses_the_root(user):
    for corner in ((2, 4), (4, 9), (6, 4), (2, 4)):
        drag(user, corner, tool=Tool.SHAPE)
    drag(user, (5, 6.5), tool=Tool.SPLIT)
    pieces = user.session.view.pad.findings.study.pieces
    starts, ends = ends_of(pieces)
    middles = (starts + ends) / 2
    assert (((middles - (4, 6)) * fronts_of(starts, ends)).sum(axis=1) > 0).all()
    assert middles[[piece.node == 0 for piece in pieces]].tolist() == [[5, 6.5]]


def test_unsaved_work_is_in_a_draft_until_it_is_saved(user, path):
    drag(user, (2, 6), (6, 6))
    (draft,) = drafts_folder().iterdir()
    assert read_sketch(draft) == user.session.view.pad.sketch
    user.press(imgui.Key.s, ctrl=True)
    assert read_sketch(path) == user.session.view.pad.sketch
    assert not draft.exists()


def test_a_file_that_changed_meanwhile_is_not_replaced_without_asking(user, path):
    drag(user, (2, 6), (6, 6))
    other = parse_sketch("shape Z 1,1 3,1 2,3")
    write_sketch(other, path)
    user.press(imgui.Key.s, ctrl=True)
    assert read_sketch(path) == other
    assert user.context.dialog


def test_each_recorded_step_keeps_the_walls_as_they_were(path):
    with user_of(viewer.load(), "Present", panels=True, size=(1100, 600), sketch=str(path), tree="bsp") as user:
        bookmark = next(each for each in user.controls() if each.label.endswith("Bookmark"))
        user.click(bookmark.middle)
        editor = pad.editor_of(user.context)
        editor.change(parse_sketch("wall A 2,6 8,6"))
        editor.save(path)
        user.wait(frames=2)
        user.click(bookmark.middle)
        steps = tomllib.loads(user.context.player.script.text)["step"]
    assert [len(parse_sketch(step["sketch"]).walls) for step in steps] == [0, 1]
