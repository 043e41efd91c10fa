"""Compiling kernels in a child process."""

import os
import subprocess
import sys

import pytest

from viewer.base import kernel_cache
from viewer.jobs.scheduler import Jobs
from viewer.views.kernels import FeatureKernels

# It runs with an empty kernel cache, and prints the name of each kernel that it has to compile itself.
PARENT = """
import numpy as np
from numba.core import event

from viewer.app.document import Document
from viewer.base.progress import Progress
from viewer.jobs.precompile import compile_in_child
from viewer.jobs.scheduler import Jobs
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.views.tree.kernels import SHOW, Builder, TreeKernels

compile_in_child(TreeKernels(SHOW, Builder("grid", "uniform")), Progress(""))
scene = Scene.from_triangles(np.random.default_rng(5).normal(size=(300, 3, 3)))
with event.install_recorder("numba:compile") as compiled:
    view = Document(scene, Jobs(wait=True)).view(ViewState().edit(tree="grid", overlay=True), (64, 48))
assert view.overlay
for _, each in compiled.buffer:
    print(each.data["dispatcher"].__name__)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache only on Linux")
def test_nothing_compiles_in_the_parent_once_its_group_is_ready(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    parent = subprocess.run([sys.executable, "-c", PARENT], env=environment, capture_output=True, text=True)
    assert (parent.returncode, parent.stdout) == (0, ""), parent.stderr
    assert [marker.name for marker in tmp_path.rglob("*.ready")] == ["show-grid-uniform.ready"]


def test_a_failure_in_the_child_is_logged_once_and_the_jobs_still_work(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(kernel_cache, "kernel_folder", lambda: tmp_path)
    broken = FeatureKernels("broken", {"no_such_setting": 1})
    jobs = Jobs()
    for slot in ("first", "second"):
        jobs.request(slot, None, lambda: "value", kernels=broken)
        jobs.dispatch()
        jobs.join()
        assert jobs.peek(slot, None) == ("value", True, None)
    (record,) = caplog.records
    assert "no_such_setting" in record.getMessage()
    assert not list(tmp_path.glob("*.ready"))
