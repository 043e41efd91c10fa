"""A map's BSP in two dimensions: the one that is stored, or else one made from its walls."""

import random
from typing import NamedTuple

from omg import mapedit

from viewer.base.errors import SapwoodError
from viewer.formats.wad.level import Level, Line, Point, Side, records

SUBSECTOR = 0x8000
MAX_DEPTH, MAX_PIECES = 1000, 1_000_000
_EXTENDED = (b"XNOD", b"ZNOD", b"xNd4", b"XGLN", b"ZGLN", b"XGL2", b"ZGL2", b"XGL3", b"ZGL3")
ON_LINE = 1e-6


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
        if len(waiting) > MAX_PIECES:
            raise SapwoodError(f"its walls cut it into more than the limit of {MAX_PIECES:,} pieces")
        if not fresh:
            partition.append(spent)
            continue
        line = fresh[0].side.line
        partition.append(Fork(line, len(waiting)))
        waiting += [([], []), ([], [])]
        for was_spent, segs in enumerate((fresh, spent)):
            for seg in segs:
                for in_front, piece, on_line in split_seg(seg, line):
                    waiting[len(waiting) - 2 + in_front][was_spent or on_line].append(piece)
    return partition


def split_seg(seg: Seg, line: Line) -> list[tuple[bool, Seg, bool]]:
    """The pieces of a seg: whether each is in front of a line, the piece, and whether it lies on the line.

    One that lies on the line goes to the side that it faces.
    """
    own = seg.side.line
    first, last = line.distances((own.at(seg.start), own.at(seg.end)))
    if max(abs(first), abs(last)) <= ON_LINE:
        return [(own.dx * line.dx + own.dy * line.dy > 0, seg, True)]
    if min(first, last) >= -ON_LINE or max(first, last) <= ON_LINE:
        return [(first + last > 0, seg, False)]
    middle = seg.start + (seg.end - seg.start) * first / (first - last)
    return [(first > 0, seg._replace(end=middle), False), (last > 0, seg._replace(start=middle), False)]


def segs_round(partition: Partition, point: Point) -> list[Seg]:
    """The subsector that a point is in."""
    node = partition[0]
    while isinstance(node, Fork):
        (distance,) = node.line.distances([point])
        node = partition[node.child + (distance > 0)]
    return node
