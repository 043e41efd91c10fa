"""The overlay, which draws a tree's boxes or planes over the scene, coloured by depth or by a metric."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, polygon_edges
from viewer.rendering.debug_draw import FILL_VERTEX, DebugDraw, polygon_fans, segments
from viewer.scene.material import Image
from viewer.trees.tree import Outlines, Tree
from viewer.views.tree.node_colors import Coloring, fitted

#: By default the overlay stops at the level that would bring it past this many nodes. Planes cover more than boxes.
READABLE_BOXES = 40
READABLE_PLANES = 20
#: More than this would be finer than the pixels, and slow.
MAX_NODES = 20_000
#: Lines grow thinner and fainter as the number of nodes approaches this.
CROWDED_NODES = 2000


class Extent(NamedTuple):
    """Which of a tree's nodes to draw."""

    depth: tuple[int, int] | None = None  # None is as many levels as stay readable
    root: int = 0
    splits: int | None = None  # if given, the tree as it was after this many splits of its build


class Overlay(NamedTuple):
    shapes: DebugDraw
    depth: tuple[int, int]
    coloring: Coloring
    remark: str

    def legend(self, scale: float) -> Image:
        return self.coloring.legend(self.coloring.tree.title, self.depth, scale, self.remark, of_shapes=True)


def make_overlays(colorings: list[Coloring], extents: list[Extent], fade: float, fit: bool) -> list[Overlay]:
    """An overlay for each tree. With `fit`, their common colour scale spans only the nodes that are drawn."""
    shown = [_nodes_on_show(each, extent) for each, extent in zip(colorings, extents, strict=True)]
    if fit:
        colorings = fitted(colorings, [nodes for nodes, _ in shown])
    return [_overlay(each, nodes, depth, fade) for each, (nodes, depth) in zip(colorings, shown, strict=True)]


def _overlay(coloring: Coloring, nodes: Array, depth: tuple[int, int], fade: float) -> Overlay:
    tree = coloring.tree
    remark = _remark(coloring, nodes)
    nodes = _in_drawing_order(coloring, nodes)
    outlines = drawable(tree, tree.outlines(nodes))

    crowding = min(len(nodes) / CROWDED_NODES, 1) ** 0.5
    opacity, width = _line_styles(coloring, outlines.nodes, depth, fade, crowding, len(nodes))
    colors = np.column_stack([coloring.rgb(outlines.nodes, depth), opacity])
    corner_colors = np.repeat(colors, outlines.counts, axis=0)
    corner_widths = np.repeat(width, outlines.counts)

    origin = tree.soup.origin + tree.soup.box.mean(axis=0)
    points = outlines.points - origin
    ends = points[polygon_edges(outlines.counts)]
    lines = segments(points, ends, corner_colors, corner_widths)
    if not outlines.filled:
        # Two faces of a box share each edge and run along it in opposite directions, so one direction is enough.
        forwards = (ends - points).sum(axis=1) > 0
        return Overlay(DebugDraw(origin, lines[forwards], sectioned=True), depth, coloring, remark)

    fills = np.empty(len(points), FILL_VERTEX)
    fills["position"] = points
    fills["color"] = corner_colors * (1, 1, 1, 0.15 - 0.06 * crowding)

    def fill_faces(viewpoint: Array) -> Array:
        return polygon_fans(outlines.counts, tree.far_to_near(outlines.nodes, viewpoint))

    return Overlay(DebugDraw(origin, lines, fills, fill_faces, sectioned=True), depth, coloring, remark)


def _remark(coloring: Coloring, nodes: Array) -> str:
    """What the legend adds to its title."""
    remark = ""
    if coloring.level_means is not None:
        remark += "; bold is above its level's mean"
    if coloring.tree.readable_levels and not coloring.tree.areas[nodes].any():
        remark += " (blocks of cells)"
    if len(nodes) > MAX_NODES:
        remark += f" ({MAX_NODES:,} of {len(nodes):,} nodes drawn)"
    return remark


def _in_drawing_order(coloring: Coloring, nodes: Array) -> Array:
    """At most `MAX_NODES` of them. The upper levels, or the highest values, come last and so are drawn on top."""
    values = coloring.values
    if len(nodes) > MAX_NODES:
        ranks = np.random.default_rng(0).random(len(nodes)) if values is None else -values[nodes]
        nodes = nodes[np.argpartition(ranks, MAX_NODES)[:MAX_NODES]]
    importance = -coloring.tree.depth[nodes] if values is None else values[nodes]
    return nodes[np.argsort(importance, kind="stable")]


