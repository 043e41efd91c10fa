"""The real window and its loop. When nothing changes, it sleeps."""

import ctypes
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from imgui_bundle import imgui  # isort: skip  (before glfw, so that both use one copy of the library)

import glfw
import moderngl
import numpy as np
from moderngl_window.context.glfw.window import Window

from viewer.app.compile_ahead import AheadCompiler
from viewer.app.document import Document
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.app.tours.script import Script
from viewer.base.errors import NoDisplay, printable
from viewer.formats.registry import DEMO, Content, is_named_as, is_tour
from viewer.jobs.scheduler import Jobs
from viewer.rendering.gpu.context import no_opengl
from viewer.rendering.renderer import Renderer
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.ui.context import UiContext
from viewer.ui.interface import imgui_context, respond
from viewer.ui.listener import Listener
from viewer.ui.navigation import Navigation
from viewer.ui.notes_window import NotesWindow
from viewer.ui.panels.present.full_screen import FullScreen
from viewer.ui.panels.present.pointer import Pointer
from viewer.ui.workspaces import WORKSPACES, workspace_for

#: ImGui takes a few frames to settle after input, and two more to lay out a new window.
FRAMES_AFTER_INPUT = 3
FRAMES_AT_START = FRAMES_AFTER_INPUT + 2
#: The loop goes on ticking for this long after input, so that a tooltip can appear.
SECONDS_AFTER_INPUT = 1.0
#: The longest sleep, in seconds, while something such as a progress bar changes slowly.
BUSY_TICK = 0.1
#: The longest sleep while nothing changes. The loop wakes only to hear Ctrl-C and to look at watched files.
IDLE_TICK = 0.5
#: The size of a window is not remembered if it is this small, in window units.
TINY_WINDOW = 200
#: The settings that the demo opens with, unless others are remembered or given.
DEMO_VIEW: dict[str, Any] = {"shadows": True, "ambient_occlusion": True}


def run_window(
    source: Path | Scene,
    settings: dict[str, Any],
    size: tuple[int, int] | None,
    each_turn: Callable[[UiContext], None] = lambda _: None,
) -> None:
    """Open the window on a file or a scene, and return when it closes. Without a size it has the last run's.

    `each_turn` is called between frames, and whenever the window is woken.
    """
    preferences = Preferences.load()
    opening_view = DEMO_VIEW if source == DEMO else {}
    state = ViewState().edit(**opening_view | preferences.view | settings)
    if state.shows_tree:  # this frame will need Numba, and opening a window is mostly waiting
        threading.Thread(target=import_module, args=("viewer.trees.analysis.depth_first",)).start()
    with _open_window(size or preferences.window_size) as window, imgui_context(preferences.layout):
        handle = window._window
        listener = Listener(handle)
        wake = listener.wake
        # A file is loaded in the background, and an empty scene is shown meanwhile.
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
            with (
                _quitting_on_interrupt(context),
                closing(NotesWindow(handle, listener)) as notes,
                closing(AheadCompiler()) as compiler,
            ):
                _loop(window, notes, context, listener, compiler, each_turn)
                _remember(context, None if size else glfw.get_window_size(handle))
        finally:
            listener.close()
            _report_unsaved_tour(context.player.script)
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

    def on_interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        context.quitting = True

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous_handler = signal.signal(signal.SIGINT, on_interrupt)
            stack.callback(signal.signal, signal.SIGINT, previous_handler)
        yield
    if interrupted:
        raise KeyboardInterrupt


def _adopt_context() -> moderngl.Context:
    """The window's own. After an earlier context, moderngl would look for it through libraries that users lack."""
    moderngl.init_context()
    return moderngl.get_context()


def _open_dropped(context: UiContext, paths: list[str]) -> None:
    """People drag a model together with its buffers and textures, so pick out what can be opened."""
    dropped = [Path(path) for path in paths]
    tours = [path for path in dropped if is_tour(path)]
    known = [path for path in dropped if is_named_as(path, Content.SCENE, Content.TREE, Content.PANORAMA)]
    for path in tours or known or dropped[:1]:
        context.open(path)
    context.session.wake()


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    """The size, made no larger than the screen."""
    monitor = glfw.get_primary_monitor()
    if not monitor:
        return size
    *_, screen_width, screen_height = glfw.get_monitor_workarea(monitor)
    scale = 1.0
    if sys.platform != "darwin":  # macOS gives the work area in points, and the others give it in pixels
        scale = glfw.get_monitor_content_scale(monitor)[0] or 1.0
    width, height = size
    max_width = int(screen_width / scale) or width
    max_height = int(screen_height / scale) or height
    return min(width, max_width), min(height, max_height)


