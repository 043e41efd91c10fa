"""Progress and cancelling for long work, without a parameter through every call."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_watching = threading.local()


class Cancelled(Exception):
    """Raised inside work that nobody wants any more."""


@dataclass
class Progress:
    label: str
    fraction: float | None = None  # None while there is no way to tell
    cancelled: bool = False

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Receive this thread's reports."""
        _watching.progress = self
        try:
            yield
        finally:
            _watching.progress = None


def report(fraction: float | None) -> None:
    """Say how far this thread's work has come. This is also where cancelled work stops."""
    progress: Progress | None = getattr(_watching, "progress", None)
    if progress:
        if progress.cancelled:
            raise Cancelled
        progress.fraction = fraction
