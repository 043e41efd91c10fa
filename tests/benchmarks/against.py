"""This checkout beside another, through the public API and the command line alone.

The two take turns, and swap places in each round, so that a change in the machine's speed falls on both.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from measure import heading, row, row_on_failure, sapwood_bench
from scene_writer import scaled, scaled_side, torus
from scenes import blend20k, mesh1m, nodes10k

ROOT = Path(__file__).resolve().parents[2]
WORKER = Path(__file__).with_name("against_worker.py")

#: Each kind of tree with its methods, of which the first is the default.
METHODS = {
    "bvh": ("sah", "median", "midpoint", "morton", "sbvh"),
    "kd": ("sah", "median"),
    "bsp": ("cost",),
    "grid": ("uniform",),
    "octree": ("middle",),
    "hybrid": ("grid",),
}
#: The leaf size of the BSP that orders transparency.
ORDERING_LEAF_SIZE = 256
#: Every case has this many rounds, and a call of the API has more until it has had its seconds.
ROUNDS = 6
SECONDS_A_CALL = 2.5
#: A case is marked when both of its ratios are further than this from one.
NOTABLE = 1.05


class Checkout:
    """One of the two, with a process that stays alive to run calls of its API."""

    def __init__(self, root, options):
        self.root = root
        self.environment = {
            "PYTHONPATH": str(root),
            # Both get fresh bytecode, and none of it is written into a checkout.
            "PYTHONPYCACHEPREFIX": str(options.folder / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }
        self.worker = subprocess.Popen(
            [sys.executable, WORKER, root],
            env=os.environ | self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def time_call(self, call):
        print(json.dumps(call, default=str), file=self.worker.stdin, flush=True)
        answer = self.worker.stdout.readline()
        if not answer:
            sys.exit(f"{self.root} could not run {call}")
        return float(answer)

    def bench(self, path, size, frames, flags):
        return sapwood_bench(path, size, frames, *flags, environment=self.environment, cwd=self.root)


def against(options):
    heading("Case", "This, ms", "Other, ms", "This over other", "The same, by medians", "Rounds", "Verdict")
    checkouts = [Checkout(ROOT, options), Checkout(options.against, options)]
    with checkouts[0].worker, checkouts[1].worker:
        for name, call in _calls(options):
            if options.wants(name):
                seconds = 0 if options.quick else SECONDS_A_CALL
                _row(name, *_take_turns(options, checkouts, lambda checkout: checkout.time_call(call), seconds))

    for name, path, flags in _pictures(options):
        if not options.wants(f"first frame, {name}"):
            continue
        with row_on_failure(f"frame, {name}"):
            frames = options.repeats(8)
            reports = _take_turns(options, checkouts, lambda each: each.bench(path, options.size, frames, flags))
            _row(f"frame, {name}", *([report["frame_ms"] / 1000 for report in runs] for runs in reports))
            _row(f"first frame, {name}", *([report["first_frame_s"] for report in runs] for runs in reports))


def _calls(options):
    """Each case's name, and the name and arguments of the worker's function that prepares it."""
    mesh = options.generate(mesh1m, 0.2)
    for kind, methods in METHODS.items():
        for method in methods:
            yield f"build, {kind} {method}", ["build", mesh, kind, {"method": method}]
    yield "build, solid", ["build", options.generate(mesh1m, 0.002), "solid", {}]

    for name, path in [("blend20k", options.generate(blend20k)), ("mesh200k", mesh)]:
        yield f"ordering BSP, {name}", ["build", path, "bsp", {"leaf_size": ORDERING_LEAF_SIZE}]

    for kind in METHODS:
        yield f"camera rays, {kind}", ["camera_rays", mesh, kind, options.size]
        yield f"random rays, {kind}", ["random_rays", mesh, kind, scaled(100_000, options.scale), options.seed]

    _, faces = torus(1.0, 0.3, scaled_side(1000, options.scale), scaled_side(500, options.scale))
    for name, ordered in [("in rows", faces), ("shuffled", options.rng().permutation(faces))]:
        path = options.folder / f"faces {name}.npy"
        np.save(path, ordered.astype(np.uint32))
        yield f"vertex cache, {name}", ["vertex_cache", path]

    for name, path in [("mesh1m", options.generate(mesh1m)), ("nodes10k", options.generate(nodes10k))]:
        yield f"load, {name}", ["load", path]
    for name, path in options.files:
        yield f"load, {name}", ["load", path]
        yield f"build, bvh of {name}", ["build", path, "bvh", {}]


def _pictures(options):
    """Each case's name, file and flags for `sapwood bench`."""
    for fill in (nodes10k, mesh1m, blend20k):
        yield fill.__name__, options.generate(fill), ["--samples", 1]
    yield "demo", ROOT / "assets/ferry.glb", []
    for name, path in options.files:
        yield name, path, ["--samples", 1]


def _take_turns(options, checkouts, measure, seconds=0):
    """A list of measurements for each checkout, after one that compiles and warms up."""
    for checkout in checkouts:
        measure(checkout)
    results = {checkout: [] for checkout in checkouts}
    deadline = time.perf_counter() + seconds
    rounds = 0
    while rounds < options.repeats(ROUNDS) or time.perf_counter() < deadline:
        for checkout in reversed(checkouts) if rounds % 2 else checkouts:
            results[checkout].append(measure(checkout))
        rounds += 1
    return list(results.values())


def _row(name, ours, theirs):
    """Interference only ever adds time, so the minima are the steadiest figures. The medians are a second opinion."""
    by_minima = min(ours) / min(theirs)
    by_medians = statistics.median(ours) / statistics.median(theirs)
    verdict = ""
    if min(by_minima, by_medians) > NOTABLE:
        verdict = "slower"
    elif max(by_minima, by_medians) < 1 / NOTABLE:
        verdict = "faster"
    times = f"{1000 * min(ours):.1f}", f"{1000 * min(theirs):.1f}"
    row(name, *times, f"{by_minima:.3f}", f"{by_medians:.3f}", len(ours), verdict)
