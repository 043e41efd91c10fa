"""Waits for GLFW's events, and puts them in the input queue."""

import threading
import time
from typing import Any

from imgui_bundle import imgui  # isort: skip  (before glfw, so that both use one copy of the library)

import glfw

from viewer.ui.input_queue import InputQueue, Modifiers

#: The keys that ImGui does not call by GLFW's name in lower case.
_IMGUI_NAMES = {
    **{f"KEY_{digit}": f"_{digit}" for digit in range(10)},
    **{f"KEY_{way.upper()}": f"{way}_arrow" for way in ("left", "right", "up", "down")},
    "KEY_KP_ENTER": "keypad_enter",
}
_KEYS: dict[int, imgui.Key] = {
    code: key
    for name, code in vars(glfw).items()
    if name.startswith("KEY_") and (key := getattr(imgui.Key, _IMGUI_NAMES.get(name, name[4:].lower()), None))
}
_MODIFIER_BITS = {
    glfw.KEY_LEFT_CONTROL: glfw.MOD_CONTROL,
    glfw.KEY_RIGHT_CONTROL: glfw.MOD_CONTROL,
    glfw.KEY_LEFT_SUPER: glfw.MOD_SUPER,
    glfw.KEY_RIGHT_SUPER: glfw.MOD_SUPER,
    glfw.KEY_LEFT_SHIFT: glfw.MOD_SHIFT,
    glfw.KEY_RIGHT_SHIFT: glfw.MOD_SHIFT,
    glfw.KEY_LEFT_ALT: glfw.MOD_ALT,
    glfw.KEY_RIGHT_ALT: glfw.MOD_ALT,
}


class Listener:
    def __init__(self, handle: Any) -> None:
        self.queue = InputQueue()
        self._handle = handle
        self._woken = threading.Event()
        self._closed = threading.Event()
        self._deaf_since: float | None = time.perf_counter()  # None while it waits, and so hears events at once
        self.hear_keys_of(handle)
        glfw.set_mouse_button_callback(handle, self._on_button)
        glfw.set_cursor_pos_callback(handle, lambda _, x, y: self.queue.add_move((x, y)))
        glfw.set_cursor_enter_callback(handle, self._on_enter)
        glfw.set_scroll_callback(handle, lambda _, right, up: self.queue.add_wheel(right, up))
        glfw.set_framebuffer_size_callback(handle, self._on_change)
        glfw.set_window_content_scale_callback(handle, self._on_change)
        glfw.set_window_refresh_callback(handle, self._on_change)
        glfw.set_window_iconify_callback(handle, self._on_change)
        self._on_enter(handle, glfw.get_window_attrib(handle, glfw.HOVERED))

    def listen(self, patience: float) -> bool:
        """Wait up to `patience` seconds for input, a change to the window or `wake`. Returns whether any came."""
        glfw.poll_events()
        if patience and not (self.queue or self._woken.is_set() or glfw.window_should_close(self._handle)):
            self._deaf_since = None
            glfw.wait_events_timeout(patience)
        self._deaf_since = time.perf_counter()
        if self._woken.is_set():
            self._woken.clear()
            return True
        return bool(self.queue)

    def hear_keys_of(self, handle: Any) -> None:
        """Queue the keys that are pressed in a window, which need not be its own."""
        glfw.set_key_callback(handle, self._on_key)
        glfw.set_char_callback(handle, lambda _, code: self.queue.add_text(chr(code)))

    def wake(self) -> None:
        """Ask for a frame, from any thread."""
        self._woken.set()
        if not self._closed.is_set():  # work that is winding up may outlive the window
            glfw.post_empty_event()

    def close(self) -> None:
        self._closed.set()

    def _on_change(self, *_: object) -> None:
        self._woken.set()

    def _on_enter(self, handle: Any, entered: int) -> None:
        if entered:
            self.queue.add_move(glfw.get_cursor_pos(handle))
        else:
            self.queue.add_leave()

    def _on_button(self, _: object, button: int, action: int, bits: int) -> None:
        if button <= glfw.MOUSE_BUTTON_MIDDLE:
            now = time.perf_counter()
            earliest = now if self._deaf_since is None else self._deaf_since
            self.queue.add_button(button, action == glfw.PRESS, _modifiers(bits), earliest, now)

    def _on_key(self, _: object, code: int, scancode: int, action: int, bits: int) -> None:
        if action == glfw.REPEAT:  # ImGui repeats keys by its own clock
            return
        down = action == glfw.PRESS
        # X11 reports the modifiers as they were before the event.
        own_bit = _MODIFIER_BITS.get(code, 0)
        bits = bits | own_bit if down else bits & ~own_bit
        self.queue.add_key(_key_in_layout(code, scancode), down, _modifiers(bits))


def _modifiers(bits: int) -> Modifiers:
    return Modifiers(
        ctrl=bool(bits & (glfw.MOD_CONTROL | glfw.MOD_SUPER)),
        shift=bool(bits & glfw.MOD_SHIFT),
        alt=bool(bits & glfw.MOD_ALT),
    )


def _key_in_layout(code: int, scancode: int) -> imgui.Key:
    """GLFW numbers a key by its ASCII character on a US keyboard. A shortcut goes by what the user's key says."""
    if glfw.KEY_SPACE < code <= glfw.KEY_WORLD_2:
        label = glfw.get_key_name(code, scancode) or ""
        if len(label) == 1 and label.isascii() and ord(label.upper()) in _KEYS:
            code = ord(label.upper())
    return _KEYS.get(code, imgui.Key.none)
