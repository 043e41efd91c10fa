"""The real window and its loop. When nothing changes, it sleeps."""

import ctypes
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from imgui_bundle import imgui  # isort: skip  (before glfw, so that both use one copy of the library)

import glfw
import moderngl
import numpy as np
from moderngl_window.context.glfw.window import Window

from viewer.app.document import Document
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.app.tours.script import Script
from viewer.app.tours.tour import is_tour
from viewer.base.errors import NoDisplay, printable
from viewer.formats import panorama
from viewer.formats.registry import SCENE_SUFFIXES
from viewer.jobs.scheduler import Jobs
from viewer.rendering.gpu.context import no_opengl
from viewer.rendering.renderer import Renderer
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.ui.context import UiContext
from viewer.ui.interface import imgui_context, respond
from viewer.ui.listener import Listener
from viewer.ui.navigation import Navigation
from viewer.ui.panels.present.full_screen import FullScreen
from viewer.ui.panels.present.pointer import Pointer
from viewer.ui.workspaces import WORKSPACES, workspace_for

#: ImGui takes a few frames to settle after input, and its tooltips wait a moment.
FRAMES_AFTER_INPUT, SECONDS_AFTER_INPUT = 3, 1.0
BUSY_TICK, IDLE_TICK = 0.1, 0.5  # seconds; waking while idle is only to hear Ctrl-C


def run_window(source: Path | Scene, settings: dict[str, Any], size: tuple[int, int] | None) -> None:
    preferences = Preferences.load()
    state = ViewState().edit(**preferences.view | settings)
    if state.shows_tree:  # this frame will need Numba, and opening a window is mostly waiting
        threading.Thread(target=import_module, args=("viewer.trees.analysis.dfs_index",)).start()
    with _open_window(size or preferences.window_size) as window, imgui_context(preferences.layout):
        handle = window._window
        listener = Listener(handle)
        wake = listener.wake
        scene = source if isinstance(source, Scene) else Scene.from_triangles(np.empty((0, 3, 3)))
        session = Session(Renderer(window.ctx), Document(scene, Jobs(wake=wake)), state, preferences, wake)
        remembered = preferences.workspace if preferences.workspace in WORKSPACES else "Explore"
        context = UiContext(session, workspace_for(state, remembered))
        if isinstance(source, Path):
            context.player.overrides = dict(settings) if is_tour(source) else {}
            context.open(source, first=True)
        glfw.set_drop_callback(handle, cast(Any, lambda _, paths: _open_dropped(context, paths)))
        # ImGui's backend sees to the window's size, the cursor's shape and the clipboard, but not to input.
        imgui.backends.glfw_init_for_opengl(ctypes.cast(handle, ctypes.c_void_p).value or 0, False)
        try:
            with _quitting_on_interrupt(context):
                _loop(window, context, listener)
                _remember(context, None if size else glfw.get_window_size(handle))
        finally:
            listener.close()
            _tell_of_unsaved(context.player.script)
            session.close()
            imgui.backends.glfw_shutdown()


@contextmanager
def _open_window(size: tuple[int, int]) -> Iterator[Window]:
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not display:
        raise NoDisplay("There is no display (DISPLAY and WAYLAND_DISPLAY are not set)")
    with warnings.catch_warnings(record=True) as complaints:  # pyGLFW reports its errors as warnings
        warnings.simplefilter("always")
        if not glfw.init():
            raise NoDisplay(f"The display {display or 'of this session'} cannot be opened")
        try:
            window = Window(
                title="Sapwood",
                size=_fitted(size),
                gl_version=(3, 3),
                aspect_ratio=None,
                samples=0,
                context_creation_func=_adopt_context,
            )
        except Exception as error:
            glfw.terminate()
            raise no_opengl(complaints[-1].message if complaints else error) from None
    window.exit_key = None
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)  # every GL call gives up the GIL, and a busy job would keep it 5 ms each time
    try:
        yield window
    finally:
        sys.setswitchinterval(switch_interval)
        window.ctx.gc_mode = cast(Any, None)  # what is left goes with the context
        window.destroy()


