"""A tour file being edited. It stays text, so a person's comments and layout survive.

Until it is saved, each change is written to a draft, which is a tour like any other. So quitting loses nothing.
"""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from viewer.app.handouts.unpacking import unpacked, unpacked_folder
from viewer.app.tours.tour import BUILT_IN, STEP_OPTIONS, VERSION, built_in, locate, parse_tour, read_text
from viewer.app.view_to_flags import written
from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write, refuse_to_overwrite
from viewer.formats.file_watcher import stamp_of
from viewer.formats.registry import DEMO, TOUR_SUFFIX
from viewer.settings.view_state import DEFAULTS, ViewState, names_file

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

Table = Any  # tomlkit's, whose types promise less than it does


def drafts_folder() -> Path:
    return platformdirs.user_data_path("sapwood") / "unsaved"


def drafts() -> list[Path]:
    """The latest first."""
    with suppress(OSError):
        return sorted(drafts_folder().glob(f"*{TOUR_SUFFIX}"), reverse=True)
    return []


class Script:
    """A tour's text, and the `Tour` that it parses to. Without a path it is a new tour with no steps."""

    def __init__(self, path: Path | None = None) -> None:
        path = path and unpacked(path)
        self.draft = path if path and path.parent == drafts_folder() else None
        self.path = None if self.draft else path  # a draft is opened as an unsaved tour
        self.note_stamp()
        self.folder = path.absolute().parent if path else drafts_folder()  # paths in the text start here
        self.text = read_text(path) if path else f"version = {VERSION}\n"
        self._on_disk = self.text  # as `path` had it when it was last read or saved
        self._drafted = self.text  # the latest text that some file holds
        # A draft that was opened is never written over, since another window may still be using it.
        self._inherited = self.draft is not None
        self.tour = parse_tour(self.text, str(path or "untitled"), self.folder)
        self.history: list[str] = []  # the earlier texts, for undoing

    @property
    def name(self) -> str:
        return self.path.name if self.path else "Untitled"

    @property
    def built_in(self) -> bool:
        return self.path in [built_in(name) for name in BUILT_IN]

    @property
    def read_only(self) -> bool:
        """Whether its file is built in, or is the copy that was unpacked from an archive."""
        return self.built_in or (self.path is not None and unpacked_folder() in self.path.parents)

    @property
    def unsaved(self) -> bool:
        return self.text != self._on_disk if self.path else bool(self.tour.steps)

    @property
    def at_risk(self) -> bool:
        """Whether there are changes that no file has."""
        return self.unsaved and self.text != self._drafted

    @property
    def changed_on_disk(self) -> bool:
        return self.path is not None and stamp_of(self.path) != self._stamp

    @property
    def saves_in_place(self) -> bool:
        """Not over a read-only tour, nor over what someone else has written since."""
        if not self.path or self.read_only:
            return False
        with suppress(SapwoodError):
            return read_text(self.path) == self._on_disk
        return not self.path.exists()

    def note_stamp(self) -> None:
        self._stamp = stamp_of(self.path) if self.path else None

    def record(
        self,
        number: int,
        path: Path,
        state: ViewState,
        aspect: float,
        replacing: bool,
        movement: dict[str, Any] | None = None,
    ) -> None:
        """Put a view in as a new step, or in place of a step's view, whose timing and sweeps then stay.

        `movement` has the keys of the step that make the view move, such as `play` and `sweep`.
        """

        def change(document: "TOMLDocument", steps: list[Table]) -> None:
            import tomlkit

            defaults = document.unwrap().get("defaults", {})
            wanted = _step_keys(path, state, aspect, defaults)
            if not replacing:
                steps.insert(number, tomlkit.table())
            step = steps[number]
            for name in [name for name in step if name not in wanted and name not in STEP_OPTIONS]:
                del step[name]
            for name in sorted(wanted, key=lambda name: (name != "title", name != "caption")):
                value = _moved(name, wanted[name], self.folder, self.folder if self.path else None)
                if value != defaults.get(name, False if name == "file" else None) or name in step:
                    step[name] = value
            if "play" in defaults and not replacing:
                step["play"] = False
            self._write_movement(step, movement or {}, defaults)

        self._edit(change)

    def _write_movement(self, step: Table, movement: dict[str, Any], defaults: dict[str, Any]) -> None:
        import tomlkit

        # The animation either plays or is swept, so the one replaces the other.
        if "play" in movement:
            _drop_sweep(step, "time")
        elif "time" in movement.get("sweep", {}) and step.get("play", defaults.get("play")):
            step["play"] = False
        for name, value in movement.items():
            if name != "sweep":
                step[name] = value
        if "sweep" not in movement:
            return
        sweeps = step.unwrap().get("sweep") or {}
        step.pop("sweep", None)
        for name, values in movement["sweep"].items():
            sweeps[name] = _moved(name, values, self.folder, self.folder if self.path else None)
        for name, values in sweeps.items():
            step.append(tomlkit.key(["sweep", name]), values)

    def remove_sweep(self, number: int, name: str) -> None:
        def change(document: "TOMLDocument", steps: list[Table]) -> None:
            step = steps[number]
            inherited = document.unwrap().get("defaults", {}).get("sweep")
            if inherited and "sweep" not in step:
                step["sweep"] = inherited
            _drop_sweep(step, name)
            if inherited and "sweep" not in step:
                step["sweep"] = False

        self._edit(change)

    def put(self, number: int, name: str, value: object) -> None:
        self._edit(lambda _, steps: steps[number].__setitem__(name, value))

    def move(self, number: int, place: int) -> None:
        self._edit(lambda _, steps: steps.insert(place, steps.pop(number)))

    def remove(self, number: int) -> None:
        self._edit(lambda _, steps: steps.pop(number))

    def undo(self) -> None:
        self._set_text(self.history.pop())

    def save(self, path: Path) -> None:
        refuse_to_overwrite(path, self.tour.files())
        folder = path.absolute().parent
        text = self.text if folder == self.folder else self._rebased(folder)
        with atomic_write(path) as file:
            file.write(text.encode())
        if folder != self.folder:
            self.history.clear()
        self.path = path
        self.folder = folder
        self._on_disk = text
        self.note_stamp()
        self._set_text(text)

    def _edit(self, change: Callable[["TOMLDocument", list[Table]], object]) -> None:
        import tomlkit

        document = tomlkit.parse(self.text.rstrip("\n") + "\n")
        steps = _lift_steps(document)
        change(document, steps)
        document.pop("step", None)
        parts = [document.as_string(), *(tomlkit.dumps({"step": tomlkit.items.AoT([step])}) for step in steps)]
        before = self.text
        text = "\n\n".join(part.strip("\n") for part in parts) + "\n"
        try:
            self._set_text(text)
        finally:
            if self.text != before:
                self.history.append(before)

    def _set_text(self, text: str) -> None:
        """Make a text the current one, if it parses, and keep a draft of it for as long as it is unsaved."""
        if text.encode(errors="replace").decode() != text:
            raise SapwoodError("a tour cannot name a file whose name is not valid UTF-8")
        self.tour = parse_tour(text, self.name, self.folder)
        self.text = text
        old = self.draft
        old_text = self._drafted
        self.draft = self._write_draft() if self.unsaved else None
        self._drafted = text
        if old and old != self.draft:
            with suppress(OSError, SapwoodError):
                if not self._inherited or read_text(old) == old_text:
                    old.unlink()
        self._inherited = False

    def _write_draft(self) -> Path:
        name = f"{datetime.now():%Y-%m-%d %H.%M} {Path(self.name).stem[:40]} {secrets.token_hex(2)}{TOUR_SUFFIX}"
        draft = self.draft if self.draft and not self._inherited else drafts_folder() / name
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SapwoodError(f"cannot write unsaved steps to {draft.parent}: {error.strerror}") from None
        with atomic_write(draft) as file:
            file.write(self._rebased(None).encode())
        return draft

    def _rebased(self, folder: Path | None) -> str:
        """The text with paths from another folder, or without one with whole paths."""
        import tomlkit

        document = tomlkit.parse(self.text)
        for table in _tables(document):
            for name, value in list(table.items()):
                if (moved := _moved(name, value, self.folder, folder)) != value:
                    table[name] = moved
        return document.as_string()


