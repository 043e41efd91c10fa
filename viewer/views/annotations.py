"""What a frame gets for an audience: names on nodes, and a caption."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from viewer.base.arrays import Array, enclosing_box
from viewer.base.errors import SettingError, printable
from viewer.base.text import Font
from viewer.rendering.frame import Frame, Inset, Sprite
from viewer.rendering.hud.canvas import Canvas
from viewer.rendering.hud.captions import draw_caption
from viewer.rendering.hud.legend import theme_for
from viewer.scene.material import Image

MAX_LABELS, LABEL_SIZE = 40, 17


def add_annotations(frame: Frame) -> None:
    """The last touch to a frame, once all that it shows is in it."""
    if frame.state.talk.labels:
        frame.sprites += _labels(frame)
    if band := draw_caption(frame):
        frame.sprites.append(Sprite(band, 0, frame.size[1] - len(band.pixels)))


def _labels(frame: Frame) -> Iterator[Sprite]:
    """On the picture and its map, or on both of its halves."""
    views = [*[Inset(frame, 0, 0)] * (not frame.state.side_by_side), *frame.insets]
    for name, point in _named_points(frame):
        for view, left, top in views:
            x, y = view.camera.on_screen(point[None], view.aspect)[0]
            column, row = left + x * view.size[0], top + y * view.size[1]
            if 0 < x < 1 and 0 < y < 1 and frame.innermost(column / frame.size[0], row / frame.size[1])[0] is view:
                tag = _tag(name, view.scale, frame.state.background)
                tall, wide = tag.pixels.shape[:2]
                yield Sprite(tag, round(column - wide / 2), round(row - 1.2 * tall))


def _named_points(frame: Frame) -> Iterator[tuple[str, Array]]:
    """The middle of the top of each node's own mesh, or the place of a node that has none."""
    pose, draw_list = frame.pose, frame.pose.draw_list
    names = {name.strip() for name in frame.state.talk.labels.split(",")} - {""}
    nodes = [node for node in draw_list.placed if draw_list.nodes[node].name in names]
    if absent := names - {node.name for node in draw_list.nodes}:
        raise SettingError(f"labels cannot have {min(absent)!r}: the file has no node of that name")
    for node in nodes[:MAX_LABELS]:
        point = pose.world[node, 3, :3]
        if len(boxes := pose.boxes[draw_list.part_node == node]):
            low, high = enclosing_box(boxes)
            point = np.array([(low[0] + high[0]) / 2, high[1], (low[2] + high[2]) / 2])
        yield printable(draw_list.nodes[node].name), point


@lru_cache(maxsize=3 * MAX_LABELS)
def _tag(name: str, scale: float, background: str) -> Image:
    colors = theme_for(background)
    card = Canvas((Font(LABEL_SIZE).width(name) + 12, LABEL_SIZE + 6), scale, (*colors.paper, 225))
    card.text((card.size[0] / 2, card.size[1] / 2), name, colors.ink, LABEL_SIZE, "mm")
    return card.image()
