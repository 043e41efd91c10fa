"""Compiles kernels in a child process, which leaves them in Numba's disk cache.

Compiling holds the GIL, so doing it in the window's own process would make the window stutter.
"""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field

from viewer.base import progress
from viewer.base.files import PACKAGE

#: The program that the child runs. It reads a pickled `KernelGroup` from its standard input.
WORKER = "viewer.app.precompile_worker"
POLL_SECONDS = 0.1


class KernelGroup(ABC):
    """The kernels that some job needs. Each feature declares its own groups: see `viewer.views.kernels`."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Names the file that marks the group as compiled, so no two groups may share it."""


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
    if folder is None:
        return
    marker = folder / f"{group.name}.ready"
    if marker.exists():
        return

    label = watcher.label
    watcher.label = f"{label or 'Preparing'}: compiling, on the first run only"
    attempt = _attempts[group.name]
    with attempt.lock:
        if not attempt.failed and not marker.exists():
            try:
                _run_worker(group)
                marker.touch()
            except OSError as error:
                attempt.failed = True
                logging.getLogger("sapwood").warning("Precompiling the kernels %r failed: %s", group.name, error)
    watcher.label = label


def _run_worker(group: KernelGroup) -> None:
    """Raises an OSError if the child cannot be started, or fails. The child is killed if the job is cancelled."""
    search_path = [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path))}
    command = [sys.executable, "-P", "-m", WORKER]
    with tempfile.TemporaryFile() as request:
        pickle.dump(group, request)
        request.seek(0)
        with subprocess.Popen(
            command, env=environment, stdin=request, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as child:
            try:
                error_output = _wait_for(child)
            finally:
                child.kill()
    if child.returncode != 0:
        raise ChildProcessError(f"the compiling process ended with status {child.returncode}\n{error_output}".strip())


def _wait_for(child: "subprocess.Popen[bytes]") -> str:
    """Returns what the child wrote to its standard error."""
    while True:
        progress.report(None)  # This raises if the job has been cancelled.
        try:
            _, error_output = child.communicate(timeout=POLL_SECONDS)
        except subprocess.TimeoutExpired:
            continue
        return error_output.decode(errors="replace")
