"""A tour as pictures, without a window. Time is counted in frames, so every run gives the same ones."""

from collections.abc import Iterator
from typing import Any

from viewer.app.output import headless
from viewer.app.tours.preload import TourPreloader, with_step_camera, with_step_time
from viewer.app.tours.tour import Step, Tour
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.scene.camera import Camera


class Film:
    """Without `fps` there is one picture for each step, its still. `numbers` are the steps to show, from 0."""

    def __init__(
        self,
        tour: Tour,
        size: tuple[int, int],
        fps: float | None,
        overrides: dict[str, Any],
        numbers: range | None = None,
    ) -> None:
        if not tour.steps:
            raise SapwoodError(f"{tour.name}: it has no [[step]]")
        self.tour = tour
        self.size = size
        self._fps = fps
        self._overrides = overrides
        self.numbers = numbers or range(len(tour.steps))
        self.preloader = TourPreloader(lambda: Jobs(wait=True))
        self.preloader.prepare(tour, overrides, self.numbers)

    def __len__(self) -> int:
        return sum(len(self._clocks(self.tour.steps[number])) for number in self.numbers)

    def __iter__(self) -> Iterator[Array]:
        """A picture that is held comes again as the same array."""
        aspect = self.size[0] / self.size[1]
        scene = None
        drawn = None  # the document and state of the last picture
        camera: Camera | None = None  # where the last step left it
        for number in self.numbers:
            step = self.tour.steps[number]
            start = camera
            for clock in self._clocks(step):
                with self.tour.blaming(number):
                    state = step.state(step.progress(clock), self._overrides)
                    document = self.preloader.document(step, state)
                    if document.scene is not scene:
                        scene = document.scene
                        start = None  # the camera does not fly from one scene to another
                    state = with_step_camera(step, document, state, aspect, clock, start)
                    state = with_step_time(step, document, state, clock)
                    if (document, state) != drawn:
                        pixels = headless.render(document, state, self.size)
                        drawn = document, state
                yield pixels
            camera = document.camera(state, aspect)

    def frame_at(self, step: Step, clock: float) -> Frame:
        """A step by itself, with its camera already there."""
        state = step.state(step.progress(clock), self._overrides)
        document = self.preloader.document(step, state)
        state = with_step_camera(step, document, state, self.size[0] / self.size[1], clock, start=None)
        state = with_step_time(step, document, state, clock)
        return headless.output_frame(document, state, self.size)

    def _clocks(self, step: Step) -> list[float]:
        """The time of each of a step's pictures, in seconds from its start."""
        if not self._fps:
            return [step.still_clock]
        count = max(round(step.seconds * self._fps), 1)
        return [step.seconds * (frame + 1) / count for frame in range(count)]
