"""The speaker's window, for the laptop's screen while the main window fills the projector.

It has an ImGui context of its own. Its OpenGL context shares the main window's textures, so it shows the picture
without drawing the scene again.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from imgui_bundle import ImVec2, imgui  # isort: skip  (before glfw, so that both use one copy of the library)

import glfw

from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.input_queue import NO_TIME
from viewer.ui.interface import imgui_context
from viewer.ui.listener import Listener
from viewer.ui.panels.present import notes
from viewer.ui.panels.present.full_screen import monitor_of

SIZE = (960, 600)  # in points
#: Without input it is drawn at most this often, in seconds, so that it takes little time from the audience's picture.
REDRAW_SECONDS = 0.09


class NotesWindow:
    def __init__(self, main_handle: Any, main_listener: Listener) -> None:
        self._main_handle = main_handle
        self._main_listener = main_listener
        self._main_imgui = imgui.get_current_context()
        self.is_open = False
        self._handle: Any = None  # until it is first wanted
        self._drawn_at = 0.0
        self._resources = ExitStack()

    def update(self, context: UiContext) -> None:
        """Show it, draw it or hide it, as is wanted. Call this between two frames of the main window."""
        speaker = context.memory(notes.SpeakerNotes)
        if self.is_open and glfw.window_should_close(self._handle):
            glfw.set_window_should_close(self._handle, False)
            speaker.wanted = False
        if speaker.wanted and not self._handle and not self._create(context.scale):
            speaker.wanted = False
            context.session.notify("The system would not open a second window.", is_error=True)
        if speaker.wanted != self.is_open:
            self._set_open(speaker.wanted)
        if not self.is_open:
            return
        has_input = bool(self._listener.queue)
        if has_input or time.monotonic() - self._drawn_at > REDRAW_SECONDS:
            self._draw(context)
        if has_input:
            context.session.wake()  # it may have changed the step, or added ink

    def close(self) -> None:
        """The window itself goes with the main one, when GLFW ends."""
        if self._handle:
            with self._own_imgui():
                self._resources.close()

    def _set_open(self, is_open: bool) -> None:
        """It is hidden and not destroyed: Mesa can crash on a texture that a destroyed context has drawn with."""
        self.is_open = is_open
        if is_open:
            self._move_to_other_monitor()
            glfw.show_window(self._handle)
        else:
            glfw.hide_window(self._handle)

    def _create(self, scale: float) -> bool:
        """Returns whether it could be made. GLFW still has the main window's hints, so the two contexts match."""
        width, height = (round(side * scale) for side in SIZE)
        handle = glfw.create_window(width, height, "Speaker's notes - Sapwood", None, self._main_handle)
        if not handle:
            return False
        self._handle = handle
        self._listener = Listener(handle)
        self._main_listener.hear_keys_of(handle)  # so a key does the same whichever window has the keyboard
        with self._own_opengl():
            glfw.swap_interval(0)  # or each turn of the loop would wait for both screens
        self._resources.enter_context(imgui_context())
        self._imgui = imgui.get_current_context()
        imgui.set_current_context(self._main_imgui)
        return True

    def _move_to_other_monitor(self) -> None:
        monitors = glfw.get_monitors()
        if len(monitors) < 2 or glfw.get_platform() == glfw.PLATFORM_WAYLAND:  # which places windows itself
            return
        taken = glfw.get_monitor_workarea(monitor_of(self._main_handle))
        areas = [glfw.get_monitor_workarea(monitor) for monitor in monitors]
        left, top, room_x, room_y = next((area for area in areas if area != taken), taken)
        width, height = glfw.get_window_size(self._handle)
        glfw.set_window_pos(self._handle, left + max(room_x - width, 0) // 2, top + max(room_y - height, 0) // 2)

    def _draw(self, context: UiContext) -> None:
        seconds = min(max(time.monotonic() - self._drawn_at, NO_TIME), 1.0)
        self._drawn_at = time.monotonic()
        pixels = glfw.get_framebuffer_size(self._handle)
        units = glfw.get_window_size(self._handle)
        if min(*pixels, *units) < 1:
            return
        density = pixels[0] / units[0]
        queue = self._listener.queue
        with self._own_imgui():
            io = imgui.get_io()
            io.display_size = ImVec2(*units)
            io.display_framebuffer_scale = ImVec2(density, density)
            theme.apply_style(glfw.get_window_content_scale(self._handle)[0] / density or 1.0)
            imgui.get_style().window_rounding = 0  # nothing clears the screen, so the panel must cover all of it
            queue.feed()
            while queue:
                _build_frame(context, NO_TIME)
                queue.feed()
            _build_frame(context, seconds)
            with self._own_opengl():
                imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
                glfw.swap_buffers(self._handle)

    @contextmanager
    def _own_imgui(self) -> Iterator[None]:
        imgui.set_current_context(self._imgui)
        try:
            yield
        finally:
            imgui.set_current_context(self._main_imgui)

    @contextmanager
    def _own_opengl(self) -> Iterator[None]:
        glfw.make_context_current(self._handle)
        try:
            yield
        finally:
            glfw.make_context_current(self._main_handle)


def _build_frame(context: UiContext, seconds: float) -> None:
    imgui.get_io().delta_time = seconds
    imgui.backends.opengl3_new_frame()
    imgui.new_frame()
    notes.draw(context)
    imgui.render()
