"""Chooses a kd-tree's plane by the surface area heuristic (SAH).

After MacDonald and Booth, "Heuristics for Ray Tracing Using Space Subdivision" (1990), and Wald and Havran, "On
building fast kd-Trees for Ray Tracing, and on doing that in O(N log N)" (2006).

If a triangle test costs 1, a leaf of n triangles costs n, and splitting its cell is expected to cost

    node_cost + (area(cell below) * n_below + area(cell above) * n_above) / area(cell),

where a triangle that straddles the plane counts on both sides. In a cell with few triangles, every face of their boxes
is a candidate plane. In one with more, the candidates are the edges of equal bins.

The candidates are evaluated a row of SIMD lanes at a time. Each half of a row holds one on each of the three axes.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    blend,
    exceeds,
    half_maxima,
    less_equal,
    less_than,
    load,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store,
    swap_halves,
)
from viewer.trees.geometry.aabb import HIGH, LOW_HALF, both_corners, empty_aabb, extent, high_corner, low_corner

#: The axis of a KdSplit that leaves its cell as a leaf.
NO_AXIS = -1


class KdSplit(NamedTuple):
    axis: int
    position: float
    candidate_rows: int  # how many rows of Candidates were filled in choosing it


class Candidates(NamedTuple):
    """Scratch space for the candidate planes of one cell at a time, as rows of lanes."""

    positions: Array
    costs: Array  # infinite or NaN for a candidate that is not valid
    counts_below: Array
    counts_above: Array
    work: Array


@helper
def new_candidates(bin_count: int) -> Candidates:
    rows = np.empty((6, bin_count + 2, WIDTH), np.float32)
    return Candidates(rows[0], rows[1], rows[2], rows[3], work=rows[4:].reshape(-1, WIDTH))


@inline
def find_sah_split(
    boxes: Array,
    start: int,
    count: int,
    cell: Lanes,
    bin_count: int,
    node_cost: float,
    epsilon: float,
    candidates: Candidates,
) -> KdSplit:
    """The cheapest plane through a cell, if it is cheaper than a leaf."""
    if count <= bin_count:
        rows = _count_at_box_faces(boxes, start, count, epsilon, candidates)
    else:
        rows = _count_at_bin_edges(boxes, start, count, epsilon, bin_count, candidates)
    leaf_cost = np.float32(count)
    best_cost = _evaluate_costs(candidates, rows, cell, node_cost, float(leaf_cost))
    if best_cost < leaf_cost:
        for row in range(rows):
            cheapest_lanes = less_equal(load(candidates.costs, row), best_cost)
            if cheapest_lanes:
                lane = lowest_bit(cheapest_lanes)
                return KdSplit(lane % HIGH, np.float64(candidates.positions[row, lane]), rows)
    return KdSplit(NO_AXIS, 0.0, rows)


@inline
def _evaluate_costs(candidates: Candidates, rows: int, cell: Lanes, node_cost: float, leaf_cost: float) -> float:
    """Fill in the cost of each candidate, and return the least of them and the leaf's.

    A child's half area is linear in its length along the split axis. For a split on x, it is y * z + (y + z) * length:
    the area of the cross-section, plus half of its perimeter times the length.
    """
    scale = 1 / half_maxima(extent(cell))[0]  # makes the longest side 1, so that no area overflows
    size = extent(cell) * scale
    half_area = size[0] * (size[1] + size[2]) + size[1] * size[2]
    half_perimeter = (size[0] + size[1] + size[2]) - size
    cross_section = half_area - size * half_perimeter
    base_probability = cross_section / half_area
    probability_per_length = half_perimeter * (scale / half_area)

    low = low_corner(cell)
    high = high_corner(cell)
    least = splat(leaf_cost)
    for row in range(rows):
        position = load(candidates.positions, row)
        probability_below = base_probability + probability_per_length * (position - low)
        probability_above = base_probability + probability_per_length * (high - position)
        cost_below = probability_below * load(candidates.counts_below, row)
        cost_above = probability_above * load(candidates.counts_above, row)
        inside_cell = less_than(low, position) & less_than(position, high)
        cost = blend(inside_cell, cost_below + cost_above + node_cost, np.inf)
        store(candidates.costs, row, cost)
        least = minimum(cost, least)
    negated_least = half_maxima(least * -1.0)
    return -max(negated_least[0], negated_least[HIGH])


@inline
def _count_at_box_faces(boxes: Array, start: int, count: int, epsilon: float, candidates: Candidates) -> int:
    """Make the six faces of each box a row of candidates, and count the boxes on their sides. Returns the rows used.

    The boxes are few, so every pair is compared and nothing is sorted.
    """
    corners = candidates.work
    for row in range(count):
        box = load(boxes, start + row)
        store(corners, 2 * row, low_corner(box))
        store(corners, 2 * row + 1, high_corner(box))
    for row in range(count):
        position = both_corners(_thickened(load(boxes, start + row), epsilon))
        above = splat(0.0)
        straddling = splat(0.0)
        for other in range(count):
            starts_below = exceeds(position, load(corners, 2 * other))  # 1 or 0 in each lane
            ends_above = exceeds(load(corners, 2 * other + 1), position)
            above = above + ends_above
            straddling = straddling + ends_above * starts_below
        store(candidates.positions, row, position)
        store(candidates.counts_below, row, count - above + straddling)
        store(candidates.counts_above, row, above)
    return count


@inline
def _count_at_bin_edges(
    boxes: Array, start: int, count: int, epsilon: float, bin_count: int, candidates: Candidates
) -> int:
    """Make each edge of the bins a row of candidates, and count the boxes on their sides. Returns the rows used.

    The bins span only the occupied part of the cell, so their outermost edges are the planes that cut off empty space.
    """
    occupied = empty_aabb()
    for row in range(start, start + count):
        occupied = minimum(occupied, load(boxes, row))
    occupied = _thickened(occupied, epsilon)

    # Row k + 1 of the histogram is bin k. Its low lanes count the boxes that start in that bin. Its high lanes count
    # those that end in it, and number the bins from the high end, because a box's high corner is negated.
    histogram = candidates.work
    for row in range(bin_count + 1):
        store(histogram, row, 0.0)
    bins_per_unit = splat(bin_count) / (extent(occupied) + 1e-35)  # the tiny term avoids dividing by zero
    for row in range(start, start + count):
        bins_from_wall = (load(boxes, row) - occupied) * bins_per_unit
        histogram_rows = minimum(maximum(bins_from_wall, 0.0), bin_count - 1) + 1.0
        for axis in range(3):
            histogram[unsigned(int(histogram_rows[axis])), axis] += np.float32(1)
            histogram[unsigned(int(histogram_rows[HIGH + axis])), HIGH + axis] += np.float32(1)

    # After a prefix sum, row k counts the boxes that start in the lowest k bins, and that end in the highest k.
    for row in range(bin_count):
        store(histogram, row + 1, load(histogram, row) + load(histogram, row + 1))
    for edge in range(bin_count + 1):
        position = occupied + extent(occupied) * (edge / bin_count) if edge < bin_count else high_corner(occupied)
        store(candidates.positions, edge, blend(LOW_HALF, position, np.nan))  # the high half is not used
        store(candidates.counts_below, edge, load(histogram, edge))
        store(candidates.counts_above, edge, swap_halves(load(histogram, bin_count - edge)))
    return bin_count + 1


@inline
def _thickened(box: Lanes, epsilon: float) -> Lanes:
    """The box, widened along any axis on which it is flat, so that the space on both of its sides can be cut off."""
    flat_lanes = less_equal(extent(box), 0.0)
    return blend(flat_lanes, box - epsilon, box)
