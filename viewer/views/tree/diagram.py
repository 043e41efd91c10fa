"""A node-link diagram of the part of a tree round one node."""

import heapq
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from viewer.rendering.hud.canvas import Canvas, Ink, Spot
from viewer.rendering.hud.legend import as_colors, theme_for
from viewer.scene.material import Image
from viewer.trees.records import ROOT
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring

# Lengths, in points.
RADIUS = 12.0
COLUMN = 34.0
ROW = 58.0
LEAST_ROW = 32.0
MARGIN = 20.0

MOST_SIBLINGS = 8
_DARK_TEXT = (18, 20, 26)
_LIGHT_TEXT = (255, 255, 255)

#: The nodes to draw, with the top one first. Each has the list of those of its children that are drawn.
_Shown = dict[int, list[int]]


class Focus(NamedTuple):
    levels: tuple[int, int]  # that the overlay shows
    node: int | None = None  # ringed, and kept in view
    lit: frozenset[int] = frozenset()  # the links to these are bold
    splits: int | None = None  # only what there is after so many splits of the build
    unpainted: frozenset[int] = frozenset()  # the painter has yet to reach these, so they are hollow


class Diagram(NamedTuple):
    image: Image
    size: Spot
    spots: dict[int, Spot]

    def node_at(self, x: float, y: float) -> int | None:
        """The position runs from 0 to 1."""
        spot = np.multiply((x, y), self.size)
        return next((node for node, at in self.spots.items() if np.abs(spot - at).max() < COLUMN / 2), None)


def draw_diagram(
    coloring: Coloring,
    focus: Focus,
    size: Spot,
    scale: float,
    background: str,
    name_of: Callable[[int], str],
    own_fills: Mapping[int, Ink] | None = None,
) -> Diagram:
    """`name_of` gives a node's name, if it has a better one than its number. `own_fills` go with such names."""
    tree = coloring.tree
    theme = theme_for(background)
    columns = max(int((size[0] - MARGIN) / COLUMN), 2)
    rows = max(int((size[1] - 2 * MARGIN - 8) / LEAST_ROW) + 1, 2)
    shown = _choose_nodes(tree, focus, columns, rows)
    spots = _lay_out(tree, shown, size)
    canvas = Canvas(size, scale, theme.paper)

    top = next(iter(shown))
    if top != ROOT:  # a stub shows that the tree goes on above
        canvas.line([(spots[top][0], 2), spots[top]], theme.dim)
    for node, children in shown.items():
        for child in children:
            bold = child in focus.lit
            canvas.line([spots[node], spots[child]], theme.accent if bold else theme.dim, 3.0 if bold else 1.2)
        if tree.traits.has_back_and_front and len(shown) < 16 and len(children) == 2:
            for child, side, anchor, shift in zip(children, ("back", "front"), ("rs", "ls"), (-5, 5), strict=True):
                x, y = np.add(spots[node], spots[child]) / 2
                has_room = abs(spots[node][0] - spots[child][0]) > 22
                if has_room or node == top:
                    canvas.text((x + shift, y), side, theme.dim, 11, anchor)

    fills = as_colors(coloring.rgb(np.array(list(spots)), focus.levels))
    for (node, spot), fill in zip(spots.items(), fills, strict=True):
        own_fill = (own_fills or {}).get(node, fill)
        _draw_node(canvas, tree, node, spot, name_of(node), own_fill, not shown[node], focus, background)
    return Diagram(canvas.image(), size, spots)


