"""What a frame gets for an audience: labels on named nodes, and a caption."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.base.errors import SettingError, printable
from viewer.base.text import Font
from viewer.rendering.frame import FrameInputs, Inset, Sprite
from viewer.rendering.hud.canvas import Canvas
from viewer.rendering.hud.captions import draw_caption
from viewer.rendering.hud.legend import theme_for
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.views.drawing import Drawing

MAX_LABELS = 40
LABEL_SIZE = 17  # in points


class Annotator:
    def __init__(self) -> None:
        # A label may be on both halves of the picture and on the map.
        self._label_image = lru_cache(maxsize=3 * MAX_LABELS)(_draw_label)

    def update(self, inputs: FrameInputs, insets: tuple[Inset, ...]) -> Drawing:
        """`insets` are the frames within this one. Nodes are labelled in those too."""
        sprites: list[Sprite] = []
        if inputs.state.presentation.labels:
            names = {name.strip() for name in inputs.state.presentation.labels.split(",")} - {""}
            for name, point in named_points(inputs.pose, names, "labels"):
                sprites.extend(self._labels_at(name, point, inputs, insets))
        if caption := draw_caption(inputs):
            sprites.append(Sprite(caption, 0, inputs.size[1] - len(caption.pixels)))
        return Drawing(sprites=tuple(sprites))

    def _labels_at(self, name: str, point: Array, inputs: FrameInputs, insets: tuple[Inset, ...]) -> Iterator[Sprite]:
        """One for each viewport in which the point can be seen."""
        viewports: list[tuple[FrameInputs, int, int]] = list(insets)
        if not inputs.state.side_by_side:  # Side by side, the two halves are insets and fill the picture.
            viewports.insert(0, (inputs, 0, 0))
        for viewport, left, top in viewports:
            x, y = viewport.camera.on_screen(point[None], viewport.aspect)[0]
            if not (0 < x < 1 and 0 < y < 1):
                continue
            column = left + x * viewport.size[0]
            row = top + y * viewport.size[1]
            topmost = next((inset.frame for inset in reversed(insets) if inset.contains(column, row)), inputs)
            if topmost is viewport:
                label = self._label_image(name, viewport.scale, inputs.state.background)
                height, width = label.pixels.shape[:2]
                yield Sprite(label, round(column - width / 2), round(row - 1.2 * height))


def named_points(pose: Pose, names: set[str], setting: str) -> Iterator[tuple[str, Array]]:
    """Where each label goes: in the middle of the top of its node's own mesh, or at a node that has none."""
    draw_list = pose.draw_list
    if absent := names - {node.name for node in draw_list.nodes}:
        raise SettingError(f"{setting} cannot have {min(absent)!r}: the file has no node of that name")
    nodes = [node for node in draw_list.placed if draw_list.nodes[node].name in names]
    for node in nodes[:MAX_LABELS]:
        boxes = pose.boxes[draw_list.part_node == node]
        if len(boxes):
            low, high = enclosing_box(boxes)
            point = np.array([(low[0] + high[0]) / 2, high[1], (low[2] + high[2]) / 2])
        else:
            point = pose.world[node, 3, :3]
        yield printable(draw_list.nodes[node].name), point


def _draw_label(name: str, scale: float, background: str) -> Image:
    theme = theme_for(background)
    width = Font(LABEL_SIZE).width(name) + 12
    canvas = Canvas((width, LABEL_SIZE + 6), scale, (*theme.paper, 225))
    canvas.text((canvas.size[0] / 2, canvas.size[1] / 2), name, theme.ink, LABEL_SIZE, "mm")
    return canvas.image()
