"""The surface area heuristic, weighed at the edges of bins.

After Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007).
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, unsigned
from viewer.base.simd import WIDTH, Lanes, load, minimum, splat, store
from viewer.trees.geometry.aabb import centre, empty_aabb, half_area, sides

#: The curves of cost: one for sorting whole triangles on each axis, then one for cutting them.
CURVES = ("x", "y", "z", "spatial x", "spatial y", "spatial z")
SPATIAL = 3


class Bins(NamedTuple):
    """Scratch space. The bins of the three axes lie end to end."""

    boxes: Array
    entering: Array  # how many triangles begin in each
    leaving: Array  # and end there, where they are cut
    cost_above: Array
    positions: Array  # (curve, edge), as last weighed
    costs: Array


class Choice(NamedTuple):
    curve: int
    edge: int
    position: float
    cost: float  # half the area times the triangles, summed over the two sides


@helper
def new_bins(count: int) -> Bins:
    boxes, costs = np.empty((3 * count, WIDTH), np.float32), np.empty((len(CURVES), count))
    for curve in range(len(CURVES)):
        for edge in range(count):
            costs[curve, edge] = np.nan
    entering, leaving = np.empty(3 * count, np.int32), np.empty(3 * count, np.int32)
    return Bins(boxes, entering, leaving, np.empty(count), np.empty((len(CURVES), count)), costs)


@inline
def clear_bins(bins: Bins, count: int) -> None:
    for number in range(3 * count):
        store(bins.boxes, number, empty_aabb())
        bins.entering[number] = 0


@inline
def add_to_bin(bins: Bins, number: int, box: Lanes) -> None:
    # Without the addition LLVM makes this a masked store, which takes AMD processors half of the whole build.
    store(bins.boxes, number, minimum(load(bins.boxes, number), box) + 0.0)


@inline
def best_sorting(boxes: Array, start: int, end: int, spread: Lanes, bins: Bins, count: int) -> Choice:
    """Each triangle goes whole to the side of its centre. `spread` is the box round the centres."""
    clear_bins(bins, count)
    scale = splat(count) / (sides(spread) + 1e-35)
    for row in range(start, end):
        box = load(boxes, row)
        place = minimum((centre(box) - spread) * scale, count - 1)
        for axis in range(3):
            number = unsigned(axis * count + int(place[axis]))
            add_to_bin(bins, number, box)
            bins.entering[number] += 1
    return cheapest_edge(bins, bins.entering, count, spread, 0, end - start)


@inline
def cheapest_edge(bins: Bins, leaving: Array, count: int, span: Lanes, first_curve: int, room: int) -> Choice:
    """Sweep from each end. The two sides together may have no more triangles than there is `room` for."""
    best, widths = Choice(0, 0, np.inf, np.inf), sides(span) / count
    for axis in range(3):
        base, union, above = axis * count, empty_aabb(), 0
        for edge in range(count - 1, 0, -1):
            union, above = minimum(union, load(bins.boxes, base + edge)), above + leaving[unsigned(base + edge)]
            bins.cost_above[unsigned(edge)] = half_area(union) * above  # not a number while that side is empty
        union, below, curve, low, width = empty_aabb(), 0, first_curve + axis, span[axis], widths[axis]
        for edge in range(1, count):
            union = minimum(union, load(bins.boxes, base + edge - 1))
            below += bins.entering[unsigned(base + edge - 1)]
            cost = half_area(union) * below + bins.cost_above[unsigned(edge)] if below + above <= room else np.nan
            position, above = low + width * edge, above - leaving[unsigned(base + edge)]
            bins.positions[unsigned(curve), unsigned(edge)], bins.costs[unsigned(curve), unsigned(edge)] = (
                position,
                cost,
            )
            if cost < best.cost:
                best = Choice(curve, edge, position, cost)
    return best
