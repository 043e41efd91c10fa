"""Editing the sketch that a session shows: undo, saving, and drafts. Nothing here knows of ImGui.

The sketch itself is the `sketch` setting, so a tour's step records it like any other. Until it is saved, each finished
change is also written to a draft, which is a sketch file like any other. So quitting loses nothing.
"""

import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import platformdirs

from viewer.app.session import Session
from viewer.base.errors import SapwoodError, SettingError
from viewer.formats.file_watcher import stamp_of
from viewer.formats.sketch_file import open_sketch, write_sketch
from viewer.scene.sketch import Sketch, parse_sketch
from viewer.settings.sketch import EXAMPLE_NAME, names_sketch_file


def drafts_folder() -> Path:
    return platformdirs.user_data_path("sapwood") / "unsaved sketches"


class SketchEditor:
    path: Path | None  # where it is saved
    _source: str | None  # the value of the setting that shows it

    def __init__(self, session: Session) -> None:
        self._session = session
        self._begin(None, Sketch())

    @property
    def unsaved(self) -> bool:
        return self._finished != self._saved

    @property
    def can_undo(self) -> bool:
        return bool(self._undone_to)

    @property
    def can_redo(self) -> bool:
        return bool(self._redone_to)

    @property
    def can_save_in_place(self) -> bool:
        """A file that something else has written meanwhile is replaced only after asking."""
        return self.path is not None and stamp_of(self.path) == self._stamp

    def follow(self) -> None:
        """Take up a sketch that something else has put on show, such as a tour. The last one's draft is kept."""
        source = self._session.state.sketching.sketch
        if source is not None and source != self._source:
            with suppress(SapwoodError):  # the view reports a file that cannot be read
                self._begin(source, open_sketch(source))
                # A step that is recorded now must hold the walls, and not the name of a file that may change.
                if self.path:
                    self.show(self.sketch)

    def toggle_pad(self) -> None:
        """The pad comes back as it was left. The first time it has the open file, if that is a sketch."""
        session = self._session
        if session.state.sketching.shows_pad:
            session.edit(sketch=None, sketch_eye=None, weigh=None, painter=None, step=None, node=None)
            return
        source = self._source
        if source is None:
            source = EXAMPLE_NAME
            path = str(session.document.scene.path)
            with suppress(SapwoodError):
                open_sketch(path)
                source = path
        session.edit(sketch=source, tree="bsp", painter=None, step=None)

    def open(self, path: Path) -> None:
        try:
            self._begin(str(path), open_sketch(str(path)))
        except SapwoodError as error:
            self._session.notify(str(error), is_error=True)
        else:
            self.show(self.sketch)
            self._session.edit(sketch_eye=None, weigh=None)

    def show(self, sketch: Sketch) -> str | None:
        """Show a change that is still being made. If it is not a valid sketch, return why, and keep the last one."""
        try:
            self.sketch = parse_sketch(sketch.text)
        except SettingError as error:
            return str(error).split(": ", 1)[-1]  # without the number of the line
        self._source = sketch.text
        self._session.edit(sketch=self._source)
        return None

    def finish(self) -> None:
        """Make all that was shown since the last call one step of undo."""
        if self.sketch != self._finished:
            self._undone_to.append(self._finished)
            self._redone_to.clear()
            self._keep()

    def change(self, sketch: Sketch) -> None:
        if problem := self.show(sketch):
            self._session.notify(f"That cannot be drawn: {problem}.")
        self.finish()

    def undo(self) -> None:
        self._travel(self._undone_to, self._redone_to)

    def redo(self) -> None:
        self._travel(self._redone_to, self._undone_to)

    def save(self, path: Path) -> None:
        try:
            write_sketch(self.sketch, path)
        except SapwoodError as error:
            self._session.notify(str(error), is_error=True)
            return
        self.path = path
        self._stamp = stamp_of(path)
        self._saved = self.sketch
        self._keep()
        self._session.notify(f"Saved {path}")

    def _begin(self, source: str | None, sketch: Sketch) -> None:
        path = Path(source) if source and names_sketch_file(source) else None
        self.sketch = sketch  # as it is on show, perhaps in the middle of a drag
        self.path = path
        self.draft: Path | None = None
        self._source = source
        self._stamp = stamp_of(path) if path else None
        self._finished = sketch
        self._saved = sketch
        self._undone_to: list[Sketch] = []
        self._redone_to: list[Sketch] = []

    def _travel(self, source: list[Sketch], destination: list[Sketch]) -> None:
        if source:
            destination.append(self._finished)
            self.show(source.pop())
            self._keep()

    def _keep(self) -> None:
        """Write the draft, or remove it if it has nothing that is not saved."""
        self._finished = self.sketch
        try:
            if self.unsaved:
                drafts_folder().mkdir(parents=True, exist_ok=True)
                name = f"{datetime.now():%Y-%m-%d %H.%M.%S} {secrets.token_hex(2)}.glb"
                draft = self.draft or drafts_folder() / name
                write_sketch(self.sketch, draft)
                self.draft = draft
            elif self.draft:
                if self.draft != self.path:
                    self.draft.unlink(missing_ok=True)
                self.draft = None
        except (OSError, SapwoodError) as error:
            self._session.notify(f"No draft of the sketch can be kept, so save it yourself: {error}", is_error=True)
