"""A map's BSP in two dimensions, and the floors that are clipped out of it. The file stores no floors."""

import random
from typing import NamedTuple

from omg import mapedit

from viewer.base.errors import SapwoodError
from viewer.formats.wad.level import Level, Line, Point, Side, records

SUBSECTOR = 0x8000
MAX_DEPTH, MAX_NODES = 1000, 1_000_000
_EXTENDED = (b"XNOD", b"ZNOD", b"xNd4", b"XGLN", b"ZGLN", b"XGL2", b"ZGL2", b"XGL3", b"ZGL3")
_ON_LINE = 1e-6
_REACH = 64  # how far a floor that no wall bounds runs on past the map


class Seg(NamedTuple):
    """A stretch of a side, between two shares of its length."""

    side: Side
    start: float
    end: float


class Fork(NamedTuple):
    line: Line
    child: int  # the one behind; the next is in front


#: The root comes first, and parents before their children. A leaf is a subsector: the segs of a convex space.
Partition = list[Fork | list[Seg]]


class UnusableNodes(Exception):
    """Its text completes "its nodes ..."."""


def stored_partition(level: Level, lumps: dict[str, bytes]) -> Partition:
    if any(lumps.get(name, b"").startswith(_EXTENDED) for name in ("NODES", "SSECTORS")):
        raise UnusableNodes("are in an extended format that is not supported")
    nodes, segs = records(lumps, "NODES", mapedit.Node), records(lumps, "SEGS", mapedit.Seg)
    subsectors = records(lumps, "SSECTORS", mapedit.SubSector)
    if not (subsectors and segs and (nodes or len(subsectors) == 1)):
        raise UnusableNodes("have not been built")
    if sum(each.numsegs for each in subsectors) > len(segs):
        raise UnusableNodes("are damaged: there are too few segs")
    partition: Partition = []
    waiting, met = [(len(nodes) - 1 if nodes else SUBSECTOR, 0)], set()
    try:
        for number, depth in waiting:
            if number in met or depth > MAX_DEPTH:
                raise UnusableNodes(f"are damaged: they do not form a tree of at most {MAX_DEPTH:,} levels")
            met.add(number)
            if number & SUBSECTOR:
                subsector = subsectors[number - SUBSECTOR]
                own = (segs[at] for at in range(subsector.seg_a, subsector.seg_a + subsector.numsegs))
                found = ((level.sides.get((seg.line, seg.side)), seg) for seg in own)
                partition.append(
                    [_seg(side, level.vertices[seg.vx_a], level.vertices[seg.vx_b]) for side, seg in found if side]
                )
                continue
            node = nodes[number]
            line = Line(node.x_start, node.y_start, node.x_vector, node.y_vector)
            if not line.length:
                raise UnusableNodes("are damaged: a line has no direction")
            partition.append(Fork(line, len(waiting)))
            waiting += [(node.left_index, depth + 1), (node.right_index, depth + 1)]
    except IndexError:
        raise UnusableNodes("are damaged: a number is out of range") from None
    return partition


def _seg(side: Side, start: Point, end: Point) -> Seg:
    """Where a seg was split, its end was rounded to whole units. This puts it back on its wall."""
    return Seg(side, side.line.share_of(start), side.line.share_of(end))


def made_partition(level: Level) -> Partition:
    """For a map without usable nodes: each wall in turn splits the space that it is in."""
    whole = [Seg(side, 0.0, 1.0) for side in level.sides.values()]
    random.Random(0).shuffle(whole)
    partition: Partition = []
    waiting: list[tuple[list[Seg], list[Seg]]] = [(whole, [])]  # those still to split by, and those that have been
    for number, (fresh, spent) in enumerate(waiting):
        waiting[number] = [], []
        if len(waiting) > MAX_NODES:
            raise SapwoodError(f"its walls cut it into more than the limit of {MAX_NODES:,} pieces")
        if not fresh:
            partition.append(spent)
            continue
        line = fresh[0].side.line
        partition.append(Fork(line, len(waiting)))
        waiting += [([], []), ([], [])]
        for was_spent, segs in enumerate((fresh, spent)):
            for seg in segs:
                for in_front, piece, on_line in _pieces(seg, line):
                    waiting[len(waiting) - 2 + in_front][was_spent or on_line].append(piece)
    return partition


def _pieces(seg: Seg, line: Line) -> list[tuple[bool, Seg, bool]]:
    """Whether each is in front of the line, and whether it lies on it. Then it goes to the side that it faces."""
    own = seg.side.line
    first, last = line.distance(own.at(seg.start)), line.distance(own.at(seg.end))
    if max(abs(first), abs(last)) <= _ON_LINE:
        return [(own.dx * line.dx + own.dy * line.dy > 0, seg, True)]
    if min(first, last) >= -_ON_LINE or max(first, last) <= _ON_LINE:
        return [(first + last > 0, seg, False)]
    middle = seg.start + (seg.end - seg.start) * first / (first - last)
    return [(first > 0, seg._replace(end=middle), False), (last > 0, seg._replace(start=middle), False)]


def floor_plans(level: Level, partition: Partition) -> dict[int, list[Point]]:
    """For each leaf with walls, what is left of the map's box behind its ancestors' lines and in front of its segs.

    The corners run anticlockwise.
    """
    xs, ys = zip(*level.vertices, strict=True)
    west, east, south, north = min(xs) - _REACH, max(xs) + _REACH, min(ys) - _REACH, max(ys) + _REACH
    cells, plans = {0: [(west, south), (east, south), (east, north), (west, north)]}, {}
    for number, node in enumerate(partition):
        cell = cells.pop(number)
        if isinstance(node, Fork):
            cells[node.child], cells[node.child + 1] = _in_front(cell, node.line.reversed()), _in_front(cell, node.line)
        elif node:
            for seg in node:
                cell = _in_front(cell, seg.side.line)
            plans[number] = cell
    return plans


def _in_front(corners: list[Point], line: Line) -> list[Point]:
    kept, rises = [], [line.distance(corner) for corner in corners]
    for at, (here, rise) in enumerate(zip(corners, rises, strict=True)):
        last, last_rise = corners[at - 1], rises[at - 1]
        if min(rise, last_rise) < -_ON_LINE and max(rise, last_rise) > _ON_LINE:
            share = last_rise / (last_rise - rise)
            kept.append((last[0] + (here[0] - last[0]) * share, last[1] + (here[1] - last[1]) * share))
        if rise >= -_ON_LINE:
            kept.append(here)
    return kept


def segs_round(partition: Partition, point: Point) -> list[Seg]:
    """The subsector that a point is in."""
    node = partition[0]
    while isinstance(node, Fork):
        node = partition[node.child + (node.line.distance(point) > 0)]
    return node
