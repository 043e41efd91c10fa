"""What a person waits for in the window."""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager

import psutil
from imgui_bundle import ImVec2, imgui
from run import SIZE, heading, real, row
from support import screen

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import ORBIT_STEP, headless_renderer
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.jobs.scheduler import Jobs
from viewer.rendering.hud import colormaps
from viewer.settings.view_state import ViewState
from viewer.ui import workspaces
from viewer.ui.context import UiContext
from viewer.ui.interface import draw_interface, imgui_context
from viewer.views.cameras import with_camera


def window(stress):
    heading("In the window", "Measured")
    server, display = screen.start_display()
    try:
        with tempfile.TemporaryDirectory() as home, environment(XDG_CACHE_HOME=home, XDG_CONFIG_HOME=home):
            first, _ = first_tree(display)
            again, idle = zip(*(first_tree(display) for _ in range(3)), strict=True)
    finally:
        server.terminate()
    row("First tree on screen, on the very first start", f"{first:.1f} s")
    row("First tree on screen, after that", f"{statistics.median(again):.2f} s")
    row("CPU while idle", f"{statistics.median(idle):.1f}%")
    moving, exact = heatmap_pace(real("CarbonSphere"))
    row("Heatmap of 216k triangles while orbiting", f"{moving:.0f} new pictures a second")
    row("The same, exact, once the view rests", f"{1000 * exact:.0f} ms")
    row(
        "Panels and overlays at two million nodes",
        f"{1000 * panel_seconds(stress / 'mesh1m.glb'):.1f} ms of Python a frame",
    )


@contextmanager
def environment(**values):
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def first_tree(display):
    """Seconds from starting the demo to seeing the legend of its BVH, and then the share of a core used at rest."""
    started, deepest = time.perf_counter(), 255 * colormaps.DEPTH[-1]
    shown = screen.Window(display, "--overlay")
    shown.until(lambda pixels: screen.amount(pixels[::4, ::4], deepest, 2) > 15)
    seconds, process = time.perf_counter() - started, psutil.Process(shown.process.pid)
    while process.cpu_percent(2) > 20 or process.children():
        pass
    idle = process.cpu_percent(4)
    shown.quit()
    return seconds, idle


def settled(session):
    while True:
        session.update(SIZE, 1.0, 0.0)
        if not (session.in_progress or session.outdated):
            return
        time.sleep(0.001)


def heatmap_pace(path, seconds=3.0):
    with headless_renderer() as renderer:
        document, state = Document(viewer.load(path), Jobs()), ViewState().edit(heatmap="nodes")
        settled(session := Session(renderer, document, state, Preferences(), lambda: None))
        started, seen, rests = time.perf_counter(), [None], []
        while time.perf_counter() - started < seconds:
            session.state = with_camera(session.state, session.camera.orbited(ORBIT_STEP / 2, 0))
            session.update(SIZE, 1.0, 0.0)
            seen += [session.view.heatmap.images[0]] * (session.view.heatmap.images[0] is not seen[-1])
            time.sleep(max(1 / 60 - session.frame_ms[-1] / 1000, 0))  # as the display would
        for _ in range(5):
            settled(session)
            started = time.perf_counter()
            session.state = with_camera(session.state, session.camera.orbited(ORBIT_STEP, 0))
            while not (
                session.view.frame.state is session.state
                and session.view.heatmap.camera.eye.tolist() == list(session.state.eye)
                and session.view.heatmap.heats[0].nodes.shape == SIZE[::-1]
            ):
                session.update(SIZE, 1.0, 0.0)
                time.sleep(0.001)
            rests.append(time.perf_counter() - started)
    return (len(seen) - 1) / seconds, statistics.median(rests)


def panel_seconds(path, frames=60):
    """This thread's time to find the view and lay out the Debug workspace, with a node selected and a ray on show."""
    state = ViewState().edit(overlay=True, leaf_size=1, node=99_999, triangle=7, ray=(0, 0, 9, 0.01, 0.02, -1))
    document = Document(viewer.load(path), Jobs(wait=True))
    with headless_renderer() as renderer, imgui_context():
        session = Session(renderer, document, state, Preferences(), lambda: None)
        session.ui_jobs, bench = Jobs(wait=True), UiContext(session, "Debug")
        target = renderer.device.context.simple_framebuffer((1440, 900))
        imgui.get_io().display_size = ImVec2(*target.size)
        for _ in range(8):
            draw_interface(bench, target)
        started = time.thread_time()
        for number in range(frames):
            document.view(state.edit(eye=(number, 3, 9), target=(0, 0, 0)), session.view.frame.size)
            imgui.new_frame()
            workspaces.draw(bench)
            imgui.render()
        return (time.thread_time() - started) / frames
