"""The small views in a corner of the picture: a map from above, a diagram of the tree, and a split's costs."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from viewer.base.arrays import Array, box_corners, offsets
from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import Frame, Inset, Sprite
from viewer.rendering.hud.canvas import Canvas, Spot
from viewer.rendering.hud.captions import caption_height
from viewer.rendering.hud.legend import theme_for
from viewer.scene.camera import Y_UP, Camera
from viewer.scene.material import Image
from viewer.trees.records import Event
from viewer.views.transparency.view import Orderer
from viewer.views.tree.minimap import wall_lines
from viewer.views.tree.result import TreeView

if TYPE_CHECKING:
    from viewer.views.tree.diagram import Diagram

MARGIN, WIDTH = 14, 340  # in points
#: Up to this many nodes, a diagram names them after the objects that they hold.
NAMED_NODES = 63


class Insets:
    def __init__(self, jobs: Jobs) -> None:
        self._memo, self._orderer = Memo(), Orderer(jobs, "map order")

    def add(self, frame: Frame, shown: Frame, tree_view: TreeView) -> None:
        """`shown` is the frame that has the side's shapes: the same one, or its left half."""
        wanted = {"both": ("map", "diagram"), None: ()}.get(frame.state.trees.inset, (frame.state.trees.inset,))
        margin, (width, height) = round(MARGIN * frame.scale), frame.size
        room = height - caption_height(frame) - margin * (len(wanted) + 1)
        across = max(min(round(WIDTH * frame.scale), 2 * width // 5), 32)
        size = across, max(min(round(0.8 * across), room // max(len(wanted), 1)), 32)
        points = size[0] / frame.scale, size[1] / frame.scale
        for number, name in enumerate(wanted):
            left, top = width - margin - size[0], margin + number * (size[1] + margin)
            if name == "map":
                self._add_map(frame, shown, tree_view, Inset(frame, left, top), size)
            elif name == "diagram" and (
                diagram := self.diagram("inset", frame, tree_view, points, frame.scale, frame.state.background)
            ):
                frame.sprites.append(Sprite(diagram.image, left, top))
            elif name == "cost" and (
                curve := self.cost_curve("inset", tree_view, points, frame.scale, frame.state.background)
            ):
                frame.sprites.append(Sprite(curve, left, top))

    def diagram(
        self, user: str, frame: Frame, tree_view: TreeView, size: Spot, scale: float, background: str
    ) -> "Diagram | None":
        from viewer.views.tree.diagram import Focus, draw_diagram

        if (coloring := tree_view.coloring) is None:
            return None
        focus = Focus(
            tree_view.levels, tree_view.focus, splits=tree_view.build_step.number + 1 if tree_view.build_step else None
        )

        def draw() -> "Diagram":
            lit = tree_view.tree.path_to(tree_view.focus or 0)
            if ray_step := tree_view.ray_step:
                steps = ray_step.log.steps[: ray_step.taken]
                lit = steps["node"][steps["event"] < Event.TRIANGLE_MISS].tolist()
            names = _object_names(frame, tree_view)
            return draw_diagram(
                coloring, focus._replace(lit=frozenset(lit)), size, scale, background, lambda n: names.get(n, "")
            )

        revision = tree_view.ray_step and (
            tree_view.ray_step.log.origin.tobytes(),
            tree_view.ray_step.log.direction.tobytes(),
            tree_view.ray_step.taken,
        )
        return self._memo.get(f"{user} diagram", (coloring, focus, revision, size, scale, background), draw)

    def cost_curve(self, user: str, tree_view: TreeView, size: Spot, scale: float, background: str) -> Image | None:
        from viewer.views.tree.cost_curve import draw_cost_curve

        if not (tree_view.build_step and (split := tree_view.build_step.split)):
            return None
        key = tree_view.build_step.marks.shapes[0], size, scale, background
        return self._memo.get(f"{user} curve", key, lambda: draw_cost_curve(split, size, scale, background))

    def _add_map(self, frame: Frame, shown: Frame, tree_view: TreeView, place: Inset, size: tuple[int, int]) -> None:
        """It is drawn again only when what it shows changes. The eye moves more often, and is laid over it."""
        state, box = frame.state, shown.pose.box
        if state.trees.isolate and tree_view.node and np.isfinite(around := tree_view.tree.boxes[tree_view.node]).all():
            box = around + tree_view.tree.soup.origin
        parts = (*shown.shapes, *((tint.mesh, tint.colors, tint.drawn) for tint in shown.face_colors), shown.hide_scene)
        looks = state.edit(eye=None, target=None, up=None, camera=None, fov=None, painter=None)

        def from_above() -> Frame:
            camera = Camera(Y_UP, np.zeros(3), np.array([0.0, 0.0, -1.0]), orthographic=True)
            camera = camera.framing(box_corners(box), size[0] / size[1]).clipped_to(shown.pose.box)
            lines = [replace(each, fill_faces=None, hidden_opacity=1.0) for each in shown.shapes]
            walls = self._memo.get("walls", shown.pose, lambda: wall_lines(shown.pose))
            above = Frame(
                looks, size, frame.scale * 0.8, camera, shown.pose, shown.batches, shown.environment, np.empty(0)
            )
            above.shapes, above.face_colors, above.hide_scene, above.section = (
                walls + lines,
                shown.face_colors,
                shown.hide_scene,
                shown.section,
            )
            above.transparent, above.dim_scene = self._orderer.order(above, "pixel", None).draw_list, False
            above.clear_color = bytes(theme_for(state.background).paper[:3]).hex()
            return above

        above = self._memo.get("map", (looks, size, frame.scale, shown.pose, parts), from_above)
        frame.insets.append(place._replace(frame=above))
        eye = np.array(state.frozen_eye or frame.camera.eye)
        ahead = np.array(state.frozen_target or frame.camera.target) - eye
        marker = _eye_marker(round(math.degrees(math.atan2(ahead[2], ahead[0])) / 3) * 3, frame.scale, state.background)
        x, y = _on_map(above, eye)
        half = len(marker.pixels) // 2
        frame.sprites.append(Sprite(marker, round(place.left + x) - half, round(place.top + y) - half))


def _on_map(above: Frame, point: Array) -> Spot:
    """In pixels. What is off the map is put at its edge."""
    (offset,) = above.camera.on_screen(point[None], above.aspect) - 0.5
    x, y = (0.5 + offset / max(np.abs(offset).max() / 0.46, 1)) * above.size
    return x, y


@lru_cache(maxsize=128)
def _eye_marker(heading: int, scale: float, background: str) -> Image:
    colors, card = theme_for(background), Canvas((48, 48), scale, (0, 0, 0, 0))
    rim = [
        (24 + 23 * math.cos(angle), 24 + 23 * math.sin(angle))
        for angle in np.radians(heading + np.linspace(-28, 28, 9))
    ]
    card.polygon([(24, 24), *rim], (*colors.ink[:3], 110))
    card.disc((24, 24), 6.5, colors.ink, colors.paper)
    return card.image()


def _object_names(frame: Frame, tree_view: TreeView) -> dict[int, str]:
    """For the nodes of a small tree whose triangles all come from one named object."""
    tree, draw_list, names = tree_view.tree, frame.pose.draw_list, {}
    if (
        len(tree.children) > NAMED_NODES
        or len(tree.soup.triangles) != draw_list.triangle_count
        or len(draw_list.nodes) < 2
    ):
        return {}
    starts = offsets(draw_list.face_counts(draw_list.triangle_parts))
    for node, (first, count) in enumerate(zip(tree.first.tolist(), tree.count.tolist(), strict=True)):
        owners = set(
            draw_list.part_node[
                draw_list.triangle_parts[starts.searchsorted(tree.items[first : first + count], "right") - 1]
            ]
        )
        if len(owners) == 1 and len(name := draw_list.nodes[owners.pop()].name) <= 4:
            names[node] = name
    return names
