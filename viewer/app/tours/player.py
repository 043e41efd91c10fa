"""Plays a tour in the window.

A tour goes through three phases. It is *preloaded* in the background, which loads its scenes and builds its trees. Its
shaders are then *warmed up*, a few in each frame of the window. After that it *plays*: each frame sets the session's
state from the current step. Whatever the speaker changes meanwhile, a setting or the camera, stays as they left it
until the next step.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from viewer.app.session import Session
from viewer.app.tours.preload import TourPreloader, with_step_camera, with_step_time
from viewer.app.tours.script import Script
from viewer.app.tours.tour import Step, Tour
from viewer.base.errors import SapwoodError
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.scene.camera import Camera
from viewer.settings.view_state import SETTINGS, ViewState

#: The speaker who changes one of these takes over all of them.
CAMERA = {"camera", "eye", "target", "up", "fov", "orthographic"}
#: Shaders are warmed up for this long in each frame of the window.
WARMING_SECONDS = 0.1
#: A step counts as just begun for this long, which is more than the longest frame.
ARRIVAL_SECONDS = 0.5


class Player:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.script = Script()
        self.current: int | None = None  # the number of the step on show, from 0
        self.playing = False  # whether each step gives way to the next when its time is up
        self.overrides: dict[str, Any] = {}  # settings that hold through every step

        # Preparing
        self._preloader = self._new_preloader()
        self._prepared = self.script.tour  # the version of the tour that the preloader holds
        self._pending: Script | None = None  # the script that is being preloaded
        self._attempt = object()  # part of the job's key, so that a tour that failed can be tried again
        self._must_open = False  # whether a fault is raised, rather than reported in the window
        self._frames_to_warm: list[Frame] = []
        self._when_ready: Callable[[], None] = lambda: None

        # Playing the current step
        self.visits = 0  # rises whenever a step begins, even the same one again
        self._clock = 0.0  # seconds since it began
        self._running = False  # whether its camera or its sweeps are still moving
        self._start_camera: Camera | None = None  # where the camera flies in from
        self._shown_document = session.document  # as the step last left the session
        self._shown_state = session.state
        self._speaker_edits: dict[str, Any] = {}  # what the speaker has changed since it began
        self._aspect: float | None = None  # of the picture that it was last fitted to

    @property
    def steps(self) -> list[Step]:
        return self.script.tour.steps

    @property
    def preparing(self) -> bool:
        return bool(self._pending or self._frames_to_warm)

    @property
    def animating(self) -> bool:
        """Whether the picture will change with no input."""
        return bool(self._frames_to_warm) or self._running

    @property
    def arriving(self) -> bool:
        """Whether the current step has only just begun."""
        return self._running and self._clock < ARRIVAL_SECONDS

    @property
    def animation_speed(self) -> float:
        """At which the current step is playing the file's animation; zero if it is not."""
        if self.current is None or not self._running or "time" in self._speaker_edits:
            return 0.0
        return self.steps[self.current].play

    @property
    def progress(self) -> float | None:
        """How far the current step's sweeps have gone, from 0 to 1, for as long as they are moving."""
        if self.current is None or not self._running:
            return None
        step = self.steps[self.current]
        share = step.progress(self._clock)
        return share if (step.sweeps or step.orbit) and share < 1 else None

    @property
    def outdated(self) -> bool:
        """Whether the tour's file has changed, and can be read again with nothing lost."""
        return not (self.script.unsaved or self._pending) and self.script.changed_on_disk

    def open(self, path: Path | None, first: bool = False) -> None:
        """Prepare a tour and play it. The open one stays if that fails; the `first` raises its faults."""
        self._must_open = first
        with self.reporting():
            if self.script.at_risk:
                raise SapwoodError("the open tour has steps that could not be kept; save it first")
            self._prepare(Script(path), self.play if path else self._clear)

    def prepare(self) -> None:
        """Build what recorded steps need, unless that has been done."""
        if self.script.tour is not self._prepared and not self._pending:
            self._prepare(self.script, lambda: None)

    def cancel(self) -> None:
        self._pending = None

    def play(self) -> None:
        """Play on from the current step, or from the start if that is the last."""
        if self.current is None or self.current == len(self.steps) - 1:
            self.go(0)
        else:
            self.go(self.current)
        self.playing = self.current is not None

    def pause(self) -> None:
        """Wait for the speaker from here on, in a tour that is about to start too."""
        self.playing = False
        if self._when_ready == self.play:
            self._when_ready = lambda: self.go(0)

    def advance(self, steps: int) -> None:
        wanted = 0 if self.current is None else self.current + steps
        self.pause()
        if 0 <= wanted < len(self.steps):
            self.go(wanted)

    def jump(self, number: int) -> None:
        """Go to a step, and wait there for the speaker."""
        self.pause()
        self.go(number)

    def restore(self) -> None:
        """Begin the current step again as it is written, without what the speaker has changed."""
        if self.current is not None:
            self.jump(self.current)

    def go(self, number: int) -> None:
        """Begin a step, once its scenes are loaded."""
        number = min(number, len(self.steps) - 1)
        if not self.steps:
            self._stop()
        elif not self._preloader.has(self.steps[number]):
            self._prepare(self._pending or self.script, lambda: self.go(number))
        else:
            self._begin_step(number)

    def override(self, **settings: Any) -> None:
        """Change settings for every step. It does not count as an edit by the speaker, which would pause the tour."""
        self.overrides |= settings
        self.session.state = self.session.state.edit(**settings)
        self._shown_state = self._shown_state.edit(**settings)

    def record(self, state: ViewState, replacing: bool = False, movement: dict[str, Any] | None = None) -> None:
        """Keep a view as a step after the current one, or in its place. `movement` is as for `Script.record`."""
        document = self.session.document
        aspect = self.session.view.frame.aspect
        if self.current is None:
            number = len(self.steps)
        elif replacing:
            number = self.current
        else:
            number = self.current + 1
        with self.editing(number):
            if not document.scene.path:
                raise SapwoodError("this scene has no file for a step to come back to")
            self.script.record(number, document.scene.path, state, aspect, replacing, movement)
            self._preloader.adopt(self.steps[number], document)
            self.session.notify(f"Step {number + 1} has this view.")

    @contextmanager
    def editing(self, current: int | None) -> Iterator[None]:
        """Wrap a change to the script in this. If the tour did change, the given step becomes the current one."""
        before = self.script.tour
        with self.reporting():
            yield
        if self.script.tour is not before:
            self._stop()
            self.current = min(current, len(self.steps) - 1) if self.steps and current is not None else None

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """An error inside this stops the tour, and is shown in the window."""
        try:
            yield
        except SapwoodError as error:
            self._pending = None
            self._release_view()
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
            if self._pending:
                self._poll_preload(self._pending)
            reshaped = self._aspect not in (None, self.session.view.frame.aspect)
            if self._frames_to_warm:
                self._warm_up()
            elif self.current is not None and (self._running or self.playing or reshaped):
                self._show_step(self.current, seconds)

    def _clear(self) -> None:
        self.session.edit(title="", caption="", labels="")

    def _stop(self) -> None:
        self.current = None
        self._release_view()

    def _release_view(self) -> None:
        """Stop setting the session's state."""
        self._running = False
        self.playing = False
        self._aspect = None

    def _new_preloader(self) -> TourPreloader:
        return TourPreloader(lambda: Jobs(wake=self.session.wake))

    def _prepare(self, script: Script, when_ready: Callable[[], None]) -> None:
        self._pending = script
        self._when_ready = when_ready
        self._attempt = object()

    def _poll_preload(self, script: Script) -> None:
        """The first call starts the background job, and a later one takes its result."""
        tour = script.tour
        overrides = dict(self.overrides)
        loaded = dict(self._preloader.scenes) if script is self.script else {}

        def work() -> tuple[Tour, TourPreloader, list[Frame]]:
            preloader = self._new_preloader()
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
            self.script = script
            self._pending = None
            self._must_open = False
            self._prepared, self._preloader, self._frames_to_warm = made.value
            self._warm_up()

    def _warm_up(self) -> None:
        deadline = time.monotonic() + WARMING_SECONDS
        while self._frames_to_warm and time.monotonic() < deadline:
            self.session.prewarm_frame(self._frames_to_warm.pop())
        if not self._frames_to_warm:
            self._when_ready()

    def _begin_step(self, number: int) -> None:
        session = self.session
        session.cancel_opening()
        session.playback.playing = False
        session.painting.playing = False
        self.current = number
        self.visits += 1
        self._clock = 0.0
        self._running = True
        self._speaker_edits = {}
        self._start_camera = session.camera
        self._shown_document = session.document
        self._shown_state = session.state

    def _show_step(self, number: int, seconds: float) -> None:
        """Move the step's clock on, and give the session the view for that time."""
        session = self.session
        step = self.steps[number]
        if session.document is not self._shown_document or session.opening:
            self._release_view()  # the speaker has opened another file
            return
        self._note_speaker_edits()
        if step.play:
            self._hand_over_animation(step)
        self._clock += seconds
        self._aspect = session.view.frame.aspect

        state = step.state(step.progress(self._clock), self.overrides)
        document = self._preloader.document(step, state)
        if document.scene.path != session.document.scene.path or state.map != self._shown_state.map:
            self._start_camera = None  # the camera does not fly from one scene to another
        if "eye" not in self._speaker_edits:
            state = with_step_camera(step, document, state, self._aspect, self._clock, self._start_camera)
        state = with_step_time(step, document, state, self._clock)
        if self._speaker_edits:
            state = state.edit(**self._speaker_edits)
        session.show(document, state)
        self._shown_document = document
        self._shown_state = state

        moves_until = step.seconds if step.sweeps or step.orbit else step.ease
        loops = bool(step.play) and "time" not in self._speaker_edits
        self._running = loops or self._clock < moves_until
        if self.playing and self._clock >= step.seconds:
            self.playing = number + 1 < len(self.steps)
            if self.playing:
                self.go(number + 1)

    def _hand_over_animation(self, step: Step) -> None:
        """While the step plays the animation, the key that plays and pauses it must pause it."""
        playback = self.session.playback
        if playback.playing and "time" not in self._speaker_edits:
            playback.playing = False
            playback.speed = step.play
            self._speaker_edits["time"] = self.session.state.time
            self.playing = False

    def _note_speaker_edits(self) -> None:
        """Whatever differs from the state that the step last set is the speaker's doing. It pauses the tour."""
        state = self.session.state
        if state == self._shown_state:
            return
        changed = {name for name in SETTINGS if state.get(name) != self._shown_state.get(name)}
        if changed & CAMERA:
            changed |= CAMERA
        self._speaker_edits |= {name: state.get(name) for name in changed}
        self.playing = False
