"""Building trees and tracing rays, beside embreex, a Python binding of Embree."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from run import SIZE, heading, real, row, timed

import viewer
from viewer.app.document import Document
from viewer.base.threads import CORES
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.registry import KINDS
from viewer.views.tree.rays.heatmap import HeatmapOptions, trace_heatmap
from viewer.views.tree.rays.ray_generation import RayGenerator

ASPECT = SIZE[0] / SIZE[1]


def scenes(stress):
    for name, path in ({"mesh1m": stress / "mesh1m.glb"} | {n: real(n) for n in ("CarbonSphere", "IssumTown")}).items():
        scene = viewer.load(path)
        yield name, scene, Document(scene, Jobs(wait=True)).camera(ViewState(), ASPECT)


def rays(stress):
    """Rates are million rays a second. Both builds include the first ray, on which each finishes its work."""
    peer = "embreex", "Ratio"
    heading("Scene", "Build, ms", *peer, "SAH cost over a full sweep", "Camera rays", *peer, "Random rays", *peer)
    for name, scene, camera in scenes(stress):
        triangles, rng = scene.triangles().astype("f4"), np.random.default_rng(0)
        ours, tree = timed(lambda: ready_bvh(triangles))
        theirs, embree = timed(lambda: embree_of(triangles))
        cost = tree.areas @ np.where(tree.count, tree.count, tree.parameters.node_cost)
        swept = full_sweep(np.hstack([triangles.min(axis=1), -triangles.max(axis=1)]), tree.parameters.leaf_size)
        seen = camera.rays(*((np.arange(side) + 0.5) * 2 / side - 1 for side in SIZE), ASPECT)
        scattered = rng.uniform(*tree.soup.box, (500_000, 3)) + tree.soup.origin, rng.normal(size=(500_000, 3))
        built = f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.2f}×", f"{cost / swept - 1:+.1%}"
        row(name, *built, *ray_rates(tree, embree, *seen), *ray_rates(tree, embree, *scattered))


def trees(stress):
    """Every kind by its default method on each scene, and the other methods on one."""
    heading("Scene", "Tree", "Build, s", "References a triangle", "Memory, MB", "Visits", "Tests", "Exact heatmap, ms")
    for name, scene, camera in scenes(stress):
        given = {False: scene.triangles(), True: scene}
        for kind in ("bvh", "kd", "bsp", "grid", "octree", "hybrid"):
            for method in KINDS[kind].methods[: None if name == "CarbonSphere" and kind in ("bvh", "kd") else 1]:
                build, tree = timed(lambda: viewer.build(kind, given[KINDS[kind].uses_objects], method), 1)
                heat, _ = timed(
                    lambda: trace_heatmap([tree], RayGenerator(camera, ASPECT), SIZE, HeatmapOptions("nodes")), 3
                )
                hits = tree.intersect(*camera.rays(*(np.linspace(-1, 1, side // 4) for side in SIZE), ASPECT))
                size = f"{len(tree.items) / len(tree.soup.triangles):.2f}", f"{tree.memory_bytes / 1e6:.0f}"
                work = f"{hits.nodes.mean():.1f}", f"{hits.tests.mean():.1f}"
                row(name, f"{kind} {method}", f"{build:.2f}", *size, *work, f"{1000 * heat:.0f}")


def tree_scaling(_stress):
    """From one to ten million triangles of rolling ground. At n log n, a build would take 11.7 times as long."""
    heading("Tree", "1M triangles, s", "10M, s", "Ratio")
    small, large = ground(707), ground(2236)
    for kind in ("bvh", "kd", "grid", "octree"):
        once, tenfold = (timed(lambda: viewer.build(kind, each).kind, 1)[0] for each in (small, large))
        row(kind, f"{once:.2f}", f"{tenfold:.2f}", f"{tenfold / once:.1f}×")


def ground(side):
    x, z = np.mgrid[: side + 1, : side + 1].astype("f4") / side
    points = np.dstack([x, 0.1 * np.sin(9 * x + 5 * z) * np.cos(14 * z), z])
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    return np.stack([a, b, c, a, c, d], 2).reshape(-1, 3, 3)


def ready_bvh(triangles):
    tree = viewer.build("bvh", triangles)
    tree.intersect(np.zeros(3), np.ones(3))
    return tree


def embree_of(triangles):
    scene = EmbreeScene()
    TriangleMesh(scene, triangles)
    scene.run(np.zeros((1, 3), "f4"), np.ones((1, 3), "f4"))
    return scene


def ray_rates(tree, embree, origins, directions):
    """Ours, theirs and the ratio. embreex traces on one thread, so it is given a share for each core."""
    shares = [np.array_split(each.astype("f4"), 8 * CORES) for each in np.broadcast_arrays(origins, directions)]
    with ThreadPoolExecutor(CORES) as pool:
        theirs, their_hits = timed(lambda: np.concatenate(list(pool.map(embree.run, *shares))))
    ours, hits = timed(lambda: tree.intersect(origins, directions))
    assert ((hits.triangle >= 0) == (their_hits >= 0)).mean() > 0.999
    return f"{len(directions) / ours / 1e6:.1f}", f"{len(directions) / theirs / 1e6:.1f}", f"{theirs / ours:.2f}×"


def full_sweep(boxes, leaf_size):
    """The cost of the BVH that weighs every place between sorted centres. Boxes are low, then minus high."""
    orders = np.array([np.argsort(boxes[:, axis] - boxes[:, 3 + axis], kind="stable") for axis in range(3)])
    return _sweep(boxes.astype(float), orders, leaf_size)


@numba.njit
def _sweep(boxes, orders, leaf_size):
    total, waiting, is_lower = 0.0, [(0, len(boxes))], np.zeros(len(boxes), np.bool_)
    while waiting:
        start, end = waiting.pop()
        count, best = end - start, (np.inf, 0, 0, 0)
        for axis in range(3):
            lower, upper = (
                _running_areas(boxes, orders[axis, start:end]),
                _running_areas(boxes, orders[axis, start:end][::-1]),
            )
            for k in range(1, count):
                offer = lower[k - 1] * k + upper[count - k - 1] * (count - k), abs(2 * k - count), axis, k
                best = offer if offer < best else best
        cost, _, axis, k = best
        if count <= leaf_size and not lower[-1] + cost < count * lower[-1]:
            total += count * lower[-1]
            continue
        total += lower[-1]
        for place in range(start, end):
            is_lower[orders[axis, place]] = place < start + k
        for order in orders:
            own = order[start:end]
            own[:] = np.concatenate((own[is_lower[own]], own[~is_lower[own]]))
        waiting += [(start, start + k), (start + k, end)]
    return total


@numba.njit
def _running_areas(boxes, order):
    areas, union = np.empty(len(order)), np.full(6, np.inf)
    for place, at in enumerate(order):
        for lane in range(6):
            union[lane] = min(union[lane], boxes[at, lane])
        x, y, z = union[0] + union[3], union[1] + union[4], union[2] + union[5]
        areas[place] = 2 * (x * y + y * z + z * x)
    return areas
