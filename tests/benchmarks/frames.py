"""Whole frames, beside F3D."""

import statistics
from pathlib import Path

from measure import heading, python_json, row, row_on_failure, sapwood_bench
from scenes import blend20k, mesh1m, nodes10k

F3D_PROBE = Path(__file__).with_name("f3d_probe.py")


def frames(options):
    _table(options, options.scenes(nodes10k, mesh1m, blend20k))


def blend20k_alone(options):
    _table(options, options.generated(blend20k))


def _table(options, scenes):
    heading("Scene", "Frame, ms", "F3D", "Ratio", "First frame, s", "F3D", "Ratio", "Memory, MB", "F3D")
    for name, path in scenes:
        with row_on_failure(name):
            row(name, *_cells(options, path))


def _cells(options, path):
    has_blending = python_json("-m", "viewer", "info", path, "--json")["blend_triangles"]
    blending = "ddp" if has_blending else "none"
    _run_both(options, path, blending, frames=1)  # this fills the caches of both
    runs = [_run_both(options, path, blending, options.repeats(20)) for _ in range(options.repeats(3))]
    ours, theirs = zip(*runs, strict=True)
    return [
        *_with_ratio(_median(ours, "frame_ms"), _median(theirs, "frame_ms"), digits=0),
        *_with_ratio(_median(ours, "first_exact_frame_s"), _median(theirs, "first_frame_s"), digits=2),
        f"{_median(ours, 'peak_rss_mb'):.0f}",
        f"{_median(theirs, 'peak_rss_mb'):.0f}",
    ]


def _run_both(options, path, blending, frames):
    """Sapwood's report and F3D's. F3D goes first, so that Sapwood can take the view that it chose."""
    theirs = python_json(F3D_PROBE, path, *options.size, frames, blending)
    eye = ",".join(map(str, theirs["eye"]))
    target = ",".join(map(str, theirs["target"]))
    view = [f"--eye={eye}", f"--target={target}", f"--fov={theirs['fov']}"]
    return sapwood_bench(path, options.size, frames, "--samples", 1, *view), theirs


def _median(reports, key):
    return statistics.median(report[key] for report in reports)


def _with_ratio(ours, theirs, digits):
    return f"{ours:.{digits}f}", f"{theirs:.{digits}f}", f"{theirs / ours:.1f}×"
