"""The BSP that orders transparency, with each whole mesh treated as transparent."""

import os
from contextlib import contextmanager
from pathlib import Path

from crossings import fewest_cuts
from measure import heading, row
from scenes import blend20k, mesh1m

import viewer
from viewer.trees.bsp.painter_order import Painter
from viewer.views.transparency.bsp_config import CONVEX_SET

EYE = (3.0, 4.0, 5.0, 1.0)


def ordering(options):
    sizes = "Triangles", "Polygons", "Lower bound", "Triangles drawn"
    heading("Mesh", *sizes, "Build, s", "All cores over one", "Repair, s", "Order, ms")
    for name, path in options.scenes(mesh1m, blend20k):
        scene = viewer.load(path)
        triangles = scene.triangles()
        _measure(options, name, triangles)
        pose = scene.pose()
        transparent = pose.triangles(pose.draw_list.transparent_parts)
        if 0 < len(transparent) < len(triangles):
            _measure(options, f"{name}, transparent parts", transparent)


def _measure(options, name, triangles):
    def build():
        return viewer.build("bsp", triangles, leaf_size=CONVEX_SET)

    building, tree = options.timed(build, 3)
    with _on_one_core():
        building_alone, _ = options.timed(build, 3)
    repairing, mesh = options.timed(tree.triangulate, 3)
    painter = Painter(tree.arrangement, mesh.faces, mesh.starts)
    sorting, _ = options.timed(lambda: painter.back_to_front(EYE), 15)

    polygons = len(tree.items)
    lower_bound = polygons - tree.figures["cuts"] + fewest_cuts(triangles)
    growth = [f"{count / len(triangles):.2f}×" for count in (polygons, lower_bound, len(mesh.faces))]
    times = f"{building:.3f}", f"{building_alone / building:.2f}×", f"{repairing:.3f}", f"{1000 * sorting:.1f}"
    row(name, f"{len(triangles):,}", *growth, *times)


@contextmanager
def _on_one_core():
    """Linux sets the affinity of each thread separately."""
    threads = [int(task.name) for task in Path("/proc/self/task").iterdir()]
    cores = os.sched_getaffinity(0)
    for thread in threads:
        os.sched_setaffinity(thread, {min(cores)})
    try:
        yield
    finally:
        for thread in threads:
            os.sched_setaffinity(thread, cores)
