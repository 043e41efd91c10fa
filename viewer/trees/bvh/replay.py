"""Runs the builder's step at one node again, and reads the candidates that it weighed out of its scratch space."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.building.split_report import Candidate, CostCurve
from viewer.trees.bvh.top_down import BuiltNodes, BvhBuilder, PrimRange
from viewer.trees.geometry.aabb import low_and_high

#: The names of the cost curves. That of a kind of split and an axis is number `3 * kind + axis`.
CURVE_NAMES = ("x", "y", "z", "spatial x", "spatial y", "spatial z")


class Weighed(NamedTuple):
    """The candidates at one node. A cost here is the sum, over the two sides, of half the area times the count."""

    curves: dict[str, CostCurve]
    chosen: Candidate  # its position is infinite if no plane separates the centroids
    is_full_sweep: bool


def weigh_splits(builder: BvhBuilder, task: PrimRange, rule: int) -> Weighed:
    """The split that a rule chooses. Only the SAH has candidates."""
    parameters = builder.config.parameters._replace(leaf_size=1)  # so that the node is sure to be split
    config = builder.config._replace(rule=rule, parameters=parameters)
    built = builder._replace(config=config).build_nodes(task, whole=False)
    if built.is_small:
        return _from_subsets(built, builder.references[task.start : task.end])
    return _from_bins(built)


def _from_bins(built: BuiltNodes) -> Weighed:
    curves = {}
    for number, name in enumerate(CURVE_NAMES):
        kind, axis = divmod(number, 3)
        curves[name] = CostCurve(axis, built.bins.positions[kind, :, axis], built.bins.costs[kind, :, axis])
    split = built.split
    chosen = Candidate(CURVE_NAMES[3 * split.kind + split.axis], split.position, split.cost)
    return Weighed(curves, chosen, is_full_sweep=False)


def _from_subsets(built: BuiltNodes, references: Array) -> Weighed:
    """A candidate is shown halfway between the two centroids that it separates."""
    count = len(references)
    whole_set = (1 << count) - 1
    tables = built.subset_tables
    centroids = low_and_high(references).mean(axis=1)  # in float32, as the builder had them
    sorted_centroids = np.sort(centroids, axis=0).astype(float)
    positions = (sorted_centroids[:-1] + sorted_centroids[1:]) / 2
    curves = {}
    for axis, name in enumerate(CURVE_NAMES[:3]):
        left = tables.below[axis, 1:count]
        curves[name] = CostCurve(axis, positions[:, axis], tables.costs[left] + tables.costs[whole_set ^ left])

    root = built.nodes[0]
    name = CURVE_NAMES[root["split"]]
    # A child's items start where its first leaf's do, so the right child's start tells the size of the left.
    left_count = built.nodes[root["child"] + 1]["first"] - root["first"]
    cost = curves[name].costs[left_count - 1]
    position = curves[name].positions[left_count - 1] if np.isfinite(cost) else np.inf
    return Weighed(curves, Candidate(name, position, cost), is_full_sweep=True)
