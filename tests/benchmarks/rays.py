"""Building a BVH and tracing rays, beside native Embree."""

import embree
import numpy as np
from full_sweep import full_sweep_cost
from measure import heading, row
from scene_writer import scaled
from scenes import mesh1m
from sessions import opening_camera

import viewer

BOUNCE_RAYS = 500_000
#: A bounce starts this share of the camera ray's length before its hit, so that it does not meet the same triangle.
STAND_OFF = 1e-3


def rays(options):
    if not embree.is_installed(options.embree):
        print(f"Embree 4 is not under {options.embree}. Install it, and give its folder with --embree.")
        return
    probe = embree.compile_probe(options.embree, options.folder)
    peer = "Embree", "Ratio"
    heading("Scene", "Build, ms", *peer, "SAH cost over a full sweep", "Camera rays", *peer, "Bounce rays", *peer)
    for name, path in options.scenes(mesh1m):
        scene = viewer.load(path)
        triangles = np.ascontiguousarray(scene.triangles(), np.float32)
        ours, tree = options.timed(lambda: _build_ours(triangles))
        theirs, their_scene = options.timed(lambda: embree.EmbreeScene(probe, triangles))
        sah_cost = tree.areas @ np.where(tree.count, tree.count, tree.parameters.node_cost)
        best_cost = full_sweep_cost(triangles, tree.parameters.leaf_size)
        camera_rays = _camera_rays(options, scene)
        row(
            name,
            f"{1000 * ours:.0f}",
            f"{1000 * theirs:.0f}",
            f"{theirs / ours:.2f}×",
            f"{sah_cost / best_cost - 1:+.1%}",
            *_ray_rates(options, tree, their_scene, *camera_rays),
            *_ray_rates(options, tree, their_scene, *_bounce_rays(options, tree, *camera_rays)),
        )


def _build_ours(triangles):
    """It includes a first ray, because a tree leaves some of its work until then."""
    tree = viewer.build("bvh", triangles)
    tree.intersect(np.zeros(3), np.ones(3))
    return tree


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
    """Our millions of rays a second, theirs, and the ratio. Both are given the same arrays."""
    origins = np.ascontiguousarray(origins, np.float32)
    directions = np.ascontiguousarray(directions, np.float32)
    theirs, their_t = options.timed(lambda: their_scene.intersect(origins, directions))
    ours, hits = options.timed(lambda: tree.intersect(origins, directions))
    assert (np.isfinite(hits.t) == np.isfinite(their_t)).mean() > 0.999
    millions = their_t.size / 1e6
    return f"{millions / ours:.1f}", f"{millions / theirs:.1f}", f"{theirs / ours:.2f}×"
