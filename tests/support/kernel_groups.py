"""Groups of kernels that leave a record of who ran them. A child process must be able to import these."""

import os
import time
from functools import partial

import numpy as np
import psutil

from viewer.views.kernels import FeatureKernels


def recorded(name, folder, held=False):
    """Each run makes a file `NAME.PID.ran` that holds its priority. A held group ends only once `release` exists."""
    return FeatureKernels(name, extra_calls=partial(_record, name, folder, held))


def runs(folder, name="*"):
    """The process ID of each run."""
    return [int(path.name.split(".")[1]) for path in folder.glob(f"{name}.*.ran")]


def _record(name, folder, held, _pose, _tree):
    (folder / f"{name}.{os.getpid()}.ran").write_text(str(psutil.Process().nice()))
    while held and not (folder / "release").exists():
        time.sleep(0.05)


def sharing_a_kernel(name, folder):
    """Two of these call one kernel at the same moment. One that has to compile it makes a file `NAME.compiled`."""
    return FeatureKernels(name, extra_calls=partial(_call_together, name, folder))


def _call_together(name, folder, pose, tree):
    from viewer.base.tables import group_by

    _record(name, folder, False, pose, tree)
    while len(runs(folder)) < 2:
        time.sleep(0.01)
    group_by(np.zeros(3, np.int32), 1)
    if group_by.stats.cache_misses:
        (folder / f"{name}.compiled").touch()
