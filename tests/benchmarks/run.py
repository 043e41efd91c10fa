"""Prints the tables of docs/performance.md. Run it on an otherwise idle machine: ./run benchmark [SECTION...]

The scenes and the F3D probe come from the `shared` folder beside the checkout.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

import viewer
from viewer.app.document import Document
from viewer.app.jobs import Jobs
from viewer.app.order_settings import CONVEX_SET
from viewer.base.threads import CORES
from viewer.render.heatmap import trace_heatmap
from viewer.render.state import ViewState
from viewer.trees.bsp.order import Painter

SHARED = Path(__file__).resolve().parents[3] / "shared"
SIZE = (1280, 720)


def real(name):
    return next(path for path in (SHARED / "corpus" / name).iterdir() if path.suffix in (".glb", ".gltf"))


def timed(work, repeats=5):
    """The median of some runs after one to warm up, and a result."""
    result, times = work(), []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def output_of(*arguments):
    return json.loads(subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout)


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


def embree_of(triangles):
    scene = EmbreeScene()
    TriangleMesh(scene, triangles)
    scene.run(np.zeros((1, 3), "f4"), np.ones((1, 3), "f4"))  # it builds on the first ray
    return scene


def ray_rates(tree, embree, origins, directions):
    """Million rays a second, ours and theirs. embreex traces on one thread, so it is given a share for each core."""
    shares = [np.array_split(each.astype("f4"), 8 * CORES) for each in np.broadcast_arrays(origins, directions)]
    with ThreadPoolExecutor(CORES) as pool:
        theirs, their_hits = timed(lambda: np.concatenate(list(pool.map(embree.run, *shares))))
    ours, hits = timed(lambda: tree.intersect(origins, directions))
    assert ((hits.triangle >= 0) == (their_hits >= 0)).mean() > 0.999
    return f"{len(directions) / ours / 1e6:.1f}", f"{len(directions) / theirs / 1e6:.1f}", f"{theirs / ours:.2f}×"


def tree_scenes(stress):
    return {"mesh1m": stress / "mesh1m.glb"} | {name: real(name) for name in ("CarbonSphere", "IssumTown")}


def camera_for(scene):
    return Document(scene, Jobs(wait=True)).camera(ViewState(), SIZE[0] / SIZE[1])


def rays(stress):
    heading(
        "Scene", "Build, ms", "embreex", "Ratio", "Camera rays", "embreex", "Ratio", "Random rays", "embreex", "Ratio"
    )
    for name, path in tree_scenes(stress).items():
        scene, rng = viewer.load(path), np.random.default_rng(0)
        triangles = scene.triangles().astype("f4")
        ours, tree = timed(lambda: viewer.build("bvh", triangles))
        theirs, embree = timed(lambda: embree_of(triangles))
        xs, ys = ((np.arange(side) + 0.5) * 2 / side - 1 for side in SIZE)
        seen = camera_for(scene).rays(xs, ys, SIZE[0] / SIZE[1])
        scattered = rng.uniform(*tree.soup.box, (500_000, 3)), rng.normal(size=(500_000, 3))
        built = f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.2f}×"
        row(name, *built, *ray_rates(tree, embree, *seen), *ray_rates(tree, embree, *scattered))


def trees(stress):
    heading("Scene", "Triangles", "Tree", "Build, s", "Exact heatmap, ms")
    for name, path in tree_scenes(stress).items():
        scene = viewer.load(path)
        triangles, camera = scene.triangles(), camera_for(scene)
        for kind in ("bvh", "kd", "bsp"):
            build, tree = timed(lambda: viewer.build(kind, triangles), 3)
            heat, _ = timed(lambda: trace_heatmap(tree, camera, SIZE[0] / SIZE[1], SIZE, "nodes"), 3)
            row(name, f"{len(triangles):,}", kind, f"{build:.2f}", f"{1000 * heat:.0f}")


def ordering(stress):
    heading(
        "Mesh", "Triangles", "Polygons", "Triangles drawn", "Build, s", "Two cores over one", "Repair, s", "Order, ms"
    )
    names = ("DreamApartment", "CarbonSphere", "PhotogrammetryTile-KTX2", "LoveNeonSign", "TracheaLandmarks")
    files = {name: stress / f"{name}.glb" for name in ("mesh1m", "blend20k")}
    for name, path in (files | {name: real(name) for name in (*names, "IssumTown", "ThorAndSerpent")}).items():
        triangles = viewer.load(path).triangles()
        build, tree = timed(lambda: viewer.build("bsp", triangles, leaf_size=CONVEX_SET), 3)
        repair, mesh = timed(tree.triangulate, 3)
        painter = Painter(tree.arrangement, mesh.faces, mesh.starts)
        order, _ = timed(lambda: painter.back_to_front((3.0, 4.0, 5.0, 1.0)), 15)
        alone = on_one_core(lambda: viewer.build("bsp", triangles, leaf_size=CONVEX_SET))
        growth = (f"{len(each) / len(triangles):.2f}×" for each in (tree.items, mesh.faces))
        row(
            name,
            f"{len(triangles):,}",
            *growth,
            f"{build:.3f}",
            f"{alone / build:.2f}×",
            f"{repair:.3f}",
            f"{1000 * order:.1f}",
        )


def on_one_core(work):
    threads, cores = [int(name) for name in os.listdir("/proc/self/task")], os.sched_getaffinity(0)  # noqa: PTH208
    for thread in threads:
        os.sched_setaffinity(thread, {min(cores)})
    seconds, _ = timed(work, 3)
    for thread in threads:
        os.sched_setaffinity(thread, cores)
    return seconds


if __name__ == "__main__":
    if not (SHARED / "tools").is_dir():
        sys.exit(f"The benchmarks need the scenes and tools in {SHARED}")
    sections = {section.__name__: section for section in (frames, rays, trees, ordering)}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, SHARED / "tools/stress.py", folder], check=True, stdout=subprocess.DEVNULL)
        for name in sys.argv[1:] or sections:
            sections[name](Path(folder))
