"""A built solid BSP. A leaf is empty, or is solid and holds the triangles that touch it."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.building.split_report import Candidate, axis_split
from viewer.trees.io.index_checks import require, table
from viewer.trees.kd.top_down import NEAREST_FACE
from viewer.trees.kd.tree import AxisTree, axis_curves
from viewer.trees.records import Objects, Split
from viewer.trees.solid_bsp.clusters import Clusters
from viewer.trees.soup import Soup

RULE_DESCRIPTION = (
    "On each axis, the box edge nearest the cell's centre. One that cuts no box wins, and then the nearer"
)
COST_NAME = "distance from the centre as a share of the cell, plus 1 for cutting a box"


class SolidBsp(AxisTree):
    """It saves its objects too, because a replay needs their boxes."""

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> Self:
        if "objects" in tables:
            starts = table(tables, "objects", np.int64)
            require(len(starts), "it has no objects")
            soup = soup.grouped(Objects(starts, np.zeros(len(starts) - 1, bool)))
        return super().from_tables(soup, tables)

    def tables(self) -> dict[str, Array]:
        objects = {"objects": self.soup.objects.starts} if self.soup.objects else {}
        return super().tables() | objects

    def split_of(self, node: int) -> Split | None:
        if self.children[node, 0] < 0 or not self.parameters:
            return None
        builder = Clusters.of(self.soup, self.parameters.leaf_size).builder(self.parameters)
        cell = self.cell_before_split(builder, node)
        positions, costs = builder.evaluate_split(cell, NEAREST_FACE)
        axis, position = self.axis_and_position(node)
        return axis_split(
            self.soup,
            RULE_DESCRIPTION,
            by_cost=True,
            curves=axis_curves(positions, costs),
            chosen=Candidate("xyz"[axis], position, costs[0, axis]),
            leaf_cost=None,
            cost_name=COST_NAME,
        )
