"""A node-link diagram of the part of a tree round one node."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from viewer.rendering.hud.canvas import Canvas, Ink, Spot
from viewer.rendering.hud.legend import as_colors, theme_for
from viewer.scene.material import Image
from viewer.trees.analysis.dfs_index import children_of, depth_first_index
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring

RADIUS, COLUMN, ROW, LEAST_ROW, MARGIN = 12.0, 34.0, 58.0, 32.0, 20.0  # in points
MOST_SIBLINGS = 8
_ON_COLOR = (18, 20, 26)


class Focus(NamedTuple):
    levels: tuple[int, int]  # that the overlay shows
    node: int | None = None  # ringed, and kept in view
    lit: frozenset[int] = frozenset()  # the links to these are bold
    splits: int | None = None  # only what there is after so many splits of the build


class Diagram(NamedTuple):
    image: Image
    size: Spot
    spots: dict[int, Spot]

    def node_at(self, x: float, y: float) -> int | None:
        """The position runs from 0 to 1."""
        spot = np.multiply((x, y), self.size)
        return next((node for node, at in self.spots.items() if np.abs(spot - at).max() < COLUMN / 2), None)


def draw_diagram(
    coloring: Coloring, focus: Focus, size: Spot, scale: float, background: str, name_of: Callable[[int], str]
) -> Diagram:
    """`name_of` gives a node's name, if it has a better one than its number."""
    tree, colors = coloring.tree, theme_for(background)
    rows = max(int((size[1] - 2 * MARGIN - 8) / LEAST_ROW) + 1, 2)
    unfolded = _unfolded(tree, focus, max(int((size[0] - MARGIN) / COLUMN), 2), rows)
    card, spots = Canvas(size, scale, colors.paper), _laid_out(tree, unfolded, size)
    top = next(iter(unfolded))
    if top:
        card.line([(spots[top][0], 2), spots[top]], colors.dim)
    for node, below in unfolded.items():
        for child in below:
            bold = child in focus.lit
            card.line([spots[node], spots[child]], colors.accent if bold else colors.dim, 3.0 if bold else 1.2)
        if tree.traits.has_back_and_front and len(unfolded) < 16 and len(below) == 2:
            for child, side, anchor in zip(below, ("back", "front"), ("rs", "ls"), strict=True):
                (x, y), room = np.add(spots[node], spots[child]) / 2, abs(spots[node][0] - spots[child][0])
                if room > 22 or node == top:
                    card.text((x + (5 if side == "front" else -5), y), side, colors.dim, 11, anchor)
    fills = as_colors(coloring.rgb(np.array(list(spots)), focus.levels))
    for (node, spot), fill in zip(spots.items(), fills, strict=True):
        _draw_node(card, tree, node, spot, name_of(node), fill, not unfolded[node], node == focus.node, background)
    return Diagram(card.image(), size, spots)


def _draw_node(
    card: Canvas, tree: Tree, node: int, spot: Spot, name: str, fill: Ink, ends: bool, ringed: bool, background: str
) -> None:
    """A leaf is square. Under a node whose children are not drawn stands the number of triangles below it."""
    dfs, colors, (x, y) = depth_first_index(tree), theme_for(background), spot
    label, rounding = name or str(node), 4 if dfs.is_leaf[node] else RADIUS
    size = 14 if name else 11 if len(label) < 4 else 9
    half = max(RADIUS, card.width_of(label, size) / 2 + 2)
    if ringed:
        card.box((x - half - 4, y - RADIUS - 4), (x + half + 4, y + RADIUS + 4), colors.paper, rounding + 4, colors.ink)
    if dfs.held[node]:
        card.box((x - half, y - RADIUS), (x + half, y + RADIUS), fill, rounding)
        card.text(spot, label, _ON_COLOR if np.dot(fill, (0.3, 0.6, 0.1)) > 110 else (255, 255, 255), size, "mm")
    else:
        card.box((x - 7, y - 7), (x + 7, y + 7), colors.paper, min(rounding, 7), colors.dim)
    if ends and dfs.held[node] and not name:
        card.text((x, y + RADIUS + 11), _short(int(dfs.held[node])), colors.dim, 10, "mm")


def _short(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1e3:.3g}k" if count < 999_500 else f"{count / 1e6:.2g}M"


def _unfolded(tree: Tree, focus: Focus, columns: int, rows: int) -> dict[int, list[int]]:
    """The nodes to draw, the top one first, each with its children that are drawn. The way to the focus comes first."""
    dfs, path = depth_first_index(tree), tree.path_to(focus.node or 0)
    split = None if focus.splits is None else set(dfs.splits[: min(focus.splits, 1 << 16)].tolist())
    room_below = min(2, int(dfs.size[path[-1]]) // 2)
    path = path[-max(min(rows - room_below, columns // 2 + 1), 2) :]
    unfolded: dict[int, list[int]] = {path[0]: []}
    waiting, ends = [(0, 0, path[0])], 1
    while waiting:
        waiting.sort()
        _, _, node = waiting.pop(0)
        below = children_of(tree, node)
        start = next((max(at - MOST_SIBLINGS // 2, 0) for at, child in enumerate(below) if child in path), 0)
        below, level = below[start : start + MOST_SIBLINGS], int(tree.depth[node] - tree.depth[path[0]])
        made = split is None or node in split or node in path[:-1]
        if below and made and level + 1 < rows and (ends + len(below) - 1 <= columns or node in path[:-1]):
            unfolded[node], ends = below, ends + len(below) - 1
            for child in below:
                unfolded[child] = []
                urgency = 0 if child in path else 1 if dfs.within(np.array(child), path[-1]) else 2
                waiting.append((urgency, level, child))
    return unfolded


def _laid_out(tree: Tree, unfolded: dict[int, list[int]], size: Spot) -> dict[int, Spot]:
    """The ends stand evenly apart, in order, and every parent over the middle of its children."""
    columns: dict[int, float] = {}
    top = next(iter(unfolded))
    ends = sum(not below for below in unfolded.values())

    def place(node: int, first: int) -> int:
        after = first + (not unfolded[node])
        for child in unfolded[node]:
            after = place(child, after)
        columns[node] = (columns[unfolded[node][0]] + columns[unfolded[node][-1]]) / 2 if unfolded[node] else first
        return after

    place(top, 0)
    levels = {node: int(tree.depth[node] - tree.depth[top]) for node in unfolded}
    column, row = (
        min((size[0] - MARGIN) / ends, 2.2 * COLUMN),
        min((size[1] - 2 * MARGIN - 8) / max(*levels.values(), 1), ROW),
    )
    return {
        node: (size[0] / 2 + (columns[node] - (ends - 1) / 2) * column, MARGIN + levels[node] * row)
        for node in unfolded
    }
