"""The scenes and documents behind a tour, made ready before it starts, and the view at each moment of a step."""

import math
import os
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.app.document import Document
from viewer.app.output.headless import settled_view
from viewer.app.tours.interpolate import between, glides, smooth, value_at
from viewer.app.tours.tour import Step, Tour
from viewer.base import progress
from viewer.formats.registry import open_scene
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.scene.camera import Camera
from viewer.scene.model import Scene
from viewer.settings.view_state import REBUILDING, ViewState
from viewer.views.cameras import with_camera

REHEARSAL_SIZE = (160, 90)
#: A sweep is looked at this often for what it needs.
MOMENTS = 33


class TourPreloader:
    def __init__(self, new_jobs: Callable[[], Jobs]) -> None:
        self._new_jobs = new_jobs
        self.scenes: dict[tuple[str, str | None], Scene] = {}
        self._documents: dict[tuple[Hashable, ...], Document] = {}

    def prepare(self, tour: Tour, overrides: dict[str, Any], numbers: range) -> list[Frame]:
        """Load and build what some steps need, and raise their mistakes. Returns frames to warm up shaders with."""
        frames, wanted = [], set()
        for number in numbers:
            step, done = tour.steps[number], numbers.index(number) / len(numbers)
            progress.report(done)
            with tour.blaming(number):
                states = [step.state(at, overrides) for at in np.linspace(1, 0, MOMENTS if step.sweeps else 1).tolist()]
                needs = {self._key(step, state): state for state in states}
                for state in dict.fromkeys([states[0], *needs.values()]):
                    wanted.add(source := self._source(step, state))
                    if source not in self.scenes:
                        self.scenes[source] = open_scene(step.path, state.map)
                    frames.append(settled_view(self.document(step, state), state, REHEARSAL_SIZE, done).frame)
        self.scenes = {source: self.scenes[source] for source in wanted}
        return frames

    def has(self, step: Step) -> bool:
        maps = step.sweeps.get("map", [step.state(0, {}).map])
        return all((os.path.realpath(step.path), level) in self.scenes for level in maps)

    def document(self, step: Step, state: ViewState) -> Document:
        if (key := self._key(step, state)) not in self._documents:
            self._documents[key] = Document(self.scenes[self._source(step, state)], self._new_jobs())
        return self._documents[key]

    def adopt(self, step: Step, document: Document) -> None:
        """Take the document that a step was recorded from."""
        state = step.state(0, {})
        if self.scenes.get(source := self._source(step, state)) is not document.scene:
            self._documents = {key: each for key, each in self._documents.items() if key[0] != source}
        self.scenes[source], self._documents[self._key(step, state)] = document.scene, document

    def cancel(self) -> None:
        for document in self._documents.values():
            document.jobs.cancel_all()

    def _source(self, step: Step, state: ViewState) -> tuple[str, str | None]:
        return os.path.realpath(step.path), state.map

    def _key(self, step: Step, state: ViewState) -> tuple[Hashable, ...]:
        gliding = [name for name, values in step.sweeps.items() if glides(values)]
        return self._source(step, state), *(name if name in gliding else state.get(name) for name in REBUILDING)


def directed(
    step: Step, document: Document, state: ViewState, aspect: float, clock: float, start: Camera | None
) -> ViewState:
    """The state with its camera where it is so many seconds into a step, on its way from `start`."""
    camera = asked = document.camera(state, aspect)
    if aspect < 0.99 * step.aspect and (state.eye or state.camera is not None):
        camera = replace(camera, fov=2 * math.degrees(math.atan(camera.slope * step.aspect / aspect)))
    if step.orbit:
        camera = camera.orbited(math.radians(value_at(step.orbit, smooth(step.progress(clock)))), 0)
    if start and clock < step.ease:
        camera = between(start, camera, smooth(clock / step.ease))
    return state if camera is asked else with_camera(state, camera)
