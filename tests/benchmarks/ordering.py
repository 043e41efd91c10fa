"""The ordering BSP, with each whole mesh treated as glass."""

import os

from crossings import fewest_cuts
from run import heading, real, row, timed

import viewer
from viewer.scene.model import Choice
from viewer.trees.bsp.painter_order import Painter
from viewer.views.transparency.bsp_config import CONVEX_SET

MESHES = ("DreamApartment", "CarbonSphere", "PhotogrammetryTile-KTX2", "LoveNeonSign", "TracheaLandmarks")
TANGLED = ("IssumTown", "ThorAndSerpent")


def ordering(stress):
    sizes = "Triangles", "Polygons", "Lower bound", "Triangles drawn"
    heading("Mesh", *sizes, "Build, s", "Two cores over one", "Repair, s", "Order, ms")
    files = {name: stress / f"{name}.glb" for name in ("mesh1m", "blend20k")}
    for name, path in (files | {name: real(name) for name in (*MESHES, *TANGLED)}).items():
        _measure(name, viewer.load(path).triangles())
    pose = viewer.load(real("CrystalCave")).pose(Choice(), None)
    _measure("CrystalCave's glass", pose.triangles(pose.draw_list.transparent_parts))


def _measure(name, triangles):
    build, tree = timed(lambda: viewer.build("bsp", triangles, leaf_size=CONVEX_SET), 3)
    repair, mesh = timed(tree.triangulate, 3)
    painter = Painter(tree.arrangement, mesh.faces, mesh.starts)
    order, _ = timed(lambda: painter.back_to_front((3.0, 4.0, 5.0, 1.0)), 15)
    alone = _on_one_core(lambda: viewer.build("bsp", triangles, leaf_size=CONVEX_SET))
    counts = len(tree.items), len(tree.items) - tree.figures["cuts"] + fewest_cuts(triangles), len(mesh.faces)
    growth = (f"{count / len(triangles):.2f}×" for count in counts)
    times = f"{build:.3f}", f"{alone / build:.2f}×", f"{repair:.3f}", f"{1000 * order:.1f}"
    row(name, f"{len(triangles):,}", *growth, *times)


def _on_one_core(work):
    threads, cores = [int(name) for name in os.listdir("/proc/self/task")], os.sched_getaffinity(0)  # noqa: PTH208
    for thread in threads:
        os.sched_setaffinity(thread, {min(cores)})
    seconds, _ = timed(work, 3)
    for thread in threads:
        os.sched_setaffinity(thread, cores)
    return seconds
