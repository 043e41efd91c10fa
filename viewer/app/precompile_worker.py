"""The child process that compiles a group of kernels, by drawing the group's sample. See `viewer.jobs.precompile`."""

import os
import pickle
import sys

from viewer.app.document import Document
from viewer.jobs.scheduler import Jobs
from viewer.views.kernels import Sample, SampledKernels

NICENESS = 3
LOW_PRIORITY_NICENESS = 8


def run_sample(sample: Sample) -> None:
    document = Document(sample.scene, Jobs(wait=True))
    views = [document.view(state, size) for state, size in sample.views]
    if sample.extra_calls:
        sample.extra_calls(views[-1].frame.pose, views[-1].tree.value)


def main() -> None:
    group: SampledKernels = pickle.load(sys.stdin.buffer)
    sample = group.sample()
    if hasattr(os, "nice"):
        os.nice(LOW_PRIORITY_NICENESS if sample.low_priority else NICENESS)
    run_sample(sample)


if __name__ == "__main__":
    main()
