"""Every map of Freedoom: how long it takes to open, and its own tree beside the one that Sapwood builds."""

import statistics
from pathlib import Path

from measure import heading, row, stopwatch

import viewer

#: Where Debian's `freedoom` package puts its files.
FREEDOOM = Path("/usr/share/games/doom")


def doom(options):
    paths = sorted(FREEDOOM.glob("freedoom?.wad"))
    if not paths:
        print(f"\nFreedoom is not installed in {FREEDOOM}.")
        return
    heading("File", "Maps", "Most triangles", "Median opening, s", "Slowest, s", "Built nodes over stored, median")
    for path in paths:
        maps = viewer.load(path).maps
        seconds = []
        sizes = []
        node_ratios = []
        for name in maps[:1] if options.quick else maps:
            with stopwatch(seconds):
                scene = viewer.load(path, name)
            assert not scene.notes
            sizes.append(len(scene.triangles()))
            node_ratios.append(len(viewer.build("bsp", scene).nodes) / len(scene.own_tree().nodes))
        times = f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}"
        row(path.name, len(sizes), f"{max(sizes):,}", *times, f"{statistics.median(node_ratios):.2f}×")
