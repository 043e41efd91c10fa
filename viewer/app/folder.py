"""Going through the scenes in a folder, one after another."""

import re
from pathlib import Path

from viewer.base.errors import SapwoodError
from viewer.formats.registry import Content, suffixes_of

#: Collections often give each model a folder of its own, so a folder with no scene is searched this many levels down.
DEEPEST_SEARCH = 3


class Folder:
    """The scenes are listed again at each step, so that files which have come or gone meanwhile are noticed."""

    def __init__(self, root: Path, current: Path | None = None) -> None:
        self.root = root
        self.current = current  # the file that was last asked for, even if it could not be opened

    def files(self) -> list[Path]:
        suffixes = set(suffixes_of(Content.SCENE))
        if self.current:  # someone who is looking at a tree wants the other trees too
            suffixes.add(self.current.suffix.lower())
        for depth in range(DEEPEST_SEARCH):
            entries = self.root.glob("[!.]*/" * depth + "[!.]*")
            if found := [path for path in entries if path.suffix.lower() in suffixes and path.is_file()]:
                return sorted(found, key=_natural_order)
        raise SapwoodError(f"{self.root}: there is no scene in this folder")

    def step(self, way: int) -> Path:
        """Go to the next file if `way` is 1, or the previous one if it is -1. After the last comes the first."""
        files = self.files()
        if self.current is None:
            self.current = files[0]
        else:
            ring = sorted({*files, self.current}, key=_natural_order)
            self.current = ring[(ring.index(self.current) + way) % len(ring)]
        return self.current


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    """A key that ignores case and compares runs of digits as numbers, so that 2 comes before 10."""
    pieces = re.split(r"(\d+)", str(path).casefold())
    return [int(piece) if piece.isdecimal() else piece for piece in pieces], path
