"""Places the ground grid under the scene, and chooses the size of its squares."""

import math
from typing import NamedTuple

from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import FrameInputs, GroundGrid
from viewer.rendering.hud.legend import draw_label
from viewer.scene.model import Scene
from viewer.scene.pose import ground_height
from viewer.views.drawing import Drawing

#: The squares are the largest power of ten of which this many fit in the height of the picture.
FEWEST_SQUARES = 3
#: The grid fades out at this many heights of the picture from the camera's target.
REACH = 3.0
#: glTF is in metres. The other formats do not say what their unit is.
SUFFIXES_IN_METRES = (".glb", ".gltf")
METRIC_UNITS = {"km": 1000.0, "m": 1.0, "cm": 0.01, "mm": 0.001}


class GridView(NamedTuple):
    drawing: Drawing = Drawing()


class GridOverlay:
    def __init__(self, scene: Scene, jobs: Jobs) -> None:
        self._in_metres = scene.path is not None and scene.path.suffix.lower() in SUFFIXES_IN_METRES
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> GridView:
        if not inputs.state.grid or inputs.state.tracing.heatmap:  # a heatmap covers the whole picture
            return GridView()
        camera = inputs.camera
        draw_list = inputs.pose.draw_list
        height = self._memo.get("height", draw_list, lambda: ground_height(draw_list))
        distance = camera.distance if camera.orthographic else max(camera.distance, abs(camera.eye[1] - height))
        visible_height = 2 * camera.slope * distance
        spacing = 10.0 ** math.floor(math.log10(visible_height / FEWEST_SQUARES))
        label = draw_label(f"Grid squares: {self._length(spacing)}", inputs.scale)
        return GridView(Drawing(grid=GroundGrid(height, spacing, REACH * visible_height), legends=(label,)))

    def _length(self, length: float) -> str:
        if not self._in_metres:
            return "1 unit" if length == 1 else f"{length:g} units"
        unit = next((name for name, metres in METRIC_UNITS.items() if length >= metres), "mm")
        return f"{length / METRIC_UNITS[unit]:g} {unit}"
