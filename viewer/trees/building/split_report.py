"""Puts what a builder weighed into the form that a replay shows."""

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.records import Split
from viewer.trees.soup import Soup

SAH = "SAH cost"


def axis_split(
    soup: Soup,
    rule: str,
    by_cost: bool,
    curves: dict[str, tuple[int, Array, Array]],
    chosen: tuple[str, float, float],
    leaf_cost: float | None,
    cost_name: str = SAH,
) -> Split:
    """For planes that follow the axes. A curve is an axis, positions in any order, and costs, NaN where unused."""
    shown = {}
    for name, (axis, positions, costs) in curves.items():
        used = np.isfinite(costs)
        places, rows = np.unique(positions[used], return_index=True)
        if len(places):
            shown[name] = places + soup.origin[axis], costs[used][rows].astype(float)
    axis = curves[chosen[0]][0]
    position = float(chosen[1] + soup.origin[axis])
    plane = np.append(np.eye(3)[axis], -position)
    measure = cost_name if by_cost else f"{cost_name}, only for comparison"
    return Split(rule, measure, "position", shown, (chosen[0], position, float(chosen[2])), leaf_cost, plane)
