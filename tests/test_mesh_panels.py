"""The Meshes panel and the gizmo, driven through ImGui without a window."""

from contextlib import contextmanager

import numpy as np
import pytest
import truth
from imgui_bundle import ImVec2, imgui
from numpy.testing import assert_allclose

import viewer
from viewer.app.document import Document
from viewer.app.headless import headless_renderer
from viewer.app.jobs import Jobs
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.render.state import ViewState
from viewer.ui.bench import Bench
from viewer.ui.interface import draw_interface, imgui_context
from viewer.ui.panels.mesh import PAGES

SIZE = np.array([640, 400])


@contextmanager
def interface(scene, panels, **view):
    """The session, and a function that gives input and draws."""
    with headless_renderer() as renderer, imgui_context():
        state = ViewState().edit(samples=1, **view)
        session = Session(renderer, Document(scene, Jobs(wait=True)), state, Preferences(), wake=lambda: None)
        bench, io = Bench(session, "Mesh", panels_shown=panels), imgui.get_io()
        target = renderer.device.context.simple_framebuffer(SIZE.tolist())
        io.display_size = ImVec2(*SIZE)

        def do(at=None, down=None, key=None, ctrl=False):
            if at is not None:
                io.add_mouse_pos_event(*at)
            if down is not None:
                io.add_mouse_button_event(0, down)
            if key is not None:
                bench.ctrl_held = ctrl
                io.add_key_event(key, True)
                io.add_key_event(key, False)
            for _ in range(3):
                draw_interface(bench, target)

        do()
        yield session, do


def test_keys_lead_through_every_page_and_step_in_it():
    with interface(viewer.Scene.from_triangles(truth.torus()[:99]), panels=True) as (session, do):
        for name, page in PAGES.items():
            do(key=imgui.Key.u)
            assert session.state.mesh.explain in page.topics
            do(key=imgui.Key.l)
            assert session.state.mesh.scrub == {"Cache": 99, "Adjacency": 2, "Scene graph": 1, "Tiles": 511}.get(
                name, 0
            )
        do(key=imgui.Key.u)
        assert session.state.mesh.explain is None


@pytest.mark.parametrize("orthographic", [False, True])
def test_the_gizmo_keeps_a_node_under_the_pointer_and_one_undo_takes_the_drag_back(model, orthographic):
    child = model.node(mesh=model.mesh(), translation=[1, 0, 0])
    model.node(children=[child], translation=[1e7, 0, 0], rotation=[1, 2, 3, 4], scale=[-2, 1, 3])
    scene = model.load()
    start = scene.pose().world[child, 3, :3]
    view = {"eye": start + (1, 2, 9), "target": start + (1, 0, 0), "orthographic": orthographic}
    with interface(scene, panels=False, explain="stack", selection=child, **view) as (session, do):

        def spot():
            return session.camera.on_screen(session.view.frame.pose.world[child, 3:, :3], 1.6)[0] * SIZE

        before = spot().round()
        for at, down in (
            (before, None),
            (None, True),
            (before + (30, -10), None),
            (before + (90, -40), None),
            (None, False),
        ):
            do(at, down)
        assert_allclose(spot(), before + (90, -40), atol=1.5)
        do(key=imgui.Key.z, ctrl=True)
        assert session.state.mesh.moves == ()
        do(key=imgui.Key.y, ctrl=True)
        assert_allclose(spot(), before + (90, -40), atol=1.5)


def test_a_click_picks_the_nearest_vertex():
    with interface(
        viewer.Scene.from_triangles(truth.torus()), False, explain="adjacency", eye=(0, 0, 4), target=(0, 0, 0)
    ) as (session, do):
        wanted = np.array([[0, 1, 0.4]])
        for at, down in ((session.camera.on_screen(wanted, 1.6)[0] * SIZE + 3, None), (None, True), (None, False)):
            do(at, down)
        walk = session.document.geometry.explainer.shown.value
        assert_allclose(walk.specimen.points(session.view.frame.pose)[session.state.mesh.vertex], wanted[0], atol=1e-6)
