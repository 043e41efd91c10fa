"""Where Sapwood's own files are, and how it writes files safely."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

from viewer.base.errors import SapwoodError

PACKAGE = Path(__file__).resolve().parent.parent


def resource(folder: str, name: str) -> Path:
    """A shipped file. `shaders` and `assets` lie inside the package in a wheel and beside it in a checkout."""
    return (PACKAGE if (PACKAGE / folder).is_dir() else PACKAGE.parent) / folder / name


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all."""
    draft = path.parent / f".sapwood-{secrets.token_hex(4)}.part"
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise SapwoodError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def new_path(folder: Path, ending: str = ".png") -> Path:
    """A name, dated now, that no file in the folder has."""
    stamp = f"sapwood-{datetime.now():%Y%m%d-%H%M%S}"
    paths = (folder / (f"{stamp}-{number}{ending}" if number > 1 else f"{stamp}{ending}") for number in count(1))
    return next(path for path in paths if not path.exists())
