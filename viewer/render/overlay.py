"""A tree as shapes, coloured by depth."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, polygon_edges
from viewer.render import colormaps
from viewer.render.legend import as_colors, draw_legend
from viewer.render.shapes import FILL_VERTEX, Shapes, polygon_fans, segments
from viewer.scene.material import Image
from viewer.trees.registry import KINDS
from viewer.trees.tree import Tree

#: By default the overlay stops at the level that would bring it past this many nodes. Planes cover more than boxes.
READABLE_BOXES, READABLE_PLANES = 40, 20
#: More than this would be finer than the pixels, and slow.
MAX_NODES = 20_000


class Overlay(NamedTuple):
    shapes: Shapes
    depth: tuple[int, int]
    title: str

    def legend(self, scale: float) -> Image:
        low, high = self.depth
        levels = np.arange(low, high + 1)
        labelled = levels[:: -(-len(levels) // 10)].tolist()
        ticks = tuple(((level - low + 0.5) / len(levels), str(level)) for level in labelled)
        return draw_legend(self.title, as_colors(_depth_colors(levels, self.depth)), ticks, scale)


def depth_range(tree: Tree, wanted: tuple[int, int] | None) -> tuple[int, int]:
    """The wanted levels as far as the tree has them, or as many from the top as make a readable picture."""
    deepest = len(tree.levels) - 1
    if wanted:
        return min(wanted[0], deepest), min(wanted[1], deepest)
    totals = np.cumsum([len(level) for level in tree.levels])
    readable = READABLE_PLANES if tree.outlines(tree.levels[0]).filled else READABLE_BOXES
    return 0, max(int(totals.searchsorted(readable, "right")) - 1, 0)


def make_overlay(tree: Tree, wanted: tuple[int, int] | None) -> Overlay:
    low, high = depth = depth_range(tree, wanted)
    nodes, title = np.concatenate(tree.levels[low : high + 1]), f"{KINDS[tree.kind].title} depth"
    if len(nodes) > MAX_NODES:
        title += f" ({MAX_NODES:,} of {len(nodes):,} nodes drawn)"
        nodes = np.random.default_rng(0).choice(nodes, MAX_NODES, replace=False)
    nodes = nodes[np.argsort(-tree.depth[nodes], kind="stable")]  # so that the upper levels are drawn on top
    outlines, origin = tree.outlines(nodes), tree.soup.origin + tree.soup.box.mean(axis=0)
    points, levels = outlines.points - origin, np.repeat(tree.depth[outlines.nodes], outlines.counts)
    rgb, deepness = _depth_colors(levels, depth), (levels - low) / max(high - low, 1)
    crowding = min(len(nodes) / 2000, 1) ** 0.5

    ends = points[polygon_edges(outlines.counts)]
    colors = np.column_stack([rgb, 1 - deepness * (0.15 + 0.3 * crowding)])
    lines = segments(points, ends, colors, (2.6 - 1.3 * deepness) * (1 - 0.35 * crowding))
    if not outlines.filled:  # two faces of a box share each edge, and run it opposite ways
        return Overlay(Shapes(origin, lines[(ends - points).sum(axis=1) > 0]), depth, title)
    fills = np.empty(len(points), FILL_VERTEX)
    fills["position"], fills["color"] = points, np.column_stack([rgb, 0.17 - 0.07 * deepness - 0.05 * crowding])

    def fill_faces(viewpoint: Array) -> Array:
        return polygon_fans(outlines.counts, tree.far_to_near(outlines.nodes, viewpoint))

    return Overlay(Shapes(origin, lines, fills, fill_faces), depth, title)


def _depth_colors(levels: Array, depth: tuple[int, int]) -> Array:
    return colormaps.sample(colormaps.DEPTH, (levels - depth[0]) / max(depth[1] - depth[0], 4))
