"""Reading other programs' meshes, trees and rays, each in a new process."""

from functools import cache
from pathlib import Path

import numpy as np
from measure import heading, python_json, row, row_on_failure
from support import foreign_files
from support.damage import npz

import viewer

IMPORT_PROBE = Path(__file__).with_name("import_probe.py")
#: The triangles or rays in a file of the usual size, and in the file that warms a process up.
USUAL_COUNT = 1_000_000
WARM_UP_COUNT = 20_000
#: The triangles of the tree that rays are checked against.
TRACED_TRIANGLES = 200_000

MESHES = {
    "OBJ with normals and UVs": (".obj", foreign_files.obj),
    "PLY, binary": (".ply", foreign_files.binary_ply),
    "PLY, binary, in quads": (".ply", lambda vertices, faces: foreign_files.binary_ply(vertices, quads_of(faces))),
    "PLY, text": (".ply", foreign_files.text_ply),
    "STL, binary": (".stl", foreign_files.binary_stl),
    "STL, text": (".stl", foreign_files.text_stl),
}
TREES = {
    "BVH, .npz": (".npz", npz),
    "BVH, sapwood.h": (".sapwood", foreign_files.dump),
    "BVH, tinybvh": (".bvh", foreign_files.tinybvh),
}
RAYS = {
    "Rays, .npz": (
        ".npz",
        lambda *columns: npz(dict(zip(("origins", "directions", "triangle", "t"), columns, strict=True))),
    ),
    "Rays, .csv": (".csv", foreign_files.ray_csv),
}


def imports(options):
    _table(options, round(USUAL_COUNT * options.scale))


def ten_times(options):
    _table(options, round(10 * USUAL_COUNT * options.scale))


def terrain(triangle_count):
    """The vertices and faces of a wavy square. Each pair of faces is a quad."""
    side = round((triangle_count / 2) ** 0.5) + 1
    rows, columns = np.mgrid[:side, :side]
    heights = 0.05 * np.sin(30 * columns / side) * np.cos(23 * rows / side)
    vertices = np.stack([columns / side, heights, rows / side], axis=-1).reshape(-1, 3).astype(np.float32)
    corners = (rows * side + columns)[:-1, :-1].reshape(-1, 1)
    return vertices, (corners + (0, side, side + 1, 0, side + 1, 1)).reshape(-1, 3)


def quads_of(faces):
    return faces.reshape(-1, 6)[:, [0, 1, 2, 5]]


def _table(options, count):
    def bvh(triangle_count):
        vertices, faces = terrain(triangle_count)
        return viewer.build("bvh", vertices[faces])

    @cache
    def tree_arrays(triangle_count):
        return (foreign_files.plain_arrays(bvh(triangle_count)),)

    traced = bvh(TRACED_TRIANGLES * options.scale)
    traced_path = options.folder / "traced.npz"
    traced_path.write_bytes(npz(foreign_files.plain_arrays(traced)))

    @cache
    def ray_columns(ray_count):
        """Incoherent rays from above the terrain, with the right answers."""
        random = options.rng()
        origins = (random.random((ray_count, 3)) * (1, 0.2, 1) + (0, 0.06, 0)).astype(np.float32)
        directions = random.normal(size=(ray_count, 3)).astype(np.float32)
        hits = traced.intersect(origins, directions)
        return origins, directions, hits.triangle, hits.t.astype(np.float32)

    heading(f"{count:,} triangles or rays", "File, MB", "Memory, MB", "Reading, s", "Checking, s")
    sorts = [
        ("mesh", MESHES, terrain, []),
        ("tree", TREES, tree_arrays, []),
        ("rays", RAYS, ray_columns, [traced_path]),
    ]
    for sort, formats, contents, others in sorts:
        for name, (suffix, as_bytes) in formats.items():
            if not options.wants(name):
                continue
            small_path = options.folder / f"small{suffix}"
            path = options.folder / f"large{suffix}"
            small_path.write_bytes(as_bytes(*contents(min(WARM_UP_COUNT, count))))
            size = path.write_bytes(as_bytes(*contents(count)))
            with row_on_failure(name):
                report = python_json(IMPORT_PROBE, sort, small_path, path, *others)
                seconds = [f"{each:.2f}" for each in report["seconds"]] + [""]
                row(name, f"{size / 2**20:,.0f}", f"{report['peak_rss_mb']:,.0f}", *seconds[:2])
            path.unlink()
