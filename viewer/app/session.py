"""What a person has open in the window, and what they can do to it. Nothing here knows of ImGui."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from viewer.app.document import Document, View
from viewer.app.live_picture import LivePicture
from viewer.app.output.screenshot import begin_still, save_png
from viewer.app.playback import Playback
from viewer.app.preferences import REMEMBERED, Preferences
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, printable
from viewer.base.files import new_path
from viewer.base.progress import Progress
from viewer.formats import file_watcher, panorama
from viewer.formats.registry import DEMO, first_view, open_scene
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.rendering.renderer import Renderer, Steps
from viewer.scene.camera import Camera
from viewer.settings.view_state import PER_FILE, SETTINGS, ViewState
from viewer.views.cameras import with_camera

FRAMES_TIMED = 120
MANY_FOR_SOFTWARE = 500_000  # triangles
#: One quick job can lead to another, as colours do to an overlay.
QUICK_ROUNDS = 4
PAINTING_SECONDS = 12.0


class Message(NamedTuple):
    text: str
    is_error: bool
    posted: float


@dataclass(frozen=True, eq=False)
class _Opening:
    path: Path
    state: ViewState
    brought: dict[str, Any]  # the settings that come with the file; the rest stay as they are by then
    must_succeed: bool = False


class Session:
    def __init__(
        self,
        renderer: Renderer,
        document: Document,
        state: ViewState,
        preferences: Preferences,
        wake: Callable[[], None],
    ) -> None:
        self.renderer, self.document, self.state, self.preferences = renderer, document, state, preferences
        self.view: View = document.view(ViewState().edit(transparency="none"), (1, 1))
        self.playback, self.painting = Playback(), Playback(loop=False)  # of the animation and of the draw order
        self.message: Message | None = None
        self.frame_ms: deque[float] = deque(maxlen=FRAMES_TIMED)
        self.pointer: tuple[float, float] | None = None  # over the picture, from 0 to 1 from the top left
        self.wake, self._loads = wake, Jobs(wake=wake)
        self.live = LivePicture(renderer, document.jobs.wait)
        self._screenshot: Steps[Array] | None = None  # while one is being drawn
        self.ui_jobs = Jobs(wake=wake)  # work for panels, which no picture waits for
        self._opening: _Opening | None = None
        self._viewed: tuple[object, ...] = ()  # what `view` was made from
        self._drawn: tuple[object, ...] = ()  # and the picture

    @property
    def camera(self) -> Camera:
        """The one that the state asks for. A heatmap on screen may be a moment behind it."""
        return self.document.camera(self.state, self.view.frame.aspect)

    @property
    def in_progress(self) -> list[Progress]:
        return self._loads.in_progress + self.ui_jobs.in_progress + self.document.jobs.in_progress

    @property
    def animating(self) -> bool:
        """Whether the picture will change with no input and no job finishing."""
        drawing = self.live.unfinished or self._screenshot is not None
        return self.playback.playing or self.painting.playing or self.view.ordered.settling or drawing

    @property
    def last_frame_seconds(self) -> float:
        return self.frame_ms[-1] / 1000 if self.frame_ms else 0.0

    @property
    def opening(self) -> bool:
        return self._opening is not None

    @property
    def outdated(self) -> bool:
        """Whether there is something better to show than what is on screen."""
        finished = self._drawn[-1:] != (self.document.jobs.finished,)
        return self.opening or self.live.polish_is_due or finished or file_watcher.changed(self.document.scene)

    def edit(self, **settings: Any) -> None:
        try:
            self.state = self.state.edit(**settings)
        except SapwoodError as error:
            self.notify(str(error), is_error=True)
            return
        self.preferences.view |= {name: self.state.get(name) for name in REMEMBERED if name in settings}

    def move_to(self, camera: Camera) -> None:
        """As `look_from`, but a walker goes only as far as the walls allow, and waits for the tree that has them."""
        if not self.state.walk:
            self.look_from(camera)
        elif tree := self.view.walk_tree.value:
            from viewer.views.walk import walked

            self.look_from(walked(tree, self.camera, camera, self.state.walk))

    def look_from(self, camera: Camera) -> None:
        try:
            self.state = with_camera(self.state, camera)
        except SapwoodError:
            return  # it has flown out of the range of numbers, so it stays where it was

    def set_time(self, seconds: float | None) -> None:
        if self.state.camera is None:
            self.look_from(self.camera)  # or the framing would follow every move
        self.edit(time=seconds)

    def notify(self, text: str, is_error: bool = False) -> None:
        self.message = Message(printable(text), is_error, time.monotonic())

    def open(self, path: Path, first: bool = False) -> None:
        """Load in the background; the open scene stays until that succeeds. A panorama becomes the lighting.

        The `first` file keeps the settings that it was asked for with, and its faults are raised.
        """
        if path.suffix.lower() in panorama.SUFFIXES and not first:
            self.edit(environment=path)
            return
        cleared = self.state.for_another_file()
        state = self.state if first else cleared.edit(**first_view(path))
        before = cleared if first else self.state
        names = [name for name in SETTINGS if name in PER_FILE or state.get(name) != before.get(name)]
        self._opening = _Opening(path, state, {name: state.get(name) for name in names}, must_succeed=first)
        if first:  # they would mean nothing in the empty scene that is shown meanwhile
            self.state = cleared

    def reopen(self, **settings: Any) -> None:
        """Read the open file again. The view is kept, but for these settings."""
        if path := self.document.scene.path:
            self._opening = _Opening(path, self.state.edit(**settings), settings)

    def show(self, document: Document, state: ViewState) -> None:
        if document is not self.document:
            self.document.jobs.cancel_all()
            self.playback = Playback()
            self.frame_ms.clear()
            if self.renderer.device.in_software and document.pose(state).draw_list.triangle_count > MANY_FOR_SOFTWARE:
                self.live.pacer.expect_slow_frames()
        self.document, self.state = document, state

    def prewarm_frame(self, frame: Frame) -> None:
        """Draw a frame unseen, so that its shaders and buffers are there when it is wanted."""
        if self._screenshot:
            return
        self._forget_picture()
        for anti_aliased in (False, True):
            self.renderer.advance(self.renderer.begin(frame, anti_aliased), seconds=0)

    def cancel_opening(self) -> None:
        self._opening = None

    def update(self, size: tuple[int, int], scale: float, seconds: float) -> None:
        """Bring the picture up to date, if anything has changed."""
        if file_watcher.changed(self.document.scene) and not self.opening:
            file_watcher.acknowledge(self.document.scene)
            self.look_from(self.camera)
            self.reopen()
        self._finish_opening(size)
        if self.playback.playing:
            duration = self.document.scene.clip(self.state.clip).duration
            self.set_time(self.playback.advanced(self.state.time or 0.0, seconds, duration))
        self.painting.playing &= self.state.ordering.painter is not None
        if self.painting.playing and self.view.order.painted:
            self.edit(
                painter=self.painting.advanced(self.state.ordering.painter or 0.0, seconds / PAINTING_SECONDS, 1.0)
            )
        if self._screenshot:
            self._resume_screenshot(self._screenshot)
            return
        wanted = self.document, self.state, size, scale, self.document.jobs.finished
        same_picture = wanted == self._drawn and not self.view.ordered.settling
        if same_picture and not self.live.polish_is_due:
            if self.live.unfinished:
                self.live.resume()
            return
        started = time.perf_counter()
        self._renew_view(size, scale)
        self.live.draw(self.view.frame, started, wanted[:-1] != self._drawn[:-1], same_picture)
        self._drawn = self._viewed
        self.frame_ms.append(1000 * (time.perf_counter() - started))
        if self.view.environment_error:
            self.notify(str(self.view.environment_error), is_error=True)
            self.edit(environment=None)
        self.document.jobs.dispatch()

    def update_view(self, size: tuple[int, int], scale: float) -> None:
        """Bring `view` up to date and draw nothing, so that the next input acts on what the last one did."""
        if (self.document, self.state, size, scale) != self._viewed[:-1]:
            self._renew_view(size, scale)

    def save_screenshot(self) -> None:
        """It is always exact, so it may take some turns of the window's loop, during which the picture stands still."""
        self._forget_picture()
        self._screenshot = begin_still(self.renderer, self.view.frame)
        self._resume_screenshot(self._screenshot)

    def close(self) -> None:
        self._loads.cancel_all()
        self.ui_jobs.cancel_all()
        self.document.jobs.cancel_all()

    def _forget_picture(self) -> None:
        """Another frame is about to be drawn over it."""
        self.live.abandon()
        self._drawn = self._drawn[:1]

    def _resume_screenshot(self, steps: Steps[Array]) -> None:
        pixels = self.renderer.advance(steps, self.live.turn_seconds)
        if pixels is None:
            self.notify("Drawing the screenshot")
            return
        self._screenshot = None
        pictures = platformdirs.user_pictures_path()
        try:
            path = new_path(pictures if pictures.is_dir() else Path.cwd())
            save_png(pixels, path)
        except SapwoodError as error:
            self.notify(str(error), is_error=True)
        else:
            self.notify(f"Saved {path}")

    def _renew_view(self, size: tuple[int, int], scale: float) -> None:
        wanted = self.document, self.state, size, scale
        for rounds_left in reversed(range(QUICK_ROUNDS)):
            self._viewed = (*wanted, self.document.jobs.finished)
            self.view = self._view(size, scale)
            # Asking for the same view twice would tell moving glass that it has come to rest.
            if not rounds_left or self.view.ordered.settling or not self.document.jobs.finish_quick():
                break

    def _view(self, size: tuple[int, int], scale: float) -> View:
        """A state that makes no sense for the scene is reported and given up; it does not close the window."""
        try:
            return self.document.view(self.state, size, self.state.talk.scale(size, scale))
        except SapwoodError as error:
            self.notify(str(error), is_error=True)
            self.state = self.view.frame.state if self._viewed[:1] == (self.document,) else ViewState()
            return self.document.view(self.state, size, self.state.talk.scale(size, scale))

    def _finish_opening(self, size: tuple[int, int]) -> None:
        if opening := self._opening:

            def load() -> Document:
                document = Document(open_scene(opening.path, opening.state.map), Jobs(wake=self.wake))
                document.view(opening.state, size)  # lays out the buffers, so that the window does not have to
                return document

            loaded = self._loads.request("file", opening, load, f"Opening {printable(opening.path.name)}")
            if loaded.error:
                if opening.must_succeed:
                    raise loaded.error
                self._opening = None
                self.notify(str(loaded.error), is_error=True)
            elif loaded.value:
                self._opening = None
                self._on_loaded(loaded.value, self.state.edit(**opening.brought))
        self._loads.dispatch()

    def _on_loaded(self, document: Document, state: ViewState) -> None:
        self.show(document, state)
        scene, self.message = document.scene, None
        if scene.notes:
            self.notify(scene.notes[0] + (f" (and {len(scene.notes) - 1} more)" if len(scene.notes) > 1 else ""))
        if scene.path and scene.path != DEMO:
            self.preferences.add_recent(scene.path)
