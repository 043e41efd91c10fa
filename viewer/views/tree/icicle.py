"""An icicle plot: a row for each level of a tree, and each node as wide as its share of the triangles."""

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.rendering.hud import colormaps
from viewer.scene.material import Image
from viewer.trees.tree import Tree
from viewer.views.tree.node_colors import Coloring

Window = tuple[float, float]  # the part of the width on show, from 0 to 1


class Icicle:
    """Drawing costs a binary search for each pixel, however many nodes there are.

    `starts` and `ends` give each node's left and right edge, from 0 to 1.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        # In depth-first order a subtree is one unbroken run, so a running total of triangles gives both its edges.
        index = tree.depth_first
        own_widths = np.maximum(np.diff(index.before), index.is_leaf[index.order])  # an empty leaf counts as one
        edges = offsets(own_widths)
        self.starts = edges[index.place] / edges[-1]
        self.ends = edges[index.place + index.size] / edges[-1]
        self._rows = [level[np.argsort(index.place[level], kind="stable")] for level in tree.levels]  # left to right
        self._row_ends = [self.ends[row] for row in self._rows]

    def level_at(self, y: float) -> int:
        """The level at a height that runs from 0 at the top to 1 at the bottom."""
        return min(max(int(y * len(self._rows)), 0), len(self._rows) - 1)

    def node_at(self, level: int, span: Window, values: Array | None) -> int | None:
        """Of the nodes that share the pixel which covers `span`, the one whose colour the pixel has."""
        left, right = span
        first = self._row_ends[level].searchsorted(left, "right")
        last = self._row_ends[level].searchsorted(right, "right")
        nodes = self._rows[level][first : last + 1]
        nodes = nodes[self.starts[nodes] < right]
        if not len(nodes):
            return None
        return int(nodes[0] if values is None else nodes[np.argmax(values[nodes])])

    def draw(self, coloring: Coloring, levels: tuple[int, int], window: Window, size: tuple[int, int]) -> Image:
        width, height = size
        level_of_row = (np.arange(height) + 0.5) * len(self._rows) // height
        pixels = np.zeros((height, width, 4), np.uint8)
        pixel_edges = np.linspace(*window, width + 1)
        for level in np.unique(level_of_row).astype(int).tolist():
            rows = np.flatnonzero(level_of_row == level)
            if len(rows) > 3:  # there is room for a gap between levels
                rows = rows[:-1]
            pixels[rows] = self._row(level, pixel_edges, coloring, levels)
        return Image(pixels)

    def _row(self, level: int, pixel_edges: Array, coloring: Coloring, levels: tuple[int, int]) -> Array:
        """The RGBA of each pixel across one level."""
        row = self._rows[level]
        ended = self._row_ends[level].searchsorted(pixel_edges, "right")  # how many nodes end before each edge
        places = np.minimum(ended[:-1], len(row) - 1)  # of each pixel's first node in the row
        nodes = row[places]
        if coloring.values is None:
            rgb = coloring.rgb(nodes, levels)
        else:
            # A pixel shows the highest value among its nodes, so that one bad node among a thousand still shows.
            in_view = row[places[0] : max(ended[-1], places[-1] + 1)]
            highest = np.maximum.reduceat(coloring.values[in_view], places - places[0])
            rgb = coloring.rgb_of_values(highest)
        rgba = colormaps.as_rgba(rgb)

        # A pixel is left clear if it has no node, and also at the end of a wide node, to part it from the next.
        has_no_node = (ended[:-1] == len(row)) | (self.starts[nodes] >= pixel_edges[1:])
        is_wide = self.ends[nodes] - self.starts[nodes] > 4 * (pixel_edges[1] - pixel_edges[0])
        ends_here = ended[1:] > ended[:-1]
        rgba[has_no_node | (is_wide & ends_here), 3] = 0
        return rgba
