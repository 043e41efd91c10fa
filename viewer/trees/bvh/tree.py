"""A built BVH, which can be refitted and can say why it split as it did."""

import time
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.base.jit import kernel, unsigned
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.building.split_report import axis_split
from viewer.trees.bvh.binned_sah import CURVES, SPATIAL
from viewer.trees.bvh.lbvh import Lattice
from viewer.trees.bvh.top_down import BY_COST, RULES, Growth, Span
from viewer.trees.geometry.aabb import round_down
from viewer.trees.records import Split
from viewer.trees.tree import Parameters, Soup

RULE_NAMES = {
    "sah": "The cheapest edge of the bins, with each triangle on the side of its centre",
    "sbvh": "The cheapest edge of the bins; where the sides would overlap, triangles may be cut",
    "median": "Half of the triangles on each side, along the longest spread of their centres",
    "midpoint": "The middle of the longest spread of the triangles' centres",
    "morton": "Where the leading bit of the centres' Morton codes changes",
}


class Bvh(BoxTree):
    @property
    def clips(self) -> bool:  # type: ignore[override]
        return self.method == "sbvh"

    def refitted(self, triangles: ArrayLike) -> "Bvh | None":
        """None if other triangles are finite than before, since the tree would then miss some."""
        started, soup = time.perf_counter(), Soup.of(triangles)
        if len(soup.triangles) != len(self.soup.triangles):
            raise SettingError(f"refitting needs the same {len(self.soup.triangles):,} triangles")
        if not np.array_equal(soup.usable, self.soup.usable):
            return None
        shape = self.children, self.first, self.count, self.items
        tree = Bvh(soup, fitted_bounds(soup.triangles, *shape), *shape, self.axis)
        vars(tree).update({name: vars(self)[name] for name in ("levels", "depth", "parent") if name in vars(self)})
        return tree.labelled(self.kind, self.method, time.perf_counter() - started)

    def split_of(self, node: int) -> Split | None:
        if self.children[node, 0] < 0 or not self.parameters:
            return None
        growth, span = self._before_split(node, self.parameters)
        choice, bins = growth.weigh(span, BY_COST)
        area, count, axis = self.areas[node] / 2, span.end - span.start, int(self.axis[node])
        curve, position, cost = CURVES[choice.curve], choice.position, choice.cost
        by_cost = RULES.get(self.method) == BY_COST
        if not (by_cost and np.isfinite(position)):
            sides = [self._held_below(child) for child in self.children[node]]
            curve, cost = CURVES[axis], self.areas[self.children[node]] @ [len(side) for side in sides] / 2
            if self.method in ("median", "midpoint"):
                position = growth.weigh(span, RULES[self.method])[0].position
            else:
                lower, upper = (self.soup.triangles[side, :, axis] for side in sides)
                centres = ((lower.min(1) + lower.max(1)).max() / 2, (upper.min(1) + upper.max(1)).min() / 2)
                position = Lattice.of(self.soup).wall_between(axis, *centres)
        with np.errstate(all="ignore"):
            costs, cost = (self.parameters.node_cost + each / area for each in (bins.costs, cost))
        curves = {name: (row % SPATIAL, bins.positions[row], costs[row]) for row, name in enumerate(CURVES)}
        return axis_split(self.soup, RULE_NAMES[self.method], by_cost, curves, (curve, position, cost), count)

    def _before_split(self, node: int, parameters: Parameters) -> tuple[Growth, Span]:
        """The node's triangles as the builder had them. How they were cut is found by building down to it again."""
        if not self.clips:
            growth = Growth.of(self.soup._replace(usable=self._held_below(node)), "sah", parameters)
            return growth, growth.root
        growth, path = Growth.of(self.soup, self.method, parameters), self.path_to(node)
        span = growth.root
        for above, below in pairwise(path):
            span = growth.step(span, False).pending[int(below != self.children[above, 0])][1]
        return growth, span

    def _held_below(self, node: int) -> Array:
        """The items of a subtree lie together, from its first leaf's to its last's."""
        first = last = node
        while self.children[first, 0] >= 0:
            first = self.children[first, 0]
        while self.children[last, 1] >= 0:
            last = self.children[last, 1]
        return self.items[self.first[first] : self.first[last] + self.count[last]]


@kernel
def fitted_bounds(triangles: Array, children: Array, first: Array, count: Array, items: Array) -> Array:
    """Bottom up, which is backwards, since parents come before their children."""
    bounds = np.empty((len(children), 2, 3), np.float32)
    for node in range(len(children) - 1, -1, -1):
        for axis in range(3):
            low, high = (np.inf, -np.inf) if len(items) else (0.0, 0.0)
            for item in range(unsigned(first[node]), unsigned(first[node] + count[node])):
                for corner in range(3):
                    value = triangles[unsigned(items[item]), corner, axis]
                    low, high = min(low, value), max(high, value)
            for child in (children[node, 0], children[node, 1]):
                if child >= 0:
                    low, high = min(low, bounds[child, 0, axis]), max(high, bounds[child, 1, axis])
            bounds[node, 0, axis], bounds[node, 1, axis] = round_down(low), -round_down(-high)
    return bounds
