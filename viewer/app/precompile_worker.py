"""Runs a group of kernels on a tiny scene, by the same calls as the window makes, to fill the disk cache."""

import os
import sys

import numpy as np

from viewer.app.document import Document
from viewer.base.kernel_cache import kernel_folder
from viewer.jobs.scheduler import Jobs
from viewer.rendering.geometry.batches import CLUSTERED_TRIANGLES, make_batches, optimized
from viewer.scene.animation import Channel, Clip
from viewer.scene.model import Scene
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree
from viewer.views.tree import reports
from viewer.views.walk import walked

#: Groups of kernels, each with view settings that run them all.
_SETTINGS: dict[str, dict[str, object]] = {
    "orders": {"explain": "misses", "cache_model": "lru", "primitive": "strips"},
    "topology": {"explain": "adjacency", "normals": "smooth"},
    "order": {},
    "moving": {"time": 0},
    "study": {"painter": 0.5, "frozen_eye": (2, 2, 2), "probe": (0.5, 0.5)},
    "walk": {"walk": 1, "touched": True},
}
#: Each is compiled when it is first wanted, so that an overlay does not wait for the ray inspector.
_TREE_JOBS: dict[str, dict[str, object]] = {
    "show": {"overlay": True},
    "trace": {"heatmap": "nodes", "rays": "shadow"},
    "mark": {"node": 0, "triangle": 0, "replay": 0, "color": "overlap"},
    "follow": {"ray": (0, 0, 0, 1, 1, 1), "step": 1, "color": "visits"},
    "measure": {"overlay": True},
}


def precompile_kernels(group: str) -> None:
    """A group is `mesh`, a key of the settings above, or `JOB-KIND-METHOD` for a tree."""
    scene = Scene.from_triangles(np.random.default_rng(0).random((40, 3, 3)))
    if group == "mesh":
        optimized(make_batches(Scene.from_triangles(np.zeros((2 * CLUSTERED_TRIANGLES, 3, 3))).draw_list()))
        return
    if group in ("order", "moving"):
        scene.materials[0].alpha_mode = "BLEND"
        scene.clips.append(Clip("", [Channel(0, "scale", "STEP", np.zeros(1, np.float32), np.ones((1, 3)))]))
    if group not in _SETTINGS:
        _precompile_tree(scene, *group.split("-"))
        return
    view = Document(scene, Jobs(wait=True)).view(ViewState().edit(**_SETTINGS[group]), (8, 8))
    if view.walk_tree.value:
        walked(view.walk_tree.value, view.frame.camera, view.frame.camera, 1.0)


def _precompile_tree(scene: Scene, job: str, kind: str, method: str) -> None:
    state = ViewState().edit(**_TREE_JOBS[job])
    if method == "imported":
        scene.own_tree = lambda: Tree.from_arrays(
            triangles=scene.triangles(),
            bounds=[[[0] * 3, [1] * 3]],
            children=[[-1]],
            first=[0],
            count=[40],
            items=range(40),
        )
        state = state.edit(tree=kind)
    else:
        state = state.edit(**({"tree": "bsp"} if method == "doom" else {"tree": kind, "method": method}))
    document = Document(scene, Jobs(wait=True))
    document.view(state.edit(fov=1), (16, 16))  # rays that run close together have kernels of their own
    tree = document.view(state, (8, 8)).tree.value
    if tree and job == "measure":
        reports.with_faults(tree, reports.measure(tree))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(8 if sys.argv[1].startswith(("mesh", "measure")) else 3)  # no picture waits for those two
    precompile_kernels(sys.argv[1])
    if folder := kernel_folder():
        (folder / f"{sys.argv[1]}.ready").touch()
