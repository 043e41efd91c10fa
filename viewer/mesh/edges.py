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
    return Edges(*_match_sides(indices, np.maximum(indices, ends), *group_by(np.minimum(indices, ends), vertex_count)))


def find_fans(indices: Array, sides: Array, partners: Array) -> Array:
    """For each corner, the lowest one that it reaches by going round its vertex across pairs of sides."""
    return _fans(indices, sides.astype(np.int32, copy=False), partners)


@kernel
def _match_sides(indices: Array, upper: Array, sides: Array, starts: Array) -> tuple[Array, Array, Array, Array]:
    """The sides come grouped by their lower vertex, so within a group the upper vertex alone names the edge."""
    of_side, opposite = np.empty_like(sides), np.full(len(sides), -1, np.int32)
    first, uses = np.empty_like(sides), np.zeros(len(sides), np.int32)
    edge_to, count = np.full(len(starts), -1, np.int32), 0
    for lower in range(len(starts) - 1):
        earlier = count
        for place in range(starts[lower], starts[lower + 1]):
            side = sides[place]
            if edge_to[upper[side]] < earlier:
                edge_to[upper[side]], first[count] = count, side
                count += 1
            edge = of_side[side] = edge_to[upper[side]]
            uses[edge] += 1
            other = first[edge]
            if uses[edge] == 2 and indices[side] != indices[other]:
                opposite[side], opposite[other] = other, side
            elif uses[edge] == 3 and opposite[other] >= 0:
                opposite[opposite[other]] = -1
                opposite[other] = -1
    return of_side, first[:count].copy(), uses[:count].copy(), opposite


@kernel
def _fans(indices: Array, sides: Array, partners: Array) -> Array:
    leaders = np.arange(len(indices), dtype=np.int32)
    for pair in range(len(sides)):
        side, start, end = sides[pair], int(partners[pair]), next_corner(partners[pair])
        if indices[side] != indices[start]:
            start, end = end, start
        _join(leaders, side, start)
        _join(leaders, next_corner(side), end)
    _flatten(leaders)
    return leaders


@kernel
def connected(count: int, ones: Array, others: Array) -> Array:
    """For each of some things that are linked in pairs, the lowest one that it is connected to. This is union-find."""
    leaders = np.arange(count, dtype=np.int32)
    for pair in range(len(ones)):
        _join(leaders, ones[pair], others[pair])
    _flatten(leaders)
    return leaders


@inline
def _join(leaders: Array, one: int, other: int) -> None:
    one, other = _leader(leaders, one), _leader(leaders, other)
    leaders[max(one, other)] = min(one, other)


@inline
def _leader(leaders: Array, member: int) -> int:
    while leaders[member] != member:
        leaders[member] = leaders[leaders[member]]
        member = leaders[member]
    return member


@inline
def _flatten(leaders: Array) -> None:
    for member in range(len(leaders)):  # a leader is never higher than its member, so it is already final
        leaders[member] = leaders[leaders[member]]
