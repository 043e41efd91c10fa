"""What each tool does when the mouse is pressed, dragged and released on the plan. Positions are the plan's."""

import math
from collections.abc import Callable
from enum import Enum

import numpy as np

from viewer.app.sketch_editor import SketchEditor
from viewer.base.arrays import Array
from viewer.scene.sketch import PLAN_SIZE, Arrow, Figure, Point, Sketch, Wall

#: How near the mouse must be to a thing, to take hold of it.
REACH = 0.4
#: Points snap to multiples of this, so that walls meet exactly. The finer step is for when Shift is held.
SNAP = 0.25
FINE_SNAP = 0.01

#: Gives the sketch as it is when the mouse has been dragged to a point.
Drag = Callable[[Point], Sketch]


class Tool(Enum):
    WALL = "Wall"
    BOX = "Box"
    SHAPE = "Shape"
    RAY = "Ray"
    FLIP = "Flip"
    SPLIT = "Split"
    ERASE = "Erase"


ABOUT_TOOLS = {
    Tool.WALL: "Drag on the floor to draw a wall. Drag a wall, a corner, the eye or the ray to move it.",
    Tool.BOX: "Drag on the floor to draw a box of four walls.",
    Tool.SHAPE: "Click each corner of a shape, and then its first corner again.",
    Tool.RAY: "Drag on the floor to aim the ray.",
    Tool.FLIP: "Click a wall or a shape to swap its front and its back.",
    Tool.SPLIT: "Point at a wall to see its cost. Click to split by it next, or to take that choice back.",
    Tool.ERASE: "Click a wall, a shape or the ray to delete it. The right button does that with any tool.",
}


class Hand:
    """The tool that is held, and the gesture that is being made with it."""

    def __init__(self) -> None:
        self.tool = Tool.WALL
        self.corners: list[Point] = []  # of a shape that is not closed yet
        self._drag: Drag | None = None
        self._problem: str | None = None  # why the drag's latest sketch was refused

    def take(self, tool: Tool) -> None:
        self.tool = tool
        self.corners = []

    def press(self, editor: SketchEditor, point: Point, snapped: Point) -> None:
        sketch = editor.sketch
        wall = wall_at(sketch, point)
        if self.tool is Tool.ERASE:
            erase(editor, point)
        elif self.tool is Tool.SHAPE:
            self._add_corner(editor, snapped)
        elif self.tool is Tool.SPLIT and wall:
            editor.change(_with_splitter_toggled(sketch, wall.name))
        elif self.tool is Tool.FLIP and wall:
            figure = _figure_of(sketch, wall)
            editor.change(sketch.with_corners(figure.name, figure.corners[::-1]))
        else:
            self._drag = _grab(sketch, point, snapped) or self._begin_drawing(sketch, snapped)

    def press_to_draw(self, editor: SketchEditor, snapped: Point) -> None:
        """Start a new figure even where there is something to take hold of, such as at the end of a wall."""
        self._drag = self._begin_drawing(editor.sketch, snapped)

    def drag(self, editor: SketchEditor, snapped: Point) -> None:
        if self._drag:
            self._problem = editor.show(self._drag(snapped))

    def release(self, editor: SketchEditor) -> str | None:
        """Returns why the gesture's end could not be drawn, if it could not."""
        problem = self._problem
        self._drag = None
        self._problem = None
        editor.finish()
        return problem

    def _begin_drawing(self, sketch: Sketch, start: Point) -> Drag | None:
        def wall(end: Point) -> Sketch:
            return sketch if end == start else sketch.with_figure((start, end))

        def box(end: Point) -> Sketch:
            left, right = sorted((start[0], end[0]))
            bottom, top = sorted((start[1], end[1]))
            corners = ((left, bottom), (right, bottom), (right, top), (left, top))
            return sketch.with_figure(corners) if left < right and bottom < top else sketch

        def ray(end: Point) -> Sketch:
            return sketch if end == start else sketch._replace(ray=(start, end))

        return {Tool.WALL: wall, Tool.BOX: box, Tool.RAY: ray}.get(self.tool)

    def _add_corner(self, editor: SketchEditor, corner: Point) -> None:
        if len(self.corners) >= 3 and math.dist(corner, self.corners[0]) < REACH:
            editor.change(editor.sketch.with_figure(_anticlockwise(self.corners)))
            self.corners = []
        elif corner not in self.corners:
            self.corners.append(corner)


