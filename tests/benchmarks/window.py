"""What a person waits for in the window."""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psutil
from imgui_bundle import ImVec2, imgui
from measure import heading, row, stopwatch
from scenes import mesh1m
from sessions import new_session
from support import screen

import viewer
from viewer.app.compile_ahead import all_batches
from viewer.app.document import Document
from viewer.app.output.headless import ORBIT_STEP, headless_renderer
from viewer.jobs.scheduler import Jobs
from viewer.rendering.hud import colormaps
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import KINDS
from viewer.ui import workspaces
from viewer.ui.context import UiContext
from viewer.ui.interface import draw_interface, imgui_context
from viewer.views.cameras import with_camera


def window(options):
    heading("In the window", "Measured")
    if not options.quick:
        seconds, cpu_seconds = _compile_everything()
        row("Every kernel compiled, on the very first start", f"{seconds:.0f} s, using {cpu_seconds:.0f} s of CPU")
    with tempfile.TemporaryDirectory() as home:
        # An empty cache makes the first start compile its kernels, which a quick run has no time for.
        cache = {} if options.quick else {"XDG_CACHE_HOME": home}
        with virtual_display(XDG_CONFIG_HOME=home, **cache) as display:
            very_first, _ = _start_demo(display)
            later, idle = zip(*(_start_demo(display) for _ in range(options.repeats(3))), strict=True)
    row("First tree on screen, on the very first start", f"{very_first:.1f} s")
    row("First tree on screen, after that", f"{statistics.median(later):.2f} s")
    row("CPU while idle", f"{statistics.median(idle):.1f}%")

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


def _compile_everything():
    """The seconds from starting the demo until its children have compiled all kernels, and the CPU time of those."""
    with (
        tempfile.TemporaryDirectory() as home,
        virtual_display(XDG_CONFIG_HOME=home, XDG_CACHE_HOME=home, SAPWOOD_COMPILE_AHEAD="1") as display,
    ):
        group_count = sum(len(batch.groups) for batch in all_batches("bvh"))
        started = time.perf_counter()
        shown = screen.Window(display)
        process = psutil.Process(shown.process.pid)
        while len(list(Path(home).glob("sapwood/kernels/all/*/*.ready"))) < group_count or process.children():
            if time.perf_counter() - started > screen.PATIENCE:
                break
            time.sleep(0.25)
        seconds = time.perf_counter() - started
        times = process.cpu_times()
        shown.quit()
    return seconds, times.children_user + times.children_system


def _start_demo(display):
    """The seconds from starting the demo to seeing the legend of its BVH, and the percent of a core used at rest."""
    legend_color = 255 * colormaps.DEPTH[-1]
    started = time.perf_counter()
    shown = screen.Window(display, "--overlay")
    shown.until(lambda pixels: screen.amount(pixels[::4, ::4], legend_color, 2) > 15)
    seconds = time.perf_counter() - started

    process = psutil.Process(shown.process.pid)
    while process.cpu_percent(interval=2) > 20 or process.children():
        pass  # kernels are still being compiled
    idle = process.cpu_percent(interval=4)
    shown.quit()
    return seconds, idle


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
