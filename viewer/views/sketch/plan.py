"""Draws the plan: the floor, the tree's lines or boxes, the walls, the eye and the ray."""

import math
from collections.abc import Collection

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.debug_draw import Rgba, rgba
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.canvas import Ink
from viewer.rendering.hud.legend import LIGHT, Theme
from viewer.scene.sketch import FIELD_OF_VIEW, PLAN_SIZE, Arrow, on_plan
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.records import ROOT, is_triangle_test
from viewer.trees.tree import Tree
from viewer.views.sketch.board import Board
from viewer.views.sketch.layout import Layout
from viewer.views.sketch.pieces import Piece, Study

# Lengths, in units of the layout's design.
WALL_WIDTH = 8
NAME_SIZE = 22
# Lengths, in units of the plan.
FRONT_LENGTH = 0.65
NAME_DISTANCE = 0.62
WEDGE_LENGTH = 1.5
BOX_PADDING = 0.11

DARK_TEXT = (18, 20, 26)
PLAN_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * PLAN_SIZE
#: For the corners of a node's box, in the order in which they are drawn.
OUTWARDS = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])


class Plan:
    def __init__(self, board: Board, layout: Layout, theme: Theme) -> None:
        self._board = board
        self._pixels = layout.to_pixels
        self._zoom = layout.zoom
        self._theme = theme

    def draw_floor(self) -> None:
        self._board.fill(self._pixels(PLAN_CORNERS), as_rgba(self._theme.paper))
        self._board.lines(self._pixels(floor_lines()), as_rgba(self._theme.dim, 0.13), self._zoom)

    def draw_splitting_lines(self, study: Study, planes: Array, selected: int | None) -> None:
        """Each plane of a BSP, as far as its cell reaches. `planes` has the equation of each node's."""
        assert study.tree
        colors = {piece.node: piece.color for piece in study.pieces}
        cells = [(ROOT, PLAN_CORNERS)]
        while cells:
            node, cell = cells.pop()
            if node == selected:
                self._board.fill(self._pixels(cell), as_rgba(self._theme.accent, 0.2))
            children = study.tree.children_of(node)
            if not children or len(cell) < 3:
                continue
            a, _, c, d = planes[node]
            behind, in_front, crossings = split_polygon(cell, cell @ (a, -c) + d)
            if len(crossings) == 2:
                color = rgba(colors[node], 0.8) if node in colors else as_rgba(self._theme.dim, 0.8)
                self._board.lines(self._pixels(dashes(crossings[0], crossings[1])), color, 2.5 * self._zoom)
            cells += zip(children, (behind, in_front), strict=True)

    def draw_boxes(self, tree: Tree, selected: int | None) -> None:
        """The box of each node, in the colour of its depth. Boxes that fit their contents are drawn a little large,
        the more so the nearer they are to the root, so that none hides another or a wall.
        """
        last = len(tree.levels) - 1
        first, _ = tree.readable_levels or (0, last)
        boxes = on_plan(tree.boxes + tree.soup.origin)
        rectangles = np.stack([boxes[:, [0, 1, 1, 0], 0], boxes[:, [0, 0, 1, 1], 1]], axis=-1)
        has_box = np.isfinite(boxes).all(axis=(1, 2)) & (boxes[:, 0, 0] <= boxes[:, 1, 0])
        if selected is not None and has_box[selected]:
            self._board.fill(self._pixels(rectangles[selected]), as_rgba(self._theme.accent, 0.2))
        for depth in reversed(range(first, last + 1)):  # where cells share an edge, the earliest split shows
            padding = 0.0 if tree.clips else BOX_PADDING * (1 + min(last, 5) * (1 - depth / max(last, 1)))
            corners = rectangles[has_box & (tree.depth == depth)] + padding * OUTWARDS
            edges = np.stack([corners, np.roll(corners, 1, axis=1)], axis=2)
            color = colormaps.sample(colormaps.DEPTH, np.array(depth / max(last, 3)))
            red, green, blue = (color * (0.65 if self._theme is LIGHT else 1.0)).tolist()
            self._board.lines(self._pixels(edges), (red, green, blue, 1.0), 2.5 * self._zoom)

    def draw_walls(self, study: Study, faint: Collection[int], lit: Collection[int]) -> None:
        """`faint` are pieces that the painter has yet to reach, and `lit` are pieces to outline."""
        board = self._board
        for number, piece in enumerate(study.pieces):
            ends = self._pixels([piece.start, piece.end])
            color = rgba(piece.color, 0.3 if number in faint else 1.0)
            if number in lit:
                board.lines(ends, as_rgba(self._theme.ink), (WALL_WIDTH + 7) * self._zoom)
            board.lines(ends, color, WALL_WIDTH * self._zoom)
            foot, tip = self._pixels([piece.middle, piece.middle + FRONT_LENGTH * piece.front])
            board.arrow(foot, tip, color, 3 * self._zoom)
            self._draw_name(piece, study)
        for piece in study.pieces:
            if math.dist(piece.start, study.walls[piece.wall].start) > 1e-4:  # a cut made this end
                board.dot(self._pixels(piece.start), as_rgba(self._theme.ink), 9 * self._zoom)
                board.dot(self._pixels(piece.start), as_rgba(self._theme.paper), 5 * self._zoom)

    def draw_eye(self, eye: Arrow) -> None:
        position, target = np.array(eye)
        heading = math.atan2(*(target - position)[::-1])
        angles = heading + np.radians(np.linspace(-0.5, 0.5, 9) * FIELD_OF_VIEW)
        rim = position + WEDGE_LENGTH * np.column_stack([np.cos(angles), np.sin(angles)])
        ink = self._theme.ink
        self._board.fill(self._pixels(np.clip([position, *rim], 0, PLAN_SIZE)), as_rgba(ink, 0.25))
        self._board.lines(self._pixels(eye), as_rgba(ink, 0.5), 1.5 * self._zoom)
        self._board.dot(self._pixels(target), as_rgba(ink), 5 * self._zoom)
        self._board.label(self._pixels(position), "eye", 18 * self._zoom, self._theme.paper, ink)

    def draw_ray(self, ray: Arrow, distance: float) -> None:
        """It runs as far as its hit, or else to the edge of the plan."""
        origin, target = np.array(ray)
        direction = (target - origin) / math.dist(origin, target)
        moving = direction != 0
        to_edge = ((np.where(direction > 0, PLAN_SIZE, 0) - origin)[moving] / direction[moving]).min()
        end = origin + min(distance, to_edge) * direction
        color = as_rgba(self._theme.ink)
        self._board.lines(self._pixels(ray), (*color[:3], 0.4), 1.5 * self._zoom)
        self._board.arrow(self._pixels(origin), self._pixels(end), color, 4 * self._zoom)
        self._board.dot(self._pixels(target), color, 6 * self._zoom)
        self._board.label(self._pixels(origin), "ray", 18 * self._zoom, self._theme.paper, self._theme.ink)

    def _draw_name(self, piece: Piece, study: Study) -> None:
        """Behind a wall, or past the arrow of a shape, which has little room inside. Names shrink on a crowded plan."""
        shrink = min(max(math.sqrt(12 / len(study.pieces)), 0.55), 1.0)
        distance = shrink * NAME_DISTANCE
        offset = FRONT_LENGTH + distance if study.walls[piece.wall].is_side else -distance
        spot = self._pixels(np.clip(piece.middle + offset * piece.front, 0.3, np.subtract(PLAN_SIZE, 0.3)))
        self._board.label(spot, piece.name, shrink * NAME_SIZE * self._zoom, DARK_TEXT, ink_of(piece.color))