def _loop(
    window: Window,
    notes: NotesWindow,
    context: UiContext,
    listener: Listener,
    compiler: AheadCompiler,
    each_turn: Callable[[UiContext], None],
) -> None:
    """Each turn waits for input for as long as nothing needs drawing, and then draws the interface once."""
    handle = window._window
    session = context.session
    screen = FullScreen(handle)
    frames_due = FRAMES_AT_START
    last_input = time.monotonic()
    shown_title = ""
    while not (context.quitting or glfw.window_should_close(handle)):
        each_turn(context)
        screen.fill(context.full_screen)
        notes.update(context)

        if frames_due > 0 or _is_animating(context):
            patience = 0.0
        elif _is_changing_slowly(context) or time.monotonic() - last_input < SECONDS_AFTER_INPUT:
            patience = BUSY_TICK
        else:
            patience = IDLE_TICK
        # The speaker's clock ticks, and its window hears the mouse, even while the main window has nothing to draw.
        if listener.listen(patience=min(patience, BUSY_TICK) if notes.is_open else patience):
            frames_due = FRAMES_AFTER_INPUT
            last_input = time.monotonic()
        elif patience == IDLE_TICK and not (session.outdated or context.player.outdated):
            continue
        frames_due -= 1

        pixels = glfw.get_framebuffer_size(handle)
        units = glfw.get_window_size(handle)
        if min(*pixels, *units) < 1 or glfw.get_window_attrib(handle, glfw.ICONIFIED):
            glfw.wait_events_timeout(IDLE_TICK)
            continue
        pixels_per_point = glfw.get_window_content_scale(handle)[0]
        units_per_point = pixels_per_point * units[0] / pixels[0]
        # It is rounded to eighths, so that the style does not change with each pixel of a resize.
        context.scale = round(units_per_point * 8) / 8 or 1.0
        _draw_frame(window, context, listener, pixels)
        if not session.opening:  # The scene's first frame is on screen.
            compiler.start(session.state)

        title = f"{printable(session.document.scene.name)} - Sapwood"
        if title != shown_title:
            glfw.set_window_title(handle, title)
            shown_title = title


def _is_animating(context: UiContext) -> bool:
    """Whether the next frame is wanted at once."""
    flying = context.memory(Navigation).flying
    return context.session.animating or context.player.animating or flying or context.picture_waits


def _is_changing_slowly(context: UiContext) -> bool:
    """Whether a few frames a second are wanted: for a progress bar, a tour's clock, or something about to vanish."""
    session = context.session
    message_expires = session.message is not None and not session.message.is_error
    pointer_fades = context.presenting and context.memory(Pointer).lit
    return bool(session.in_progress) or context.player.playing or message_expires or pointer_fades


def _draw_frame(window: Window, context: UiContext, listener: Listener, pixels: tuple[int, int]) -> None:
    imgui.backends.glfw_new_frame()
    imgui.get_io().clear_events_queue()  # the backend adds the mouse's latest place, ahead of its turn
    window.fbo.viewport = (0, 0, *pixels)
    window.fbo.scissor = (0, 0, *pixels)
    respond(context, listener.queue, window.fbo, time.perf_counter())
    glfw.swap_buffers(window._window)


def _remember(context: UiContext, size: tuple[int, int] | None) -> None:
    """`size` is None for a window whose size was given for one run. Its layout would not fit the usual one."""
    preferences = context.session.preferences
    preferences.workspace = context.workspace
    if size and min(size) > TINY_WINDOW:
        preferences.layout = imgui.save_ini_settings_to_memory()
        if not context.full_screen:
            preferences.window_size = round(size[0] / context.scale), round(size[1] / context.scale)
    if problem := preferences.save():
        print(f"sapwood: {printable(problem)}", file=sys.stderr)


def _report_unsaved_tour(script: Script) -> None:
    if script.at_risk:
        print(f"sapwood: this tour could not be written to a file:\n{script.text}", file=sys.stderr)
    elif script.unsaved:
        print(printable(f"sapwood: the tour was not saved, so it is kept as {script.draft}"), file=sys.stderr)
