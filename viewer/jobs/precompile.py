"""Compiles kernels in child processes, which leave them in Numba's disk cache.

Compiling holds the GIL, so doing it in the window's own process would make the window stutter. A job that needs a group
of kernels now gets a child of its own, which outranks the children that are compiling everything else ahead of time.
The children agree among themselves who compiles what: see `viewer.app.precompile_worker`.
"""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from viewer.base import progress
from viewer.base.files import PACKAGE

#: The program that a child runs. It reads a pickled `Order` from its standard input.
WORKER = "viewer.app.precompile_worker"
#: Its one flag, which gives it a higher priority.
URGENT = "--urgent"
POLL_SECONDS = 0.05


class KernelGroup(ABC):
    """The kernels that some job needs. Each feature declares its own groups: see `viewer.views.kernels`."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Names the file that marks the group as compiled, so no two groups may share it."""

    @property
    def is_urgent(self) -> bool:
        """Whether a picture waits for the jobs that need the group."""
        return True

    def marker(self, folder: Path) -> Path:
        """The file that exists once the group is compiled."""
        return folder / f"{self.name}.ready"


class Batch(NamedTuple):
    """Groups that one child compiles in turn. They share helpers, which each process would have to compile anew."""

    name: str
    groups: Sequence[KernelGroup]

    def is_compiled(self, folder: Path) -> bool:
        return all(group.marker(folder).exists() for group in self.groups)


class Order(NamedTuple):
    """What a child is asked to do."""

    batches: Sequence[Batch]
    folder: Path  # for the markers and the locks
    parent: int  # the ID of the process that the child must not outlive


class _Child(NamedTuple):
    process: "subprocess.Popen[bytes]"
    error_output: IO[bytes]

    def is_running(self) -> bool:
        """Raises an OSError if it has failed."""
        status = self.process.poll()
        if status:
            self.error_output.seek(0)
            complaint = self.error_output.read().decode(errors="replace")
            raise ChildProcessError(f"the compiling process ended with status {status}\n{complaint}".strip())
        return status is None


@dataclass
class _Attempt:
    """This process starts one child for a group, however many jobs need it."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    failed: bool = False


_attempts: defaultdict[str, _Attempt] = defaultdict(_Attempt)


def compile_in_child(group: KernelGroup, watcher: progress.Progress) -> None:
    """Return once a group's kernels are in the disk cache.

    If the child fails, that is logged, and the job goes on: Numba then compiles each kernel here, on its first use.
    """
    from viewer.base.kernel_cache import kernel_folder

    folder = kernel_folder()
    if folder is None or group.marker(folder).exists():
        return

    label = watcher.label
    watcher.label = f"{label or 'Preparing'}: compiling, on the first run only"
    order = Order([Batch(f"only-{group.name}", [group])], folder, os.getpid())
    attempt = _attempts[group.name]
    with attempt.lock:
        if not attempt.failed:
            try:
                _carry_out(order, child_count=1, is_urgent=group.is_urgent)
            except OSError as error:
                attempt.failed = True
                logging.getLogger("sapwood").warning("Precompiling the kernels %r failed: %s", group.name, error)
    watcher.label = label


def compile_ahead(batches: Sequence[Batch], child_count: int) -> None:
    """Return once all these are in the disk cache. They are begun in order, at a low priority."""
    from viewer.base.kernel_cache import kernel_folder

    folder = kernel_folder()
    if folder is None:
        return
    try:
        _carry_out(Order(batches, folder, os.getpid()), child_count, is_urgent=False)
    except OSError as error:
        logging.getLogger("sapwood").warning("Compiling kernels ahead of time failed: %s", error)


def _carry_out(order: Order, child_count: int, is_urgent: bool) -> None:
    """Raises an OSError if a child cannot be started, or fails. The children are killed if the job is cancelled."""
    progress.report(None)  # This raises if the job has been cancelled.
    left = [batch for batch in order.batches if not batch.is_compiled(order.folder)]
    with ExitStack() as stack:
        needed = min(child_count, len(left))
        children = [stack.enter_context(_start_child(order, is_urgent)) for _ in range(needed)]
        # Another process may finish the work first, so the markers are watched as well as the children.
        while left and children:
            time.sleep(POLL_SECONDS)
            progress.report(None)
            children = [child for child in children if child.is_running()]
            left = [batch for batch in left if not batch.is_compiled(order.folder)]


@contextmanager
def _start_child(order: Order, is_urgent: bool) -> Iterator[_Child]:
    search_path = [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path))}
    command = [sys.executable, "-P", "-m", WORKER]
    if is_urgent:
        command.append(URGENT)
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as error_output:
        pickle.dump(order, request)
        request.seek(0)
        with subprocess.Popen(
            command, env=environment, stdin=request, stdout=subprocess.DEVNULL, stderr=error_output
        ) as process:
            try:
                yield _Child(process, error_output)
            finally:
                process.kill()