def tested_walls(log: RayLog, taken: int) -> list[int]:
    """The walls that a ray has been tested against after some steps, in order."""
    steps = log.steps[:taken]
    walls: list[int] = steps["triangle"][is_triangle_test(steps)].tolist()
    return walls


def floor_lines() -> Array:
    width, height = PLAN_SIZE
    upright = [((x, 0), (x, height)) for x in np.arange(width + 1)]
    level = [((0, y), (width, y)) for y in np.arange(height + 1)]
    return np.array([*upright, *level])


def split_polygon(corners: Array, distances: Array) -> tuple[Array, Array, list[Array]]:
    """The parts of a convex polygon behind and in front of a line, and the points where the line crosses its edge."""
    behind: list[Array] = []
    in_front: list[Array] = []
    crossings = []
    for number, corner in enumerate(corners):
        before = distances[number - 1]
        here = distances[number]
        if (before > 0) != (here > 0):
            crossing = corner + (corners[number - 1] - corner) * here / (here - before)
            crossings.append(crossing)
            behind.append(crossing)
            in_front.append(crossing)
        (in_front if here > 0 else behind).append(corner)
    return np.array(behind), np.array(in_front), crossings


def dashes(start: Array, end: Array) -> Array:
    count = max(round(2.5 * math.dist(start, end)), 1)
    return np.linspace(start, end, 2 * count).reshape(-1, 2, 2)


def ink_of(code: str) -> Ink:
    return tuple(bytes.fromhex(code))


def as_rgba(ink: Ink, alpha: float = 1.0) -> Rgba:
    return ink[0] / 255, ink[1] / 255, ink[2] / 255, alpha
