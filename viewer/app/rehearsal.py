"""Runs a group of kernels on a tiny scene, by the same calls as the window makes, to fill the disk cache."""

import os
import sys

import numpy as np

from viewer.app.document import Document
from viewer.app.jobs import Jobs
from viewer.base.kernel_cache import kernel_folder
from viewer.render.batches import make_batches, optimized
from viewer.render.state import ViewState
from viewer.scene.model import Scene


def rehearse(group: str) -> None:
    """A group is `mesh`, `order`, or a kind of tree."""
    scene = Scene.from_triangles(np.random.default_rng(0).random((40, 3, 3)))
    if group == "mesh":
        optimized(make_batches(scene.stage()))
    elif group == "order":
        scene.materials[0].alpha_mode = "BLEND"
        Document(scene, Jobs(wait=True)).view(ViewState(), (8, 8))
    else:
        Document(scene, Jobs(wait=True)).view(ViewState().edit(tree=group, overlay=True, heatmap="nodes"), (8, 8))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    rehearse(sys.argv[1])
    if folder := kernel_folder():
        (folder / f"{sys.argv[1]}.ready").touch()
