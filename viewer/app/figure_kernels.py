"""The kernels that flatten a scene into a vector figure. The window's exports run them, in a process of their own."""

import numpy as np

from viewer.app.document import Document
from viewer.jobs.scheduler import Jobs
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees.tree import Tree
from viewer.views.kernels import FeatureKernels, sample_scene


def _flatten_a_view(_pose: Pose, _tree: Tree | None) -> None:
    """The figures' modules are imported here, because every start of the window imports this one."""
    from viewer.app.figures.overlays import overlay_shapes
    from viewer.app.figures.surfaces import scene_polygons

    state = ViewState().edit(tree="bsp", overlay=True)  # This overlay has filled planes as well as lines.
    frame = Document(sample_scene(), Jobs(wait=True)).view(state, (64, 64)).frame
    scene_polygons(frame)
    for shapes in frame.shapes:
        overlay_shapes(frame, shapes, np.zeros(frame.size))


FIGURE_KERNELS = FeatureKernels("figures", extra_calls=_flatten_a_view)
