"""A kd-tree, by the surface area heuristic or by the median on each axis in turn."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Self

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.building.split_report import axis_split
from viewer.trees.geometry.aabb import triangle_boxes
from viewer.trees.kd.top_down import AT_MEDIAN, BY_COST, Cell, Growth
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import Split
from viewer.trees.tree import Parameters, Soup

RULES = {
    "sah": (BY_COST, "The cheapest edge: of the bins, or of the triangles themselves where they are few"),
    "median": (AT_MEDIAN, "Through the median of the triangles' centres, on x, y and z in turn"),
}


class AxisTree(PlaneTree):
    """A tree that `kd.grow` made. It keeps no record of a split, but can build down to it again."""

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> Self:
        plain = PlaneTree.from_tables(soup, tables)
        return cls(soup, plain.nodes, plain.planes, plain.items, plain.slack)

    def cell_before_split(self, growth: Growth, node: int) -> Cell:
        cell = growth.root
        for above, below in pairwise(self.path_to(node)):
            cell = growth.step(cell, False).pending[below - self.children[above, 0]][1]
        return cell

    def axis_and_position(self, node: int) -> tuple[int, float]:
        *normal, offset = self.planes[self.nodes["split"][node]].tolist()
        return int(np.argmax(normal)), -offset


def axis_curves(positions: Array, costs: Array) -> dict[str, tuple[int, Array, Array]]:
    return {name: (axis, positions[:, axis], costs[:, axis]) for axis, name in enumerate("xyz")}


class KdTree(AxisTree):
    def split_of(self, node: int) -> Split | None:
        if self.children[node, 0] < 0 or not self.parameters:
            return None
        growth, (rule, rule_name) = _growth(self.soup, self.method, self.parameters), RULES[self.method]
        cell, (axis, position) = self.cell_before_split(growth, node), self.axis_and_position(node)
        positions, costs = growth.weigh(cell, BY_COST)
        if rule == BY_COST:
            cost = costs[positions[:, axis] == position, axis].min()
        else:
            counts = [count for *_, count in growth.step(cell, False).pending]
            cost = self.parameters.node_cost + self.areas[self.children[node]] @ counts / (self.areas[node] or 1)
        chosen = "xyz"[axis], position, cost
        return axis_split(
            self.soup, rule_name, rule == BY_COST, axis_curves(positions, costs), chosen, len(cell.members)
        )


restore = KdTree.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> KdTree:
    return KdTree(soup, *_growth(soup, method, parameters).grown(), slack=0.0)


def _growth(soup: Soup, method: str, parameters: Parameters) -> Growth:
    return Growth.of(soup.triangles, triangle_boxes(soup), soup.usable, RULES[method][0], parameters)
