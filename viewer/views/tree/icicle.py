"""An icicle plot: a row for each level of a tree, and each node as wide as its share of the triangles."""

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.rendering.hud import colormaps
from viewer.scene.material import Image
from viewer.trees.analysis.dfs_index import depth_first_index
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring

Window = tuple[float, float]  # the part of the width on show, from 0 to 1


class Icicle:
    """Drawing costs a search for each pixel, however many nodes there are."""

    def __init__(self, tree: Tree) -> None:
        self.tree, dfs = tree, depth_first_index(tree)
        edges = offsets(np.maximum(tree.count, dfs.is_leaf)[dfs.order])  # an empty leaf counts for one
        self.starts, self.ends = edges[dfs.place] / edges[-1], edges[dfs.place + dfs.size] / edges[-1]
        self._rows = [level[np.argsort(dfs.place[level], kind="stable")] for level in tree.levels]  # left to right
        self._row_ends = [self.ends[row] for row in self._rows]

    def level_at(self, y: float) -> int:
        return min(max(int(y * len(self._rows)), 0), len(self._rows) - 1)

    def node_at(self, level: int, span: Window, values: Array | None) -> int | None:
        """Of the nodes that share a pixel, the one whose colour it has."""
        row, first = self._rows[level], int(self._row_ends[level].searchsorted(span[0], "right"))
        nodes = row[first : self._row_ends[level].searchsorted(span[1], "right") + 1]
        nodes = nodes[self.starts[nodes] < span[1]]
        return int(nodes[0 if values is None else np.argmax(values[nodes])]) if len(nodes) else None

    def draw(self, coloring: Coloring, levels: tuple[int, int], window: Window, size: tuple[int, int]) -> Image:
        width, height = size
        level_of_row = (np.arange(height) + 0.5) * len(self._rows) // height
        pixels = np.zeros((height, width, 4), np.uint8)
        edges = np.linspace(*window, width + 1)
        for level in np.unique(level_of_row).astype(int).tolist():
            rows = np.flatnonzero(level_of_row == level)
            pixels[rows[: -1 if len(rows) > 3 else None]] = self._row(level, edges, coloring, levels)
        return Image(pixels)

    def _row(self, level: int, edges: Array, coloring: Coloring, levels: tuple[int, int]) -> Array:
        row = self._rows[level]
        found = self._row_ends[level].searchsorted(edges, "right")
        places = np.minimum(found[:-1], len(row) - 1)
        nodes = row[places]
        if coloring.values is None:
            rgb = coloring.rgb(nodes, levels)
        else:  # the highest, so that one bad node among a thousand still shows
            in_view = coloring.values[row[places[0] : max(found[-1], places[-1] + 1)]]
            rgb = coloring.rgb_of_values(np.maximum.reduceat(in_view, places - places[0]))
        rgba = colormaps.as_rgba(rgb)
        wide = self.ends[nodes] - self.starts[nodes] > 4 * (edges[1] - edges[0])
        gap = (found[:-1] == len(row)) | (self.starts[nodes] >= edges[1:])
        rgba[gap | wide & (found[1:] > found[:-1]), 3] = 0
        return rgba
