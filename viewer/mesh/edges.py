"""Which triangles share an edge, found in linear time.

A *corner* is a place in the flat indices, `3 * face + slot`. It also names the side that runs to the next corner.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import group_by


class Edges(NamedTuple):
    of_side: Array  # the edge along each side
    first: Array  # for each edge, the lowest side on it
    uses: Array  # for each edge, how many sides are on it
    opposite: Array  # for each side, the one that runs the other way if there are just those two; or -1


@inline
def next_corner(corner: int) -> int:
    return corner - 2 if corner % 3 == 2 else corner + 1


@inline
def previous_corner(corner: int) -> int:
    return corner + 2 if corner % 3 == 0 else corner - 1


def at_next_corner(values: Array) -> Array:
    """Given a value for each corner, the value at the end of each side."""
    return np.roll(values.reshape(-1, 3), -1, axis=1).ravel()


def find_edges(indices: Array, vertex_count: int) -> Edges:
    ends = at_next_corner(indices)
    lower = np.minimum(indices, ends)
    upper = np.maximum(indices, ends)
    sides, starts = group_by(lower, vertex_count)
    return Edges(*_match_sides(indices, upper, sides, starts))


def find_fans(indices: Array, sides: Array, partners: Array) -> Array:
    """For each corner, the lowest one that it reaches by going round its vertex across pairs of sides."""
    return _fans(indices, sides.astype(np.int32, copy=False), partners)


@kernel
def _match_sides(indices: Array, upper: Array, sides: Array, starts: Array) -> tuple[Array, Array, Array, Array]:
    """The sides come grouped by their lower vertex, so within a group the upper vertex alone names the edge."""
    of_side = np.empty_like(sides)
    opposite = np.full(len(sides), -1, np.int32)
    first = np.empty_like(sides)
    uses = np.zeros(len(sides), np.int32)
    edge_to = np.full(len(starts), -1, np.int32)  # for each upper vertex, the latest edge that ends there
    count = 0
    for lower in range(len(starts) - 1):
        group_first_edge = count
        for place in range(starts[lower], starts[lower + 1]):
            side = sides[place]
            if edge_to[upper[side]] < group_first_edge:  # left over from an earlier group, so this edge is new
                edge_to[upper[side]] = count
                first[count] = side
                count += 1
            edge = edge_to[upper[side]]
            of_side[side] = edge
            uses[edge] += 1

            other = first[edge]
            if uses[edge] == 2 and indices[side] != indices[other]:
                opposite[side] = other
                opposite[other] = side
            elif uses[edge] == 3 and opposite[other] >= 0:  # a third side parts the pair
                opposite[opposite[other]] = -1
                opposite[other] = -1
    return of_side, first[:count].copy(), uses[:count].copy(), opposite


@kernel
def _fans(indices: Array, sides: Array, partners: Array) -> Array:
    parents = np.arange(len(indices), dtype=np.int32)
    for pair in range(len(sides)):
        side = sides[pair]
        start = int(partners[pair])
        end = next_corner(partners[pair])
        if indices[side] != indices[start]:  # the partner runs the other way
            start, end = end, start
        _union(parents, side, start)
        _union(parents, next_corner(side), end)
    _flatten(parents)
    return parents


@kernel
def connected(count: int, ones: Array, others: Array) -> Array:
    """For each of some things that are linked in pairs, the lowest one that it is connected to. This is union-find."""
    parents = np.arange(count, dtype=np.int32)
    for pair in range(len(ones)):
        _union(parents, ones[pair], others[pair])
    _flatten(parents)
    return parents


@inline
def _union(parents: Array, one: int, other: int) -> None:
    one = _find(parents, one)
    other = _find(parents, other)
    parents[max(one, other)] = min(one, other)


@inline
def _find(parents: Array, member: int) -> int:
    """The root of a member's set, found with path halving."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@inline
def _flatten(parents: Array) -> None:
    for member in range(len(parents)):  # a parent is never higher than its child, so it is already final
        parents[member] = parents[parents[member]]
