"""Pictures and timings without a window."""

import ctypes
import os
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import radians
from pathlib import Path

import moderngl

from viewer.app.document import Document, View
from viewer.app.live_picture import LivePicture
from viewer.app.output.screenshot import still
from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.context import headless_context
from viewer.rendering.renderer import Renderer
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.views.cameras import with_camera

DEFAULT_SIZE = (1280, 720)
LARGEST = (8192, 4608)
ORBIT_STEP = radians(3)

#: For each system's OpenGL, the call that leaves a thread with no context when all its arguments are null.
_UNBIND = {"darwin": ("CGLSetCurrentContext", 1), "win32": ("wglMakeCurrent", 2)}

_one_at_a_time = threading.RLock()
_drawing_process: int | None = None  # the one that started the driver


@cache
def _shared_renderer() -> Renderer:
    context = headless_context()
    _unbind_new_context(context)
    with context:
        return Renderer(context)


def _unbind_new_context(context: moderngl.Context) -> None:
    """A new context is current, and must not stay so: no other thread could then use it.

    On macOS and Windows, leaving a `with` restores whatever was current on entering it, which is this very context.
    On Linux it leaves none.
    """
    if sys.platform in _UNBIND:
        name, argument_count = _UNBIND[sys.platform]
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * argument_count)
        unbind = prototype(context.mglo._context.load_opengl_function(name))
        unbind(*[None] * argument_count)


def claim_driver() -> None:
    """Call it before drawing. A driver's threads and GPU link do not survive a fork, so a child would hang."""
    global _drawing_process
    if _drawing_process not in (None, os.getpid()):
        raise SapwoodError(
            "cannot draw in a process that was forked after drawing; use multiprocessing.get_context('spawn')"
        )
    _drawing_process = os.getpid()


@contextmanager
def headless_renderer() -> Iterator[Renderer]:
    """One for the whole process, so that shaders are compiled once."""
    claim_driver()
    with _one_at_a_time:
        renderer = _shared_renderer()
        with renderer.device.context:
            yield renderer


def render(document: Document, state: ViewState, size: tuple[int, int]) -> Array:
    frame = output_frame(document, state, size)
    with headless_renderer() as renderer:
        return still(renderer, frame)


def output_frame(document: Document, state: ViewState, size: tuple[int, int]) -> Frame:
    """The frame of a picture or figure that is to be saved."""
    if size[0] * size[1] > LARGEST[0] * LARGEST[1]:
        raise SettingError("size must have no more pixels than {}x{}".format(*LARGEST))
    state.presentation.check_text()
    usual_scale = max(size[1] / 900, 1.0)  # lines and legends grow with a picture that is taller than a screen
    scale = state.presentation.scale(size, usual_scale)
    return document.view(state, size, scale).frame


def settled_view(document: Document, state: ViewState, size: tuple[int, int], done: float | None = None) -> View:
    """The view once all the background work that it asks for is in. `done` is the progress to report meanwhile."""
    view = document.view(state, size)
    while document.jobs.in_progress or view.transparency.settling:
        finished = document.jobs.finished
        document.jobs.dispatch()
        while document.jobs.in_progress and document.jobs.finished == finished:
            progress.report(done)
            time.sleep(0.005)
        view = document.view(state, size)
    if error := view.tree.error or view.versus.error or view.environment_error or view.order.error:
        raise error
    return view


def bench(scene: Scene, state: ViewState, size: tuple[int, int], frames: int) -> dict[str, object]:
    """Draws as the window does: at once, and then again as the background work comes in."""
    document = Document(scene, Jobs())
    with headless_renderer() as renderer:

        def draw(state: ViewState) -> View:
            view = document.view(state, size)
            renderer.draw(view.frame)
            renderer.device.context.finish()
            return view

        live = LivePicture(renderer)
        live.draw(document.view(state, size).frame, time.perf_counter(), view_changed=True, same_picture=False)
        renderer.device.context.finish()
        first_frame = time.perf_counter()
        while live.unfinished:
            live.resume()
        first_exact_frame = time.perf_counter()
        # Asking for the age of the process imports a module, which must not count towards either of those.
        process_start = time.perf_counter() - seconds_since_start()
        settled_view(document, state, size)
        view = draw(state)
        document.jobs.wait = True  # from here on, a frame includes all the work that its view needs
        times = []
        for _ in range(frames):
            started = time.perf_counter()
            view = draw(with_camera(state, view.frame.camera.orbited(ORBIT_STEP, 0)))
            times.append(time.perf_counter() - started)
        return {
            "first_frame_s": round(first_frame - process_start, 3),
            "first_exact_frame_s": round(first_exact_frame - process_start, 3),
            "frame_ms": round(1000 * statistics.median(times), 2),
            "peak_rss_mb": round(_peak_memory() / 2**20),
            "draw_calls": renderer.device.draw_calls,
            "transparency": view.transparency.mode,
            "renderer": renderer.device.context.info["GL_RENDERER"],
        }


def seconds_since_start() -> float:
    """The age of this process, so that the interpreter's own start counts."""
    now = time.time()
    boot_clock = time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else None
    import psutil

    born: float = psutil.Process().create_time()
    # Linux knows its boot time only to the second, but a process's start since boot to the hundredth.
    return now - born if boot_clock is None else boot_clock - (born - float(psutil.boot_time()))


def _peak_memory() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    if sys.platform == "linux":  # there, getrusage counts the peak of the process that started this one too
        status = Path("/proc/self/status").read_text(errors="replace")
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
