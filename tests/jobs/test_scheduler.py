import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest
from support.models import no_such_file

import viewer
from viewer.app import pacing
from viewer.app.document import Document
from viewer.base import progress
from viewer.base.jit import kernel
from viewer.base.kernel_cache import module_folder
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState


def finish(jobs):
    jobs.dispatch()
    jobs.join()


def test_work_starts_only_after_the_frame_and_is_done_once():
    jobs, runs = Jobs(), []
    assert jobs.request("slot", "key", lambda: runs.append(1) or "value").value is None
    assert not runs
    finish(jobs)
    assert jobs.request("slot", "key", lambda: runs.append(1)) == ("value", True, None)
    assert runs == [1]


def test_work_that_is_no_longer_wanted_stops():
    jobs, stopped = Jobs(), threading.Event()

    def endless():
        try:
            while True:
                progress.report(0.5)
                time.sleep(0.001)
        finally:
            stopped.set()

    for lose_interest in (lambda: jobs.request("slot", "other", lambda: "other"), lambda: None):
        stopped.clear()
        jobs.request("slot", "key", endless)
        jobs.dispatch()
        lose_interest()
        finish(jobs)
        assert stopped.wait(30)
    assert jobs.peek("slot", "other").value == "other"


def test_a_later_revision_is_served_the_earlier_value_and_told_so():
    jobs = Jobs()
    jobs.request("slot", "key", lambda: "early", revision=1)
    finish(jobs)
    assert jobs.request("slot", "key", lambda: "late", revision=2) == ("early", False, None)
    assert jobs.request("slot", "new key", lambda: "new", revision=2).value is None


def test_a_failure_is_reported_and_not_tried_again():
    jobs = Jobs()
    jobs.request("slot", "key", lambda: viewer.load("absent.glb"))
    finish(jobs)
    assert f"absent.glb: {no_such_file()}" in str(jobs.request("slot", "key", lambda: None).error)
    assert not jobs.in_progress


def test_a_sort_at_each_pixel_stands_in_until_the_bsp_is_ready_and_trees_say_when_they_lag():
    document, state = Document(viewer.load(), Jobs()), ViewState().edit(overlay=True)
    assert document.view(state, (32, 32)).transparency.mode == "pixel"
    finish(document.jobs)  # This forecasts the BSP's cost, and the next frame asks for the BSP itself.
    document.view(state, (32, 32))
    finish(document.jobs)
    view = document.view(state, (32, 32))
    assert (view.transparency.mode, view.tree.current) == ("bsp", True)
    assert view.frame.batches.acmr[1] < view.frame.batches.acmr[0]
    moved = document.view(state.edit(time=2), (32, 32))
    assert (moved.tree.value, moved.tree.current) == (view.tree.value, False)
    document.jobs.cancel_all()


def test_a_slow_view_is_drafted_while_it_changes_and_finished_when_it_rests(monkeypatch):
    clock, pacer = [0.0], pacing.Pacer()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock[0]))

    def drafted(changed, after, cost=0.1):
        clock[0] += after
        draft = pacer.begin(changed)
        pacer.end(cost)
        return draft

    assert [drafted(True, 0), drafted(False, 0), drafted(True, 0), drafted(False, 0.1)] == [False, False, True, True]
    assert [drafted(False, 1, cost=0.01), drafted(True, 0)] == [False, False]


def test_only_silent_jobs_are_run_ahead_of_the_frame():
    jobs = Jobs()
    jobs.request("loud", 1, lambda: 1, "Building")
    jobs.request("silent", 1, lambda: 2)
    jobs.finish_quick()
    jobs.join()
    assert (jobs.peek("loud", 1).value, jobs.peek("silent", 1).value) == (None, 2)


@pytest.mark.parametrize(("draft_seconds", "polished"), [(0.1, True), (0.5, False)])
def test_a_resting_view_is_polished_unless_that_would_hold_the_window(monkeypatch, draft_seconds, polished):
    monkeypatch.setattr(pacing, "REST", -1)
    pacer = pacing.Pacer()
    pacer.expect_slow_frames()
    assert pacer.begin(changed=True)
    pacer.end(2.0)
    assert (pacer.polish_is_due, pacer.begin(changed=False)) == (True, True)
    pacer.end(draft_seconds)
    assert (pacer.polish_is_due, pacer.begin(changed=False)) == (polished, not polished)


def test_kernels_that_are_declared_on_several_threads_are_cached_in_their_own_folder():
    def double(number):
        return 2 * number

    interval, before = sys.getswitchinterval(), numba.config.CACHE_DIR
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            folders = {Path(each.stats.cache_path).parent for each in pool.map(kernel, [double] * 200)}
    finally:
        sys.setswitchinterval(interval)
    assert (folders, numba.config.CACHE_DIR) == ({module_folder(double.__module__)}, before)
