"""Every map of Freedoom: how long it takes to open, and its own tree beside the one that Sapwood builds."""

import statistics
import time
from pathlib import Path

from run import heading, row

import viewer

FREEDOOM = Path("/usr/share/games/doom")


def doom(_stress):
    heading("File", "Maps", "Most triangles", "Median opening, s", "Slowest, s", "Built nodes over stored, median")
    for path in sorted(FREEDOOM.glob("freedoom?.wad")):
        seconds, sizes, ratios = [], [], []
        for name in viewer.load(path).maps:
            started = time.perf_counter()
            scene = viewer.load(path, name)
            seconds.append(time.perf_counter() - started)
            assert not scene.notes
            sizes.append(len(scene.triangles()))
            ratios.append(len(viewer.build("bsp", scene).nodes) / len(scene.own_tree().nodes))
        times = f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}"
        row(path.name, len(sizes), f"{max(sizes):,}", *times, f"{statistics.median(ratios):.2f}×")
