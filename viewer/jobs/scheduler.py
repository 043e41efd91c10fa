"""Derived data, cached by key and computed in the background.

Each frame asks for what it needs and draws with what it gets. Work that no frame asks for any more is cancelled.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, cast

from viewer.base.errors import SapwoodError
from viewer.base.progress import Cancelled, Progress
from viewer.jobs.precompile import KernelGroup, compile_in_child

Value = TypeVar("Value")

#: A frame waits up to this long for jobs that should be quick.
QUICK_SECONDS = 0.008


class JobResult(NamedTuple, Generic[Value]):
    value: Value | None = None
    current: bool = False  # false while the value is missing, or is from an earlier revision
    error: SapwoodError | None = None


@dataclass(eq=False)
class _Job:
    key: Hashable
    revision: Hashable
    work: Callable[[], Any] | None
    progress: Progress
    kernels: KernelGroup | None
    thread: threading.Thread | None = None
    value: Any = None
    error: SapwoodError | None = None
    seconds: float = 0.0  # that it took


class Memo:
    """For what no frame can do without, and so is made on the spot. It keeps one value for each name."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[Hashable, Any]] = {}

    def get(self, name: str, key: Hashable, make: Callable[[], Value]) -> Value:
        if name not in self._values or self._values[name][0] != key:
            self._values[name] = key, make()
        return cast(Value, self._values[name][1])

    def forget(self, name: str) -> None:
        self._values.pop(name, None)


class Jobs:
    """With `wait`, as for headless output, work runs at once and errors are raised."""

    def __init__(self, wait: bool = False, wake: Callable[[], None] = lambda: None) -> None:
        self.wait = wait
        self._wake = wake
        self.finished = 0  # rises whenever there is something new to draw
        self._lock = threading.Lock()
        self._done: dict[Hashable, _Job] = {}
        self._running: dict[Hashable, _Job] = {}
        self._asked: set[Hashable] = set()

    def request(
        self,
        slot: Hashable,
        key: Hashable,
        work: Callable[[], Value],
        label: str = "",
        revision: Hashable = None,
        kernels: KernelGroup | None = None,
    ) -> JobResult[Value]:
        """The slot's value for a key. A new key cancels the old work.

        A new `revision` does not, or nothing would finish during an animation: the last value is returned meanwhile.
        The window shows `label` while the job runs. `kernels` are compiled in a child process before the work starts.
        """
        if self.wait:
            if not self.peek(slot, key, revision).current:
                self._done[slot] = _Job(key, revision, None, Progress(label), kernels, value=work())
            return self.peek(slot, key, revision)
        with self._lock:
            result: JobResult[Value] = self.peek(slot, key, revision)
            if not result.current:
                self._asked.add(slot)
                if slot in self._running and self._running[slot].key != key:
                    self._running.pop(slot).progress.cancelled = True
                self._running.setdefault(slot, _Job(key, revision, work, Progress(label), kernels))
        return result

    def peek(self, slot: Hashable, key: Hashable, revision: Hashable = None) -> JobResult[Any]:
        """What `request` would return, without asking for any work."""
        done = self._done.get(slot)
        if not done or done.key != key:
            return JobResult()
        return JobResult(done.value, done.revision == revision, done.error)

    def dispatch(self) -> None:
        """Start what was asked for since the last call, and cancel the rest. Call it once the frame is on screen."""
        with self._lock:
            for slot, job in list(self._running.items()):
                if slot not in self._asked:
                    self._running.pop(slot).progress.cancelled = True
                elif job.thread is None:
                    self._start(slot, job)
            self._asked.clear()

    def finish_quick(self) -> bool:
        """Run at once what should take only a moment, which saves drawing a frame without it. Returns whether any did.

        Those are the jobs that show no progress, and were quick the last time.
        """
        with self._lock:
            finished_before = self.finished
            threads = [self._start(slot, job) for slot, job in self._running.items() if self._is_quick(slot, job)]
        deadline = time.perf_counter() + QUICK_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.perf_counter(), 0))
        return self.finished != finished_before

    def cancel_all(self) -> None:
        self._asked.clear()
        self.dispatch()

    def join(self) -> None:
        for job in list(self._running.values()):
            if job.thread:
                job.thread.join()

    @property
    def in_progress(self) -> list[Progress]:
        return [job.progress for job in list(self._running.values())]

    def _is_quick(self, slot: Hashable, job: _Job) -> bool:
        if slot not in self._asked or job.thread or job.progress.label:
            return False
        return slot not in self._done or self._done[slot].seconds < QUICK_SECONDS

    def _start(self, slot: Hashable, job: _Job) -> threading.Thread:
        job.thread = threading.Thread(target=self._run, args=(slot, job), name=f"sapwood {slot}")
        job.thread.start()
        return job.thread

    def _run(self, slot: Hashable, job: _Job) -> None:
        assert job.work
        started = time.perf_counter()
        try:
            with job.progress.watch():
                if job.kernels:
                    compile_in_child(job.kernels, job.progress)
                job.value = job.work()
        except Cancelled:
            return
        except SapwoodError as error:
            job.error = error.with_traceback(None)
        except MemoryError:
            job.error = SapwoodError(f"{job.progress.label}: there is not enough memory")
        except Exception as error:  # a fault of ours must not leave the window waiting for ever
            if not job.progress.cancelled:
                logging.getLogger("sapwood").exception("%s failed", job.progress.label)
            job.error = SapwoodError(f"{job.progress.label} failed: {error!r}")
        job.work = None  # This frees what the work refers to.
        job.seconds = time.perf_counter() - started
        with self._lock:
            if self._running.get(slot) is job:
                self._done[slot] = self._running.pop(slot)
                self.finished += 1
                self._wake()
