"""Every kind of tree: its build, its size, and the work of its rays."""

import numpy as np
from measure import heading, row
from scene_writer import QUAD_FACES, scaled_side
from scenes import mesh1m
from sessions import opening_camera

import viewer
from viewer.trees.kinds import KINDS
from viewer.views.tree.rays.heatmap import HeatmapOptions, trace_heatmap
from viewer.views.tree.rays.ray_generation import RayGenerator


def trees(options):
    """Every kind by its default method on each scene, and the other methods on the first real file."""
    size_columns = "Build, s", "References a triangle", "Memory, MB"
    ray_columns = "Visits", "Tests", "Camera rays, ms", "Counted, ms", "Over the BVH's", "Exact heatmap, ms"
    heading("Scene", "Tree", *size_columns, *ray_columns)
    for name, path in options.scenes(mesh1m):
        scene = viewer.load(path)
        camera = opening_camera(scene, options.aspect)
        bvh = viewer.build("bvh", scene)
        for kind in KINDS:
            every_method = (name, path) in options.files[:1] and kind in ("bvh", "kd")
            for method in KINDS[kind].methods if every_method else KINDS[kind].methods[:1]:
                row(name, f"{kind} {method}", *_measure(options, scene, camera, kind, method, bvh))


def _measure(options, scene, camera, kind, method, bvh):
    source = scene if KINDS[kind].uses_objects or KINDS[kind].uses_instances else scene.triangles()
    building, tree = options.timed(lambda: viewer.build(kind, source, method), 1)
    generator = RayGenerator(camera, options.aspect)
    tracing, _ = options.timed(lambda: trace_heatmap([tree], generator, options.size, HeatmapOptions("nodes")), 3)
    width, height = options.size
    origins, directions, *_ = generator.from_eye(options.size, np.arange(width), np.arange(height))
    finding, _ = options.timed(lambda: tree.intersect(origins, directions), 3)
    counting, hits = options.timed(lambda: tree.intersect(origins, directions, counts=True), 3)
    counting_in_bvh, _ = options.timed(lambda: bvh.intersect(origins, directions, counts=True), 3)
    return [
        f"{building:.2f}",
        f"{len(tree.items) / len(tree.soup.triangles):.2f}",
        f"{tree.memory_bytes / 1e6:.0f}",
        f"{hits.nodes.mean():.1f}",
        f"{hits.tests.mean():.1f}",
        f"{1000 * finding:.0f}",
        f"{1000 * counting:.0f}",
        f"{counting / counting_in_bvh:.1f}×",
        f"{1000 * tracing:.0f}",
    ]


def tree_scaling(options):
    """From one to ten million triangles. At n log n, a build would take 11.7 times as long."""
    heading("Tree", "1M triangles, s", "10M, s", "Ratio")
    small = _rolling_ground(scaled_side(707, options.scale))
    large = _rolling_ground(scaled_side(2236, options.scale))
    for kind in filter(options.wants, ("bvh", "kd", "grid", "octree")):
        # Only the kind is returned, so that the warm-up's tree is freed before the timed one is built.
        once, _ = options.timed(lambda: viewer.build(kind, small).kind, 1)
        tenfold, _ = options.timed(lambda: viewer.build(kind, large).kind, 1)
        row(kind, f"{once:.2f}", f"{tenfold:.2f}", f"{tenfold / once:.1f}×")


def _rolling_ground(side):
    """A height field of 2 * side * side triangles."""
    x, z = np.mgrid[: side + 1, : side + 1].astype(np.float32) / side
    points = np.dstack([x, 0.1 * np.sin(9 * x + 5 * z) * np.cos(14 * z), z])
    corners = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    return np.stack([corners[corner] for corner in QUAD_FACES.ravel()], axis=2).reshape(-1, 3, 3)
