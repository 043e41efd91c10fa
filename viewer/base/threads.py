"""One pool for work that releases the GIL: kernels and image decoders."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from viewer.base import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
pool = ThreadPoolExecutor(CORES, thread_name_prefix="sapwood")


def _restart_pool() -> None:
    """A forked child has none of its parent's threads, and would wait on them for ever.

    The pool is set up again in place, since other modules hold it by name.
    """
    ThreadPoolExecutor.__init__(pool, CORES, thread_name_prefix="sapwood")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_restart_pool)


def urgent_map(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`map` for a frame, which must not queue behind a job. This thread works, and those that are idle join in."""
    results: dict[int, Result] = {}
    waiting = iter(list(enumerate(tasks)))

    def take_tasks() -> None:
        for number, task in waiting:
            results[number] = work(task)

    helpers = [pool.submit(take_tasks) for _ in range(min(CORES, len(tasks)) - 1)]
    take_tasks()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[number] for number in range(len(tasks))]


def parallel_map(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`map` on all cores, with progress. Not for use from inside the pool."""
    if len(tasks) <= 1:
        return [work(task) for task in tasks]
    results: list[Result] = []
    for result in pool.map(work, tasks):
        results.append(result)
        progress.report(len(results) / len(tasks))
    return results
