"""Finding T-junctions: the points where a cut ends on another polygon's edge.

An edge that passes such a point without a vertex of its own there is rasterised a little differently from the two
edges on its other side, and pixels fall through the crack. So `triangulate` gives every edge the points that lie along
it. They are looked up by the name of the edge's line (see `Fragments`), with no search in space.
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


class TJunctions(NamedTuple):
    """An open-addressed hash table from a line's name to the corners that cuts made on it.

    The line in slot s has the corners `points[starts[s] : starts[s + 1]]`, sorted along it.
    """

    lines: Array
    starts: Array
    points: Array


@kernel
def find_t_junctions(fragments: Fragments, triangles: Array) -> TJunctions:
    polygons, corners = fragments

    # List the corners that cuts made. Where a cut ends on a line, one of the two pieces leaves that point along the
    # line, so it is enough to list each corner under the line of the edge that leaves it.
    lines = np.empty(len(corners), np.int64)
    made_by_cuts = np.empty(len(corners), np.int32)
    count = 0
    for polygon in polygons:
        for corner in range(polygon["first"], polygon["first"] + polygon["count"]):
            if original_corner(triangles, polygon["source"], point_of(corners[corner])) < 0:
                lines[count] = corners[corner]["line"]
                made_by_cuts[count] = corner
                count += 1

    # Give each line a slot in the table.
    size = 16
    while size <= count:
        size *= 2
    table = np.full(size, _VACANT)
    slots = np.empty(count, np.int32)
    for entry in range(count):
        slots[entry] = _slot_of(table, lines[entry])
        table[slots[entry]] = lines[entry]

    # Group the corners by slot, and sort each group along its line.
    points, starts = group_by(slots, size)
    for entry in range(count):
        points[entry] = made_by_cuts[points[entry]]
    for slot in range(size):
        if starts[slot + 1] - starts[slot] > 1:
            _sort_along_line(points, starts[slot], starts[slot + 1], corners)
    return TJunctions(table, starts, points)


@inline
def original_corner(triangles: Array, triangle: int, point: Vector) -> int:
    """Which of a triangle's own corners the point is, or -1."""
    for k in range(3):
        if point == corner_of(triangles, triangle, k):
            return k
    return -1


@inline
def points_between(junctions: TJunctions, corners: Array, line: int, start: Vector, end: Vector) -> range:
    """The places in `junctions.points` that lie along an edge, from its start to its end."""
    slot = _slot_of(junctions.lines, line)
    if junctions.lines[slot] == _VACANT:
        return range(0, 0, 1)
    low = junctions.starts[slot]
    high = junctions.starts[slot + 1]
    start_key = _sort_key(start)
    end_key = _sort_key(end)
    first = _lower_bound(junctions.points, low, high, corners, min(start_key, end_key))
    last = _lower_bound(junctions.points, first, high, corners, max(start_key, end_key))
    if start_key < end_key:
        return range(first, last, 1)
    return range(last - 1, first - 1, -1)


@inline
def apart(one: Vector, other: Vector, slack: float) -> bool:
    gap = minus(one, other)
    return dot(gap, gap) > slack * slack


@inline
def _sort_key(point: Vector) -> float:
    """Orders points along any line, by projecting them on a direction that no modelled edge is exactly square to."""
    return dot(point, (0.5772156649015329, 0.6931471805599453, 0.4342944819032518))


@inline
def _slot_of(table: Array, line: int) -> int:
    """The slot that holds a line, or else the vacant one where it belongs. The table's size is a power of two."""
    slot = scramble(line) & (len(table) - 1)
    while table[slot] != line and table[slot] != _VACANT:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def _lower_bound(points: Array, low: int, high: int, corners: Array, key: float) -> int:
    """Binary search for the first point whose key is not below the given one."""
    while low < high:
        middle = (low + high) // 2
        if _sort_key(point_of(corners[points[middle]])) < key:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _sort_along_line(points: Array, start: int, end: int, corners: Array) -> None:
    """Shell's sort: nearly all runs are a few points long, and it needs no memory."""
    gap = (end - start) // 3 + 1
    while gap:
        for place in range(start + gap, end):
            point = points[place]
            key = _sort_key(point_of(corners[points[place]]))
            while place >= start + gap and _sort_key(point_of(corners[points[place - gap]])) > key:
                points[place] = points[place - gap]
                place -= gap
            points[place] = point
        gap = 1 if gap == 2 else gap // 3
