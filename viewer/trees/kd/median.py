"""The ways to choose a plane without the surface area heuristic."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline
from viewer.base.simd import Lanes, blend, less_than, load, magnitude, splat, store
from viewer.trees.geometry.aabb import HIGH, centre, highs, lows, median_centre, positions_of, sides
from viewer.trees.kd.sah import Choice, Scratch


@helper
def median_plane(boxes: Array, start: int, count: int, cell: Lanes, depth: int, keys: Array) -> Choice:
    """Through the median centre, on each axis in turn. An axis on which many boxes would be cut is passed over."""
    for turn in range(3):
        axis = (depth + turn) % 3
        position = median_centre(boxes, start, start + count, axis, keys)
        if cell[axis] < position < -cell[HIGH + axis] and _cuts(boxes, start, count, axis, position) < 0.4 * count:
            return Choice(axis, np.float64(position), 0)
    return Choice(-1, 0.0, 0)


@inline
def middle_plane(cell: Lanes, depth: int) -> Choice:
    """Three of these in a row make an octree's node."""
    return Choice(depth % 3, np.float64(centre(cell)[depth % 3]), 0)


@helper
def nearest_edge(boxes: Array, start: int, count: int, cell: Lanes, scratch: Scratch) -> Choice:
    """Each axis offers the box edge nearest the cell's centre. One that cuts no box wins, and then the nearer.

    So the cost is the distance from the centre as a share of the cell, plus one for cutting.
    """
    nearest, least = splat(0.0), splat(np.inf)
    for row in range(start, start + count):
        edges = positions_of(load(boxes, row))
        distances = magnitude(edges - lows(centre(cell)))
        tied = ~less_than(least, distances) & less_than(edges, nearest)
        better = less_than(lows(cell), edges) & less_than(edges, highs(cell)) & (less_than(distances, least) | tied)
        nearest, least = blend(better, edges, nearest), blend(better, distances, least)
    store(scratch.costs, 0, np.inf)
    best, best_cost = Choice(-1, 0.0, 1), np.inf
    for axis in range(3):
        other = HIGH + axis
        lane = other if (least[other], nearest[other]) < (least[axis], nearest[axis]) else axis
        distance, position = least[lane], nearest[lane]
        # A flat cell's side can be minus zero, which would make an axis with no edge infinitely cheap.
        cost = distance / abs(sides(cell)[axis]) + (_cuts(boxes, start, count, axis, position) > 0)
        scratch.positions[0, axis], scratch.costs[0, axis] = position, cost
        if cost < best_cost:
            best, best_cost = Choice(axis, np.float64(position), 1), cost
    return best


@inline
def _cuts(boxes: Array, start: int, count: int, axis: int, position: float) -> int:
    total = 0
    for row in range(start, start + count):
        box = load(boxes, row)
        total += (box[axis] < position) & (position < -box[HIGH + axis])
    return total
