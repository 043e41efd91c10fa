"""A kd-tree, split by the surface area heuristic or at the median on each axis in turn."""

from viewer.trees.building.split_report import Candidate, axis_split
from viewer.trees.geometry.aabb import triangle_boxes
from viewer.trees.kd.top_down import MEDIAN, SAH, KdBuilder
from viewer.trees.kd.tree import AxisTree, axis_curves
from viewer.trees.parameters import Parameters
from viewer.trees.records import Split
from viewer.trees.soup import Soup

RULE_OF_METHOD = {"sah": SAH, "median": MEDIAN}
RULE_DESCRIPTIONS = {
    "sah": "The cheapest edge: of the bins, or of the triangles themselves where they are few",
    "median": "Through the median of the triangles' centroids, on x, y and z in turn",
}


class KdTree(AxisTree):
    def split_of(self, node: int) -> Split | None:
        if self.children[node, 0] < 0 or not self.parameters:
            return None
        builder = _builder(self.soup, self.method, self.parameters)
        cell = self.cell_before_split(builder, node)
        positions, costs = builder.evaluate_split(cell, SAH)
        axis, position = self.axis_and_position(node)
        by_cost = RULE_OF_METHOD[self.method] == SAH
        if by_cost:
            cost = costs[positions[:, axis] == position, axis].min()
        else:  # the median is not among the SAH's candidates, so work out its cost from the children
            child_counts = [count for _, _, count in builder.build_subtree(cell, whole=False).pending]
            child_areas = self.areas[self.children[node]]
            cost = self.parameters.node_cost + child_areas @ child_counts / (self.areas[node] or 1)
        curves = axis_curves(positions, costs)
        chosen = Candidate("xyz"[axis], position, cost)
        return axis_split(self.soup, RULE_DESCRIPTIONS[self.method], by_cost, curves, chosen, len(cell.items))


restore = KdTree.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> KdTree:
    nodes, planes, items = _builder(soup, method, parameters).build()
    return KdTree(soup, nodes, planes, items, slack=0.0)


def _builder(soup: Soup, method: str, parameters: Parameters) -> KdBuilder:
    return KdBuilder.of(soup.triangles, triangle_boxes(soup), soup.usable, RULE_OF_METHOD[method], parameters)
