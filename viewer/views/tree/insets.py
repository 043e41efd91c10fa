"""The small views in a corner of the picture: a map from above, a diagram of the tree, and a split's costs.

The diagram and the cost curve are imported where they are used, so that the first frame need not load them.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base.arrays import Array, box_corners
from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import Frame, FrameInputs, Inset, Sprite
from viewer.rendering.hud.canvas import Canvas, Spot
from viewer.rendering.hud.captions import caption_height
from viewer.rendering.hud.legend import theme_for
from viewer.rendering.hud.room import panel_width
from viewer.scene.camera import Y_UP, Camera
from viewer.scene.material import Image
from viewer.trees.records import Event
from viewer.views.drawing import Drawing, make_frame
from viewer.views.transparency.view import TransparencySorter
from viewer.views.tree.minimap import wall_lines
from viewer.views.tree.node_objects import objects_in_nodes
from viewer.views.tree.result import TreeView

if TYPE_CHECKING:
    from viewer.views.painter.draw import PainterProgress
    from viewer.views.tree.diagram import Diagram, Focus

MARGIN = 14  # in points
WIDTH = 340  # in points
SMALLEST = 32  # in pixels
#: A diagram names a node after its object if the name has at most this many letters.
LONGEST_NAME = 4
#: Up to this many nodes, a diagram follows the painter.
FOLLOWED_NODES = 4095
#: The eye's marker is drawn only for headings that are multiples of this many degrees, so that each can be kept.
HEADING_STEP = 3


class _Place(NamedTuple):
    """Where an inset goes, in pixels from the top left."""

    left: int
    top: int
    size: tuple[int, int]


class Insets:
    def __init__(self, jobs: Jobs) -> None:
        self._memo = Memo()
        self._sorter = TransparencySorter(jobs, "map order")
        self._eye_marker = lru_cache(maxsize=360 // HEADING_STEP + 1)(_draw_eye_marker)

    def update(
        self, inputs: FrameInputs, tree_view: TreeView | None, viewport: Drawing, painter: "PainterProgress | None"
    ) -> Drawing:
        """`viewport` is what is drawn of the scene and its tree. The map, which needs no tree, shows it from above."""
        inset = inputs.state.trees.inset
        if inset is None:
            return Drawing()
        names = ("map", "diagram") if inset == "both" else (inset,)
        drawing = Drawing()
        for name, place in zip(names, _places(inputs, len(names)), strict=True):
            if name == "map":
                drawing += self._draw_map(inputs, tree_view, viewport, place)
            elif tree_view and name == "diagram":
                drawing += self._draw_diagram(painter, inputs, tree_view, place)
            elif tree_view:
                drawing += self._draw_cost_curve(inputs, tree_view, place)
        return drawing

    def diagram(
        self,
        user: str,
        inputs: FrameInputs,
        tree_view: TreeView,
        size: Spot,
        scale: float,
        background: str,
        painter: "PainterProgress | None" = None,
    ) -> "Diagram | None":
        """`size` is in points. The latest diagram is kept for each `user`, such as the inset or a panel."""
        from viewer.views.tree.diagram import Focus, draw_diagram

        coloring = tree_view.coloring
        if coloring is None:
            return None
        ray_step = tree_view.ray_step
        splits_made = tree_view.build_step.number + 1 if tree_view.build_step else None
        focus = Focus(tree_view.levels, tree_view.focus, splits=splits_made)
        if painter and np.array_equal(painter.tree.children, tree_view.tree.children):
            focus = _following_painter(focus, painter)

        # Where the code or the scene gives nodes by their numbers, so does the diagram.
        numbered = inputs.state.presentation.code or inputs.state.presentation.node_numbers

        def draw() -> "Diagram":
            if ray_step:
                steps = ray_step.log.steps[: ray_step.taken]
                lit = steps["node"][steps["event"] < Event.TRIANGLE_MISS].tolist()
            else:
                lit = tree_view.tree.path_to(focus.node or 0)
            all_objects = objects_in_nodes(tree_view.tree, inputs.pose.draw_list)
            objects = {node: each for node, each in all_objects.items() if len(each.name) <= LONGEST_NAME}
            names = {} if numbered else {node: each.name for node, each in objects.items()}
            # A colour that measures something is kept. Otherwise a named node looks like its object.
            needs_fills = coloring.values is None and coloring.name != "object"
            fills = {node: each.color for node, each in objects.items()} if needs_fills else {}
            lit_focus = focus._replace(lit=frozenset(lit))
            return draw_diagram(coloring, lit_focus, size, scale, background, lambda node: names.get(node, ""), fills)

        ray = ray_step and (ray_step.log.origin.tobytes(), ray_step.log.direction.tobytes(), ray_step.taken)
        return self._memo.get(f"{user} diagram", (coloring, focus, ray, numbered, size, scale, background), draw)

    def cost_curve(self, user: str, tree_view: TreeView, size: Spot, scale: float, background: str) -> Image | None:
        """The cost of each candidate for the split that is being replayed. It is kept as a diagram is."""
        from viewer.views.tree.cost_curve import draw_cost_curve

        step = tree_view.build_step
        if not step or not step.split:
            return None
        split = step.split
        # A split holds arrays and so cannot be a key. Its first shape is made along with it, and stands for it.
        key = (step.marks.shapes[0], size, scale, background)
        return self._memo.get(f"{user} curve", key, lambda: draw_cost_curve(split, size, scale, background))

    def _draw_diagram(
        self, painter: "PainterProgress | None", inputs: FrameInputs, tree_view: TreeView, place: _Place
    ) -> Drawing:
        size = _in_points(place, inputs.scale)
        diagram = self.diagram("inset", inputs, tree_view, size, inputs.scale, inputs.state.background, painter)
        return Drawing(sprites=(Sprite(diagram.image, place.left, place.top),)) if diagram else Drawing()

    def _draw_cost_curve(self, inputs: FrameInputs, tree_view: TreeView, place: _Place) -> Drawing:
        size = _in_points(place, inputs.scale)
        curve = self.cost_curve("inset", tree_view, size, inputs.scale, inputs.state.background)
        return Drawing(sprites=(Sprite(curve, place.left, place.top),)) if curve else Drawing()

    def _draw_map(self, inputs: FrameInputs, tree_view: TreeView | None, viewport: Drawing, place: _Place) -> Drawing:
        """The map is drawn again only when what it shows changes. The eye moves more often, and is laid over it."""
        state = inputs.state
        map_state = state.edit(eye=None, target=None, up=None, camera=None, fov=None, painter=None)

        def from_above() -> Frame:
            map_inputs = replace(
                inputs,
                state=map_state,
                size=place.size,
                scale=0.8 * inputs.scale,
                camera=_camera_above(inputs, tree_view, place.size),
                lights=np.empty(0),
                selected_parts=None,
            )
            walls = self._memo.get("walls", inputs.pose, lambda: wall_lines(inputs.pose))
            outlines = [replace(shape, fill_faces=None, hidden_opacity=1.0) for shape in viewport.shapes]
            drawing = Drawing(
                transparent=self._sorter.order(map_inputs, "pixel", None).draw_list,
                shapes=(*walls, *outlines),
                face_colors=viewport.face_colors,
                hide_scene=viewport.hide_scene,
                only_parts=viewport.only_parts,
                clear_color=bytes(theme_for(state.background).paper[:3]).hex(),
            )
            return make_frame(map_inputs, drawing)

        contents = (viewport.shapes, viewport.face_colors, viewport.hide_scene)
        above = self._memo.get("map", (map_state, place.size, inputs.scale, inputs.pose, contents), from_above)

        eye = np.array(state.frozen_eye or inputs.camera.eye)
        forward = np.array(state.frozen_target or inputs.camera.target) - eye
        heading = math.degrees(math.atan2(forward[2], forward[0]))
        marker = self._eye_marker(round(heading / HEADING_STEP) * HEADING_STEP, inputs.scale, state.background)
        x, y = _on_map(above, eye)
        half = len(marker.pixels) // 2
        sprite = Sprite(marker, round(place.left + x) - half, round(place.top + y) - half)
        return Drawing(insets=(Inset(above, place.left, place.top),), sprites=(sprite,))


def _places(inputs: FrameInputs, count: int) -> list[_Place]:
    """A column down the right of the picture, which stays above the caption."""
    margin = round(MARGIN * inputs.scale)
    picture_width, picture_height = inputs.size
    picture_width -= panel_width(inputs.state.presentation, picture_width)
    free_height = picture_height - caption_height(inputs) - margin * (count + 1)
    width = max(min(round(WIDTH * inputs.scale), 2 * picture_width // 5), SMALLEST)
    height = max(min(round(0.8 * width), free_height // count), SMALLEST)
    left = picture_width - margin - width
    return [_Place(left, margin + row * (height + margin), (width, height)) for row in range(count)]


def _in_points(place: _Place, scale: float) -> Spot:
    return place.size[0] / scale, place.size[1] / scale


def _camera_above(inputs: FrameInputs, tree_view: TreeView | None, size: tuple[int, int]) -> Camera:
    """It looks straight down at the isolated node, or else at the whole scene."""
    box = inputs.pose.box
    if inputs.state.trees.isolate and tree_view and tree_view.node:
        node_box = tree_view.tree.boxes[tree_view.node]
        if np.isfinite(node_box).all():
            box = node_box + tree_view.tree.soup.origin
    camera = Camera(Y_UP, np.zeros(3), np.array([0.0, 0.0, -1.0]), orthographic=True)
    return camera.framing(box_corners(box), size[0] / size[1]).clipped_to(inputs.pose.box)


def _on_map(above: Frame, point: Array) -> Spot:
    """In pixels. What is off the map is put just inside its edge."""
    from_centre = above.camera.on_screen(point[None], above.aspect)[0] - 0.5
    overshoot = max(np.abs(from_centre).max() / 0.46, 1)
    x, y = (0.5 + from_centre / overshoot) * above.size
    return x, y


def _draw_eye_marker(heading: int, scale: float, background: str) -> Image:
    """A dot, with a wedge that opens the way that the eye looks."""
    theme = theme_for(background)
    canvas = Canvas((48, 48), scale, (0, 0, 0, 0))
    angles = np.radians(heading + np.linspace(-28, 28, 9))
    rim = [(24 + 23 * math.cos(angle), 24 + 23 * math.sin(angle)) for angle in angles]
    canvas.polygon([(24, 24), *rim], (*theme.ink[:3], 110))
    canvas.disc((24, 24), 6.5, theme.ink, theme.paper)
    return canvas.image()


def _following_painter(focus: "Focus", painter: "PainterProgress") -> "Focus":
    """Ring the node that is being painted, and leave hollow those of which nothing has been painted yet."""
    if len(painter.tree.children) > FOLLOWED_NODES:
        return focus
    owners = painter.tree.arrangement.owners
    unpainted = np.setdiff1d(owners, owners[painter.painted])
    node = focus.node if painter.node is None else painter.node
    return focus._replace(node=node, unpainted=frozenset(unpainted.tolist()))
