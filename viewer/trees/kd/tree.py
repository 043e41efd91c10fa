"""What the kd-tree and the solid BSP share once they are built: finding out again why a node was split as it was."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Self

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.building.split_report import CostCurve
from viewer.trees.kd.top_down import Cell, KdBuilder
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.soup import Soup


class AxisTree(PlaneTree):
    """A tree that a `KdBuilder` made. It keeps no record of a split, but can build down to it again."""

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> Self:
        plain = PlaneTree.from_tables(soup, tables)
        return cls(soup, plain.nodes, plain.planes, plain.items, plain.slack)

    def cell_before_split(self, builder: KdBuilder, node: int) -> Cell:
        cell = builder.root
        for parent, child in pairwise(self.path_to(node)):
            side = child - self.children[parent, 0]
            _, cell, _ = builder.build_subtree(cell, whole=False).pending[side]
        return cell

    def axis_and_position(self, node: int) -> tuple[int, float]:
        *normal, offset = self.planes[self.nodes["split"][node]].tolist()
        return int(np.argmax(normal)), -offset


def axis_curves(positions: Array, costs: Array) -> dict[str, CostCurve]:
    """The result of `KdBuilder.evaluate_split` as one curve for each axis."""
    return {name: CostCurve(axis, positions[:, axis], costs[:, axis]) for axis, name in enumerate("xyz")}
