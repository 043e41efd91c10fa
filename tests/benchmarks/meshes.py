"""Vertex-cache order, topology and adjacency, and tiled arrays."""

import numpy as np
from measure import heading, row
from scenes import mesh1m
from sessions import opening_camera

import viewer
from viewer.base.locality import compare_with_row_major
from viewer.mesh.adjacency import STRUCTURES
from viewer.mesh.cache_model import simulate
from viewer.mesh.optimize import reorder
from viewer.mesh.strips import make_strips
from viewer.mesh.topology import analyse, cut_to_manifold
from viewer.mesh.weld import weld
from viewer.rendering.geometry.batches import make_batches
from viewer.trees.trace.dispatch import make_rays, trace_all

#: Rays are traced in square tiles with this side.
RAY_TILE = 8


def vertex_cache(options):
    import meshoptimizer  # here, so that the other sections run without it

    heading("Mesh", "Triangles", "Order, ms", "meshoptimizer", "Ratio", "ACMR", "meshoptimizer", "Forsyth", "File")
    meshes = [(name, _largest_batch(path)) for name, path in options.scenes(mesh1m)]
    meshes += [(f"{name}, shuffled", reorder(faces, "shuffled")) for name, faces in meshes if name == "mesh1m"]
    for name, faces in meshes:
        theirs = np.empty_like(faces)
        their_seconds, _ = options.timed(lambda: meshoptimizer.optimize_vertex_cache(theirs.ravel(), faces.ravel()))
        our_seconds, ours = options.timed(lambda: viewer.optimize_vertex_cache(faces))
        times = f"{1000 * our_seconds:.1f}", f"{1000 * their_seconds:.1f}", f"{their_seconds / our_seconds:.1f}×"
        miss_ratios = [f"{simulate(order).acmr:.3f}" for order in (ours, theirs, reorder(faces, "forsyth"), faces)]
        row(name, f"{len(faces):,}", *times, *miss_ratios)


def _largest_batch(path):
    batches = make_batches(viewer.load(path).draw_list()).all
    return max(batches, key=lambda batch: len(batch.indices)).indices.reshape(-1, 3)


def surfaces(options):
    titles = [structure.title for structure in STRUCTURES.values()]
    heading("Mesh", "Triangles", "Weld, s", "Topology", "Strips", *titles, "Walks, ns a vertex")
    for name, path in options.scenes(mesh1m):
        triangles = viewer.load(path).triangles()
        if name == "mesh1m":
            _surface_row(options, "mesh1m, a tenth", triangles[: len(triangles) // 10])
            _surface_row(options, "mesh1m", triangles)
            _surface_row(options, "mesh1m, shuffled", options.rng().permutation(triangles))
        else:
            _surface_row(options, name, triangles)


def _surface_row(options, name, triangles):
    welding, (_, faces) = options.timed(lambda: weld(triangles), 1)
    topology, _ = options.timed(lambda: analyse(faces), 1)
    strips, _ = options.timed(lambda: make_strips(faces), 1)
    builds = [welding, topology, strips]
    walks = []
    manifold = cut_to_manifold(faces)[0]
    for structure in STRUCTURES.values():
        building, adjacency = options.timed(lambda: structure(manifold), 1)
        walking, _ = options.timed(adjacency.rings)
        builds.append(building)
        walks.append(f"{1e9 * walking / adjacency.vertex_count:.0f}")
    row(name, f"{len(faces):,}", *(f"{seconds:.2f}" for seconds in builds), " / ".join(walks))


def tiles(options):
    heading("Scene", "BVH camera rays in rows, ms", "In tiles of 8²", "Gain")
    for name, path in options.scenes(mesh1m):
        in_rows, tiled = _trace_both_ways(options, viewer.load(path))
        row(name, f"{1000 * in_rows:.0f}", f"{1000 * tiled:.0f}", f"{in_rows / tiled:.1f}×")

    heading("Array", "Walk", "Row-major, ns a cell", "Tiled", "Gain")
    for name, dimensions in (("4096², tiles of 4²", 2), ("256³, tiles of 4³ in bricks of 2³", 3)):
        for walk, (row_major, tiled) in compare_with_row_major(dimensions, 4).items():
            row(name, walk, f"{row_major:.1f}", f"{tiled:.1f}", f"{row_major / tiled:.1f}×")


def _trace_both_ways(options, scene):
    """The seconds to trace a picture's rays in runs along its rows, and in square tiles."""
    tree = viewer.build("bvh", scene)
    width, height = options.size
    camera = opening_camera(scene, options.aspect)
    origins, directions = camera.rays(np.linspace(-1, 1, width), np.linspace(-1, 1, height), options.aspect)
    rays, (count,) = make_rays(tree.soup, origins, directions, False)
    t_max = np.array([np.inf])

    def seconds_with(row_length):
        shaped = rays._replace(row_length=row_length)
        seconds, _ = options.timed(lambda: trace_all(tree.tracer(), tree.soup, shaped, count, t_max, None, 8))
        return seconds

    # If a row is said to be one tile wide, each tile is a run of consecutive pixels.
    return seconds_with(RAY_TILE), seconds_with(width)
