"""Loads the scenes and builds the trees of a tour before it starts, so that no step has to wait for them."""

import math
import os
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from viewer.app.document import Document
from viewer.app.output.headless import settled_view
from viewer.app.playback import Playback
from viewer.app.tours.interpolate import between, is_continuous, smoothstep, value_at
from viewer.app.tours.tour import Step, Tour
from viewer.base import progress
from viewer.formats.registry import open_scene
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.settings.view_state import REBUILDING, ViewState
from viewer.views.cameras import with_camera

#: Views are prepared at this size, in pixels. What they build does not depend on it.
PRELOAD_SIZE = (160, 90)
#: A sweep is sampled at this many points, to find everything that it needs.
SWEEP_SAMPLES = 33


class _SceneKey(NamedTuple):
    path: str
    map: str | None


class _DocumentKey(NamedTuple):
    """A document keeps one of each thing that it builds, so views share one only if they would build the same."""

    scene: _SceneKey
    settings: tuple[Hashable, ...]  # the values of those that are declared with `rebuilds`


class TourPreloader:
    def __init__(self, new_jobs: Callable[[], Jobs]) -> None:
        self._new_jobs = new_jobs
        self.scenes: dict[_SceneKey, Scene] = {}
        self._documents: dict[_DocumentKey, Document] = {}

    def prepare(self, tour: Tour, overrides: dict[str, Any], numbers: range) -> list[Frame]:
        """Load and build what some steps need, and raise their mistakes. Returns frames to warm up shaders with."""
        frames = []
        used_scenes = set()
        for position, number in enumerate(numbers):
            step = tour.steps[number]
            share_done = position / len(numbers)
            progress.report(share_done)
            with tour.blaming(number):
                for state in _states_to_prepare(step, overrides):
                    key = _scene_key(step, state)
                    used_scenes.add(key)
                    if key not in self.scenes:
                        self.scenes[key] = open_scene(step.path, state.map)
                    view = settled_view(self.document(step, state), state, PRELOAD_SIZE, share_done)
                    frames.append(view.frame)
        self.scenes = {key: self.scenes[key] for key in used_scenes}
        return frames

    def has(self, step: Step) -> bool:
        """Whether every scene that a step shows is loaded."""
        maps = step.sweeps.get("map", [step.state(0, {}).map])
        return all(_SceneKey(os.path.realpath(step.path), level) in self.scenes for level in maps)

    def document(self, step: Step, state: ViewState) -> Document:
        key = _document_key(step, state)
        if key not in self._documents:
            self._documents[key] = Document(self.scenes[key.scene], self._new_jobs())
        return self._documents[key]

    def adopt(self, step: Step, document: Document) -> None:
        """Take the document that a step was recorded from."""
        key = _document_key(step, step.state(0, {}))
        if self.scenes.get(key.scene) is not document.scene:
            # The file has been read again, so the documents of its older version go.
            self._documents = {other: kept for other, kept in self._documents.items() if other.scene != key.scene}
        self.scenes[key.scene] = document.scene
        self._documents[key] = document

    def cancel(self) -> None:
        for document in self._documents.values():
            document.jobs.cancel_all()


def _scene_key(step: Step, state: ViewState) -> _SceneKey:
    return _SceneKey(os.path.realpath(step.path), state.map)


def _document_key(step: Step, state: ViewState) -> _DocumentKey:
    """A setting that is swept continuously has endless values. They all share one document, keyed by its name."""
    continuous = {name for name, values in step.sweeps.items() if is_continuous(values)}
    settings = tuple(name if name in continuous else state.get(name) for name in REBUILDING)
    return _DocumentKey(_scene_key(step, state), settings)


def _states_to_prepare(step: Step, overrides: dict[str, Any]) -> list[ViewState]:
    """The step's last state, and then the earliest state of each document that the step uses."""
    count = SWEEP_SAMPLES if step.sweeps else 1
    backwards = [step.state(at, overrides) for at in np.linspace(1, 0, count).tolist()]
    earliest = {_document_key(step, state): state for state in backwards}
    return list(dict.fromkeys([backwards[0], *earliest.values()]))


def with_step_time(step: Step, document: Document, state: ViewState, clock: float) -> ViewState:
    """The state with its animation where it is `clock` seconds into a step. Only a step that plays it moves it."""
    if not step.play:
        return state
    duration = document.scene.clip(state.clip).duration
    return state.edit(time=Playback(speed=step.play).advanced(state.time or 0.0, clock, duration))


def with_step_camera(
    step: Step, document: Document, state: ViewState, aspect: float, clock: float, start: Camera | None
) -> ViewState:
    """The state with its camera where it is `clock` seconds into a step, on its way from `start`."""
    asked = document.camera(state, aspect)
    camera = asked
    was_composed = state.eye or state.camera is not None
    if was_composed and aspect < 0.99 * step.aspect:
        # The picture is narrower than the one that the step was made in, so widen the view to keep its sides.
        camera = replace(camera, fov=2 * math.degrees(math.atan(camera.slope * step.aspect / aspect)))
    if step.orbit:
        degrees = value_at(step.orbit, smoothstep(step.progress(clock)))
        camera = camera.orbited(math.radians(degrees), 0)
    if start and clock < step.ease:
        camera = between(start, camera, smoothstep(clock / step.ease))
    framing_would_follow = step.play and not was_composed  # every move of the animation
    return with_camera(state, camera) if camera is not asked or framing_would_follow else state
