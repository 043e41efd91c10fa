"""Whole frames, beside F3D."""

import statistics

from run import SHARED, heading, output_of, real, row


def frames(stress):
    heading("Scene", "Frame, ms", "F3D", "Ratio", "First frame, s", "F3D", "Ratio", "Memory, MB", "F3D")
    files = {name: stress / f"{name}.glb" for name in ("nodes10k", "mesh1m", "blend20k")}
    files |= {name: real(name) for name in ("HotAirBalloon", "RetroUFO-CAD", "SampleBuilding", "TracheaLandmarks")}
    for name, path in files.items():
        blending = "ddp" if output_of("-m", "viewer", "info", path, "--json")["blend_triangles"] else "none"
        rounds = []
        for _ in range(4):
            theirs = output_of(SHARED / "tools/f3d_probe.py", path, "--frames", 20, "--blending", blending)
            view = [f"--{key}={','.join(map(str, theirs[key]))}" for key in ("eye", "target")]
            options = ["--json", "--frames", 20, "--samples", 1, f"--fov={theirs['fov']}", *view]
            rounds.append((output_of("-m", "viewer", "bench", path, *options), theirs))
        ours, theirs = (  # the first round only fills the caches of both
            {
                key: statistics.median(report[key] for report in side[1:])
                for key in ("frame_ms", "first_frame_s", "peak_rss_mb")
            }
            for side in zip(*rounds, strict=True)
        )
        cells = []
        for key, digits in (("frame_ms", 0), ("first_frame_s", 2)):
            cells += [f"{ours[key]:.{digits}f}", f"{theirs[key]:.{digits}f}", f"{theirs[key] / ours[key]:.1f}×"]
        row(name, *cells, ours["peak_rss_mb"], theirs["peak_rss_mb"])
