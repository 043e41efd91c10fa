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
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import WIDTH, Lanes, load, minimum, splat, store
from viewer.trees.geometry.aabb import centroid, empty_aabb, extent, half_area

#: The kinds of split. An object split sends each triangle whole to one side; a spatial split (see `sbvh`) cuts them.
OBJECT_SPLIT = 0
SPATIAL_SPLIT = 1


class BvhSplit(NamedTuple):
    kind: int
    axis: int
    edge: int  # between the bins, or 0 if the split is not at one
    position: float
    cost: float  # half_area(left) * n_left + half_area(right) * n_right; infinite if no split was found


class Bins(NamedTuple):
    """Scratch space for one node at a time. Bin k of an axis is the row `axis * bin_count + k`."""

    bounds: Array  # the box round what each bin holds
    entries: Array  # how many triangles begin in each bin
    exits: Array  # how many end in it. Only spatial splits need this, since only there can a triangle span bins
    right_costs: Array  # for each edge of the axis being swept, the right side's term of the cost
    #: The candidates last tried, for the debugger's plot of cost against position. Both have a row for each curve of
    #: that plot, which is `3 * kind + axis`, and a column for each edge.
    positions: Array
    costs: Array  # NaN where there was no valid candidate


@helper
def new_bins(bin_count: int) -> Bins:
    bounds = np.empty((3 * bin_count, WIDTH), np.float32)
    entries = np.empty(3 * bin_count, np.int32)
    exits = np.empty(3 * bin_count, np.int32)
    right_costs = np.empty(bin_count)
    positions = np.empty((2 * 3, bin_count))
    costs = np.empty((2 * 3, bin_count))
    for curve in range(len(costs)):
        for edge in range(bin_count):
            costs[curve, edge] = np.nan
    return Bins(bounds, entries, exits, right_costs, positions, costs)


@inline
def find_object_split(
    boxes: Array, start: int, end: int, centroid_bounds: Lanes, bins: Bins, bin_count: int
) -> BvhSplit:
    """The cheapest split that sends each triangle to the side of its centroid. All three axes are binned at once."""
    clear_bins(bins, bin_count)
    bins_per_unit = splat(bin_count) / (extent(centroid_bounds) + 1e-35)  # the tiny term avoids dividing by zero
    for row in range(start, end):
        box = load(boxes, row)
        offset = centroid(box) - centroid_bounds  # the first three lanes are measured from the low corner
        bin_on_axis = minimum(offset * bins_per_unit, bin_count - 1)
        for axis in range(3):
            bin_row = unsigned(axis * bin_count + int(bin_on_axis[axis]))
            extend_bin(bins, bin_row, box)
            bins.entries[bin_row] += 1
    exits = bins.entries  # each triangle ends in the bin where it begins
    return sweep_bins(bins, exits, bin_count, centroid_bounds, OBJECT_SPLIT, end - start)


@inline
def sweep_bins(
    bins: Bins, exits: Array, bin_count: int, binned_bounds: Lanes, kind: int, max_references: int
) -> BvhSplit:
    """The cheapest edge of bins that have been filled, and that divide `binned_bounds` evenly.

    An edge is passed over if its two sides together would have more than `max_references` triangles. So is one with
    an empty side: that side's cost is an infinite area times zero, which is NaN and never compares as cheaper.
    """
    best = BvhSplit(OBJECT_SPLIT, 0, 0, np.inf, np.inf)
    bin_widths = extent(binned_bounds) / bin_count
    for axis in range(3):
        first_bin = axis * bin_count
        curve = unsigned(3 * kind + axis)
        low = binned_bounds[axis]
        bin_width = bin_widths[axis]

        # Sweep from the right, and note the cost of all that lies to the right of each edge.
        right_bounds = empty_aabb()
        right_count = 0
        for edge in range(bin_count - 1, 0, -1):
            right_bounds = minimum(right_bounds, load(bins.bounds, first_bin + edge))
            right_count += exits[unsigned(first_bin + edge)]
            bins.right_costs[unsigned(edge)] = half_area(right_bounds) * right_count

        # Sweep from the left, and add the cost of all that lies to the left.
        left_bounds = empty_aabb()
        left_count = 0
        for edge in range(1, bin_count):
            left_bounds = minimum(left_bounds, load(bins.bounds, first_bin + edge - 1))
            left_count += bins.entries[unsigned(first_bin + edge - 1)]
            cost = half_area(left_bounds) * left_count + bins.right_costs[unsigned(edge)]
            if left_count + right_count > max_references:
                cost = np.nan
            right_count -= exits[unsigned(first_bin + edge)]  # it becomes the count to the right of the next edge

            position = low + bin_width * edge
            bins.positions[curve, unsigned(edge)] = position
            bins.costs[curve, unsigned(edge)] = cost
            if cost < best.cost:
                best = BvhSplit(kind, axis, edge, position, cost)
    return best


@inline
def clear_bins(bins: Bins, bin_count: int) -> None:
    for bin_row in range(3 * bin_count):
        store(bins.bounds, bin_row, empty_aabb())
        bins.entries[bin_row] = 0


@inline
def extend_bin(bins: Bins, bin_row: int, box: Lanes) -> None:
    union = minimum(load(bins.bounds, bin_row), box)
    # Without the addition LLVM makes this a masked store, which takes AMD processors half of the whole build.
    store(bins.bounds, bin_row, union + 0.0)
