"""Large scenes, and scenes ten times as large, each opened as the window does it."""

from pathlib import Path

from measure import heading, python_json, row, row_on_failure
from scenes import blended_tori, node_tree, plain_torus

OPENING_PROBE = Path(__file__).with_name("opening_probe.py")
#: Each scene's function, its usual size, and what that counts.
SCENES = [
    (plain_torus, 1_000_000, "triangles"),
    (node_tree, 10_000, "nodes"),
    (blended_tori, 100_000, "blended triangles"),
]


def tenfold(options):
    waits = "First frame, s", "Ready, s", "Longest wait, s"
    heading("Scene", *waits, "Orbiting, ms", "At rest, ms", "BVH, s", "Memory, MB")
    for fill, count, unit in SCENES:
        for scale in (1, 10):
            name = f"{round(count * scale * options.scale):,} {unit}"
            if options.wants(name):
                with row_on_failure(name):
                    row(name, *_cells(python_json(OPENING_PROBE, options.generate(fill, scale), *options.size)))


def _cells(report):
    drew_at_rest = report["at_rest_s"] > 0.001
    return [
        f"{report['first_frame_s']:.1f}",
        f"{report['ready_s']:.1f}",
        f"{report['longest_wait_s']:.2f}",
        f"{1000 * report['orbiting_s']:.0f}",
        f"{1000 * report['at_rest_s']:.0f}" if drew_at_rest else "left out",
        f"{report['bvh_s']:.2f}",
        f"{report['peak_rss_mb']:,.0f}",
    ]
