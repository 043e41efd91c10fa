"""Setting up steps in the window: the side panel's controls, the sketch pad's report, and choosing files."""

from unittest import mock

import numpy as np
import pytest
from imgui_bundle import imgui
from support.user import user_of

import viewer
from viewer.formats.registry import open_scene
from viewer.settings.pins import parse_pins
from viewer.ui.panels.present import side_panel
from viewer.ui.widgets.file_dialog import FileDialog

Key = imgui.Key


@pytest.fixture
def author(model):
    model.square(model.material((0, 1, 0), unlit=True))
    scene = open_scene(model.glb())
    with user_of(scene, "Present", panels=True, size=(900, 700), eye=(0, 0, 6), target=(0, 0, 0)) as user:
        yield user


def test_setting_up_the_next_step_leaves_the_current_one_alone(author):
    script = author.context.player.script
    author.press(Key.b, ctrl=True)
    as_bookmarked = script.text
    for label in ("Show##Present", "Code, formulas and pins", "Show the running code", "Pin a label"):
        author.click(author.find(label).middle)
    author.click((200, 350))
    author.click(author.find("##listing").middle)
    author.press(Key.x, "x")
    author.click(author.find("Tour##Present").middle)
    assert script.text == as_bookmarked

    author.click(next(each for each in author.controls() if each.label.endswith("Bookmark")).middle)
    first, second = (step.state(0.0, {}).presentation for step in script.tour.steps)
    assert (first.code, first.listing, first.pins) == (False, "", "")
    assert (second.code, second.listing, len(parse_pins(second.pins))) == (True, "x", 1)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_a_pins_place_is_short_and_within_a_pixel_at_any_scale(author, scale):
    author.session.edit(eye=(0, 0, 6 * scale), target=(0, 0, 0))
    author.wait(frames=2)
    point = np.array([0.123456789, -0.87654321, 0.5]) * scale
    numbers = side_panel._short_place(point, author.session.camera).split(",")
    assert [float(number) for number in numbers] == pytest.approx(point, abs=6 * scale / 2000)
    assert all(len(number.lstrip("-0.")) <= 4 for number in numbers)


@pytest.mark.parametrize("by_enter", [True, False])
def test_a_clicked_file_is_taken_by_enter_or_by_a_second_click(author, tmp_path, by_enter):
    folder = tmp_path / "sketches"
    folder.mkdir()
    (folder / "walls.glb").touch()
    chosen = mock.Mock()
    author.context.dialog = FileDialog("Open", (".glb",), folder, chosen)
    author.wait(frames=4)
    row = next(each for each in author.controls() if each.kind == "selectable" and "entries" in each.window)
    author.click(row.middle)
    chosen.assert_not_called()
    if by_enter:
        author.press(Key.enter)
    else:
        author.click(row.middle)
    chosen.assert_called_once_with(folder / "walls.glb")


def test_a_stepped_ray_is_reported_after_a_split_has_been_chosen():
    sketch = "wall A 4,6 12,6\nwall B 5,2 7,3\nray 8,1 8,3\nsplit B"
    with mock.patch("viewer.views.sketch.footer.Footer.report_ray") as report_ray:
        viewer.render(sketch=sketch, tree="bsp", size=(160, 90))
        report_ray.assert_not_called()
        viewer.render(sketch=sketch, tree="bsp", step=1, size=(160, 90))
        report_ray.assert_called()
