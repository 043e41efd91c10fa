"""Notices when the file of an open scene is written again, so that a tree can be watched while it is worked on."""

import time
from pathlib import Path

from viewer.scene.model import Scene

#: A file's modification time and size, which together stand for one version of it. None if it cannot be read.
Stamp = tuple[int, int] | None
SECONDS_BETWEEN_LOOKS = 0.25


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class FileWatcher:
    """Polls the file of one scene. A scene whose reader gave it no `file_stamp` is not watched."""

    def __init__(self, scene: Scene) -> None:
        self._path = scene.path if scene.file_stamp else None
        self._read = scene.file_stamp  # the version that was last read
        self._seen = scene.file_stamp  # the version that was there at the last look
        self._looked_at = 0.0
        self._changed = False

    def changed(self) -> bool:
        """Whether there is a new version. It must be the same at two looks in a row, so that it is likely whole."""
        if self._path and time.monotonic() - self._looked_at > SECONDS_BETWEEN_LOOKS:
            stamp = stamp_of(self._path)
            is_steady = stamp is not None and stamp == self._seen
            self._changed = is_steady and stamp != self._read
            self._seen = stamp
            self._looked_at = time.monotonic()
        return self._changed

    def acknowledge(self) -> None:
        """The new version is being read, so do not report it again."""
        self._read = self._seen
        self._changed = False