def snap(point: Point, step: float) -> Point:
    x, y = np.clip(np.round(np.array(point) / step) * step, 0, PLAN_SIZE).round(6).tolist()
    return x, y


def wall_at(sketch: Sketch, point: Point) -> Wall | None:
    distances = {wall: _distance_to_segment(point, (wall.start, wall.end)) for wall in sketch.walls}
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest and distances[nearest] < REACH else None


def erase(editor: SketchEditor, point: Point) -> None:
    sketch = editor.sketch
    if wall := wall_at(sketch, point):
        editor.change(sketch.without(_figure_of(sketch, wall).name))
    elif sketch.ray and _distance_to_segment(point, sketch.ray) < REACH:
        editor.change(sketch._replace(ray=None))


def _grab(sketch: Sketch, point: Point, start: Point) -> Drag | None:
    """Take hold of what is at a point: the eye, the ray, a corner, or else a whole figure."""
    if moved_eye := _grab_arrow(sketch.eye, point, start):
        return lambda end: sketch._replace(eye=moved_eye(end))
    if sketch.ray and (moved_ray := _grab_arrow(sketch.ray, point, start)):
        return lambda end: sketch._replace(ray=moved_ray(end))
    wall = wall_at(sketch, point)
    if wall is None:
        return None
    name, corners = _figure_of(sketch, wall)
    held = min(corners, key=lambda corner: math.dist(corner, point))
    if math.dist(held, point) >= REACH:
        return lambda end: sketch.with_corners(name, _shifted(corners, start, end))

    def move_corner(end: Point) -> Sketch:
        moved = tuple(end if corner == held else corner for corner in corners)
        return sketch if end == start else sketch.with_corners(name, moved)

    return move_corner


def _grab_arrow(arrow: Arrow, point: Point, start: Point) -> Callable[[Point], Arrow] | None:
    """Its foot moves the whole of it, and its tip aims it."""
    foot, tip = arrow
    if math.dist(foot, point) < 1.5 * REACH:

        def carried(end: Point) -> Arrow:
            (new_foot,) = _shifted((foot,), start, end)
            new_tip = snap((tip[0] + new_foot[0] - foot[0], tip[1] + new_foot[1] - foot[1]), FINE_SNAP)
            return new_foot, new_tip

        return carried
    if math.dist(tip, point) < REACH:
        return lambda end: (foot, end)
    return None


def _shifted(corners: tuple[Point, ...], start: Point, end: Point) -> tuple[Point, ...]:
    """They stop at the edge of the plan."""
    points = np.array(corners)
    shift = np.clip(np.subtract(end, start), -points.min(axis=0), PLAN_SIZE - points.max(axis=0))
    return tuple((x, y) for x, y in (points + shift).round(6).tolist())


def _with_splitter_toggled(sketch: Sketch, name: str) -> Sketch:
    others = tuple(each for each in sketch.splitters if each != name)
    return sketch._replace(splitters=others if name in sketch.splitters else (*others, name))


def _figure_of(sketch: Sketch, wall: Wall) -> Figure:
    return next(figure for figure in sketch.figures if wall in figure.walls)


def _anticlockwise(corners: list[Point]) -> tuple[Point, ...]:
    x, y = np.array(corners).T
    twice_the_area = x @ np.roll(y, -1) - y @ np.roll(x, -1)
    return tuple(corners if twice_the_area > 0 else corners[::-1])


def _distance_to_segment(point: Point, segment: Arrow) -> float:
    ends: Array = np.array(segment)
    along = ends[1] - ends[0]
    share = np.clip((point - ends[0]) @ along / (along @ along), 0, 1)
    return math.dist(point, ends[0] + share * along)
