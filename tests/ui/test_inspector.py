"""Selecting, hiding and measuring by mouse and key."""

import numpy as np
from imgui_bundle import imgui

from tests.support.models import Model
from tests.support.user import user_of
from tests.views.test_inspection import panes
from viewer.scene.graph import compose
from viewer.ui.panels.inspect.inspector import _euler_angles

FRONT = {"eye": (0, 0, 4), "target": (0, 0, 0), "transparency": "object"}


def click(user, place):
    user.click(place)
    user.wait(0.5, frames=2)  # so that the next is no double click


def test_a_click_goes_through_what_is_hidden(tmp_path):
    with user_of(panes(tmp_path).load(), **FRONT) as user:
        found = []
        for _ in range(4):
            click(user, user.place_of((0.3, 0.1, 0)))
            found.append((user.session.state.selection, user.session.state.inspection.selected_primitive))
            user.press(imgui.Key.delete)
        assert found == [(0, 0), (0, 1), (1, None), (None, None)]
        user.press(imgui.Key.u, ctrl=True)
        assert user.session.view.frame.pose.draw_list.triangle_count == 6


def test_measuring_snaps_to_corners_even_from_just_outside(tmp_path):
    with user_of(panes(tmp_path, kept=[2]).load(), **FRONT) as user:
        corners = [(-0.7, -0.7, -0.6), (0.7, 0.7, -0.6)]
        user.press(imgui.Key.m, ctrl=True)
        click(user, user.place_of(corners[0]) + (4, -4))
        click(user, user.place_of(corners[1]) + (2, -2))
        assert np.allclose(user.session.state.inspection.measure, corners)
        click(user, user.place_of((0.2, 0, -0.6)))
        assert np.allclose(user.session.state.inspection.measure, [(0.2, 0, -0.6)], atol=0.02)
        assert user.session.state.selection is None


def test_from_the_list_of_materials_to_a_texture(tmp_path):
    model = Model(tmp_path)
    model.square(model.paint(1, 0, 0))
    model.square(model.material(pbr={"baseColorTexture": model.texture(np.full((2, 2, 4), 255, np.uint8))}))
    with user_of(model.load(), panels=True, size=(1280, 720), **FRONT) as user:
        session = user.session
        for label in ("Materials", "##material 1", "Isolate", "##texture base_color"):
            click(user, user.find(label).middle)
        assert session.state.inspection.texture == 0
        assert session.view.frame.pose.draw_list.part_node.tolist() == [1]
        click(user, user.find("##eye 0").middle)
        assert session.view.frame.pose.draw_list.part_node.tolist() == [0, 1]
        click(user, user.find("##eye 1").middle)
        assert session.view.frame.pose.draw_list.part_node.tolist() == [0]


def test_the_angles_on_show_make_the_nodes_rotation():
    rng = np.random.default_rng(3)
    for angles in [*rng.uniform(-3, 3, (20, 3)), (0.4, np.pi / 2, 0.9), (0.4, -np.pi / 2, 0.9)]:
        rotation = turned(angles)
        assert np.allclose(turned(_euler_angles(rotation)), rotation)


def turned(angles):
    """About x, then y, then z, for row vectors."""
    quaternions = np.column_stack([np.diag(np.sin(np.divide(angles, 2))), np.cos(np.divide(angles, 2))])
    about_x, about_y, about_z = compose(np.zeros((3, 3)), quaternions, np.ones((3, 3)))[:, :3, :3]
    return about_x @ about_y @ about_z


def test_a_click_goes_through_what_the_section_cuts_away(tmp_path):
    with user_of(panes(tmp_path).load(), section="z", section_at=0.2, **FRONT) as user:
        click(user, user.place_of((0.3, 0.1, 0)))
        assert (user.session.state.selection, user.session.view.tree.value) == (1, None)
