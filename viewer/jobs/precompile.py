"""Compiles kernels in a child process. Compiling holds the GIL, and would make the window stutter."""

import os
import subprocess
import sys
import threading
from collections import defaultdict

from viewer.base import progress
from viewer.base.files import PACKAGE

_one_child_each: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def compile_in_child(group: str, watcher: progress.Progress) -> None:
    """Return once a group's kernels are in the disk cache. If that fails they are compiled here on first use."""
    from viewer.base.kernel_cache import kernel_folder

    folder = kernel_folder()
    if folder is None or (folder / f"{group}.ready").exists():
        return
    label, watcher.label = watcher.label, f"{watcher.label or 'Preparing'}: compiling, on the first run only"
    with _one_child_each[group]:
        if not (folder / f"{group}.ready").exists():
            _wait_for([sys.executable, "-P", "-m", "viewer.app.precompile_worker", group])
    watcher.label = label


def _wait_for(command: list[str]) -> None:
    paths = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, stdout=quiet, stderr=quiet) as child:
        try:
            while True:
                progress.report(None)
                try:
                    child.wait(0.1)
                    return
                except subprocess.TimeoutExpired:
                    pass
        finally:
            child.kill()
