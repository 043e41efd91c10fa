"""Chooses a BVH node's split by the surface area heuristic (SAH), evaluated at the edges between bins.

After Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007).

A random ray that hits a node also hits a child with the probability area(child) / area(node). So if a triangle test
costs 1, a leaf of n triangles costs n, and a split is expected to cost

    node_cost + (area(left) * n_left + area(right) * n_right) / area(node).

Only the sum in brackets differs between the splits of one node, so that is what this module minimises. It does not
try every split. It drops the triangles into equal bins along each axis, and tries only the edges between the bins.
Edge k has the bins 0 to k - 1 on its left, which is the side of the lower coordinates.

Only ratios of areas matter, so half of a box's surface area serves as well. A box is one SIMD value with its high
corner negated (see `geometry.aabb`), so `minimum` gives the union of two boxes.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.halves import first_halves, second_halves, transposed
from viewer.base.jit import inline
from viewer.base.simd import (
    Lanes,
    blend,
    less_equal,
    less_than,
    load,
    minimum,
    splat,
    store,
    swap_halves,
    to_float64,
)
from viewer.trees.bvh.bins import ENTRIES, EXITS, Bins, bin_centroids, bin_row, empty_bin, merged
from viewer.trees.geometry.aabb import extent, half_area, half_areas
from viewer.trees.parameters import Parameters

#: The kinds of split. An object split sends each triangle whole to one side; a spatial split (see `sbvh`) cuts them.
OBJECT_SPLIT = 0
SPATIAL_SPLIT = 1


class BvhSplit(NamedTuple):
    kind: int
    axis: int
    edge: int  # between the bins, or 0 if the split is not at one
    position: float
    cost: float  # half_area(left) * n_left + half_area(right) * n_right; infinite if no split was found


@inline
def bin_count_for(parameters: Parameters, count: int) -> int:
    """A small node gets fewer bins. Sweeping more would take most of its time, and would hardly improve the split."""
    return min(parameters.bins, 4 + count // 4)


@inline
def is_at_max_depth(parameters: Parameters, depth: int) -> bool:
    return 0 < parameters.max_depth <= depth


@inline
def is_worth_splitting(parameters: Parameters, cost: float, bounds: Lanes, count: int) -> bool:
    """Compares a split's cost with a leaf's, each times the node's half area. No leaf may exceed `leaf_size`."""
    area = half_area(bounds)
    split_cost = parameters.node_cost * area + cost
    leaf_cost = count * area
    return (count > parameters.leaf_size) | (split_cost < leaf_cost)


@inline
def find_object_split(
    references: Array, start: int, end: int, centroid_bounds: Lanes, bins: Bins, bin_count: int
) -> BvhSplit:
    """The cheapest split that sends each triangle to the side of its centroid."""
    bin_centroids(references, start, end, centroid_bounds, bins, bin_count)
    return sweep_bins(bins, bin_count, centroid_bounds, OBJECT_SPLIT, np.inf)


@inline
def sweep_bins(bins: Bins, bin_count: int, binned_bounds: Lanes, kind: int, max_references: float) -> BvhSplit:
    """The cheapest edge of bins that have been filled, and that divide `binned_bounds` evenly.

    An edge is passed over if its two sides together would have more than `max_references` triangles. So is one with
    an empty side: that side's cost is an infinite area times zero, which is NaN and never compares as cheaper.
    """
    _sweep_from_both_ends(bins, bin_count)

    # Lanes 0 to 2 each find the cheapest edge of one axis.
    low = to_float64(binned_bounds)
    bin_widths = to_float64(extent(binned_bounds) / bin_count)
    best_costs = to_float64(splat(np.inf))
    best_edges = to_float64(splat(0.0))
    first_row = kind * bins.costs.shape[1]
    for edge in range(1, bin_count):
        bins_on_right = bin_count - edge
        costs = load(bins.side_costs, edge) + swap_halves(load(bins.side_costs, bins_on_right))
        if kind == SPATIAL_SPLIT:
            counts = load(bins.side_counts, edge) + swap_halves(load(bins.side_counts, bins_on_right))
            costs = blend(less_equal(counts, max_references), costs, np.nan)
        best_edges = blend(less_than(costs, best_costs), edge, best_edges)
        best_costs = minimum(costs, best_costs)
        store(bins.costs, first_row + edge, costs)
        store(bins.positions, first_row + edge, low + bin_widths * edge)

    best = BvhSplit(OBJECT_SPLIT, 0, 0, np.inf, np.inf)
    best_positions = low + bin_widths * best_edges
    for axis in range(3):
        if best_costs[axis] < best.cost:
            best = BvhSplit(kind, axis, int(best_edges[axis]), best_positions[axis], best_costs[axis])
    return best


@inline
def _sweep_from_both_ends(bins: Bins, bin_count: int) -> None:
    """Grow a side from each end of each axis, a bin at a time, and note the six sides' counts and costs."""
    left_x = empty_bin()
    left_y = empty_bin()
    left_z = empty_bin()
    right_x = empty_bin()
    right_y = empty_bin()
    right_z = empty_bin()
    for taken in range(1, bin_count):
        left_bin = taken - 1
        left_x = merged(left_x, load(bins.contents, bin_row(0, left_bin)), ENTRIES)
        left_y = merged(left_y, load(bins.contents, bin_row(1, left_bin)), ENTRIES)
        left_z = merged(left_z, load(bins.contents, bin_row(2, left_bin)), ENTRIES)

        right_bin = bin_count - taken
        right_x = merged(right_x, load(bins.contents, bin_row(0, right_bin)), EXITS)
        right_y = merged(right_y, load(bins.contents, bin_row(1, right_bin)), EXITS)
        right_z = merged(right_z, load(bins.contents, bin_row(2, right_bin)), EXITS)

        on_x = _sizes_and_counts(left_x, right_x)
        on_y = _sizes_and_counts(left_y, right_y)
        on_z = _sizes_and_counts(left_z, right_z)
        width, height, depth, counts = transposed(on_x, on_y, on_z, on_z)
        store(bins.side_counts, taken, to_float64(counts))
        store(bins.side_costs, taken, half_areas(width, height, depth) * to_float64(counts))


@inline
def _sizes_and_counts(left: Lanes, right: Lanes) -> Lanes:
    """A half for each side: its three sizes and its count. The sizes are negated, which does not change an area."""
    return first_halves(left, right) + second_halves(left, right)
