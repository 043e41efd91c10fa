"""Runs a group of kernels on a tiny scene, by the same calls as the window makes, to fill the disk cache."""

import os
import sys

import numpy as np

from viewer.app.document import Document
from viewer.app.geometry import REHEARSALS
from viewer.app.jobs import Jobs
from viewer.app.walking import walked
from viewer.base.kernel_cache import kernel_folder
from viewer.render.batches import CLUSTERED_TRIANGLES, make_batches, optimized
from viewer.render.state import ViewState
from viewer.scene.animation import Channel, Clip
from viewer.scene.model import Scene

_SETTINGS: dict[str, dict[str, object]] = REHEARSALS | {
    "order": {},
    "moving": {"time": 0},
    "study": {"painter": 0.5, "frozen_eye": (2, 2, 2), "probe": (0.5, 0.5)},
    "walk": {"walk": 1, "touched": True},
}


def rehearse(group: str) -> None:
    """A group is `mesh`, `order`, `moving`, `study`, `walk`, or a kind of tree."""
    scene = Scene.from_triangles(np.random.default_rng(0).random((40, 3, 3)))
    if group == "mesh":
        batches = optimized(make_batches(Scene.from_triangles(np.zeros((2 * CLUSTERED_TRIANGLES, 3, 3))).stage()))
        if clusters := batches.solid[0].clusters:
            clusters.visible(np.ones(1, bool), np.zeros((1, 6, 4)), np.zeros((1, 4)), cull_backs=True)
        return
    if group in ("order", "moving"):
        scene.materials[0].alpha_mode = "BLEND"
        scene.clips.append(Clip("", [Channel(0, "scale", "STEP", np.zeros(1, np.float32), np.ones((1, 3)))]))
    settings = _SETTINGS.get(group, {"tree": group, "overlay": True, "heatmap": "nodes"})
    view = Document(scene, Jobs(wait=True)).view(ViewState().edit(**settings), (8, 8))
    if view.walk_tree.value:
        walked(view.walk_tree.value, view.frame.camera, view.frame.camera, 1.0)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    rehearse(sys.argv[1])
    if folder := kernel_folder():
        (folder / f"{sys.argv[1]}.ready").touch()
