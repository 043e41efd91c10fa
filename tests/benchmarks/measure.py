"""Timing, here and in other processes, and the printing of Markdown tables."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

#: The seconds after which a measured process is stopped.
TIME_LIMIT = 120


class NotMeasured(Exception):
    """A measured process failed or ran out of time. The text is short enough for a cell of a table."""


@contextmanager
def stopwatch(times):
    """Append the seconds that the block takes to a list."""
    started = time.perf_counter()
    yield
    times.append(time.perf_counter() - started)


def timed(work, repeats):
    """The median seconds of some runs, after one to warm up, and that first run's result."""
    result = work()
    times = []
    for _ in range(repeats):
        with stopwatch(times):
            work()
    return statistics.median(times), result


def python_json(*arguments, environment=None, cwd=None):
    """Run Python in a new process, with some more environment variables, and return the JSON that it prints."""
    # Linux starts a process's peak memory at that of its parent. With the small `timeout` program in between,
    # the figure does not include what this process has used.
    command = ["timeout", "--foreground", str(TIME_LIMIT), sys.executable, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | (environment or {}), cwd=cwd)
    if done.returncode == 124:
        raise NotMeasured(f"over {TIME_LIMIT} s")
    if done.returncode:
        raise NotMeasured(f"failed with status {done.returncode}")
    return json.loads(done.stdout)


def sapwood_bench(path, size, frames, *flags, **where):
    """The report of `sapwood bench`."""
    flags = ["--json", "--size", size_flag(size), "--frames", frames, *flags]
    return python_json("-m", "viewer", "bench", path, *flags, **where)


def size_flag(size):
    return "{}x{}".format(*size)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


@contextmanager
def row_on_failure(*cells):
    """If a process in the block fails, print a row that says so, and let the table go on."""
    try:
        yield
    except NotMeasured as reason:
        row(*cells, reason)
