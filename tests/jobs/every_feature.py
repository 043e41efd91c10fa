"""A program that runs every sample that is compiled ahead, and then uses every feature on other inputs.

It prints each kernel that a feature called with types that no sample did. It works on a warm cache too, because Numba
loads a kernel for only the types that it is called with.
"""

import gc
from pathlib import Path
from unittest import mock

import numpy as np
from numba.core.dispatcher import Dispatcher
from support import builders

import viewer
from viewer.app.compile_ahead import all_batches
from viewer.app.document import Document
from viewer.app.figures.overlays import overlay_shapes
from viewer.app.figures.surfaces import scene_polygons
from viewer.app.output.headless import settled_view
from viewer.app.precompile_worker import run_sample
from viewer.base.locality import compare_with_row_major
from viewer.formats.registry import DEMO, open_scene
from viewer.jobs import scheduler
from viewer.mesh.optimize import THREADED_TRIANGLES
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState, choices
from viewer.trees.kinds import KINDS
from viewer.views.sketch.view import PAD_TREES
from viewer.views.tree import reports
from viewer.views.walk import walked

TOURS = DEMO.parent / "tours"
SIZE = (96, 64)
RANDOM = np.random.default_rng(1)
TRIANGLES = RANDOM.uniform(-1, 1, (300, 1, 3)) + 0.1 * RANDOM.normal(size=(300, 3, 3))
RAY = (0.1, 0.2, 5, 0, 0, -1)


def each(*names, **others):
    """Settings that try each choice of these."""
    return [{name: choice, **others} for name in names for choice in choices(name)]


TREE_FEATURES = [
    *each("color", overlay=True),
    *each("child_order", heatmap="nodes", ray=RAY),
    *({"heatmap": "tests", "rays": rays} for rays in ("camera", "shadow", "occlusion", "rays.npz")),
    {"heatmap": "boxes", "orthographic": True, "section": "x"},
    {"ray": RAY, "step": 2, "code": True},
    {"ray": RAY, "reach": 9},
    {"rays": "rays.npz", "ray_row": 1},
    {"node": 0, "triangle": 1, "isolate": True, "inset": "both", "node_numbers": True},
    {"replay": 1, "inset": "cost", "code": True},
    {"leaf_colors": True},
]
SCENE_FEATURES = [
    *each("transparency", "triangle_order", "primitive", "normals", "explain"),
    *each("planes", "bsp_variant", transparency="bsp", cuts=True),
    *each("cache_model", explain="cache"),
    *each("structure", explain="adjacency", code=True),
    {"transparency": "bsp", "time": 0.5},
    {"painter": 0.5, "probe": (0.5, 0.5), "code": True},
    {"painter": 0.5, "front_to_back": True, "frozen_eye": (1, 2, 3)},
    {"walk": 1, "touched": True},
    {"glyphs": True, "fronts": True, "inset": "map", "shadows": True},
]
BUILDERS = [{"tree": kind, "method": method} for kind in KINDS for method in KINDS[kind].methods]


def loaded_kernels():
    """Helpers have no cache, and are left out."""
    kernels = [each for each in gc.get_objects() if type(each) in Dispatcher.__subclasses__() and each.stats.cache_path]
    return {f"{each.__module__}.{each.__name__}{types}" for each in kernels for types in each.signatures}


def show(scene, features, **common):
    """Go through some features as the window does, with jobs in the background. Returns the last view."""
    document = Document(scene, scheduler.Jobs())
    for settings in features:
        view = settled_view(document, ViewState().edit(**common | settings), SIZE)
    return view


def examine_tree(scene, features=TREE_FEATURES, **common):
    tree = show(scene, features, **common).tree.value
    reports.with_faults(tree, reports.measure_and_retime(tree))
    tree.save("saved.npz")
    show(open_scene(Path("saved.npz")), [{"overlay": True}], tree="file")


def write_rays():
    origins = RANDOM.normal(size=(200, 3))
    np.savez("rays.npz", origins=3 * origins, directions=-origins, triangle=np.arange(200) % 7 - 1, tmin=0.01)


def imported_trees():
    for width in (2, 3, 8):
        yield builders.plain_arrays(TRIANGLES, width)
    halves = {"triangles": TRIANGLES, "children": [[1, 2], [-1, -1], [-1, -1]], "first": [0, 0, 150]}
    halves["count"] = [0, 150, 150]
    yield halves | {"axis": [0, 3, 3], "split": [0, 0, 0]}
    yield halves | {"planes": [[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]}
    # The top tree's only leaf is too small for its instances.
    top = {"top_bounds": [[0, 0, 0, 1, 1, 1]], "top_children": [[-1, -1]], "top_first": [0], "top_count": [2]}
    instances = {"top_items": [0, 1], "instance_root": [0, 0], "instance_matrix": [np.eye(4), np.diag([2, 2, 2, 1])]}
    yield builders.plain_arrays(TRIANGLES) | top | instances


def use_every_feature():
    write_rays()
    small = Scene.from_triangles(TRIANGLES)
    for builder in BUILDERS:
        examine_tree(small, **builder)

    for arrays in imported_trees():
        np.savez("imported.npz", **arrays)
        examine_tree(open_scene(Path("imported.npz")), tree="file")
    for level in ("keep.wad", "rooms.pk3"):
        scene = open_scene(TOURS / level)
        examine_tree(scene, tree="file")
        show(scene, [{"pvs": True, "leaves": True}] if level.endswith("pk3") else [{"painter": 0.5}])

    # Other paths are taken by a scene that moves, one that is far from the origin, and one that is large.
    demo = viewer.load(DEMO)
    far_off = Scene.from_triangles(TRIANGLES + 1e7)
    for kind in KINDS:
        show(demo, [{"time": 0.5, "refit": True, "heatmap": "nodes", "overlay": True}], tree=kind)
        examine_tree(far_off, tree=kind)
    large = Scene.from_triangles(RANDOM.random((THREADED_TRIANGLES, 1, 3)) + 0.001 * np.eye(3))
    show(large, [{"heatmap": "nodes"}])

    show(demo, SCENE_FEATURES)
    walker = show(demo, [{"walk": 1}])
    walked(walker.walk.tree.value, walker.frame.camera, walker.frame.camera.orbited(0.1, 0), 1.0)
    for builder in BUILDERS:
        if builder["tree"] in PAD_TREES:
            show(small, [{"weigh": "B"}, {"painter": 0.5}, {"step": 1}], sketch="example", **builder)
    compare_with_row_major(3, 2)

    figure = show(viewer.load(TOURS / "panes.glb"), [{"tree": "kd", "overlay": True, "section": "x"}]).frame
    scene_polygons(figure)
    for shapes in figure.shapes:
        overlay_shapes(figure, shapes, np.zeros(SIZE[::-1], np.float32))


if __name__ == "__main__":
    for batch in all_batches("bvh"):
        for group in batch.groups:
            run_sample(group.sample())
    compiled_ahead = loaded_kernels()
    assert compiled_ahead

    requested = set()
    with mock.patch.object(scheduler, "compile_in_child", lambda group, _progress: requested.add(group.name)):
        use_every_feature()
    listed = {group.name for batch in all_batches("bvh") for group in batch.groups}
    for missing in sorted(requested - listed) + sorted(loaded_kernels() - compiled_ahead):
        print(missing)
