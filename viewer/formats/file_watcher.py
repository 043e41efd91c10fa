"""Notices when the file of an open tree is written again."""

import time
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from viewer.scene.model import Scene

Stamp = tuple[int, int] | None
SECONDS_BETWEEN_LOOKS = 0.25


@dataclass
class _Watch:
    read: Stamp  # of the version that was last read
    seen: Stamp
    looked_at: float = 0.0
    due: bool = False


_watches: "WeakKeyDictionary[Scene, _Watch]" = WeakKeyDictionary()


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def watched(scene: Scene, stamp: Stamp) -> Scene:
    """Take the stamp before reading, so that a write meanwhile is not missed."""
    _watches[scene] = _Watch(stamp, stamp)
    return scene


def changed(scene: Scene) -> bool:
    """Whether there is a new version, which has stayed the same for a moment and so is likely to be whole."""
    if (watch := _watches.get(scene)) is None or scene.path is None:
        return False
    if time.monotonic() - watch.looked_at > SECONDS_BETWEEN_LOOKS:
        stamp = stamp_of(scene.path)
        watch.due = stamp is not None and stamp == watch.seen != watch.read
        watch.seen, watch.looked_at = stamp, time.monotonic()
    return watch.due


def acknowledge(scene: Scene) -> None:
    watch = _watches[scene]
    watch.read, watch.due = watch.seen, False
