"""What the colour of a tree's node tells. The overlay, the icicle plot and the diagram all ask here."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import as_colors, draw_legend, ramp
from viewer.scene.draw_list import DrawList
from viewer.scene.material import Image
from viewer.settings.tree import NodeColor
from viewer.trees.records import NodeWork
from viewer.trees.tree import Tree
from viewer.views.tree.node_objects import objects_in_nodes

#: The colourings that need the rays of the view to be traced.
TRACED = ("visits", "time")
#: The colourings whose values are whole numbers.
COUNTED = ("triangles", "instances")
TITLES: dict[NodeColor, str] = {
    "depth": "depth",
    "node": "a colour for each node",
    "object": "the colour of each node's object",
    "triangles": "triangles below each node",
    "overlap": "overlap of each node's children",
    "instances": "other instances that overlap each",
    "visits": "visits for each ray",
    "time": "share of the time, modelled",
}
#: A logarithmic scale spans at most this many powers of ten.
DECADES = 4
WORST_LISTED = 20


class Workload(NamedTuple):
    """What the rays of one view did at each node."""

    work: NodeWork
    rays: int
    seconds: float  # measured, for all of them


@dataclass(frozen=True, eq=False)
class Coloring:
    """`values` has an entry for each node, except where the colour is by depth, by object or the node's own."""

    name: NodeColor
    tree: Tree
    values: Array | None = None
    span: tuple[float, float] = (0, 1)  # of the scale
    level_means: Array | None = None  # over the nodes that rays reached
    workload: Workload | None = None
    worst: tuple[int, ...] = ()  # the nodes that lie farthest above those means
    object_colors: Array | None = None  # of each node, where the colour is by object

    def rgb(self, nodes: Array, levels: tuple[int, int]) -> Array:
        """`levels` are those on show, which the colours of depth are spread over."""
        if self.values is not None:
            return self.rgb_of_values(self.values[nodes])
        if self.name == "node":
            return colormaps.distinct(nodes)
        depths = self.tree.depth[nodes]
        shown = (levels[0] <= depths) & (depths <= levels[1])
        colors = self._rgb_of_depths(depths, levels) if self.object_colors is None else self.object_colors[nodes]
        return np.where(shown[..., None], colors, colormaps.IDLE)

    def rgb_of_values(self, values: Array) -> Array:
        return np.where(
            values[..., None] > 0, colormaps.sample(colormaps.GLOW, self._positions(values)), colormaps.IDLE
        )

    def excess(self, nodes: Array) -> Array | None:
        """How far each lies above the mean of its level. The root gets every ray, and that is no fault of its own."""
        if self.values is None or self.level_means is None:
            return None
        return np.asarray(self.values[nodes] - self.level_means[self.tree.depth[nodes]] * (1 + 1e-9))

    def words(self, value: float) -> str:
        if self.name in COUNTED:
            return f"{value:,.0f}"
        number = np.format_float_positional(
            value if self.name == "visits" else 100 * value, 3, fractional=False, trim="-"
        )
        return number if self.name == "visits" else f"{number}%"

    def legend(
        self, subject: str, levels: tuple[int, int], scale: float, remark: str = "", of_shapes: bool = False
    ) -> Image:
        title = f"{subject}{' ' if self.name == 'depth' else ': '}{TITLES[self.name]}{remark}"
        if self.name in ("node", "object"):
            return draw_legend(title, (), (), scale)
        if self.values is None:
            depths = np.arange(levels[0], levels[1] + 1)
            labelled = thinned(depths, 10).tolist()
            ticks = tuple(((depth - levels[0] + 0.5) / len(depths), str(depth)) for depth in labelled)
            colors = as_colors(self._rgb_of_depths(thinned(depths, 128), levels))
            return draw_legend(title, colors, ticks, scale, of_shapes)
        marks = np.linspace(0, 1, 5)
        if self.name != "overlap":
            marks = 10 ** np.arange(np.log10(self.span[0]), np.log10(self.span[1]) + 0.5)
            marks = marks[:: -1 if len(marks) < 5 else -2]
        ticks = tuple(zip(self._positions(marks).tolist(), map(self.words, marks), strict=True))
        return draw_legend(title, ramp(colormaps.GLOW), ticks, scale, of_shapes)

    def _positions(self, values: Array) -> Array:
        """Where values lie on the scale, from 0 to 1. It is logarithmic, except for overlap."""
        if self.name == "overlap":
            return values
        low, high = self.span
        return np.asarray(np.log(np.maximum(values, low) / low) / np.log(high / low))

    def _rgb_of_depths(self, depths: Array, levels: tuple[int, int]) -> Array:
        if codes := self.tree.traits.level_colors:
            return np.take([colormaps.from_hex(code) for code in codes], depths, axis=0, mode="wrap")
        return colormaps.sample(colormaps.DEPTH, (depths - levels[0]) / max(levels[1] - levels[0], 3))


