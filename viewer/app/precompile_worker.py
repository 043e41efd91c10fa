"""The child process that compiles groups of kernels. `viewer.jobs.precompile` starts it.

Several run at once, perhaps for several windows. File locks keep them from doing the same work: there is one for each
batch, each group and each kernel, taken in that order. The system frees the locks of a process that is killed.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import psutil
from filelock import FileLock, Timeout

from viewer.jobs.precompile import URGENT, Batch, Order

if TYPE_CHECKING:
    from viewer.views.kernels import Sample, SampledKernels

#: A job may come to wait for a child that works ahead, so even that one keeps a share of a busy machine.
URGENT_NICENESS = 3
AHEAD_NICENESS = 10
PARENT_POLL_SECONDS = 0.25


def run_sample(sample: "Sample") -> None:
    """Call a group's kernels as the window would."""
    from viewer.app.document import Document  # Imports are slow, so they wait until the priority has been lowered.
    from viewer.jobs.scheduler import Jobs

    document = Document(sample.scene, Jobs(wait=True))
    views = [document.view(state, size) for state, size in sample.views]
    if sample.extra_calls:
        sample.extra_calls(views[-1].frame.pose, views[-1].tree.value)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which then ends this process.
    gc.disable()  # Compiling makes millions of objects, and searching them again and again takes a tenth of its time.
    _lower_priority(is_urgent=URGENT in sys.argv)
    order: Order = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with, args=(psutil.Process(order.parent),), daemon=True).start()
    _lock_each_kernel()

    for batch in order.batches:
        with suppress(Timeout):  # Another child has this batch, so go on to the next.
            _compile_batch(batch, order.folder, blocking=False)
    # A child is killed when its window closes, so wait for the others, and finish whatever they leave.
    for batch in order.batches:
        _compile_batch(batch, order.folder, blocking=True)


def _compile_batch(batch: Batch, folder: Path, blocking: bool) -> None:
    with FileLock(folder / f"{batch.name}.batch.lock", blocking=blocking):
        for group in batch.groups:
            _compile_group(cast("SampledKernels", group), folder)


def _compile_group(group: "SampledKernels", folder: Path) -> None:
    with FileLock(folder / f"{group.name}.group.lock"):
        if group.marker(folder).exists():
            return
        run_sample(group.sample())
        group.marker(folder).touch()
    # Free this group's garbage, and leave what survives out of later searches.
    gc.collect()
    gc.freeze()


def _lock_each_kernel() -> None:
    """Groups share kernels. With this, the second child to need one waits, and then finds it in the disk cache."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    load_or_compile = Dispatcher.compile

    def with_lock(dispatcher: Any, signature: Any) -> Any:
        cache_path = dispatcher.stats.cache_path
        if cache_path is None:  # A helper is not cached, but compiled into each kernel that calls it.
            return load_or_compile(dispatcher, signature)
        # Numba's own lock comes first, or two threads could each hold the lock that the other waits for.
        with global_compiler_lock, FileLock(Path(cache_path) / f"{dispatcher.__name__}.lock"):
            return load_or_compile(dispatcher, signature)

    Dispatcher.compile = with_lock  # type: ignore[method-assign, assignment]


def _lower_priority(is_urgent: bool) -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if is_urgent else psutil.IDLE_PRIORITY_CLASS)
    else:
        os.nice(URGENT_NICENESS if is_urgent else AHEAD_NICENESS)


def _exit_with(parent: psutil.Process) -> None:
    """A parent that crashes or is killed cannot end its children."""
    with suppress(psutil.NoSuchProcess):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
