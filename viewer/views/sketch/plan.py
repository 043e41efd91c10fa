"""Draws the plan: the floor, the tree's lines or boxes, the walls, the eye and the ray."""

import math
from collections.abc import Collection

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.convex_2d import split_polygon
from viewer.rendering.debug_draw import Rgba
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.canvas import Ink
from viewer.rendering.hud.legend import LIGHT, Theme
from viewer.scene.sketch import FIELD_OF_VIEW, PLAN_SIZE, Arrow, Point, on_plan
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.records import ROOT, is_triangle_test
from viewer.trees.tree import Tree
from viewer.views.sketch.board import Board
from viewer.views.sketch.layout import Layout
from viewer.views.sketch.pieces import Study, colors_of, ends_of, fronts_of

# Lengths, in units of the layout's design.
WALL_WIDTH = 8
NAME_SIZE = 22
# Lengths, in units of the plan.
FRONT_LENGTH = 0.65
NAME_DISTANCE = 0.62
WEDGE_LENGTH = 1.5
BOX_PADDING = 0.11
ON_LINE = 1e-9

#: More names than this would hide the walls and each other, so only the longest pieces get theirs.
MOST_NAMED = 100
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
        children = study.tree.children.tolist()
        equations = planes.tolist()
        lines: dict[int, list[Point]] = {}
        cells: list[tuple[int, list[Point]]] = [(ROOT, [(x, y) for x, y in PLAN_CORNERS.tolist()])]
        while cells:
            node, cell = cells.pop()
            if len(cell) < 3:
                continue
            if node == selected:
                self._board.fill(self._pixels(cell), as_rgba(self._theme.accent, 0.2))
            if children[node][0] < 0:
                continue
            a, _, c, d = equations[node]
            behind, in_front = split_polygon(cell, [a * x - c * y + d for x, y in cell], ON_LINE)
            crossings = [corner for corner in behind if corner in in_front]
            if len(crossings) == 2:
                lines[node] = crossings
            cells += zip(children[node], (behind, in_front), strict=True)

        colors = np.tile(as_rgba(self._theme.dim, 0.8), (len(children), 1))
        colors[np.array([piece.node for piece in study.pieces]), :3] = colors_of(study.pieces)
        ends, counts = dashes(np.reshape(list(lines.values()), (-1, 2, 2)))
        self._board.lines(self._pixels(ends), colors[list(lines)].repeat(counts, axis=0), 2.5 * self._zoom)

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
        starts, ends = ends_of(study.pieces)
        middles = (starts + ends) / 2
        arrow_tips = middles + FRONT_LENGTH * fronts_of(starts, ends)
        colors = np.column_stack([colors_of(study.pieces), np.ones(len(starts))])
        colors[list(faint), 3] = 0.3
        is_lit = np.isin(np.arange(len(starts)), list(lit))
        lines = self._pixels(np.stack([starts, ends], axis=1))

        board.lines(lines[~is_lit], colors[~is_lit], WALL_WIDTH * self._zoom)
        board.lines(lines[is_lit], as_rgba(self._theme.ink), (WALL_WIDTH + 7) * self._zoom)
        board.lines(lines[is_lit], colors[is_lit], WALL_WIDTH * self._zoom)
        board.arrows(self._pixels(middles), self._pixels(arrow_tips), colors, 3 * self._zoom)

        is_cut = np.array(
            [math.dist(piece.start, study.walls[piece.wall].start) > 1e-4 for piece in study.pieces], bool
        )
        board.dots(self._pixels(starts[is_cut]), as_rgba(self._theme.ink), 9 * self._zoom)
        board.dots(self._pixels(starts[is_cut]), as_rgba(self._theme.paper), 5 * self._zoom)

        longest_first = np.argsort(-np.linalg.norm(ends - starts, axis=1), kind="stable")
        self._draw_names(study, sorted({*longest_first[:MOST_NAMED].tolist(), *lit}))

    def draw_eye(self, eye: Arrow) -> None:
        position, target = np.array(eye)
        heading = math.atan2(*(target - position)[::-1])
        angles = heading + np.radians(np.linspace(-0.5, 0.5, 9) * FIELD_OF_VIEW)
        rim = position + WEDGE_LENGTH * np.column_stack([np.cos(angles), np.sin(angles)])
        ink = self._theme.ink
        self._board.fill(self._pixels(np.clip([position, *rim], 0, PLAN_SIZE)), as_rgba(ink, 0.25))
        self._board.lines(self._pixels(eye), as_rgba(ink, 0.5), 1.5 * self._zoom)
        self._board.dots(self._pixels(target), as_rgba(ink), 5 * self._zoom)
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
        self._board.arrows(self._pixels(origin), self._pixels(end), color, 4 * self._zoom)
        self._board.dots(self._pixels(target), color, 6 * self._zoom)
        self._board.label(self._pixels(origin), "ray", 18 * self._zoom, self._theme.paper, self._theme.ink)

    def _draw_names(self, study: Study, numbers: list[int]) -> None:
        """Behind a wall, or past the arrow of a shape, which has little room inside. Names shrink on a crowded plan."""
        pieces = [study.pieces[number] for number in numbers]
        shrink = min(max(math.sqrt(12 / max(len(pieces), 1)), 0.55), 1.0)
        distance = shrink * NAME_DISTANCE
        shifts = np.array([FRONT_LENGTH + distance if study.walls[each.wall].is_side else -distance for each in pieces])
        starts, ends = ends_of(pieces)
        spots = (starts + ends) / 2 + shifts[:, None] * fronts_of(starts, ends)
        spots = spots.clip(0.3, np.subtract(PLAN_SIZE, 0.3))
        for piece, spot in zip(pieces, self._pixels(spots), strict=True):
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


def dashes(lines: Array) -> tuple[Array, Array]:
    """The two ends of each dash of some lines (n, 2, 2), and the number of dashes in each line."""
    starts = lines[:, 0]
    spans = lines[:, 1] - starts
    counts = np.maximum(np.rint(2.5 * np.linalg.norm(spans, axis=1)), 1).astype(int)

    # A line is divided evenly among its dashes and the gaps between them.
    steps = (spans / (2 * counts - 1)[:, None]).repeat(counts, axis=0)
    numbers = ranges(np.zeros_like(counts), counts)
    dash_starts = starts.repeat(counts, axis=0) + 2 * numbers[:, None] * steps
    return np.stack([dash_starts, dash_starts + steps], axis=1), counts


def ink_of(code: str) -> Ink:
    return tuple(bytes.fromhex(code))


def as_rgba(ink: Ink, alpha: float = 1.0) -> Rgba:
    return ink[0] / 255, ink[1] / 255, ink[2] / 255, alpha
