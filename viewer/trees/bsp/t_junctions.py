"""The points where cuts end on other polygons' edges.

An edge that passes such a point without a vertex of its own there is rasterised a little differently from the two
edges on its other side, and pixels fall through the crack. So every edge takes in the points that lie along it.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.tables import group_by, scramble
from viewer.trees.bsp.fragments import Fragments, corner_of
from viewer.trees.geometry.polygons import dot, minus, point_of
from viewer.trees.trace.intersect import Vector

_VACANT = np.iinfo(np.int64).min


class Seams(NamedTuple):
    """A hash table of lines. The one in slot s has the corners `points[starts[s] : starts[s + 1]]`, in order."""

    lines: Array
    starts: Array
    points: Array


@kernel
def find_seams(fragments: Fragments, triangles: Array) -> Seams:
    polygons, corners = fragments
    lines, made_by_cuts, count = np.empty(len(corners), np.int64), np.empty(len(corners), np.int32), 0
    for polygon in polygons:
        # Where a cut ends on a line, one of the two pieces leaves that point along the line. That one files it.
        for at in range(polygon["first"], polygon["first"] + polygon["count"]):
            if original_corner(triangles, polygon["source"], point_of(corners[at])) < 0:
                lines[count], made_by_cuts[count], count = corners[at]["line"], at, count + 1
    size = 16
    while size <= count:
        size *= 2
    table, slots = np.full(size, _VACANT), np.empty(count, np.int32)
    for entry in range(count):
        slots[entry] = _slot_of(table, lines[entry])
        table[slots[entry]] = lines[entry]
    points, starts = group_by(slots, size)
    for entry in range(count):
        points[entry] = made_by_cuts[points[entry]]
    for slot in range(size):
        if starts[slot + 1] - starts[slot] > 1:
            _sort_along_line(points, starts[slot], starts[slot + 1], corners)
    return Seams(table, starts, points)


@inline
def original_corner(triangles: Array, triangle: int, point: Vector) -> int:
    """Which of a triangle's own corners the point is, or -1."""
    for k in range(3):
        if point == corner_of(triangles, triangle, k):
            return k
    return -1


@inline
def points_between(seams: Seams, corners: Array, line: int, start: Vector, end: Vector) -> range:
    """The places in `seams.points` that lie along an edge, from its start to its end."""
    slot = _slot_of(seams.lines, line)
    if seams.lines[slot] == _VACANT:
        return range(0, 0, 1)
    low, high = seams.starts[slot], seams.starts[slot + 1]
    first = _first_from(seams.points, low, high, corners, min(_rank(start), _rank(end)))
    last = _first_from(seams.points, first, high, corners, max(_rank(start), _rank(end)))
    return range(first, last, 1) if _rank(start) < _rank(end) else range(last - 1, first - 1, -1)


@inline
def apart(one: Vector, other: Vector, slack: float) -> bool:
    gap = minus(one, other)
    return dot(gap, gap) > slack * slack


@inline
def _rank(point: Vector) -> float:
    """Orders points along any line. No modelled edge is exactly square to this direction."""
    return dot(point, (0.5772156649015329, 0.6931471805599453, 0.4342944819032518))


@inline
def _slot_of(table: Array, line: int) -> int:
    slot = scramble(line) & (len(table) - 1)
    while table[slot] != line and table[slot] != _VACANT:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def _first_from(points: Array, low: int, high: int, corners: Array, rank: float) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _rank(point_of(corners[points[middle]])) < rank else (low, middle)
    return low


@inline
def _sort_along_line(points: Array, start: int, end: int, corners: Array) -> None:
    """Shell's sort: nearly all runs are a few points long, and it needs no memory."""
    gap = (end - start) // 3 + 1
    while gap:
        for place in range(start + gap, end):
            point, rank = points[place], _rank(point_of(corners[points[place]]))
            while place >= start + gap and _rank(point_of(corners[points[place - gap]])) > rank:
                points[place], place = points[place - gap], place - gap
            points[place] = point
        gap = 1 if gap == 2 else gap // 3
