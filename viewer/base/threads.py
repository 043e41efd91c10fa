"""One pool for work that releases the GIL: kernels and image decoders."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from viewer.base import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
pool = ThreadPoolExecutor(CORES, thread_name_prefix="sapwood")


def parallel_map(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`map` on all cores, with progress. Not for use from inside the pool."""
    if len(tasks) <= 1:
        return [work(task) for task in tasks]
    results: list[Result] = []
    for result in pool.map(work, tasks):
        results.append(result)
        progress.report(len(results) / len(tasks))
    return results