@contextmanager
def _quitting_on_interrupt(context: UiContext) -> Iterator[None]:
    """Ctrl-C waits for the frame to end, since ImGui cannot be closed halfway through one."""
    interrupted = False

    def note(*_: object) -> None:
        nonlocal interrupted
        interrupted = context.quitting = True

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, note))
        yield
    if interrupted:
        raise KeyboardInterrupt


def _adopt_context() -> moderngl.Context:
    """The window's own. After an earlier context, moderngl would look for it through libraries that users lack."""
    moderngl.init_context()
    return moderngl.get_context()


def _open_dropped(context: UiContext, paths: list[str]) -> None:
    """People drag a model together with its buffers and textures, so pick out what can be opened."""
    tours = [path for path in map(Path, paths) if is_tour(path)]
    known = [path for path in map(Path, paths) if path.suffix.lower() in SCENE_SUFFIXES + panorama.SUFFIXES]
    for path in tours or known or [Path(paths[0])]:
        context.open(path)
    context.session.wake()


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    """No larger than the screen."""
    if not (monitor := glfw.get_primary_monitor()):
        return size
    *_, width, height = glfw.get_monitor_workarea(monitor)
    scale = 1.0 if sys.platform == "darwin" else glfw.get_monitor_content_scale(monitor)[0] or 1.0
    return min(size[0], int(width / scale) or size[0]), min(size[1], int(height / scale) or size[1])


def _loop(window: Window, context: UiContext, listener: Listener) -> None:
    handle, session = window._window, context.session
    frames_due, last_input, title = FRAMES_AFTER_INPUT + 2, time.monotonic(), ""
    screen, pointer = FullScreen(handle), context.memory(Pointer)
    while not (context.quitting or glfw.window_should_close(handle)):
        screen.fill(context.full_screen)
        moving = session.animating or context.player.animating or context.memory(Navigation).flying
        lively = frames_due > 0 or moving or context.picture_waits
        fading = (session.message is not None and not session.message.is_error) or (context.presenting and pointer.lit)
        ticking = (
            bool(session.in_progress)
            or context.player.playing
            or fading
            or time.monotonic() - last_input < SECONDS_AFTER_INPUT
        )
        if listener.listen(patience=0 if lively else BUSY_TICK if ticking else IDLE_TICK):
            frames_due, last_input = FRAMES_AFTER_INPUT, time.monotonic()
        elif not (lively or ticking or session.outdated or context.player.outdated):
            continue
        frames_due -= 1
        pixels, units = glfw.get_framebuffer_size(handle), glfw.get_window_size(handle)
        if min(*pixels, *units) < 1 or glfw.get_window_attrib(handle, glfw.ICONIFIED):
            glfw.wait_events_timeout(IDLE_TICK)
            continue
        context.scale = round(glfw.get_window_content_scale(handle)[0] * units[0] / pixels[0] * 8) / 8 or 1.0
        imgui.backends.glfw_new_frame()
        imgui.get_io().clear_events_queue()  # the backend adds the mouse's latest place, ahead of its turn
        window.fbo.viewport = window.fbo.scissor = (0, 0, *pixels)
        respond(context, listener.queue, window.fbo, time.perf_counter())
        glfw.swap_buffers(handle)
        if title != (title := f"{printable(session.document.scene.name)} - Sapwood"):
            glfw.set_window_title(handle, title)


def _remember(context: UiContext, size: tuple[int, int] | None) -> None:
    """`size` is None for a window whose size was given for one run. Its layout would not fit the usual one."""
    preferences = context.session.preferences
    preferences.workspace = context.workspace
    if size and min(size) > 200:
        preferences.layout = imgui.save_ini_settings_to_memory()
        if not context.full_screen:
            preferences.window_size = round(size[0] / context.scale), round(size[1] / context.scale)
    if problem := preferences.save():
        print(f"sapwood: {printable(problem)}", file=sys.stderr)


def _tell_of_unsaved(script: Script) -> None:
    if script.at_risk:
        print(f"sapwood: this tour could not be written to a file:\n{script.text}", file=sys.stderr)
    elif script.unsaved:
        print(printable(f"sapwood: the tour was not saved, so it is kept as {script.draft}"), file=sys.stderr)
