"""The interface without a window, worked by made-up mouse and key events on a made-up clock."""

from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.document import Document
from viewer.app.output.headless import headless_renderer
from viewer.app.preferences import Preferences
from viewer.app.session import Session
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.ui.context import UiContext
from viewer.ui.input_queue import InputQueue, Modifiers
from viewer.ui.interface import imgui_context, respond

QUICK = 1 / 60


class Control(NamedTuple):
    kind: str  # the ImGui function that made it
    label: str
    window: str
    id: int
    middle: tuple[float, float]


@contextmanager
def user_of(scene, workspace="Explore", panels=False, size=(640, 400), **view):
    with headless_renderer() as renderer, imgui_context():
        state = ViewState().edit(samples=1, **view)
        session = Session(renderer, Document(scene, Jobs(wait=True)), state, Preferences(), wake=lambda: None)
        session.ui_jobs = Jobs(wait=True)
        try:
            yield User(UiContext(session, workspace, panels_shown=panels), size)
        finally:
            session.close()


class User:
    """Every frame fails on any error that ImGui would show."""

    def __init__(self, context, size):
        self.context, self.session, self.size = context, context.session, np.array(size)
        self.queue, self.now = InputQueue(), 0.0
        self.target = self.session.renderer.device.context.simple_framebuffer((1, 1))
        self._stalled_at = None
        imgui.get_io().display_size = ImVec2(*size)
        self.wait(frames=5)

    def wait(self, seconds=QUICK, frames=1):
        """Let some frames go by, each this long. While the interface is stalled, only the time does."""
        for _ in range(frames):
            self.now += seconds
            if self._stalled_at is None:
                self._draw(seconds)

    @contextmanager
    def stalled(self, seconds=2.0):
        """What is done within happens during one slow frame, which goes on for this much longer."""
        self._stalled_at = started = self.now
        yield
        self._stalled_at = None
        self.now += seconds
        self._draw(self.now - started)
        self.wait(frames=3)

    def move(self, place):
        self.queue.add_move(tuple(map(float, place)))
        self.wait()

    def button(self, down, button=0, **modifiers):
        earliest = self.now if self._stalled_at is None else self._stalled_at
        self.queue.add_button(button, down, Modifiers(**modifiers), earliest, self.now)
        self.wait()

    def drag(self, start, *places, **how):
        self.move(start)
        self.button(True, **how)
        for place in places:
            self.move(place)
        self.button(False, **how)
        self.wait(frames=2)

    def click(self, place):
        self.drag(place)

    def press(self, key, text="", ctrl=False):
        if ctrl:
            self.queue.add_key(imgui.Key.none, True, Modifiers(ctrl=True))
        self.queue.add_key(key, True, Modifiers(ctrl=ctrl))
        if text:
            self.queue.add_text(text)
        self.wait()
        self.queue.add_key(key, False, Modifiers(ctrl=ctrl))
        if ctrl:
            self.queue.add_key(imgui.Key.none, False, Modifiers())
        self.wait()

    def place_of(self, point):
        """Where a point of the scene is on screen, without the panels."""
        return self.session.camera.on_screen(np.array([point], float), self.size[0] / self.size[1])[0] * self.size

    def controls(self):
        """All that can be seen and pointed at, found by watching every call to ImGui for a frame."""
        context, found = imgui.get_current_context(), {}
        last_item, is_visible = imgui.get_item_id, imgui.is_item_visible

        def watched(name, function):
            def call(*arguments, **keywords):
                before = last_item()
                result = function(*arguments, **keywords)
                label = arguments[0] if arguments else None
                if isinstance(label, str) and last_item() not in (0, before) and (is_visible() or name == "begin"):
                    rect = context.last_item_data.rect
                    middle = tuple(rect.get_center())
                    if rect.get_area():
                        found[last_item(), middle] = Control(
                            name, label, context.current_window.name, last_item(), middle
                        )
                return result

            return call

        functions = {name: each for name, each in vars(imgui).items() if type(each) is type(imgui.button)}
        with mock.patch.multiple(imgui, **{name: watched(name, each) for name, each in functions.items()}):
            self.wait()
        return list(found.values())

    def find(self, label, kind=None, window=None):
        """The first such control."""
        controls = (each for each in self.controls() if each.label == label)
        return next(each for each in controls if kind in (None, each.kind) and window in (None, each.window))

    def _draw(self, seconds):
        imgui.get_io().delta_time = seconds
        respond(self.context, self.queue, self.target, self.now)
        context = imgui.get_current_context()
        assert context.error_count_current_frame == 0
        assert context.debug_draw_id_conflicts_id == 0, f"two controls share the ID of that at {imgui.get_mouse_pos()}"
