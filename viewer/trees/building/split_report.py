"""Puts the candidates that a builder evaluated for one node into the form that a replay shows."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.records import Split
from viewer.trees.soup import Soup


class CostCurve(NamedTuple):
    """The candidate planes on one axis, in any order."""

    axis: int
    positions: Array
    costs: Array  # not finite where a candidate was not valid


class Candidate(NamedTuple):
    curve: str  # the name of its cost curve
    position: float
    cost: float


def axis_split(
    soup: Soup,
    rule: str,
    by_cost: bool,
    curves: dict[str, CostCurve],
    chosen: Candidate,
    leaf_cost: float | None,
    cost_name: str = "SAH cost",
) -> Split:
    """The report on an axis-aligned split, in the scene's coordinates. `by_cost` says if the costs decided it."""
    shown = {}
    for name, curve in curves.items():
        valid = np.isfinite(curve.costs)
        positions, rows = np.unique(curve.positions[valid], return_index=True)
        if len(positions):
            shown[name] = positions + soup.origin[curve.axis], curve.costs[valid][rows].astype(float)
    axis = curves[chosen.curve].axis
    position = float(chosen.position + soup.origin[axis])
    plane = np.append(np.eye(3)[axis], -position)
    measure = cost_name if by_cost else f"{cost_name}, only for comparison"
    return Split(rule, measure, "position", shown, (chosen.curve, position, float(chosen.cost)), leaf_cost, plane)
