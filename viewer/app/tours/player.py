"""Plays a tour in the window. The speaker can take any setting, or the camera, away from the step at any moment."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from viewer.app.session import Session
from viewer.app.tours.preload import TourPreloader, directed
from viewer.app.tours.script import Script
from viewer.app.tours.tour import Step, Tour
from viewer.base.errors import SapwoodError
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.scene.camera import Camera
from viewer.settings.view_state import SETTINGS, ViewState

CAMERA = {"camera", "eye", "target", "up", "fov", "orthographic"}
#: Shaders are warmed up for this long in each frame of the window.
WARMING_SECONDS = 0.1


class Player:
    def __init__(self, session: Session) -> None:
        self.session, self.script = session, Script()
        self.current: int | None = None
        self.playing = False  # whether each step gives way to the next when its time is up
        self.overrides: dict[str, Any] = {}  # settings that hold through every step
        self._preloader, self._prepared = self._new_backstage(), self.script.tour
        self._coming: Script | None = None  # being prepared
        self._must_open, self._attempt = False, object()
        self._then: Callable[[], None] = lambda: None
        self._cold: list[Frame] = []
        self._clock, self._running = 0.0, False
        self._start: Camera | None = None
        self._shown = session.document, session.state  # as the step left them
        self._taken: dict[str, Any] = {}  # what the speaker has changed since the step began
        self._aspect: float | None = None  # of the picture that the step last composed

    @property
    def steps(self) -> list[Step]:
        return self.script.tour.steps

    @property
    def preparing(self) -> bool:
        return bool(self._coming or self._cold)

    @property
    def animating(self) -> bool:
        """Whether the picture will change with no input."""
        return bool(self._cold) or self._running

    @property
    def outdated(self) -> bool:
        """Whether the tour's file has changed, and can be read again with nothing lost."""
        return not (self.script.unsaved or self._coming) and self.script.changed_on_disk

    def open(self, path: Path | None, first: bool = False) -> None:
        """Prepare a tour and play it. The open one stays if that fails; the `first` raises its faults."""
        self._must_open = first
        with self.reporting():
            if self.script.at_risk:
                raise SapwoodError("the open tour has steps that could not be kept; save it first")
            self._prepare(Script(path), self.play if path else self._clear)

    def prepare(self) -> None:
        """Build what recorded steps need, unless that has been done."""
        if self.script.tour is not self._prepared and not self._coming:
            self._prepare(self.script, lambda: None)

    def cancel(self) -> None:
        self._coming = None

    def play(self) -> None:
        self.go(0 if self.current in (None, len(self.steps) - 1) else self.current or 0)
        self.playing = self.current is not None

    def pause(self) -> None:
        """Wait for the speaker from here on, in a tour that is about to start too."""
        self.playing = False
        if self._then == self.play:
            self._then = lambda: self.go(0)

    def advance(self, steps: int) -> None:
        wanted = 0 if self.current is None else self.current + steps
        self.pause()
        if 0 <= wanted < len(self.steps):
            self.go(wanted)

    def go(self, number: int) -> None:
        number = min(number, len(self.steps) - 1)
        if not self.steps:
            self._stop()
        elif not self._preloader.has(self.steps[number]):
            self._prepare(self._coming or self.script, lambda: self.go(number))
        else:
            session = self.session
            session.cancel_opening()
            session.playback.playing = session.painting.playing = False
            self.current, self._clock, self._running, self._taken = number, 0.0, True, {}
            self._start, self._shown = session.camera, (session.document, session.state)

    def override(self, **settings: Any) -> None:
        self.overrides |= settings
        self.session.state = self.session.state.edit(**settings)
        self._shown = self._shown[0], self._shown[1].edit(**settings)

    def record(self, state: ViewState, replacing: bool = False) -> None:
        """As a step after the current one, or in its place."""
        document, aspect = self.session.document, self.session.view.frame.aspect
        number = len(self.steps) if self.current is None else self.current + (not replacing)
        with self.editing(number):
            if not document.scene.path:
                raise SapwoodError("this scene has no file for a step to come back to")
            self.script.record(number, document.scene.path, state, aspect, replacing)
            self._preloader.adopt(self.steps[number], document)
            self.session.notify(f"Step {number + 1} has this view.")

    @contextmanager
    def editing(self, current: int | None) -> Iterator[None]:
        """Round a change to the script, after which a given step is the current one."""
        before = self.script.tour
        with self.reporting():
            yield
        if self.script.tour is not before:
            self._stop()
            self.current = min(current, len(self.steps) - 1) if self.steps and current is not None else None

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except SapwoodError as error:
            self._coming = None
            self._let_go()
            if self._must_open:
                raise
            self.session.notify(str(error), is_error=True)

    def update(self, seconds: float) -> None:
        """Once in each frame of the window."""
        with self.reporting():
            if self.outdated:
                self.script.note_stamp()
                number = self.current or 0
                self._prepare(Script(self.script.path), lambda: self.go(number))
            if self._coming:
                self._receive(self._coming)
            reshaped = self._aspect not in (None, self.session.view.frame.aspect)
            if self._cold:
                self._warm_up()
            elif self.current is not None and (self._running or self.playing or reshaped):
                self._perform(self.current, seconds)

    def _clear(self) -> None:
        self.session.edit(title="", caption="", labels="")

    def _stop(self) -> None:
        self.current = None
        self._let_go()

    def _let_go(self) -> None:
        self._running, self.playing, self._aspect = False, False, None

    def _new_backstage(self) -> TourPreloader:
        return TourPreloader(lambda: Jobs(wake=self.session.wake))

    def _prepare(self, script: Script, then: Callable[[], None]) -> None:
        self._coming, self._then, self._attempt = script, then, object()

    def _receive(self, script: Script) -> None:
        tour, overrides = script.tour, dict(self.overrides)
        loaded = dict(self._preloader.scenes) if script is self.script else {}

        def work() -> tuple[Tour, TourPreloader, list[Frame]]:
            preloader = self._new_backstage()
            preloader.scenes = loaded
            try:
                return tour, preloader, preloader.prepare(tour, overrides, range(len(tour.steps)))
            finally:
                preloader.cancel()

        made = self.session.ui_jobs.request("tour", (tour, self._attempt), work, f"Preparing {script.name}")
        if made.error:
            raise made.error
        if made.value:
            if script is not self.script:
                self._stop()
                if script.path and not script.built_in:
                    self.session.preferences.add_recent(script.path)
            self.script, self._coming, self._must_open = script, None, False
            self._prepared, self._preloader, self._cold = made.value
            self._warm_up()

    def _warm_up(self) -> None:
        deadline = time.monotonic() + WARMING_SECONDS
        while self._cold and time.monotonic() < deadline:
            self.session.prewarm_frame(self._cold.pop())
        if not self._cold:
            self._then()

    def _perform(self, number: int, seconds: float) -> None:
        session, step, (document, left) = self.session, self.steps[number], self._shown
        if session.document is not document or session.opening:
            self._let_go()
            return
        if session.state != left:
            changed = {name for name in SETTINGS if session.state.get(name) != left.get(name)}
            self._taken |= {
                name: session.state.get(name) for name in (changed | CAMERA if changed & CAMERA else changed)
            }
            self.playing = False
        self._clock, self._aspect = self._clock + seconds, session.view.frame.aspect
        scripted = step.state(step.progress(self._clock), self.overrides)
        document, state = self._preloader.document(step, scripted), scripted
        if document.scene.path != session.document.scene.path or scripted.map != left.map:
            self._start = None
        if "eye" not in self._taken:
            state = directed(step, document, scripted, self._aspect, self._clock, self._start)
        session.show(document, state.edit(**self._taken) if self._taken else state)
        self._shown = document, session.state
        self._running = self._clock < (step.seconds if step.sweeps or step.orbit else step.ease)
        if self.playing and self._clock >= step.seconds:
            self.playing = number + 1 < len(self.steps)
            if self.playing:
                self.go(number + 1)
