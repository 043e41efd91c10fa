"""The Meshes panel and the gizmo, driven through ImGui without a window."""

import numpy as np
import pytest
from imgui_bundle import imgui
from numpy.testing import assert_allclose
from support import truth
from support.models import SQUARE, SQUARE_FACES
from support.user import user_of

import viewer
from viewer.ui.panels.mesh import gizmo
from viewer.ui.panels.mesh.workspace import PAGES


def test_keys_lead_through_every_page_and_step_in_it():
    with user_of(viewer.Scene.from_triangles(truth.torus()[:99]), "Mesh", panels=True) as user:
        session = user.session
        for name, page in PAGES.items():
            user.press(imgui.Key.u)
            assert session.state.mesh.explain in page.topics
            user.press(imgui.Key.l)
            assert session.state.mesh.scrub == {"Cache": 99, "Adjacency": 2, "Scene graph": 1, "Tiles": 511}.get(
                name, 0
            )
        user.press(imgui.Key.u)
        assert session.state.mesh.explain is None


@pytest.mark.parametrize("orthographic", [False, True])
def test_the_gizmo_keeps_a_node_under_the_pointer_and_one_undo_takes_the_drag_back(model, orthographic):
    child = model.node(mesh=model.mesh(SQUARE, SQUARE_FACES), translation=[1, 0, 0])
    model.node(children=[child], translation=[1e7, 0, 0], rotation=[1, 2, 3, 4], scale=[-2, 1, 3])
    scene = model.load()
    start = scene.pose().world[child, 3, :3]
    view = {"eye": start + (1, 2, 9), "target": start + (1, 0, 0), "orthographic": orthographic}
    with user_of(scene, "Mesh", explain="stack", selection=child, **view) as user:

        def spot():
            return user.place_of(user.session.view.frame.pose.world[child, 3, :3])

        before = spot().round()
        user.drag(before, before + (30, -10), before + (90, -40))
        assert_allclose(spot(), before + (90, -40), atol=1.5)
        user.press(imgui.Key.z, ctrl=True)
        assert user.session.state.mesh.moves == ()
        user.press(imgui.Key.y, ctrl=True)
        assert_allclose(spot(), before + (90, -40), atol=1.5)


@pytest.mark.parametrize(
    ("tool", "grab", "drop"), [("Move", (0, 0), (40, 30)), ("Turn", (75, 75), (0, 106)), ("Scale", (0, 0), (50, 0))]
)
def test_the_gizmo_sits_on_a_mesh_that_lies_away_from_its_origin_and_turns_it_in_place(model, tool, grab, drop):
    node = model.node(mesh=model.mesh(np.add(SQUARE, (5, 3, 0)), SQUARE_FACES), scale=[2, 1, 1])
    model.node(children=[node], translation=[-4, 0, 0], scale=[0.5] * 3)
    middle = np.array([1, 1.5, 0])
    with user_of(model.load(), "Mesh", explain="stack", selection=node, eye=middle + (0, 0, 9), target=middle) as user:
        gizmo.choose_tool(user.context, tool)
        before, start = user.session.view.frame.pose.box, user.place_of(middle)
        user.drag(start + grab, start + drop)
        after = user.session.view.frame.pose.box
        assert np.abs(after - before).max() > 0.1
        assert_allclose(user.place_of(after.mean(axis=0)) - start, drop if tool == "Move" else 0, atol=1.5)


def test_a_click_picks_the_nearest_vertex():
    scene = viewer.Scene.from_triangles(truth.torus())
    with user_of(scene, "Mesh", explain="adjacency", eye=(0, 0, 4), target=(0, 0, 0)) as user:
        session, wanted = user.session, (0, 1, 0.4)
        user.click(user.place_of(wanted) + 3)
        walk = session.view.mesh.lesson.value
        assert_allclose(walk.merged.points(session.view.frame.pose)[session.state.mesh.vertex], wanted, atol=1e-6)
