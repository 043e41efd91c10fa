"""Vertex-cache order, topology and adjacency, and tiled arrays."""

import meshoptimizer
import numpy as np
from run import SIZE, heading, real, row, timed

import viewer
from viewer.app.document import Document
from viewer.base.locality import compare_with_row_major
from viewer.jobs.scheduler import Jobs
from viewer.mesh.adjacency import STRUCTURES
from viewer.mesh.cache_model import simulate
from viewer.mesh.optimize import reorder
from viewer.mesh.strips import make_strips
from viewer.mesh.topology import analyse, cut_to_manifold
from viewer.mesh.weld import weld
from viewer.rendering.geometry.batches import make_batches
from viewer.settings.view_state import ViewState
from viewer.trees.trace.dispatch import make_rays, trace_all

REAL = ("CarbonSphere", "IssumTown", "DreamApartment", "TracheaLandmarks", "ThorAndSerpent")


def largest_batch(path):
    return max(make_batches(viewer.load(path).draw_list()).all, key=lambda batch: len(batch.indices)).indices.reshape(
        -1, 3
    )


def vertex_cache(stress):
    heading("Mesh", "Triangles", "Order, ms", "meshoptimizer", "Ratio", "ACMR", "meshoptimizer", "Forsyth", "File")
    meshes = {"mesh1m": largest_batch(stress / "mesh1m.glb")} | {name: largest_batch(real(name)) for name in REAL}
    meshes["mesh1m, shuffled"] = reorder(meshes["mesh1m"], "shuffled")
    for name, faces in meshes.items():
        theirs = np.empty_like(faces)
        peer, _ = timed(lambda: meshoptimizer.optimize_vertex_cache(theirs.ravel(), faces.ravel()))
        own, ours = timed(lambda: viewer.optimize_vertex_cache(faces))
        ratios = (f"{simulate(each).acmr:.3f}" for each in (ours, theirs, reorder(faces, "forsyth"), faces))
        row(name, f"{len(faces):,}", f"{1000 * own:.1f}", f"{1000 * peer:.1f}", f"{peer / own:.1f}×", *ratios)


def surfaces(stress):
    titles = [kind.title for kind in STRUCTURES.values()]
    heading("Mesh", "Triangles", "Weld, s", "Topology", "Strips", *titles, "Walks, ns a vertex")
    large = viewer.load(stress / "mesh1m.glb").triangles()
    meshes = {"mesh1m, a tenth": large[:100_000], "mesh1m": large}
    meshes["mesh1m, shuffled"] = np.random.default_rng(0).permutation(large)
    for name, triangles in (meshes | {"IssumTown": viewer.load(real("IssumTown")).triangles()}).items():
        welding, (_, faces) = timed(lambda: weld(triangles), 1)
        seconds, manifold = (
            [timed(lambda: work(faces), 1)[0] for work in (analyse, make_strips)],
            cut_to_manifold(faces)[0],
        )
        built = [timed(lambda: kind(manifold), 1) for kind in STRUCTURES.values()]
        walks = " / ".join(f"{1e9 * timed(each.rings)[0] / each.vertex_count:.0f}" for _, each in built)
        row(
            name,
            f"{len(faces):,}",
            *(f"{each:.2f}" for each in (welding, *seconds, *(time for time, _ in built))),
            walks,
        )


def tiles(stress):
    heading("Scene", "BVH camera rays in rows, ms", "In tiles of 8²", "Gain")
    for name, path in (("mesh1m", stress / "mesh1m.glb"), ("IssumTown", real("IssumTown"))):
        scene, aspect = viewer.load(path), SIZE[0] / SIZE[1]
        camera, tree = Document(scene, Jobs()).camera(ViewState(), aspect), viewer.build("bvh", scene)
        rays, (count,) = make_rays(tree.soup, *camera.rays(*(np.linspace(-1, 1, side) for side in SIZE), aspect), False)
        in_rows, tiled = (
            timed(lambda: trace_all(tree.tracer(), rays._replace(row_length=length), count, np.inf, None, 8))[0]
            for length in (8, SIZE[0])
        )
        row(name, f"{1000 * in_rows:.0f}", f"{1000 * tiled:.0f}", f"{in_rows / tiled:.1f}×")
    heading("Array", "Walk", "Row-major, ns a cell", "Tiled", "Gain")
    for name, dimensions in (("4096², tiles of 4²", 2), ("256³, tiles of 4³ in bricks of 2³", 3)):
        for walk, (plain, tiled) in compare_with_row_major(dimensions, 4).items():
            row(name, walk, f"{plain:.1f}", f"{tiled:.1f}", f"{plain / tiled:.1f}×")
