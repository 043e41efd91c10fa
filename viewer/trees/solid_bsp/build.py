"""A BSP over the boxes of objects. A leaf is empty, or is solid and holds the triangles that touch it."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.base.simd import WIDTH, less_equal, load, store, swap_halves
from viewer.base.tables import enlarged
from viewer.trees.building.split_report import axis_split
from viewer.trees.bvh.lbvh import z_order
from viewer.trees.geometry.aabb import HIGH, triangle_boxes
from viewer.trees.io.index_checks import require, table
from viewer.trees.kd.build import AxisTree, axis_curves
from viewer.trees.kd.top_down import AT_EDGES, Growth
from viewer.trees.planetree.cells import cell_boxes
from viewer.trees.records import Objects, Split
from viewer.trees.tree import Parameters, Soup

RULE = "On each axis, the box edge nearest the cell's centre. One that cuts no box wins, and then the nearer"
COST = "distance from the centre as a share of the cell, plus 1 for cutting a box"


class Parts(NamedTuple):
    """What has a box: an object, or a run along the Z-order curve of one with too many triangles for a leaf."""

    starts: Array
    triangles: Array  # their numbers
    boxes: Array  # of those triangles

    @classmethod
    def of(cls, soup: Soup, most: int) -> "Parts":
        boxes, owners = triangle_boxes(soup), soup.owners()
        rows = z_order(soup, boxes)[0]
        rows = rows[np.argsort(owners[rows], kind="stable")]
        rank = np.arange(len(rows)) - owners.searchsorted(owners)
        return cls(np.append(np.flatnonzero(rank % most == 0), len(rows)), soup.usable[rows], boxes[rows])

    def growth(self, parameters: Parameters) -> Growth:
        boxes = np.minimum.reduceat(self.boxes, self.starts[:-1]) if len(self.boxes) else self.boxes
        members = np.arange(len(boxes), dtype=np.int32)
        return Growth.of(np.empty((0, 3, 3)), boxes, members, AT_EDGES, parameters._replace(leaf_size=1))


class SolidBsp(AxisTree):
    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> Self:
        if "objects" in tables:
            starts = table(tables, "objects", np.int64)
            require(len(starts), "it has no objects")
            soup = soup.grouped(Objects(starts, np.zeros(len(starts) - 1, bool)))
        return super().from_tables(soup, tables)

    def tables(self) -> dict[str, Array]:
        return super().tables() | ({"objects": self.soup.objects.starts} if self.soup.objects else {})

    def split_of(self, node: int) -> Split | None:
        if self.children[node, 0] < 0 or not self.parameters:
            return None
        growth = Parts.of(self.soup, self.parameters.leaf_size).growth(self.parameters)
        positions, costs = growth.weigh(self.cell_before_split(growth, node), AT_EDGES)
        axis, position = self.axis_and_position(node)
        chosen = "xyz"[axis], position, costs[0, axis]
        return axis_split(self.soup, RULE, True, axis_curves(positions, costs), chosen, None, COST)


restore = SolidBsp.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> SolidBsp:
    parts = Parts.of(soup, parameters.leaf_size)
    nodes, planes, held = parts.growth(parameters).grown()
    return SolidBsp(soup, nodes, planes, _fill_leaves(nodes, held, cell_boxes(nodes, planes, soup.box), parts), 0.0)


@kernel
def _fill_leaves(nodes: Array, held: Array, cells: Array, parts: Parts) -> Array:
    """Replace each leaf's parts by their triangles. One deep inside a box keeps one, to show that it is solid."""
    items, written, far_sides = np.empty(16, np.int32), 0, np.empty((1, WIDTH), np.float32)
    store(far_sides, 0, 0.0)
    for at in range(len(nodes)):
        for axis in range(3):
            far_sides[0, axis], far_sides[0, HIGH + axis] = -cells[at, 0, axis], cells[at, 1, axis]
        first = written
        for part in held[nodes[at]["first"] : nodes[at]["first"] + nodes[at]["count"]]:
            start, end = parts.starts[part], parts.starts[part + 1]
            if written + end - start > len(items):
                items = enlarged(items, written + end - start)
            for row in range(start, end):
                items[written] = parts.triangles[row]
                written += less_equal(load(parts.boxes, row), swap_halves(load(far_sides, 0))) == 255
        written += nodes[at]["count"] > 0 and written == first
        nodes[at]["first"], nodes[at]["count"] = first, written - first
    return items[:written].copy()
