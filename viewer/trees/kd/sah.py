"""The surface area heuristic for planes. A row of lanes holds candidates on all three axes, once in each half.

A few boxes are weighed exactly, at each of their edges, and more at the edges of bins.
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
from viewer.trees.geometry.aabb import HIGH, LOW_HALF, empty_aabb, highs, lows, positions_of, sides


class Scratch(NamedTuple):
    """Rows of lanes."""

    positions: Array  # the candidates that were last weighed
    costs: Array  # theirs; infinite or NaN for one that is not allowed
    under: Array  # how many boxes each has below it
    over: Array
    work: Array


class Choice(NamedTuple):
    axis: int  # or -1 for a leaf
    position: float
    rows: int  # of candidates


@helper
def new_scratch(bins: int) -> Scratch:
    rows = np.empty((6, bins + 2, WIDTH), np.float32)
    return Scratch(rows[0], rows[1], rows[2], rows[3], rows[4:].reshape(-1, WIDTH))


@inline
def cheapest_plane(
    boxes: Array, start: int, count: int, cell: Lanes, bins: int, node_cost: float, thin: float, scratch: Scratch
) -> Choice:
    if count <= bins:
        rows = _count_at_edges(boxes, start, count, thin, scratch)
    else:
        rows = _count_in_bins(boxes, start, count, thin, bins, scratch)
    per_length = 1 / half_maxima(sides(cell))[0]  # so that no area overflows
    size, low, high = sides(cell) * per_length, lows(cell), highs(cell)
    area = size[0] * (size[1] + size[2]) + size[1] * size[2]
    girth = (size[0] + size[1] + size[2]) - size
    cap, per_length_girth, least = (area - size * girth) / area, girth * (per_length / area), splat(count)
    for row in range(rows):
        position = load(scratch.positions, row)
        under = (cap + per_length_girth * (position - low)) * load(scratch.under, row)
        over = (cap + per_length_girth * (high - position)) * load(scratch.over, row)
        cost = blend(less_than(low, position) & less_than(position, high), under + over + node_cost, np.inf)
        store(scratch.costs, row, cost)
        least = minimum(cost, least)
    minus_least = half_maxima(least * -1.0)
    best = -max(minus_least[0], minus_least[HIGH])
    for row in range(rows if best < np.float32(count) else 0):
        cheapest = less_equal(load(scratch.costs, row), best)
        if cheapest:
            return Choice(lowest_bit(cheapest) % HIGH, np.float64(scratch.positions[row, lowest_bit(cheapest)]), rows)
    return Choice(-1, 0.0, rows)


@inline
def _thickened(box: Lanes, thin: float) -> Lanes:
    """So that the space on both sides of a flat box can be cut off."""
    return blend(less_equal(sides(box), 0.0), box - thin, box)


@inline
def _count_at_edges(boxes: Array, start: int, count: int, thin: float, scratch: Scratch) -> int:
    for row in range(count):
        store(scratch.work, 2 * row, lows(load(boxes, start + row)))
        store(scratch.work, 2 * row + 1, highs(load(boxes, start + row)))
    for row in range(count):
        position, over, across = positions_of(_thickened(load(boxes, start + row), thin)), splat(0.0), splat(0.0)
        for other in range(count):
            reaches_over = exceeds(load(scratch.work, 2 * other + 1), position)
            over, across = over + reaches_over, across + reaches_over * exceeds(position, load(scratch.work, 2 * other))
        store(scratch.positions, row, position)
        store(scratch.under, row, count - over + across)
        store(scratch.over, row, over)
    return count


@inline
def _count_in_bins(boxes: Array, start: int, count: int, thin: float, bins: int, scratch: Scratch) -> int:
    """Bins span the occupied part of the cell. The high lanes count where boxes end, and from the high end."""
    occupied, tallies = empty_aabb(), scratch.work
    for row in range(start, start + count):
        occupied = minimum(occupied, load(boxes, row))
    occupied = _thickened(occupied, thin)
    for number in range(bins + 1):
        store(tallies, number, 0.0)
    scale = splat(bins) / (sides(occupied) + 1e-35)
    for row in range(start, start + count):
        place = minimum(maximum((load(boxes, row) - occupied) * scale, 0.0), bins - 1) + 1.0
        for axis in range(3):
            tallies[unsigned(int(place[axis])), axis] += np.float32(1)
            tallies[unsigned(int(place[HIGH + axis])), HIGH + axis] += np.float32(1)
    for edge in range(bins):
        store(tallies, edge + 1, load(tallies, edge) + load(tallies, edge + 1))
    for edge in range(bins + 1):
        position = occupied + sides(occupied) * (edge / bins) if edge < bins else highs(occupied)
        store(scratch.positions, edge, blend(LOW_HALF, position, np.nan))
        store(scratch.under, edge, load(tallies, edge))
        store(scratch.over, edge, swap_halves(load(tallies, bins - edge)))
    return bins + 1