def _line_styles(
    coloring: Coloring, nodes: Array, depth: tuple[int, int], fade: float, crowding: float, node_count: int
) -> tuple[Array, Array]:
    """The opacity and the width of each node's lines. Both fall from the top level that is drawn to the deepest."""
    top, deepest = depth
    relative_depth = (coloring.tree.depth[nodes] - top) / max(deepest - top, 1)
    if fade > 0:
        fade = min(fade + 0.3 * crowding, 0.97)
    opacity = 1 - relative_depth * fade

    one_busy_level = top == deepest and node_count > READABLE_BOXES
    thinness = np.ones(len(nodes)) if one_busy_level else relative_depth
    width = 2.6 - 1.3 * thinness

    excess = coloring.excess(nodes)
    if excess is not None:
        bold = excess > 0
        opacity = np.where(bold, 1, 0.55 * opacity)
        width = np.where(bold, 3.2, 1.2)
    return opacity, width * (1 - 0.35 * crowding)


def drawable(tree: Tree, outlines: Outlines) -> Outlines:
    """A broken tree's boxes may be infinite. They are clamped, and drawn as reaching well past the scene."""
    low, high = tree.soup.box + tree.soup.origin
    reach = 4 * (high - low).max()
    return outlines._replace(points=np.fmin(np.fmax(outlines.points, low - reach), high + reach))


def draws_planes(tree: Tree) -> bool:
    return tree.outlines(tree.levels[0]).filled


def _nodes_on_show(coloring: Coloring, extent: Extent) -> tuple[Array, tuple[int, int]]:
    """The nodes to draw, and the range of levels that their colours span."""
    tree = coloring.tree
    if extent.splits is not None:
        return _nodes_during_build(tree, extent.splits)

    # In depth-first order, a subtree is one unbroken run of nodes.
    index = tree.depth_first
    first = index.place[extent.root]
    nodes = index.order[first:][: index.size[extent.root]]
    if not len(nodes):  # the root of the subtree is unreachable
        return np.array([extent.root]), (0, 0)
    if coloring.name == "instances" and not extent.depth:
        # Instances lie at many depths, and are the only nodes that this colour says anything about.
        instances = tree.instance_nodes[index.within(tree.instance_nodes, extent.root)]
        if len(instances):
            return instances, (int(tree.depth[instances].min()), int(tree.depth[instances].max()))
    depths = tree.depth[nodes]
    low, high = _levels_on_show(tree, extent, depths)
    return nodes[(low <= depths) & (depths <= high)], (low, high)


def _nodes_during_build(tree: Tree, splits: int) -> tuple[Array, tuple[int, int]]:
    """The planes of the nodes that have been split so far, or else the boxes of the nodes that are leaves so far."""
    nodes = tree.depth_first.splits[:splits]
    if not draws_planes(tree):
        is_leaf = np.zeros(len(tree.children) + 1, bool)  # the spare entry is for -1, which means no child
        is_leaf[0] = True
        is_leaf[tree.children[nodes]] = True
        is_leaf[nodes] = False
        nodes = np.flatnonzero(is_leaf[:-1])
    # Spanning a few levels from the start keeps the colours from changing with each of the first splits.
    fewest_levels = min(4, len(tree.levels) - 1)
    return nodes, (0, max(int(tree.depth[nodes].max(initial=0)), fewest_levels))


def _levels_on_show(tree: Tree, extent: Extent, depths: Array) -> tuple[int, int]:
    """The levels that were asked for, or else as many as stay readable. `depths` are those of the subtree's nodes."""
    top = int(tree.depth[extent.root])
    nodes_down_to = np.cumsum(np.bincount(depths))
    bottom = len(nodes_down_to) - 1
    if extent.depth and extent.depth[1] >= top:
        low, high = (min(max(level, top), bottom) for level in extent.depth)
        return low, high
    if tree.readable_levels and not extent.root:
        return tree.readable_levels
    readable = READABLE_PLANES if draws_planes(tree) else READABLE_BOXES
    last_readable = int(nodes_down_to.searchsorted(readable, "right")) - 1
    return top, max(last_readable, min(top + 1, bottom))
