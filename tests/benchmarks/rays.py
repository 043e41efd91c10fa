"""Building a BVH and tracing rays, beside embreex, a Python binding of Embree."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from full_sweep import full_sweep_cost
from measure import heading, row
from scene_writer import scaled
from scenes import mesh1m
from sessions import opening_camera

import viewer
from viewer.base.threads import CORES

RANDOM_RAYS = 500_000


def rays(options):
    peer = "embreex", "Ratio"
    heading("Scene", "Build, ms", *peer, "SAH cost over a full sweep", "Camera rays", *peer, "Random rays", *peer)
    for name, path in options.scenes(mesh1m):
        scene = viewer.load(path)
        triangles = scene.triangles().astype(np.float32)
        ours, tree = options.timed(lambda: _build_ours(triangles))
        theirs, embree = options.timed(lambda: _build_theirs(triangles))
        sah_cost = tree.areas @ np.where(tree.count, tree.count, tree.parameters.node_cost)
        best_cost = full_sweep_cost(triangles, tree.parameters.leaf_size)
        row(
            name,
            f"{1000 * ours:.0f}",
            f"{1000 * theirs:.0f}",
            f"{theirs / ours:.2f}×",
            f"{sah_cost / best_cost - 1:+.1%}",
            *_ray_rates(options, tree, embree, *_camera_rays(options, scene)),
            *_ray_rates(options, tree, embree, *_random_rays(options, tree)),
        )


def _build_ours(triangles):
    """Both builds include a first ray, because each library leaves some of its work until then."""
    tree = viewer.build("bvh", triangles)
    tree.intersect(np.zeros(3), np.ones(3))
    return tree


def _build_theirs(triangles):
    scene = EmbreeScene()
    TriangleMesh(scene, triangles)
    scene.run(np.zeros((1, 3), np.float32), np.ones((1, 3), np.float32))
    return scene


def _camera_rays(options, scene):
    pixel_centres = [(np.arange(side) + 0.5) * 2 / side - 1 for side in options.size]
    return opening_camera(scene, options.aspect).rays(*pixel_centres, options.aspect)


def _random_rays(options, tree):
    rng = options.rng()
    shape = (scaled(RANDOM_RAYS, options.scale), 3)
    origins = rng.uniform(*tree.soup.box, shape) + tree.soup.origin
    return origins, rng.normal(size=shape)


def _ray_rates(options, tree, embree, origins, directions):
    """Our millions of rays a second, theirs, and the ratio. embreex traces on one thread, so we share out its rays."""
    shares = [np.array_split(each.astype(np.float32), 8 * CORES) for each in np.broadcast_arrays(origins, directions)]
    with ThreadPoolExecutor(CORES) as pool:
        theirs, their_hits = options.timed(lambda: np.concatenate(list(pool.map(embree.run, *shares))))
    ours, hits = options.timed(lambda: tree.intersect(origins, directions))
    assert ((hits.triangle >= 0) == (their_hits >= 0)).mean() > 0.999
    millions = len(directions) / 1e6
    return f"{millions / ours:.1f}", f"{millions / theirs:.1f}", f"{theirs / ours:.2f}×"
