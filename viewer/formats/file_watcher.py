"""Notices when the files of an open scene are written again, so that it can be watched while it is worked on."""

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
    """Polls a scene's file, with its buffers and textures. A scene that has no `file_stamp` is not watched."""

    def __init__(self, scene: Scene, read_since: int | None = None) -> None:
        """`read_since` is when the reading of the scene began, by `time.time_ns`."""
        self._read: dict[Path, Stamp] = {}  # the versions that were last read
        if scene.path and scene.file_stamp:
            self._read = {path: _stamp_as_read(path, read_since) for path in scene.linked_files}
            self._read[scene.path] = scene.file_stamp
        self._seen = self._read  # the versions that were there at the last look
        self._looked_at = 0.0
        self._changed = False

    def changed(self) -> bool:
        """Whether there is a new version. All must be the same at two looks in a row, so that it is likely whole."""
        if time.monotonic() - self._looked_at > SECONDS_BETWEEN_LOOKS:
            stamps = {path: stamp_of(path) for path in self._read}
            # A file that has gone is no new version. Many programs delete a file before they write it again.
            is_new = any(stamp not in (None, self._read[path]) for path, stamp in stamps.items())
            self._changed = is_new and stamps == self._seen
            self._seen = stamps
            self._looked_at = time.monotonic()
        return self._changed

    def acknowledge(self) -> None:
        """The new version is being read, so do not report it again."""
        self._read = self._seen
        self._changed = False


def _stamp_as_read(path: Path, read_since: int | None) -> Stamp:
    """None for a file that was written while the scene was being read, since either version may have been read."""
    stamp = stamp_of(path)
    if stamp is None or read_since is None:
        return stamp
    modified, _ = stamp
    return None if read_since < modified <= time.time_ns() else stamp