def thinned(values: Array, most: int) -> Array:
    """Evenly spaced values, and no more than `most` of them."""
    return values[:: max(math.ceil(len(values) / most), 1)]


def color_trees(name: NodeColor, trees: list[Tree], workloads: list[Workload | None]) -> list[Coloring]:
    """On one scale for all of them."""
    if name in ("depth", "node"):
        return [Coloring(name, tree) for tree in trees]
    values = [_values(name, tree, workload) for tree, workload in zip(trees, workloads, strict=True)]
    span = _span(name, values)
    colorings = [Coloring(name, tree, each, span) for tree, each in zip(trees, values, strict=True)]
    return [_ranked(each, workload) if workload else each for each, workload in zip(colorings, workloads, strict=True)]


def color_by_object(tree: Tree, draw_list: DrawList) -> Coloring:
    """A node that holds triangles of one object has that object's colour, and any other node is grey."""
    colors = np.tile(colormaps.IDLE, (len(tree.children), 1))
    for node, held in objects_in_nodes(tree, draw_list).items():
        colors[node] = np.divide(held.color, 255)
    return Coloring("object", tree, object_colors=colors)


def fitted(colorings: list[Coloring], nodes: list[Array]) -> list[Coloring]:
    """On one scale that is just wide enough for some nodes of each."""
    values = [each.values[chosen] for each, chosen in zip(colorings, nodes, strict=True) if each.values is not None]
    return [replace(each, span=_span(each.name, values)) for each in colorings] if values else colorings


def _span(name: NodeColor, values: list[Array]) -> tuple[float, float]:
    """The ends of a scale that holds the values. They are powers of ten, and at least one decade apart."""
    greatest = max(each.max(initial=0) for each in values) or 1
    high = float(10 ** np.ceil(np.log10(greatest)))
    least = min(each.min(initial=high, where=each > 0) for each in values)
    lowest_allowed = high / 10**DECADES
    if name in COUNTED:  # counts start at 1, however many decades that takes
        high = max(high, 10)
        lowest_allowed = 0
    low = np.clip(10 ** np.floor(np.log10(least)), lowest_allowed, high / 10)
    return float(low), high


def _values(name: NodeColor, tree: Tree, workload: Workload | None) -> Array:
    if name == "instances":
        return tree.instance_overlap
    if workload is None:
        return np.asarray(tree.sibling_overlap if name == "overlap" else tree.depth_first.held, float)
    if name == "visits":
        return np.asarray(workload.work.visits / max(workload.rays, 1))
    # A visit is over too soon for any clock, so time is shared out by what was counted.
    cost = workload.work.visits + workload.work.tests
    return np.asarray(cost / max(cost.sum(), 1))


def _ranked(coloring: Coloring, workload: Workload) -> Coloring:
    """Add the mean of each level, and the nodes that lie farthest above theirs."""
    assert coloring.values is not None
    reached = np.flatnonzero(coloring.values)
    depths = coloring.tree.depth[reached]
    levels = len(coloring.tree.levels)
    means = np.bincount(depths, coloring.values[reached], levels) / np.maximum(np.bincount(depths, minlength=levels), 1)
    coloring = replace(coloring, level_means=means, workload=workload)
    excess = np.asarray(coloring.excess(reached))
    worst = reached[excess > 0][np.argsort(-excess[excess > 0], kind="stable")[:WORST_LISTED]]
    return replace(coloring, worst=tuple(worst.tolist()))
