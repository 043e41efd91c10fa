"""What a person waits for in the window."""

import os
import statistics
import time
from contextlib import contextmanager
from unittest import mock

from imgui_bundle import ImVec2, imgui
from measure import heading, row, stopwatch
from scenes import mesh1m
from sessions import new_session
from support import screen

import viewer
from viewer.app.document import Document
from viewer.app.output.headless import ORBIT_STEP, headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import KINDS
from viewer.ui import workspaces
from viewer.ui.context import UiContext
from viewer.ui.interface import draw_interface, imgui_context
from viewer.views.cameras import with_camera


def window(options):
    heading("In the window", "Measured")
    panels = _panel_seconds(viewer.load(options.generate(mesh1m)))
    row("Panels and overlays at two million nodes", f"{1000 * panels:.1f} ms of Python a frame")


def heatmaps(options):
    """Each kind's heatmap as the window keeps it, on the first real file or else on 200,000 generated triangles."""
    heading("Tree", "New pictures a second while orbiting", "Exact picture once the view rests, ms")
    real_files = [path for _, path in options.files]
    scene = viewer.load(real_files[0] if real_files else options.generate(mesh1m, 0.2))
    with headless_renderer() as renderer:
        for kind in filter(options.wants, KINDS):
            session = new_session(renderer, Document(scene, Jobs()), ViewState().edit(tree=kind, heatmap="nodes"))
            rate = _heatmaps_a_second(session, options.size, seconds=0.1 if options.quick else 3.0)
            exact = _seconds_to_exact_heatmap(session, options.size)
            row(kind, f"{rate:.0f}", f"{1000 * exact:.0f}")


@contextmanager
def virtual_display(**environment):
    """The name of a new virtual screen. The windows that are opened on it get these environment variables."""
    server, display = screen.start_display()
    try:
        with mock.patch.dict(os.environ, environment):
            yield display
    finally:
        server.terminate()


def _update_until(session, size, condition):
    session.update(size, 1.0, 0.0)
    while not condition():
        time.sleep(0.001)
        session.update(size, 1.0, 0.0)


def _settle(session, size):
    _update_until(session, size, lambda: not (session.in_progress or session.outdated))


def _orbit(session, angle):
    session.state = with_camera(session.state, session.camera.orbited(angle, 0))


def _heatmaps_a_second(session, size, seconds):
    _settle(session, size)
    count = 0
    last_image = None
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        _orbit(session, ORBIT_STEP / 2)
        session.update(size, 1.0, 0.0)
        image = session.view.heatmap.images[0]
        if image is not last_image:
            count += 1
            last_image = image
        time.sleep(max(1 / 60 - session.frame_ms[-1] / 1000, 0))  # as a display of 60 Hz would
    return count / seconds


def _seconds_to_exact_heatmap(session, size):
    def is_exact():
        heatmap = session.view.heatmap
        is_current = heatmap.camera.eye.tolist() == list(session.state.eye)
        return is_current and heatmap.heats[0].nodes.shape == size[::-1]

    times = []
    for _ in range(5):
        _settle(session, size)
        with stopwatch(times):
            _orbit(session, ORBIT_STEP)
            _update_until(session, size, is_exact)
    return statistics.median(times)


def _panel_seconds(scene, frames=60):
    """This thread's time to find the view and lay out the Debug workspace, with a node selected and a ray on show."""
    node = len(scene.triangles()) // 10
    state = ViewState().edit(overlay=True, leaf_size=1, node=node, triangle=7, ray=(0, 0, 9, 0.01, 0.02, -1))
    document = Document(scene, Jobs(wait=True))
    with headless_renderer() as renderer, imgui_context():
        session = new_session(renderer, document, state)
        session.ui_jobs = Jobs(wait=True)
        context = UiContext(session, "Debug")
        target = renderer.device.context.simple_framebuffer((1440, 900))
        imgui.get_io().display_size = ImVec2(*target.size)
        for _ in range(8):  # the layout and the panels' own jobs take a few frames
            draw_interface(context, target)

        started = time.thread_time()
        for frame in range(frames):
            document.view(state.edit(eye=(frame, 3, 9), target=(0, 0, 0)), session.view.frame.size)
            imgui.new_frame()
            workspaces.draw(context)
            imgui.render()
        return (time.thread_time() - started) / frames
