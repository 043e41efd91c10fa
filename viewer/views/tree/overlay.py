"""A tree's boxes or planes, as shapes."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, polygon_edges
from viewer.rendering.debug_draw import FILL_VERTEX, DebugDraw, polygon_fans, segments
from viewer.scene.material import Image
from viewer.trees.tree import Outlines, Tree
from viewer.views.tree.node_colors import Coloring, fitted

#: By default the overlay stops at the level that would bring it past this many nodes. Planes cover more than boxes.
READABLE_BOXES, READABLE_PLANES = 40, 20
#: More than this would be finer than the pixels, and slow.
MAX_NODES = 20_000


class Extent(NamedTuple):
    """Which nodes are on show."""

    depth: tuple[int, int] | None = None  # None is as many levels as stay readable
    root: int = 0
    splits: int | None = None  # only what there is after so many splits of the build


class Overlay(NamedTuple):
    shapes: DebugDraw
    depth: tuple[int, int]
    coloring: Coloring
    remark: str

    def legend(self, scale: float) -> Image:
        return self.coloring.legend(self.coloring.tree.title, self.depth, scale, self.remark)


def make_overlays(colorings: list[Coloring], extents: list[Extent], fade: float, fit: bool) -> list[Overlay]:
    """With `fit`, their common scale spans only the nodes on show."""
    shown = [_nodes_on_show(each.tree, extent) for each, extent in zip(colorings, extents, strict=True)]
    colorings = fitted(colorings, [nodes for nodes, _ in shown]) if fit else colorings
    return [_overlay(each, nodes, depth, fade) for each, (nodes, depth) in zip(colorings, shown, strict=True)]


def _overlay(coloring: Coloring, nodes: Array, depth: tuple[int, int], fade: float) -> Overlay:
    tree = coloring.tree
    remark = "; bold is above its level's mean" if coloring.level_means is not None else ""
    if tree.readable_levels and not tree.areas[nodes].any():
        remark += " (blocks of cells)"
    if len(nodes) > MAX_NODES:
        remark += f" ({MAX_NODES:,} of {len(nodes):,} nodes drawn)"
        ranks = np.random.default_rng(0).random(len(nodes)) if coloring.values is None else -coloring.values[nodes]
        nodes = nodes[np.argpartition(ranks, MAX_NODES)[:MAX_NODES]]
    # What matters most is drawn last, on top: the upper levels, or the highest values.
    nodes = nodes[np.argsort(-tree.depth[nodes] if coloring.values is None else coloring.values[nodes], kind="stable")]
    outlines, origin = drawable(tree, tree.outlines(nodes)), tree.soup.origin + tree.soup.box.mean(axis=0)

    deepness = (tree.depth[outlines.nodes] - depth[0]) / max(depth[1] - depth[0], 1)
    crowding, rgb = min(len(nodes) / 2000, 1) ** 0.5, coloring.rgb(outlines.nodes, depth)
    opacity, width = (
        1 - deepness * min(fade + 0.3 * crowding * (fade > 0), 0.97),
        2.6 - 1.3 * np.maximum(deepness, depth[0] == depth[1] and len(nodes) > READABLE_BOXES),
    )
    if (excess := coloring.excess(outlines.nodes)) is not None:
        opacity, width = np.where(excess > 0, 1, 0.55 * opacity), np.where(excess > 0, 3.2, 1.2)
    by_corner = np.repeat(np.column_stack([rgb, opacity, width * (1 - 0.35 * crowding)]), outlines.counts, axis=0)
    points = outlines.points - origin
    ends = points[polygon_edges(outlines.counts)]
    lines = segments(points, ends, by_corner[:, :4], by_corner[:, 4])
    if not outlines.filled:  # two faces of a box share each edge, and run it opposite ways
        return Overlay(
            DebugDraw(origin, lines[(ends - points).sum(axis=1) > 0], sectioned=True), depth, coloring, remark
        )
    fills = np.empty(len(points), FILL_VERTEX)
    fills["position"], fills["color"] = points, by_corner[:, :4] * (1, 1, 1, 0.15 - 0.06 * crowding)

    def fill_faces(viewpoint: Array) -> Array:
        return polygon_fans(outlines.counts, tree.far_to_near(outlines.nodes, viewpoint))

    return Overlay(DebugDraw(origin, lines, fills, fill_faces, sectioned=True), depth, coloring, remark)


def drawable(tree: Tree, outlines: Outlines) -> Outlines:
    """A broken tree's boxes may be endless. They are drawn as reaching well past the scene."""
    low, high = tree.soup.box + tree.soup.origin
    reach = 4 * (high - low).max()
    return outlines._replace(points=np.fmin(np.fmax(outlines.points, low - reach), high + reach))


def draws_planes(tree: Tree) -> bool:
    return tree.outlines(tree.levels[0]).filled


def _nodes_on_show(tree: Tree, extent: Extent) -> tuple[Array, tuple[int, int]]:
    from viewer.trees.analysis.dfs_index import depth_first_index

    dfs = depth_first_index(tree)
    if extent.splits is not None:
        nodes = dfs.splits[: extent.splits]
        if not draws_planes(tree):  # the leaves so far
            is_leaf = np.zeros(len(tree.children) + 1, bool)  # the spare entry is for "no child"
            is_leaf[0] = is_leaf[tree.children[nodes]] = True
            is_leaf[nodes] = False
            nodes = np.flatnonzero(is_leaf[:-1])
        return nodes, (0, max(int(tree.depth[nodes].max(initial=0)), min(4, len(tree.levels) - 1)))
    nodes = dfs.order[dfs.place[extent.root] :][: dfs.size[extent.root]]
    if not len(nodes):  # it is unreachable
        return np.array([extent.root]), (0, 0)
    depths, top = tree.depth[nodes], int(tree.depth[extent.root])
    totals = np.cumsum(np.bincount(depths))
    if extent.depth and extent.depth[1] >= top:
        low, high = (min(max(end, top), len(totals) - 1) for end in extent.depth)
    elif tree.readable_levels and not extent.root:
        low, high = tree.readable_levels
    else:
        readable = READABLE_PLANES if draws_planes(tree) else READABLE_BOXES
        low, high = top, max(int(totals.searchsorted(readable, "right")) - 1, min(top + 1, len(totals) - 1))
    return nodes[(low <= depths) & (depths <= high)], (low, high)