def _draw_node(
    canvas: Canvas, tree: Tree, node: int, spot: Spot, name: str, fill: Ink, is_end: bool, focus: Focus, background: str
) -> None:
    """A leaf is square. Under an *end*, a node whose children are not drawn, stands its number of triangles."""
    theme = theme_for(background)
    x, y = spot
    held = int(tree.depth_first.held[node])
    rounding = 4 if tree.depth_first.is_leaf[node] else RADIUS
    label = name or str(node)
    text_size = 11 if len(label) < 4 else 9
    if name:
        text_size = 14
    half = max(RADIUS, canvas.width_of(label, text_size) / 2 + 2)

    if node == focus.node:
        canvas.box((x - half - 4, y - RADIUS - 4), (x + half + 4, y + RADIUS + 4), theme.paper, rounding + 4, theme.ink)
    if not held:
        canvas.box((x - 7, y - 7), (x + 7, y + 7), theme.paper, min(rounding, 7), theme.dim)
        if tree.traits.has_back_and_front:
            canvas.text((x, y + 15), "empty", theme.dim, 10, "mm")
        return
    rim = None
    if node in focus.unpainted:
        rim = fill
        fill = theme.paper
    canvas.box((x - half, y - RADIUS), (x + half, y + RADIUS), fill, rounding, rim)
    luminance = np.dot(fill, (0.3, 0.6, 0.1))
    canvas.text(spot, label, _DARK_TEXT if luminance > 110 else _LIGHT_TEXT, text_size, "mm")
    if is_end and not name:
        canvas.text((x, y + RADIUS + 11), _abbreviated(held), theme.dim, 10, "mm")


def _abbreviated(count: int) -> str:
    if count < 1000:
        return str(count)
    if count < 999_500:
        return f"{count / 1e3:.3g}k"
    return f"{count / 1e6:.2g}M"


def _choose_nodes(tree: Tree, focus: Focus, columns: int, rows: int) -> _Shown:
    """Unfold nodes while there is room: first those on the path to the focus, then those below it, then the rest."""
    dfs = tree.depth_first
    split_so_far = None if focus.splits is None else set(dfs.splits[: min(focus.splits, 1 << 16)].tolist())
    path = tree.path_to(focus.node or ROOT)
    rows_below_focus = min(2, int(dfs.size[path[-1]]) // 2)
    longest_path = max(min(rows - rows_below_focus, columns // 2 + 1), 2)
    path = path[-longest_path:]
    top = path[0]

    def priority(node: int) -> int:
        if node in path:
            return 0
        return 1 if dfs.within(np.array(node), path[-1]) else 2

    shown: _Shown = {top: []}
    ends = 1  # each takes a column
    queue = [(0, 0, top)]
    while queue:
        _, _, node = heapq.heappop(queue)
        children = _children_near_path(tree, node, path)
        level = int(tree.depth[node] - tree.depth[top])
        leads_to_focus = node in path[:-1]
        is_split = split_so_far is None or node in split_so_far
        fits = ends + len(children) - 1 <= columns
        if children and level + 1 < rows and (leads_to_focus or (is_split and fits)):
            shown[node] = children
            ends += len(children) - 1
            for child in children:
                shown[child] = []
                heapq.heappush(queue, (priority(child), level, child))
    return shown


def _children_near_path(tree: Tree, node: int, path: list[int]) -> list[int]:
    """As many of a node's children as are drawn, round the one on the path if there is one."""
    children = tree.children_of(node)
    on_path = next((slot for slot, child in enumerate(children) if child in path), 0)
    start = max(on_path - MOST_SIBLINGS // 2, 0)
    return children[start : start + MOST_SIBLINGS]


def _lay_out(tree: Tree, shown: _Shown, size: Spot) -> dict[int, Spot]:
    """The ends stand evenly apart, in order, and every parent over the middle of its children."""
    columns: dict[int, float] = {}

    def place(node: int, free_column: int) -> int:
        """Give columns to a subtree, and return the next that is free."""
        children = shown[node]
        if not children:
            columns[node] = free_column
            return free_column + 1
        for child in children:
            free_column = place(child, free_column)
        columns[node] = (columns[children[0]] + columns[children[-1]]) / 2
        return free_column

    top = next(iter(shown))
    ends = place(top, 0)
    levels = {node: int(tree.depth[node] - tree.depth[top]) for node in shown}
    column_width = min((size[0] - MARGIN) / ends, 2.2 * COLUMN)
    row_height = min((size[1] - 2 * MARGIN - 8) / max(*levels.values(), 1), ROW)
    return {
        node: (size[0] / 2 + (columns[node] - (ends - 1) / 2) * column_width, MARGIN + levels[node] * row_height)
        for node in shown
    }
