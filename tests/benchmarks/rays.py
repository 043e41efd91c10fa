"""Building a BVH and tracing rays, beside native Embree."""

import embree
import numpy as np
from full_sweep import full_sweep_cost
from measure import heading, row
from scene_writer import scaled
from scenes import mesh1m
from sessions import opening_camera

import viewer

#: Each run takes only milliseconds, so one slow wake-up of a thread would show in the median of a few.
REPEATS = 21
BOUNCE_RAYS = 500_000
#: A bounce starts this share of the camera ray's length before its hit, so that it does not meet the same triangle.
STAND_OFF = 1e-3


def rays(options):
    if not embree.is_installed(options.embree):
        print(f"Embree 4 is not under {options.embree}. Install it, and give its folder with --embree.")
        return
    probe = embree.compile_probe(options.embree, options.folder)
    build_rows, camera_rows, bounce_rows = [], [], []
    for name, path in options.scenes(mesh1m):
        scene = viewer.load(path)
        triangles = np.ascontiguousarray(scene.triangles(), np.float32)
        built, tree = options.timed(lambda: viewer.build("bvh", triangles), REPEATS)
        ready, _ = options.timed(lambda: viewer.build("bvh", triangles).wide_copy, REPEATS)
        theirs, their_scene = options.timed(lambda: embree.EmbreeScene(probe, triangles), REPEATS)
        sah_cost = tree.areas @ np.where(tree.count, tree.count, tree.parameters.node_cost)
        excess = sah_cost / full_sweep_cost(triangles, tree.parameters.leaf_size) - 1
        build_times = [cell for ours in (built, ready) for cell in (f"{1000 * ours:.0f}", f"{theirs / ours:.2f}×")]
        build_rows.append([name, f"{len(triangles):,}", f"{1000 * theirs:.0f}", *build_times, f"{excess:+.1%}"])

        camera_rays = _camera_rays(options, scene)
        camera_rows.append([name, *_ray_rates(options, tree, their_scene, *camera_rays)])
        bounce_rows.append([name, *_ray_rates(options, tree, their_scene, *_bounce_rays(options, tree, *camera_rays))])

    builds = "Embree, ms", "Build", "Ratio", "With the 8-wide copy", "Ratio", "SAH cost over a full sweep"
    rates = "Embree", "Sapwood", "Ratio", "With counts", "Ratio"
    _table(("Scene", "Triangles", *builds), build_rows)
    _table(("Camera rays", *rates), camera_rows)
    _table(("Bounce rays", *rates), bounce_rows)


def _table(titles, rows):
    heading(*titles)
    for cells in rows:
        row(*cells)


def _camera_rays(options, scene):
    """In the shape of the picture."""
    width, height = options.size
    pixel_centres = [(np.arange(side) + 0.5) * 2 / side - 1 for side in options.size]
    origins, directions = np.broadcast_arrays(
        *opening_camera(scene, options.aspect).rays(*pixel_centres, options.aspect)
    )
    return origins.reshape(height, width, 3), directions.reshape(height, width, 3)


def _bounce_rays(options, tree, origins, directions):
    """They start where the camera rays hit and go in any direction, as a path tracer's do."""
    t = tree.intersect(origins, directions).t
    hit = np.isfinite(t)
    points = origins[hit] + directions[hit] * t[hit, None] * (1 - STAND_OFF)
    shape = (scaled(BOUNCE_RAYS, options.scale), 3)
    return np.resize(points, shape), options.rng().normal(size=shape)


def _ray_rates(options, tree, their_scene, origins, directions):
    """Embree's millions of rays a second, and ours and the ratio without and with counts. All get the same arrays."""
    origins = np.ascontiguousarray(origins, np.float32)
    directions = np.ascontiguousarray(directions, np.float32)
    theirs, their_t = options.timed(lambda: their_scene.intersect(origins, directions), REPEATS)
    millions = their_t.size / 1e6
    cells = [f"{millions / theirs:.1f}"]
    for counts in (False, True):
        ours, hits = options.timed(lambda: tree.intersect(origins, directions, counts=counts), REPEATS)
        assert (np.isfinite(hits.t) == np.isfinite(their_t)).mean() > 0.999
        cells += [f"{millions / ours:.1f}", f"{theirs / ours:.2f}×"]
    return cells
