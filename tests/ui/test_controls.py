"""Every control of every workspace, under the mouse."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
from imgui_bundle import imgui
from support.user import user_of

import viewer
from viewer.base.text import font_for
from viewer.rendering.renderer import read_pixels
from viewer.ui import commands
from viewer.ui.panels.about import ABOUT_PANELS
from viewer.ui.panels.mesh.workspace import PAGES
from viewer.ui.workspaces import PANELS, WORKSPACES

FRONT = {"eye": (0, 0, 6), "target": (0, 0, 0)}
RAY = (0.1, 0.2, 6, 0, 0, -1)
#: Views that bring out the controls which a workspace shows only at times.
BUSY_VIEWS = {
    "Explore": {"selection": 0, "compare": "object", "painter": 0.5},
    "Debug": {"overlay": True, "leaf_size": 1, "node": 1, "ray": RAY, "section": "x", "versus": "bvh:median"},
    "Present": {"overlay": True, "title": "Panes"},
    "Mesh": {"selection": 0},
}


@pytest.fixture
def scene(model):
    model.crossed_panes()
    model.animate(0, "translation", [0, 1], [[0, 0, 0], [1, 0, 0]])
    return model.load()


@contextmanager
def at_the_panels(scene, workspace, **view):
    """On a screen so tall that no panel scrolls. The picture is not drawn, which would only take time."""
    with (
        mock.patch("viewer.app.live_picture.LivePicture.draw"),
        user_of(scene, workspace, panels=True, size=(1000, 1700), **view) as user,
    ):
        yield user


def needs_tooltip(control):
    """A menu or a drop-down list opens to show what it has, and the picture would be hidden by a tooltip."""
    is_container = control.kind in ("begin_menu", "begin_child") or control.label == "picture"
    is_title_bar = control.kind == "begin" and "##" not in control.label
    return not (is_container or is_title_bar or control.window.startswith("##Combo"))


def hover_over(user, controls):
    """Each must show a tooltip, unless it is disabled or something covers it."""
    unexplained = []
    for control in controls:
        user.move(control.middle)
        user.wait(seconds=1, frames=2)  # ImGui finds a conflict in one frame, and reports it in the next
        context = imgui.get_current_context()
        tooltip = imgui.internal.find_window_by_name("##Tooltip_00")
        if context.hovered_id == control.id and needs_tooltip(control) and not (tooltip and tooltip.active):
            unexplained.append(f"{control.kind}({control.label!r}) in {control.window}")
    assert not unexplained, f"no tooltip for {', '.join(unexplained)}"


def try_panel(user, name):
    """Unfold all of it, and hover over each control and each entry of its drop-down lists."""

    def inside():
        return [each for each in user.controls() if each.window.startswith(name)]

    for heading in reversed([each for each in inside() if each.kind == "tree_node_ex"]):
        user.click(heading.middle)
    controls = inside()
    hover_over(user, controls)
    for dropdown in (each for each in controls if each.kind == "begin_combo"):
        user.click(dropdown.middle)
        hover_over(user, [each for each in user.controls() if each.window.startswith("##Combo")])
        user.click(dropdown.middle)


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("name", WORKSPACES)
def test_every_tab_comes_forward_and_every_control_can_be_hovered_over(scene, name, busy):
    with at_the_panels(scene, name, **BUSY_VIEWS[name] if busy else {}) as user:
        if busy:
            user.press(imgui.Key.b, ctrl=True)
        hover_over(user, user.controls())
        workspace = WORKSPACES[name]
        for title in (*workspace.left, *workspace.right, *workspace.bottom):
            window = f"{title}##{name}"
            user.click(user.find(window).middle)
            assert not imgui.internal.find_window_by_name(window).hidden
            try_panel(user, window)


def test_every_page_of_the_meshes_panel_opens_and_can_be_hovered_over(scene):
    with at_the_panels(scene, "Mesh", selection=0) as user:
        for name, page in reversed(PAGES.items()):
            user.click(user.find(name, "button", "Meshes##Mesh").middle)
            for topic, label in page.topics.items():
                user.click(user.find(label, "button", "Meshes##Mesh").middle)
                assert user.session.state.mesh.explain == topic
                try_panel(user, "Meshes##Mesh")


def test_a_control_without_a_tooltip_is_found(scene, monkeypatch):
    monkeypatch.setitem(PANELS, "Rendering", lambda _: imgui.button("Mystery"))
    with at_the_panels(scene, "Explore") as user, pytest.raises(AssertionError, match="no tooltip for button"):
        hover_over(user, [user.find("Mystery")])


def test_every_command_and_panel_says_what_it_is_for(scene):
    with at_the_panels(scene, "Explore") as user:
        assert not [each.title for menu in commands.menus(user.context).values() for each in menu if not each.about]
    assert not PANELS.keys() - ABOUT_PANELS.keys()


def test_every_workspace_is_reached_by_its_tab(scene):
    with at_the_panels(scene, "Explore") as user:
        for name in reversed(WORKSPACES):
            user.click(user.find(name, "button").middle)
            assert user.context.workspace == name


def test_a_click_on_each_menu_item_runs_its_command(scene, monkeypatch):
    ran, real_menus = [], commands.menus

    def noting_menus(context):
        return {
            menu: [each._replace(run=lambda each=each: (ran.append(each.title), each.run())) for each in group]
            for menu, group in real_menus(context).items()
        }

    monkeypatch.setattr(commands, "menus", noting_menus)
    with at_the_panels(scene, "Explore") as user:
        monkeypatch.setattr(user.session, "save_screenshot", lambda: None)
        monkeypatch.setattr(user.session, "open", lambda *_: None)
        first_view = user.session.state
        for menu, group in real_menus(user.context).items():
            for command in group:
                user.click(user.find(menu, "begin_menu").middle)
                user.click(user.find(command.title, "menu_item").middle)
                assert ran == [command.title]
                if user.context.dialog:
                    hover_over(user, [each for each in user.controls() if "##" not in each.window])
                user.press(imgui.Key.escape)  # which closes a dialog or the help, and ends a talk
                user.context.panels_shown, user.session.state = True, first_view
                user.wait(frames=3)
                ran.clear()


def test_a_selection_in_the_tree_is_put_aside_outside_debug(scene):
    with user_of(scene, "Debug", overlay=True, leaf_size=1, **FRONT) as user:
        session, on_the_red_pane = user.session, user.place_of((-0.5, 0.1, 0.3))
        user.click(on_the_red_pane)
        node, triangle = session.state.trees.node, session.state.trees.triangle
        assert None not in (node, triangle)
        user.press(imgui.Key._1)
        assert (session.state.trees.node, session.state.trees.triangle) == (None, None)
        user.wait(seconds=1)
        user.click(on_the_red_pane)
        assert (session.state.selection, session.state.trees.node) == (0, None)
        user.press(imgui.Key._2)
        assert (session.state.trees.node, session.state.trees.triangle) == (node, triangle)
        user.press(imgui.Key._1)
        user.press(imgui.Key.t)
        user.press(imgui.Key._2)
        assert session.state.trees.node is None  # its number would mean another node in this tree


@pytest.mark.parametrize("names", [("玻璃", "墙壁"), ("ガラ", "かべ"), ("유리", "벽돌")])
@pytest.mark.parametrize("of", ["node", "file"])
def test_names_in_chinese_japanese_and_korean_are_drawn_in_their_own_letters(model, names, of):
    if not all(map(font_for, "".join(names))):
        pytest.skip("needs a font for this script")
    node, pictures = model.square(model.paint(1, 0, 0)), []
    for name in names:
        model.json["nodes"][node]["name"] = name if of == "node" else "\U0001f600"
        with user_of(viewer.load(model.glb(f"{name if of == 'file' else 'plain'}.glb")), panels=True) as user:
            user.target = user.session.renderer.device.context.simple_framebuffer(user.size.tolist())
            user.wait()
            pictures.append(read_pixels(user.target)[:, :200].astype(int))
    # As question marks, the two names would look the same.
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 60).sum() > 40
