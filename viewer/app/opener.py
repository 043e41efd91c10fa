"""Loads files in the background: one that is asked for, the next in its folder, or the open one written again."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from viewer.app.document import Document
from viewer.app.folder import Folder
from viewer.base.errors import SapwoodError, SettingError, printable
from viewer.base.progress import Progress
from viewer.formats.registry import DEMO, first_view, open_scene
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import PER_FILE, SETTINGS, ViewState
from viewer.views.cameras import CAMERA_SETTINGS


@dataclass(frozen=True, eq=False)
class Opening:
    """A file that is being loaded."""

    path: Path
    state: ViewState
    file_settings: dict[str, Any]  # they come with the file; the others stay as they are when it has loaded
    must_succeed: bool = False
    is_reload: bool = False  # of a file that was written again
    started: int = field(default_factory=time.time_ns)


class Opened(NamedTuple):
    opening: Opening
    document: Document


class Opener:
    """It loads one file at a time, and a new request replaces the last. `poll` starts the work and takes its result."""

    def __init__(self, wake: Callable[[], None], report: Callable[[str], None]) -> None:
        """`report` is given each fault that need not end the program."""
        self._wake = wake
        self._report = report
        self._jobs = Jobs(wake=wake)
        self._opening: Opening | None = None
        self._folder: Folder | None = None  # while the person is going through one

    @property
    def is_busy(self) -> bool:
        return self._opening is not None

    @property
    def in_progress(self) -> list[Progress]:
        return self._jobs.in_progress

    def open(self, path: Path, state: ViewState, first: bool) -> None:
        """The `first` file keeps the settings that it was asked for with, and its faults are raised.

        Of a folder, the first scene is opened.
        """
        if path.is_dir():
            self._step_through(Folder(path), 1, state, first)
        else:
            self._folder = Folder(path.parent, path)
            self._begin(path, state, first, must_succeed=first)

    def open_neighbour(self, shown: Path | None, way: int, state: ViewState) -> bool:
        """Open the folder's next file if `way` is 1, or its previous one if -1. Returns whether there is a folder."""
        folder = self._folder or (shown and Folder(shown.parent, shown))
        if not folder or folder.current == DEMO:
            return False
        self._step_through(folder, way, state, first=False)
        return True

    def reopen(self, path: Path, state: ViewState, settings: dict[str, Any]) -> None:
        """The view is kept, but for these settings."""
        self._opening = Opening(path, state.edit(**settings), settings)

    def reload(self, path: Path, state: ViewState) -> None:
        self._opening = Opening(path, state, {}, is_reload=True)

    def note_shown(self, path: Path | None) -> None:
        """Another file may come on show by other means, such as a tour. The folder is then left."""
        if self._folder and self._folder.current != path:
            self._folder = None

    def cancel(self) -> None:
        self._opening = None

    def close(self) -> None:
        self._jobs.cancel_all()

    def poll(self, state: ViewState, size: tuple[int, int]) -> Opened | None:
        """Call it once in each frame. It returns a file once, when that has loaded."""
        opened = self._poll_load(self._opening, state, size) if self._opening else None
        self._jobs.dispatch()
        return opened

    def _step_through(self, folder: Folder, way: int, state: ViewState, first: bool) -> None:
        try:
            path = folder.step(way)
        except SapwoodError as error:
            if first:
                raise
            self._report(str(error))
            return
        self._folder = folder
        self._begin(path, state, first, must_succeed=False)  # one bad file should not keep a person from the rest

    def _begin(self, path: Path, state: ViewState, first: bool, must_succeed: bool) -> None:
        cleared = state.for_another_file()
        if first:
            before = cleared
            after = state
        else:
            before = state
            after = cleared.edit(**first_view(path))
        names = [name for name in SETTINGS if name in PER_FILE or after.get(name) != before.get(name)]
        file_settings = {name: after.get(name) for name in names}
        self._opening = Opening(path, after, file_settings, must_succeed)

    def _poll_load(self, opening: Opening, state: ViewState, size: tuple[int, int]) -> Opened | None:
        def load() -> Document:
            document = Document(open_scene(opening.path, opening.state.map), Jobs(wake=self._wake))
            document.view(opening.state, size)  # lays out the buffers, so that the window does not have to
            return document

        loaded = self._jobs.request("file", opening, load, f"Opening {printable(opening.path.name)}")
        if isinstance(loaded.error, SettingError) and opening.is_reload and not opening.file_settings:
            # The selected node or the clip may be gone from the new version. Try again with only the camera kept.
            cleared = state.for_another_file()
            settings = {name: cleared.get(name) for name in PER_FILE if name not in CAMERA_SETTINGS}
            self._opening = replace(opening, state=state.edit(**settings), file_settings=settings)
        elif loaded.error:
            if opening.must_succeed:
                raise loaded.error
            self._opening = None
            self._report(str(loaded.error))
        elif loaded.value:
            self._opening = None
            return Opened(opening, loaded.value)
        return None
