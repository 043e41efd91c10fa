"""Says where an error arose."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from viewer.base.errors import SapwoodError


@contextmanager
def blaming(place: str | Path) -> Iterator[None]:
    """A setting that is wrong in a file is the file's fault, so every error becomes a plain one."""
    try:
        yield
    except SapwoodError as error:
        raise SapwoodError(f"{place}: {error}") from None
