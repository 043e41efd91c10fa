"""What a frame gets for an audience: names on nodes, and a caption."""

from collections.abc import Iterator

import numpy as np

from viewer.base.arrays import enclosing_box
from viewer.base.errors import SettingError
from viewer.render.captions import draw_caption
from viewer.render.frame import Frame, Sticker
from viewer.render.legend import draw_label

MAX_LABELS = 40


def dress(frame: Frame) -> None:
    """The last touch to a frame, once all that it shows is in it."""
    if frame.state.talk.labels:
        frame.stickers += _labels(frame)
    if band := draw_caption(frame):
        frame.stickers.append(Sticker(band, 0, frame.size[1] - len(band.pixels)))


def _labels(frame: Frame) -> Iterator[Sticker]:
    """Each stands over the middle of its node's own mesh, or on a node that has none."""
    pose, stage = frame.pose, frame.pose.stage
    names = {name.strip() for name in frame.state.talk.labels.split(",")} - {""}
    nodes = [node for node in stage.placed if stage.nodes[node].name in names]
    if absent := names - {stage.nodes[node].name for node in nodes}:
        raise SettingError(f"labels cannot have {min(absent)!r}: the scene has no node of that name")
    for node in nodes[:MAX_LABELS]:
        point = pose.world[node, 3, :3]
        if len(boxes := pose.boxes[stage.part_node == node]):
            low, high = enclosing_box(boxes)
            point = np.array([(low[0] + high[0]) / 2, high[1], (low[2] + high[2]) / 2])
        x, y, _, w = np.append(point - frame.camera.eye, 1) @ frame.camera.projection(frame.aspect)
        if max(abs(x), abs(y)) < w:
            label = draw_label(stage.nodes[node].name, frame.scale)
            tall, wide = label.pixels.shape[:2]
            left, top = (1 + x / w) * frame.size[0] - wide, (1 - y / w) * frame.size[1] - tall
            yield Sticker(label, round(left / 2), round(top / 2))