def _step_keys(path: Path, state: ViewState, aspect: float, defaults: dict[str, Any]) -> dict[str, Any]:
    """The keys that give a view, whatever the tour's `[defaults]` say. `false` stands for a key's own default."""
    keys: dict[str, Any] = {"file": False if path.resolve() == DEMO else str(path.absolute())}
    keys |= written(state)
    keys["aspect"] = round(aspect, 2)
    for name in defaults:
        if name in DEFAULTS and name not in keys:
            keys[name] = DEFAULTS[name] or False
    if "theme" in defaults:
        keys["background"] = state.background
    return keys


def _drop_sweep(step: Table, name: str) -> None:
    """The step's other sweeps stay as they are written."""
    if name in (step.get("sweep") or {}):
        del step["sweep"][name]
        if "sweep" in step and not step["sweep"]:
            del step["sweep"]


def _tables(document: Any) -> Iterator[Table]:
    for table in (document.get("defaults", {}), *document.get("step", [])):
        yield table
        yield table.get("sweep") or {}


def _moved(name: str, value: Any, old: Path, new: Path | None) -> Any:
    """A value as TOML holds it, with any path in it taken from a new folder."""
    if isinstance(value, list | tuple):
        return [_moved(name, each, old, new) for each in value]
    if not (names_file(name, value) or (name == "file" and value)):
        return value
    found = locate(old, value)
    whole = Path(os.path.realpath(found.parent)) / found.name
    with suppress(ValueError):  # on another drive
        if new:
            return Path(os.path.relpath(whole, os.path.realpath(new))).as_posix()
    return whole.as_posix()


def _lift_steps(document: Any) -> list[Table]:
    """The steps, each with the comments above it. tomlkit counts those as the end of whatever comes before."""
    import tomlkit

    steps = document.get("step", [])
    if not isinstance(steps, tomlkit.items.AoT):
        return [tomlkit.item(step.unwrap()) for step in steps]
    place = next(number for number, (key, _) in enumerate(document.body) if key == "step")
    bodies = [document.body[:place], *(step.value.body for step in steps)]
    for body, step in zip(bodies, steps, strict=False):
        step.trivia.indent = _take_closing_comments(body) + step.trivia.indent
    return list(steps)


def _take_closing_comments(body: list[tuple[Any, Any]]) -> str:
    import tomlkit

    taken = ""
    for key, item in reversed(body):
        if isinstance(item, tomlkit.items.Table):
            return _take_closing_comments(item.value.body) + taken
        if key is not None:
            break
        if isinstance(item, tomlkit.items.Comment):
            taken = item.as_string() + taken
            item.trivia.indent = item.trivia.comment = item.trivia.trail = ""
    return taken
