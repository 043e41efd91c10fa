"""Whole frames, beside F3D."""

import statistics
from pathlib import Path

from measure import heading, python_json, row, row_on_failure, sapwood_bench
from scenes import blend20k, mesh1m, nodes10k

F3D_PROBE = Path(__file__).with_name("f3d_probe.py")
RENDER_PROBE = Path(__file__).with_name("render_probe.py")
#: F3D has no multisampling. It can draw five times as many pixels, or blur the edges of the finished picture.
F3D_ANTI_ALIASING = ("ssaa", "fxaa")


def frames(options):
    _table(options, options.scenes(nodes10k, mesh1m, blend20k))


def blend20k_alone(options):
    _table(options, options.generated(blend20k))


def anti_aliased(options):
    """Four samples a pixel, beside each of F3D's ways to anti-alias a single frame."""
    heading("Scene", "Frame with 4× MSAA, ms", "F3D with SSAA", "Ratio", "F3D with FXAA", "Ratio")
    frames = options.repeats(10)
    for name, path in options.scenes(mesh1m):
        with row_on_failure(name):
            blending = _blending(path)
            theirs = [python_json(F3D_PROBE, path, *options.size, frames, blending, way) for way in F3D_ANTI_ALIASING]
            ours = sapwood_bench(path, options.size, frames, "--samples", 4, *_view_flags(theirs[0]))["frame_ms"]
            cells = [cell for report in theirs for cell in _with_ratio(ours, report["frame_ms"], digits=0)[1:]]
            row(name, f"{ours:.0f}", *cells)


def shadows(options):
    """What shadows and ambient occlusion add to a frame with one sample a pixel, while the scene stands still."""
    heading("Scene", "Frame, ms", "With shadows", "With ambient occlusion")
    frames = options.repeats(5)
    for name, path in options.scenes(nodes10k, mesh1m):
        with row_on_failure(name):
            effects = ((), ("--shadows",), ("--ambient-occlusion",))
            reports = [sapwood_bench(path, options.size, frames, "--samples", 1, *flags) for flags in effects]
            row(name, *(f"{report['frame_ms']:.0f}" for report in reports))


def render_loop(options):
    """`viewer.render` in a loop, beside `sapwood bench` on the same orbit."""
    heading("Scene", "Samples", "`viewer.render`, ms", "`sapwood bench`", "Cost", "Hiding a node in each, ms")
    frames = options.repeats(20)
    for name, path in options.scenes(nodes10k):
        for samples in options.samples:
            with row_on_failure(name, samples):
                looped = python_json(RENDER_PROBE, path, *options.size, frames, samples)
                benched = sapwood_bench(path, options.size, frames, "--samples", samples)["frame_ms"]
                cost = f"{looped['frame_ms'] / benched:.2f}×"
                row(name, samples, f"{looped['frame_ms']:.0f}", f"{benched:.0f}", cost, f"{looped['hiding_ms']:.0f}")


def _table(options, scenes):
    heading("Scene", "Frame, ms", "F3D", "Ratio", "First frame, s", "F3D", "Ratio", "Memory, MB", "F3D")
    for name, path in scenes:
        with row_on_failure(name):
            row(name, *_cells(options, path))


def _cells(options, path):
    blending = _blending(path)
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
    theirs = python_json(F3D_PROBE, path, *options.size, frames, blending, "none")
    return sapwood_bench(path, options.size, frames, "--samples", 1, *_view_flags(theirs)), theirs


def _blending(path):
    """F3D's mode for a file: depth peeling if anything in it is blended."""
    return "ddp" if python_json("-m", "viewer", "info", path, "--json")["blend_triangles"] else "none"


def _view_flags(report):
    """Sapwood's flags for the view in one of F3D's reports."""
    eye = ",".join(map(str, report["eye"]))
    target = ",".join(map(str, report["target"]))
    return [f"--eye={eye}", f"--target={target}", f"--fov={report['fov']}"]


def _median(reports, key):
    return statistics.median(report[key] for report in reports)


def _with_ratio(ours, theirs, digits):
    return f"{ours:.{digits}f}", f"{theirs:.{digits}f}", f"{theirs / ours:.1f}×"
