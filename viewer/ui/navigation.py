"""Moving the camera with the mouse and keys, over the picture."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.base.arrays import Array
from viewer.rendering.passes.pick import Picked
from viewer.scene.camera import Y_UP, Camera
from viewer.ui.input_queue import CLICK_SLOP
from viewer.ui.panels.inspect.actions import select_picked
from viewer.ui.widgets import controls

Key = imgui.Key
Button = imgui.MouseButton_

DRAG_BUTTONS = (Button.left, Button.right, Button.middle)
TURN_PER_HEIGHT = 1.1 * math.pi  # radians for a drag as long as the picture is high
ZOOM_PER_NOTCH = 0.85
FLY_SPEED = 0.6  # distances to the target a second
SHIFT_SPEEDUP = 4.0
WALKING_PACE = 2.5
SPEEDUP_PER_NOTCH = 1.25
MOST_SPEEDUP = 100.0
#: Turns of the wheel that follow each other within this many seconds are one gesture.
WHEEL_PAUSE = 0.5
#: Each key's direction, as right, up and forward.
FLY_KEYS = {
    Key.d: (1, 0, 0),
    Key.a: (-1, 0, 0),
    Key.e: (0, 1, 0),
    Key.q: (0, -1, 0),
    Key.w: (0, 0, 1),
    Key.s: (0, 0, -1),
}
GESTURES = {
    "Drag": "Orbit",
    "Right, middle or Shift drag": "Pan",
    "Wheel": "Zoom to the cursor",
    "W A S D, Q E": "Fly; Shift is faster",
    "Wheel while flying": "Fly faster or slower",
    "Ctrl drag, or drag while flying": "Look around",
    "Click": "Select",
    "Double click": "Orbit round that point, or walk there",
}


class Navigation:
    def __init__(self) -> None:
        self.flying = False
        self.speedup = 1.0  # of flying and walking
        self._wheel_turned_at = -math.inf
        self._dragged = False  # whether the button that is down has moved too far for a click
        self._pressed_at = (0.0, 0.0)
        self._selected_before: int | None = None
        self._anchor: tuple[object, Array] | None = None  # a point under the cursor, and what it was found for

    @property
    def gesture(self) -> str | None:
        """What the person is in the middle of, if anything."""
        if self.flying:
            return "flight"
        if any(imgui.is_mouse_down(each) or imgui.is_mouse_released(each) for each in DRAG_BUTTONS):
            return "drag"
        return "wheel" if imgui.get_time() - self._wheel_turned_at < WHEEL_PAUSE else None

    def handle(
        self, session: Session, corner: ImVec2, size: ImVec2, take_click: Callable[[float, float], bool]
    ) -> None:
        """Call right after the item that covers the picture. A click that is not taken selects a node."""
        io = imgui.get_io()
        x = (io.mouse_pos.x - corner.x + 0.5) / size.x
        y = (io.mouse_pos.y - corner.y + 0.5) / size.y
        is_over_picture = imgui.is_item_hovered() and 0 <= x < 1 and 0 <= y < 1
        session.pointer = (x, y) if is_over_picture else None
        self._fly(session)
        self._drag(session, size.y)
        if not is_over_picture:
            return
        if io.mouse_wheel:
            self._wheel_turned_at = imgui.get_time()
        if io.mouse_wheel and self.flying:
            self._change_speed(session, SPEEDUP_PER_NOTCH**io.mouse_wheel)
        elif io.mouse_wheel and session.state.walk:
            _step(session, np.array([0, 0, 0.3 * io.mouse_wheel]))
        elif io.mouse_wheel:
            self._zoom(session, ZOOM_PER_NOTCH**io.mouse_wheel)
        elif imgui.is_mouse_double_clicked(Button.left):
            self._double_click(session)
        elif imgui.is_item_deactivated() and imgui.is_mouse_released(Button.left) and not self._dragged:
            self._selected_before = session.state.selection
            if session.state.ordering.probe:
                session.edit(probe=(x, y))
            elif not take_click(x, y):
                select_picked(session, _under_pointer(session))

    def _drag(self, session: Session, picture_height: float) -> None:
        io = imgui.get_io()
        position = io.mouse_pos.x, io.mouse_pos.y
        if imgui.is_item_activated():
            self._dragged = False
            self._pressed_at = position
        elif controls.held():
            self._dragged |= math.dist(self._pressed_at, position) > CLICK_SLOP
            right = io.mouse_delta.x / picture_height
            down = io.mouse_delta.y / picture_height
            if self._dragged and (right or down):
                session.move_to(self._dragged_to(session, right, down))

    def _double_click(self, session: Session) -> None:
        self._dragged = True  # so that letting go selects nothing
        if self._selected_before is None:  # and the first click is taken back
            session.edit(selection=None)
        if picked := _under_pointer(session):
            _go_to(session, picked.point)

    def _dragged_to(self, session: Session, right: float, down: float) -> Camera:
        """The camera after looking around, panning or orbiting. The drag is measured in heights of the picture."""
        io = imgui.get_io()
        camera = session.camera
        if self.flying or io.key_ctrl or session.state.walk:
            return camera.turned(-right * 3 * camera.slope, -down * 3 * camera.slope)
        with_left_button = imgui.is_mouse_down(Button.left) or imgui.is_mouse_released(Button.left)
        if io.key_shift or not with_left_button:
            height = 2 * camera.picture_slope * camera.distance
            return camera.moved(-right * height, down * height, 0)
        return camera.orbited(-right * TURN_PER_HEIGHT, -down * TURN_PER_HEIGHT)

    def _zoom(self, session: Session, factor: float) -> None:
        """The point stays under the cursor, so one pick serves a whole turn of the wheel."""
        assert session.pointer
        camera = session.camera
        if self._anchor and self._anchor[0] == (session.pointer, session.state):
            anchor = self._anchor[1]
        elif picked := _under_pointer(session):
            anchor = picked.point
        else:
            anchor = camera.point_at(*_clip_position(session.pointer), camera.distance, session.view.frame.aspect)
        session.look_from(camera.zoomed(factor, anchor))
        self._anchor = (session.pointer, session.state), anchor

    def _change_speed(self, session: Session, factor: float) -> None:
        self.speedup = min(max(self.speedup * factor, 1 / MOST_SPEEDUP), MOST_SPEEDUP)
        session.notify(f"Speed: {self.speedup:.0%}")

    def _fly(self, session: Session) -> None:
        io = imgui.get_io()
        typing = io.want_text_input or io.key_ctrl or imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        held = [] if typing else [way for key, way in FLY_KEYS.items() if imgui.is_key_down(key)]
        seconds = min(io.delta_time, 0.25) if self.flying else 1 / 60  # the first frame's time was spent idle
        self.flying = bool(held)
        if held:
            speed = FLY_SPEED * self.speedup * (SHIFT_SPEEDUP if io.key_shift else 1)
            _step(session, np.sum(held, axis=0) * seconds * speed)


def _step(session: Session, step: Array) -> None:
    """Right, up and forward, in distances to the target or in the walker's heights."""
    camera = session.camera
    right, up, forward = step
    if height := session.state.walk:
        shift = (camera.axes[0] * right + np.cross(Y_UP, camera.axes[0]) * forward) * height * WALKING_PACE
        session.move_to(replace(camera, eye=camera.eye + shift, target=camera.target + shift))
        return
    if camera.orthographic:  # going forward would change nothing
        camera = camera.zoomed(math.exp(-forward), camera.target)
        forward = 0
    session.look_from(camera.moved(*(camera.distance * each for each in (right, up, forward))))


def _go_to(session: Session, point: Array) -> None:
    """Orbit round a point, or as a walker stand on it."""
    camera = session.camera
    if height := session.state.walk:
        ahead = np.cross(Y_UP, camera.axes[0]) * height
        eye = point + Y_UP * height - 0.25 * ahead  # short of it, in case it is a wall
        session.look_from(replace(camera, eye=eye, target=eye + ahead, up=Y_UP))
    else:
        right, up, _ = camera.axes @ (point - camera.eye)
        session.look_from(camera.zoomed(1.0, point).moved(right, up, 0))


def _clip_position(pointer: tuple[float, float]) -> tuple[float, float]:
    return 2 * pointer[0] - 1, 1 - 2 * pointer[1]


def _under_pointer(session: Session) -> Picked | None:
    return session.renderer.pick(session.view.frame, *_clip_position(session.pointer)) if session.pointer else None
