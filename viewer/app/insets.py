"""The small views in a corner of the picture: a map from above, a diagram of the tree, and a split's costs."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from viewer.app.jobs import Jobs, Latest
from viewer.app.side import Side
from viewer.app.transparency import Orderer
from viewer.base.arrays import Array, box_corners, offsets
from viewer.render.captions import caption_height
from viewer.render.card import Card, Spot
from viewer.render.floor_plan import wall_lines
from viewer.render.frame import Frame, Inset, Sticker
from viewer.render.legend import palette
from viewer.scene.camera import Y_UP, Camera
from viewer.scene.material import Image
from viewer.trees.records import Event

if TYPE_CHECKING:
    from viewer.render.diagram import Diagram

MARGIN, WIDTH = 14, 340  # in points
#: Up to this many nodes, a diagram names them after the objects that they hold.
NAMED_NODES = 63


class Insets:
    def __init__(self, jobs: Jobs) -> None:
        self._latest, self._orderer = Latest(), Orderer(jobs, "map order")

    def add(self, frame: Frame, shown: Frame, side: Side) -> None:
        """`shown` is the frame that has the side's shapes: the same one, or its left half."""
        wanted = {"both": ("map", "diagram"), None: ()}.get(frame.state.pane.inset, (frame.state.pane.inset,))
        margin, (width, height) = round(MARGIN * frame.scale), frame.size
        room = height - caption_height(frame) - margin * (len(wanted) + 1)
        across = max(min(round(WIDTH * frame.scale), 2 * width // 5), 32)
        size = across, max(min(round(0.8 * across), room // max(len(wanted), 1)), 32)
        points = size[0] / frame.scale, size[1] / frame.scale
        for number, name in enumerate(wanted):
            left, top = width - margin - size[0], margin + number * (size[1] + margin)
            if name == "map":
                self._add_map(frame, shown, side, Inset(frame, left, top), size)
            elif name == "diagram" and (
                diagram := self.diagram("inset", frame, side, points, frame.scale, frame.state.background)
            ):
                frame.stickers.append(Sticker(diagram.image, left, top))
            elif name == "cost" and (
                curve := self.cost_curve("inset", side, points, frame.scale, frame.state.background)
            ):
                frame.stickers.append(Sticker(curve, left, top))

    def diagram(
        self, user: str, frame: Frame, side: Side, size: Spot, scale: float, background: str
    ) -> "Diagram | None":
        from viewer.render.diagram import Focus, draw_diagram

        if (coloring := side.coloring) is None:
            return None
        focus = Focus(side.levels, side.focus, splits=side.replayed.number + 1 if side.replayed else None)

        def draw() -> "Diagram":
            lit = side.tree.path_to(side.focus or 0)
            if followed := side.followed:
                steps = followed.log.steps[: followed.taken]
                lit = steps["node"][steps["event"] < Event.TRIANGLE_MISS].tolist()
            names = _object_names(frame, side)
            return draw_diagram(
                coloring, focus._replace(lit=frozenset(lit)), size, scale, background, lambda n: names.get(n, "")
            )

        moment = side.followed and (
            side.followed.log.origin.tobytes(),
            side.followed.log.direction.tobytes(),
            side.followed.taken,
        )
        return self._latest.get(f"{user} diagram", (coloring, focus, moment, size, scale, background), draw)

    def cost_curve(self, user: str, side: Side, size: Spot, scale: float, background: str) -> Image | None:
        from viewer.render.cost_curve import draw_cost_curve

        if not (side.replayed and (split := side.replayed.split)):
            return None
        key = side.replayed.marks.shapes[0], size, scale, background
        return self._latest.get(f"{user} curve", key, lambda: draw_cost_curve(split, size, scale, background))

    def _add_map(self, frame: Frame, shown: Frame, side: Side, place: Inset, size: tuple[int, int]) -> None:
        """It is drawn again only when what it shows changes. The eye moves more often, and is laid over it."""
        state, box = frame.state, shown.pose.box
        if state.pane.isolate and side.node and np.isfinite(around := side.tree.boxes[side.node]).all():
            box = around + side.tree.soup.origin
        parts = (*shown.shapes, *((tint.mesh, tint.colors, tint.drawn) for tint in shown.tints), shown.bare)
        looks = state.edit(eye=None, target=None, up=None, camera=None, fov=None, painter=None)

        def from_above() -> Frame:
            camera = Camera(Y_UP, np.zeros(3), np.array([0.0, 0.0, -1.0]), orthographic=True)
            camera = camera.framing(box_corners(box), size[0] / size[1]).clipped_to(shown.pose.box)
            lines = [replace(each, fill_faces=None, hidden_opacity=1.0) for each in shown.shapes]
            walls = self._latest.get("walls", shown.pose, lambda: wall_lines(shown.pose))
            above = Frame(
                looks, size, frame.scale * 0.8, camera, shown.pose, shown.batches, shown.environment, np.empty(0)
            )
            above.shapes, above.tints, above.bare, above.section = walls + lines, shown.tints, shown.bare, shown.section
            above.layers, above.muted = self._orderer.order(above, "peel", None).layers, False
            above.clear_color = bytes(palette(state.background).paper[:3]).hex()
            return above

        above = self._latest.get("map", (looks, size, frame.scale, shown.pose, parts), from_above)
        frame.insets.append(place._replace(frame=above))
        eye = np.array(state.frozen_eye or frame.camera.eye)
        ahead = np.array(state.frozen_target or frame.camera.target) - eye
        marker = _eye_marker(round(math.degrees(math.atan2(ahead[2], ahead[0])) / 3) * 3, frame.scale, state.background)
        x, y = _on_map(above, eye)
        half = len(marker.pixels) // 2
        frame.stickers.append(Sticker(marker, round(place.left + x) - half, round(place.top + y) - half))


def _on_map(above: Frame, point: Array) -> Spot:
    """In pixels. What is off the map is put at its edge."""
    (offset,) = above.camera.on_screen(point[None], above.aspect) - 0.5
    x, y = (0.5 + offset / max(np.abs(offset).max() / 0.46, 1)) * above.size
    return x, y


@lru_cache(maxsize=128)
def _eye_marker(heading: int, scale: float, background: str) -> Image:
    colors, card = palette(background), Card((48, 48), scale, (0, 0, 0, 0))
    rim = [
        (24 + 23 * math.cos(angle), 24 + 23 * math.sin(angle))
        for angle in np.radians(heading + np.linspace(-28, 28, 9))
    ]
    card.polygon([(24, 24), *rim], (*colors.ink[:3], 110))
    card.disc((24, 24), 6.5, colors.ink, colors.paper)
    return card.image()


def _object_names(frame: Frame, side: Side) -> dict[int, str]:
    """For the nodes of a small tree whose triangles all come from one named object."""
    tree, stage, names = side.tree, frame.pose.stage, {}
    if len(tree.children) > NAMED_NODES or len(tree.soup.triangles) != stage.triangle_count or len(stage.nodes) < 2:
        return {}
    starts = offsets(stage.face_counts(stage.triangle_parts))
    for node, (first, count) in enumerate(zip(tree.first.tolist(), tree.count.tolist(), strict=True)):
        owners = set(
            stage.part_node[stage.triangle_parts[starts.searchsorted(tree.items[first : first + count], "right") - 1]]
        )
        if len(owners) == 1 and len(name := stage.nodes[owners.pop()].name) <= 4:
            names[node] = name
    return names
