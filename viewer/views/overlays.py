"""The table of overlays: the views that only add to the picture, and need nothing from any other view.

To add one, write a class like those in the table, in its feature's folder, and list it here. The setting that turns it
on is declared in `settings`.
"""

from collections.abc import Callable
from typing import Protocol

from viewer.jobs.scheduler import Jobs
from viewer.rendering.frame import FrameInputs
from viewer.scene.model import Scene
from viewer.views.drawing import Drawing
from viewer.views.fronts import FrontsOverlay
from viewer.views.guides.axes import AxesOverlay
from viewer.views.guides.grid import GridOverlay
from viewer.views.inspection.measure import MeasureOverlay
from viewer.views.inspection.uv_layout import TextureOverlay
from viewer.views.mesh.graph_diagram import GraphOverlay
from viewer.views.mesh.view import NormalsOverlay
from viewer.views.pvs.view import PvsOverlay
from viewer.views.walk import WalkOverlay


class OverlayView(Protocol):
    """What an overlay found for one frame. Besides the drawing, it may hold figures for a panel."""

    @property
    def drawing(self) -> Drawing: ...


class SceneOverlay(Protocol):
    """One is made for each open scene, and is updated for every frame, whether it is turned on or not."""

    def update(self, inputs: FrameInputs) -> OverlayView: ...


#: In the order in which they are drawn.
OVERLAYS: tuple[Callable[[Scene, Jobs], SceneOverlay], ...] = (
    GridOverlay,
    AxesOverlay,
    NormalsOverlay,
    GraphOverlay,
    FrontsOverlay,
    PvsOverlay,
    WalkOverlay,
    MeasureOverlay,
    TextureOverlay,
)
