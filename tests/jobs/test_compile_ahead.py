"""Compiling every kernel ahead of time, in child processes."""

import os
import pickle
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from support.kernel_groups import recorded, runs, sharing_a_kernel

from viewer.app import compile_ahead as ahead
from viewer.base import kernel_cache
from viewer.base.progress import Progress
from viewer.jobs.precompile import Batch, compile_ahead, compile_in_child
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import KINDS

TESTS = Path(__file__).parents[1]
PATIENCE = 300  # seconds


@pytest.fixture(autouse=True)
def children_find_the_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(TESTS), prepend=os.pathsep)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """It takes the markers and the locks."""
    monkeypatch.setattr(kernel_cache, "kernel_folder", lambda: tmp_path)
    return tmp_path


@contextmanager
def window_compiling(batches, child_count):
    jobs = Jobs()
    jobs.request("all", None, lambda: compile_ahead(batches, child_count))
    jobs.dispatch()
    try:
        yield jobs
    finally:
        jobs.cancel_all()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_no_feature_needs_a_kernel_that_is_not_compiled_ahead():
    program = Path(__file__).with_name("every_feature.py")
    missing = subprocess.run([sys.executable, program], capture_output=True, text=True)
    assert missing.returncode == 0, missing.stderr
    assert missing.stdout.splitlines() == []


def test_each_group_has_its_own_name_and_reaches_the_child():
    batches = pickle.loads(pickle.dumps(ahead.all_batches("bvh")))
    groups = [group for batch in batches for group in batch.groups]
    assert len({batch.name for batch in batches}) == len(batches)
    assert len({group.name for group in groups}) == len(groups)


@pytest.mark.parametrize("kind", KINDS)
def test_the_kind_of_tree_that_the_window_opens_with_comes_first(kind):
    assert ahead.all_batches(kind)[0].groups[0].name == f"show-{kind}-{KINDS[kind].methods[0]}"


def test_two_windows_compile_each_group_once_and_a_later_one_starts_no_child(folder, monkeypatch):
    batches = [Batch(name, [recorded(name + digit, folder) for digit in "12"]) for name in "abc"]
    with window_compiling(batches, 2) as first, window_compiling(batches, 1) as second:
        first.join()
        second.join()
    assert [len(runs(folder, group.name)) for batch in batches for group in batch.groups] == [1] * 6

    monkeypatch.setattr(subprocess, "Popen", pytest.fail)
    compile_ahead(batches, 2)


def test_what_a_job_needs_now_jumps_the_queue_and_is_not_compiled_again(folder):
    wanted = recorded("wanted", folder)
    with window_compiling([Batch("all", [recorded("slow", folder, held=True), wanted])], 1) as jobs:
        wait_until(lambda: runs(folder, "slow"))
        compile_in_child(wanted, Progress(""))
        assert [marker.stem for marker in folder.glob("*.ready")] == ["wanted"]
        (folder / "release").touch()
        jobs.join()
    assert len(runs(folder, "wanted")) == 1
    if sys.platform != "win32":
        urgent, slow = (int(next(folder.glob(f"{name}.*.ran")).read_text()) for name in ("wanted", "slow"))
        assert (urgent, slow) == tuple(min(os.nice(0) + step, 19) for step in (3, 10))


def test_closing_a_window_ends_its_child_and_another_window_finishes_the_work(folder):
    batches = [Batch("slow", [recorded("slow", folder, held=True)]), Batch("quick", [recorded("quick", folder)])]
    with window_compiling(batches, 1) as first:
        wait_until(lambda: runs(folder, "slow"))
        (first_child,) = runs(folder, "slow")
        with window_compiling(batches, 1) as second:
            wait_until(lambda: runs(folder, "quick"))
            first.cancel_all()
            wait_until(lambda: has_ended(first_child))
            (folder / "release").touch()
            second.join()
    assert all(batch.is_compiled(folder) for batch in batches)


KILLED_WINDOW = """
from pathlib import Path
from support.kernel_groups import recorded
from viewer.base import kernel_cache
from viewer.jobs.precompile import Batch, compile_ahead

kernel_cache.kernel_folder = Path.cwd
compile_ahead([Batch("slow", [recorded("slow", Path.cwd(), held=True)])], 1)
"""


def test_a_child_does_not_outlive_a_window_that_is_killed(folder):
    with subprocess.Popen([sys.executable, "-c", KILLED_WINDOW]) as window:
        try:
            wait_until(lambda: runs(folder))
        finally:
            window.kill()
        wait_until(lambda: has_ended(runs(folder)[0]))
    assert not list(folder.glob("*.ready"))


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache only on Linux")
def test_a_kernel_that_two_children_need_at_once_is_compiled_by_one(folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    compile_ahead([Batch(name, [sharing_a_kernel(name, folder)]) for name in "ab"], 2)
    assert len(set(runs(folder))) == 2
    assert len(list(folder.glob("*.compiled"))) == 1


def test_nothing_is_started_without_a_cache_that_can_be_written(monkeypatch, tmp_path):
    monkeypatch.setattr(kernel_cache, "kernel_folder", lambda: None)
    compile_ahead([Batch("all", [recorded("one", tmp_path)])], 1)
    assert runs(tmp_path) == []


@pytest.mark.parametrize(("switch", "expected_starts"), [("0", 0), ("", 1)])
def test_it_starts_once_unless_it_is_switched_off(monkeypatch, switch, expected_starts):
    starts = []
    monkeypatch.setenv(ahead.SWITCH, switch)
    monkeypatch.setattr(ahead, "compile_ahead", lambda *arguments: starts.append(arguments))
    compiler = ahead.AheadCompiler()
    for _ in range(2):
        compiler.start(ViewState())
        compiler._jobs.join()
    assert len(starts) == expected_starts
