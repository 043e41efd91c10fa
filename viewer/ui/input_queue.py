"""Mouse and key events, handed to ImGui in such a way that a slow frame neither loses nor changes them.

ImGui applies many events in one frame, and times them by that frame. After a slow frame it would see a chord with its
Ctrl already released, keys in the wrong order, and a double click as two clicks. So each event gets a frame of its own
here. Those that only catch up with a backlog are never drawn, which makes them quick.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from imgui_bundle import imgui

Point = tuple[float, float]

#: ImGui's mark for a mouse that is outside the window.
NOWHERE: Point = (-imgui.FLT_MAX, -imgui.FLT_MAX)
DOUBLE_CLICK_SECONDS = 0.3
#: A press becomes a drag once the mouse has moved further than this, in window units.
CLICK_SLOP = 3.0
#: After a press ImGui needs this many frames to open a dialog and give its text field the keyboard.
FRAMES_TO_SETTLE = 3
#: After a move it needs this many to forget what the mouse was over. Until then the gizmo ignores a press.
FRAMES_TO_HOVER = 2
#: The most that ImGui's clock advances in a frame with a press or a release.
QUICK_FRAME_SECONDS = 1 / 60
#: What it advances in a frame that catches up. ImGui does not allow zero.
NO_TIME = 1e-5


class Modifiers(NamedTuple):
    ctrl: bool = False  # or a Mac's Command key
    shift: bool = False
    alt: bool = False


@dataclass
class _Event:
    """What ImGui is told in one frame."""

    position: Point
    modifiers: Modifiers
    key: imgui.Key | None = None
    button: int | None = None
    down: bool = False  # of the key or the button
    follows_quickly: bool = False  # a press that came soon enough after the last to make a double click
    text: str = ""
    wheel: Point | None = None
    is_move: bool = False  # one that a later move may replace


class InputQueue:
    def __init__(self) -> None:
        self._events: deque[_Event] = deque()
        self._position = NOWHERE
        self._modifiers = Modifiers()
        self._buttons_down: set[int] = set()
        self._click_position: Point | None = None  # of the last press, until the mouse leaves it
        self._last_button = 0
        self._press_time = -math.inf
        self._is_first_click = False
        self._frames_since_press = self._frames_since_move = FRAMES_TO_SETTLE

    def __len__(self) -> int:
        return len(self._events)

    def add_move(self, position: Point) -> None:
        """Moves in a row are merged, but for the one that starts a drag: a drag that comes back is no click."""
        self._position = position
        leaves_click = self._click_position is not None and math.dist(self._click_position, position) > CLICK_SLOP
        if leaves_click:
            self._click_position = None
        if self._events and self._events[-1].is_move:
            self._events.pop()
        self._events.append(_Event(position, self._modifiers, is_move=not leaves_click))

    def add_leave(self) -> None:
        """A drag goes on outside the window."""
        if not self._buttons_down:
            self.add_move(NOWHERE)

    def add_button(self, button: int, down: bool, modifiers: Modifiers, earliest: float, latest: float) -> None:
        """GLFW's events have no time. One that waited for a frame to end is known only to lie between two times."""
        self._modifiers = modifiers
        event = _Event(self._position, modifiers, button=button, down=down)
        self._events.append(event)
        if down:
            event.follows_quickly = button == self._last_button and earliest - self._press_time < DOUBLE_CLICK_SECONDS
            self._is_first_click = not event.follows_quickly or self._click_position is None
            self._last_button = button
            self._click_position = self._position
            self._press_time = latest
            self._buttons_down.add(button)
        else:
            self._buttons_down.discard(button)

    def add_key(self, key: imgui.Key, down: bool, modifiers: Modifiers) -> None:
        self._modifiers = modifiers
        self._events.append(_Event(self._position, modifiers, key=key, down=down))

    def add_text(self, text: str) -> None:
        """It shares a frame with the key that typed it."""
        last = self._events[-1] if self._events else None
        if last and (last.text or (last.key is not None and last.down)):
            last.text += text
        else:
            self._events.append(_Event(self._position, self._modifiers, text=text))

    def add_wheel(self, right: float, up: float) -> None:
        last = self._events[-1] if self._events else None
        if last and last.wheel:
            last.wheel = last.wheel[0] + right, last.wheel[1] + up
        else:
            self._events.append(_Event(self._position, self._modifiers, wheel=(right, up)))

    def awaits_second_click(self, now: float) -> bool:
        """Whether a click has just been made that may yet become a double click."""
        clicked = self._is_first_click and self._click_position is not None and not self._buttons_down
        return clicked and now - self._press_time < DOUBLE_CLICK_SECONDS

    def limit_seconds(self, seconds: float) -> float:
        """How far ImGui's clock may advance over the waiting events, given the time since the last frame.

        A key that went down at the end of a slow frame has not been held all through it, and must not repeat.
        """
        if len(self._events) > 1 and any(event.down for event in self._events):
            return min(seconds, QUICK_FRAME_SECONDS)
        return seconds

    def feed(self) -> None:
        """Call before each of ImGui's frames. It gets the next event, once it has settled after the last."""
        io = imgui.get_io()
        self._frames_since_press += 1
        self._frames_since_move += 1
        if not self._events or self._frames_since_press <= FRAMES_TO_SETTLE:
            return
        if self._events[0].button is not None and self._frames_since_move <= FRAMES_TO_HOVER:
            return
        event = self._events.popleft()
        if event.down or event.button is not None:
            self._frames_since_press = 0
        elif event.position != tuple(io.mouse_pos):
            self._frames_since_move = 0
        io.add_mouse_pos_event(*event.position)
        # On a Mac, ImGui takes Super for its Ctrl, and would turn a click with the real Ctrl into a right click.
        ctrl = imgui.Key.mod_super if io.config_mac_osx_behaviors else imgui.Key.mod_ctrl
        io.add_key_event(ctrl, event.modifiers.ctrl)
        io.add_key_event(imgui.Key.mod_shift, event.modifiers.shift)
        io.add_key_event(imgui.Key.mod_alt, event.modifiers.alt)
        if event.key is not None:
            io.add_key_event(event.key, event.down)
        if event.button is not None:
            if event.down:
                # ImGui would time a double click by its own frames, so the last click is made recent or long past.
                io.mouse_clicked_time[event.button] = math.inf if event.follows_quickly else -math.inf
            io.add_mouse_button_event(event.button, event.down)
        if event.wheel:
            io.add_mouse_wheel_event(*event.wheel)
        io.add_input_characters_utf8(event.text)
