"""The record of what a file got wrong. A fault costs the smallest part that depends on it, and becomes a note."""

import re

from viewer.base.errors import SapwoodError, printable
from viewer.formats.gltf.limits import PastLimit

MOST_NOTES = 100
_GEOMETRY_PATH = re.compile(r"(scenes|nodes|meshes|accessors|bufferViews|buffers)\b")


class Faults:
    """A *cause* starts with the JSON path of what is wrong."""

    def __init__(self) -> None:
        self._notes: dict[str, None] = {}  # in order, each once
        self.in_geometry: str | None = None  # the first cause that may explain an empty picture

    def note(self, text: str) -> None:
        self._notes[text] = None

    def left_out(self, part: str, cause: str) -> None:
        self.note(f"{part} left out: {cause}")
        if self.in_geometry is None and _GEOMETRY_PATH.match(cause):
            self.in_geometry = cause

    def costing(self, part: str) -> "_Costing":
        """For a `with` block. A fault in the block ends it and is noted, and reading goes on after it."""
        return _Costing(self, part)

    def notes(self) -> list[str]:
        notes = list(self._notes)
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"and {len(notes) - MOST_NOTES:,} more notes"]
        return [printable(note) for note in notes]


class _Costing:
    """Entered for every attribute and node of a file, where `contextlib` would cost several times as much."""

    __slots__ = ("_faults", "_part")

    def __init__(self, faults: Faults, part: str) -> None:
        self._faults = faults
        self._part = part

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, SapwoodError) or isinstance(error, PastLimit):
            return False
        self._faults.left_out(self._part, str(error))
        return True
