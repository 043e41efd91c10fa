"""What a person has open in the window, and what they can do to it. Nothing here knows of ImGui.

A session holds a `Document` (the open file) and a `ViewState` (the settings). Panels and keys call `edit` to change the
settings. Once in each turn of the window's loop, `update` asks the document for a `View` of them and draws its frame.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from viewer.app.document import Document, View
from viewer.app.live_picture import LivePicture
from viewer.app.opener import Opener, Opening
from viewer.app.output.screenshot import begin_still, save_png
from viewer.app.playback import Playback
from viewer.app.preferences import REMEMBERED, Preferences
from viewer.app.tree_reload import SelectionCarrier, VersusWatcher
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, printable
from viewer.base.files import new_path
from viewer.base.progress import Progress
from viewer.formats.file_watcher import FileWatcher
from viewer.formats.registry import DEMO, Content, is_named_as
from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import Frame
from viewer.rendering.renderer import Renderer, Steps
from viewer.scene.camera import Camera
from viewer.settings.view_state import ViewState
from viewer.views.cameras import with_camera

FRAMES_TIMED = 120
#: A software renderer is expected to be slow on a scene with more triangles than this.
MANY_FOR_SOFTWARE = 500_000
#: A view is made up to this many times for one frame, since one quick job can lead to another.
QUICK_ROUNDS = 4
#: How long the painter takes to paint a whole scene.
PAINTING_SECONDS = 12.0


class Message(NamedTuple):
    """A line of text that floats over the picture."""

    text: str
    is_error: bool
    posted: float  # by `time.monotonic`


class _Request(NamedTuple):
    """The picture that the person asks for."""

    document: Document
    state: ViewState
    size: tuple[int, int]
    scale: float


class _ViewInputs(NamedTuple):
    """All that a view is made from. The same request gives a better view after a background job has finished."""

    request: _Request
    finished_jobs: int


class Session:
    def __init__(
        self,
        renderer: Renderer,
        document: Document,
        state: ViewState,
        preferences: Preferences,
        wake: Callable[[], None],
    ) -> None:
        """`wake` makes the window's loop take a turn. Background jobs call it when they finish."""
        self.renderer = renderer
        self.document = document
        self.state = state
        self.preferences = preferences
        self.wake = wake

        # Panels always have a view to read. This first one is cheap, and is never drawn.
        self.view: View = document.view(ViewState().edit(transparency="none"), (1, 1))
        self.live = LivePicture(renderer, document.jobs.wait)
        self.playback = Playback()  # of the file's animation
        self.painting = Playback(loop=False)  # of the painter's order
        self.message: Message | None = None
        self.frame_ms: deque[float] = deque(maxlen=FRAMES_TIMED)
        self.pointer: tuple[float, float] | None = None  # over the picture, from 0 to 1 from the top left
        self.ui_jobs = Jobs(wake=wake)  # work for panels, which no picture waits for

        self._opener = Opener(wake, report=partial(self.notify, is_error=True))
        self._watcher = FileWatcher(document.scene)
        self._versus_watcher = VersusWatcher()
        self._selection_carrier = SelectionCarrier()
        self._screenshot: Steps[Array] | None = None  # while one is being drawn
        self._viewed: _ViewInputs | None = None  # what `view` was made from
        self._drawn: _ViewInputs | None = None  # what the picture on screen was made from

    @property
    def camera(self) -> Camera:
        """The one that the state asks for. A heatmap on screen may be a moment behind it."""
        return self.document.camera(self.state, self.view.frame.aspect)

    @property
    def in_progress(self) -> list[Progress]:
        return self._opener.in_progress + self.ui_jobs.in_progress + self.document.jobs.in_progress

    @property
    def animating(self) -> bool:
        """Whether the picture will change with no input and no job finishing."""
        drawing = self.live.unfinished or self._screenshot is not None
        return self.playback.playing or self.painting.playing or self.view.transparency.settling or drawing

    @property
    def last_frame_seconds(self) -> float:
        return self.frame_ms[-1] / 1000 if self.frame_ms else 0.0

    @property
    def opening(self) -> bool:
        return self._opener.is_busy

    @property
    def outdated(self) -> bool:
        """Whether there is something better to show than what is on screen."""
        if self._drawn is None or self._drawn.finished_jobs != self.document.jobs.finished:
            return True
        files_changed = self._watcher.changed() or self._versus_watcher.changed(self.state)
        return self.opening or self.live.polish_is_due or files_changed or self.view.captured.is_stale

    def edit(self, **settings: Any) -> None:
        """Change some view settings. A value that is not allowed is reported, and changes nothing."""
        try:
            state = self.state.edit(**settings)
            self.document.check(state)
        except SapwoodError as error:
            self.notify(str(error), is_error=True)
            return
        self.state = state
        self.preferences.view |= {name: self.state.get(name) for name in REMEMBERED if name in settings}

    def move_to(self, camera: Camera) -> None:
        """As `look_from`, but a walker goes only as far as the walls allow, and waits for the tree that has them."""
        if not self.state.walk:
            self.look_from(camera)
        elif tree := self.view.walk.tree.value:
            from viewer.views.walk import walked  # it loads Numba, which the first frame should not wait for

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

        The `first` file keeps the settings that it was asked for with, and its faults are raised. Of a folder, the
        first scene is opened.
        """
        if is_named_as(path, Content.PANORAMA) and not first and not path.is_dir():
            self.edit(environment=path)
            return
        self._opener.open(path, self.state, first)
        if first:  # The file's settings would mean nothing in the empty scene that is shown meanwhile.
            self.state = self.state.for_another_file()

    def open_neighbour(self, way: int) -> None:
        """Open the next file of the folder if `way` is 1, or the previous one if it is -1."""
        if not self._opener.open_neighbour(self.document.scene.path, way, self.state):
            self.notify("Open a file or a folder first.")

    def reopen(self, **settings: Any) -> None:
        """Read the open file again. The view is kept, but for these settings."""
        if path := self.document.scene.path:
            self._opener.reopen(path, self.state, settings)

    def show(self, document: Document, state: ViewState) -> None:
        """Switch to a document that is loaded already. A state that does not fit it is reported and cleared."""
        try:
            document.check(state)
        except SapwoodError as error:
            self.notify(str(error), is_error=True)
            state = state.for_another_file()
        if document.scene is not self.document.scene:
            self._watcher = FileWatcher(document.scene)
        self._opener.note_shown(document.scene.path)
        if document is not self.document:
            self.document.jobs.cancel_all()
            self.playback = Playback()
            self.frame_ms.clear()
            if self.renderer.device.in_software and document.pose(state).draw_list.triangle_count > MANY_FOR_SOFTWARE:
                self.live.pacer.expect_slow_frames()
        self.document = document
        self.state = state

    def prewarm_frame(self, frame: Frame) -> None:
        """Draw a frame unseen, so that its shaders and buffers are there when it is wanted."""
        if self._screenshot:
            return
        self._forget_picture()
        seconds = 0 if frame.sorts_per_pixel else math.inf  # a sort can take long, so only its first step is taken
        for anti_aliased in (False, True):
            self.renderer.advance(self.renderer.begin(frame, anti_aliased), seconds)

    def cancel_opening(self) -> None:
        self._opener.cancel()

    def update(self, size: tuple[int, int], scale: float, seconds: float) -> None:
        """Bring the picture up to date, if anything has changed. `seconds` have passed since the last call."""
        self._reload_if_rewritten()
        if opened := self._opener.poll(self.state, size):
            self._on_loaded(opened.document, opened.opening)
        self._follow_trees()
        self._advance_playback(seconds)
        if self._screenshot:
            self._resume_screenshot(self._screenshot)
            return

        request = _Request(self.document, self.state, size, scale)
        same_inputs = self._drawn == _ViewInputs(request, self.document.jobs.finished)
        same_picture = same_inputs and not self.view.transparency.settling
        if not same_picture or self.live.polish_is_due:
            self._draw(request, same_picture)
        elif self.live.unfinished:
            self.live.resume()

    def update_view(self, size: tuple[int, int], scale: float) -> None:
        """Bring `view` up to date and draw nothing, so that the next input acts on what the last one did."""
        request = _Request(self.document, self.state, size, scale)
        if self._viewed is None or self._viewed.request != request:
            self._renew_view(request)

    def save_screenshot(self) -> None:
        """It is always exact, so it may take some turns of the window's loop, during which the picture stands still."""
        self._forget_picture()
        self._screenshot = begin_still(self.renderer, self.view.frame)
        self._resume_screenshot(self._screenshot)

    def close(self) -> None:
        self._opener.close()
        self.ui_jobs.cancel_all()
        self.document.jobs.cancel_all()

    def _reload_if_rewritten(self) -> None:
        if self.view.captured.is_stale:
            self._drawn = None  # The next view reads the file of rays again.
        path = self.document.scene.path
        if path and self._watcher.changed() and not self.opening:
            self._watcher.acknowledge()
            self.look_from(self.camera)  # or the camera would move to frame the new contents
            self._opener.reload(path, self.state)

    def _follow_trees(self) -> None:
        if self._versus_watcher.changed(self.state):
            self._versus_watcher.acknowledge(self.state)
            self._drawn = None
        if self._selection_carrier.is_holding and self.state.shows_tree:
            tree = self.document.trees.first(self.document.pose(self.state), self.state).value
            if selection := self._selection_carrier.carried(tree, self.state, self.ui_jobs):
                self.edit(**selection._asdict())

    def _advance_playback(self, seconds: float) -> None:
        if self.playback.playing:
            duration = self.document.scene.clip(self.state.clip).duration
            self.set_time(self.playback.advanced(self.state.time or 0.0, seconds, duration))

        painted_share = self.state.ordering.painter
        if painted_share is None:
            self.painting.playing = False
        elif self.painting.playing and (self.view.order.progress or self.view.pad):
            self.edit(painter=self.painting.advanced(painted_share, seconds / PAINTING_SECONDS, 1.0))

    def _draw(self, request: _Request, same_picture: bool) -> None:
        started = time.perf_counter()
        view_changed = self._drawn is None or self._drawn.request != request
        self._renew_view(request)
        self.live.draw(self.view.frame, started, view_changed, same_picture)
        self._drawn = self._viewed
        self.frame_ms.append(1000 * (time.perf_counter() - started))
        if self.view.environment_error:
            self.notify(str(self.view.environment_error), is_error=True)
            self.edit(environment=None)
        self.document.jobs.dispatch()

    def _forget_picture(self) -> None:
        """Another frame is about to be drawn over it."""
        self.live.abandon()
        self._drawn = None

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

    def _renew_view(self, request: _Request) -> None:
        """Make `view` again. Jobs that finish at once are waited for, so that their results come in the same frame."""
        jobs = self.document.jobs
        for rounds_left in reversed(range(QUICK_ROUNDS)):
            inputs = _ViewInputs(request, jobs.finished)
            self.view = self._view_or_last_good(request.size, request.scale)
            self._viewed = inputs
            # Asking for the same view twice would tell moving transparent surfaces that they have come to rest.
            if rounds_left == 0 or self.view.transparency.settling or not jobs.finish_quick():
                break

    def _view_or_last_good(self, size: tuple[int, int], scale: float) -> View:
        """A state that makes no sense for the scene is reported and given up; it does not close the window."""
        try:
            return self._view(size, scale)
        except SapwoodError as error:
            self.notify(str(error), is_error=True)
        same_document = self._viewed is not None and self._viewed.request.document is self.document
        if same_document:
            self.state = self.view.frame.state
            with suppress(SapwoodError):  # A file that the last good state names may have gone since.
                return self._view(size, scale)
        self.state = ViewState()
        return self._view(size, scale)

    def _view(self, size: tuple[int, int], scale: float) -> View:
        return self.document.view(self.state, size, self.state.presentation.scale(size, scale))

    def _on_loaded(self, document: Document, opening: Opening) -> None:
        scene = document.scene
        playback = self.playback
        if opening.is_reload:
            self._selection_carrier.hold(self.view.tree.value, self.state)
        else:
            self._selection_carrier.drop()
        self.message = None
        self.show(document, self.state.edit(**opening.file_settings))
        self._watcher = FileWatcher(scene, opening.started)
        if opening.is_reload:
            self.notify(f"Reloaded {scene.name}")
            if scene.clips:
                self.playback = playback
        if scene.notes:
            first, *others = scene.notes
            self.notify(f"{first} (and {len(others)} more)" if others else first)
        if scene.path and scene.path != DEMO:
            self.preferences.add_recent(scene.path)
