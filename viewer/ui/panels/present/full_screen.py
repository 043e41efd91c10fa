"""Filling the screen that the window is on, which for a talk is the projector that it was dragged to."""

from typing import Any, cast

import glfw


class FullScreen:
    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._before: tuple[int, int, int, int] | None = None  # the window's place and size
        glfw.set_window_attrib(handle, glfw.AUTO_ICONIFY, False)  # or a click on the speaker's notes would hide it

    def fill(self, wanted: bool) -> None:
        if self._before and not wanted:
            glfw.set_window_monitor(self._handle, cast(Any, None), *self._before, glfw.DONT_CARE)
            self._before = None
        elif wanted and not self._before and glfw.get_monitors():
            monitor = monitor_of(self._handle)
            mode = glfw.get_video_mode(monitor)
            self._before = _place_and_size(self._handle)
            glfw.set_window_monitor(self._handle, monitor, 0, 0, *mode.size, mode.refresh_rate)


def monitor_of(handle: Any) -> Any:
    """The monitor that is nearest to the middle of a window."""
    left, top, width, height = _place_and_size(handle)
    return min(glfw.get_monitors(), key=lambda each: _distance(each, left + width / 2, top + height / 2))


def _place_and_size(handle: Any) -> tuple[int, int, int, int]:
    wayland = glfw.get_platform() == glfw.PLATFORM_WAYLAND  # which keeps a window's place from it
    left, top = (0, 0) if wayland else glfw.get_window_pos(handle)
    width, height = glfw.get_window_size(handle)
    return left, top, width, height


def _distance(monitor: Any, x: float, y: float) -> float:
    left, top, width, height = glfw.get_monitor_workarea(monitor)
    return float(max(left - x, x - left - width, top - y, y - top - height))
