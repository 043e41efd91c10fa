"""Where Sapwood's own files are, and how it writes files safely."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

from viewer.base.errors import SapwoodError, SettingError

PACKAGE = Path(__file__).resolve().parent.parent


def resource(folder: str, name: str) -> Path:
    """A shipped file. `shaders` and `assets` lie inside the package in a wheel and beside it in a checkout."""
    return (PACKAGE if (PACKAGE / folder).is_dir() else PACKAGE.parent) / folder / name


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all. A symlink is followed, and an existing file keeps its mode."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".sapwood-{secrets.token_hex(4)}.part"
    try:
        existing = _status_if_replaceable(target)
        with draft.open("xb") as file:
            if existing:  # before anything is written, so that private contents are never open to others
                _copy_permissions(existing, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise SapwoodError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Raise if the output is one of the inputs, under any spelling or through any link."""
    target = os.path.realpath(output)  # as `atomic_write` finds it
    for source in inputs:
        with suppress(OSError, ValueError):  # a file that is not there cannot be lost
            if source.samefile(target):
                break
    else:
        return
    other_name = "" if source == output else f" ({source})"
    raise SettingError(f"the output {output} is one of the inputs{other_name}; choose another name")


def new_path(folder: Path, ending: str = ".png") -> Path:
    """A name, dated now, that no file in the folder has."""
    stamp = f"sapwood-{datetime.now():%Y%m%d-%H%M%S}"
    paths = (folder / (f"{stamp}-{number}{ending}" if number > 1 else f"{stamp}{ending}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _status_if_replaceable(path: Path) -> os.stat_result | None:
    """None for a new file. Renaming would replace a device or a read-only file too, so those are refused here."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    if not os.access(path, os.W_OK):
        raise OSError("it is read-only")
    return status


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    """As far as the system allows: only root may give a file away, and FAT has no modes."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode))
