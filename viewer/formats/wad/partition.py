"""A map's two-dimensional BSP tree: the one that the WAD stores, or else one that is built from its walls."""

import random
from typing import Any, NamedTuple

from omg import mapedit

from viewer.base.errors import SapwoodError
from viewer.formats.wad.level import Level, Line, Point, Side, records

#: This bit of a stored child's number says that the child is a subsector, and not a node.
SUBSECTOR = 0x8000
MAX_DEPTH = 1000
MAX_PIECES = 1_000_000
#: The signatures of the node formats that later engines added.
_EXTENDED = (b"XNOD", b"ZNOD", b"xNd4", b"XGLN", b"ZGLN", b"XGL2", b"ZGL2", b"XGL3", b"ZGL3")
#: A point within this distance of a line counts as lying on it.
ON_LINE = 1e-6


class Seg(NamedTuple):
    """Doom's word for a segment of a side. `start` and `end` run from 0 to 1 along the side's line."""

    side: Side
    start: float
    end: float


class InnerNode(NamedTuple):
    line: Line
    child: int  # the one behind; the next is in front


#: The root comes first, and parents before their children. A leaf is a subsector: the segs of a convex space.
Partition = list[InnerNode | list[Seg]]


class UnusableNodes(Exception):
    """The stored tree cannot be used. The message completes the sentence "its nodes ..."."""


def stored_partition(level: Level, lumps: dict[str, bytes]) -> Partition:
    """Read the map's own tree, and number its nodes breadth first."""
    if any(lumps.get(name, b"").startswith(_EXTENDED) for name in ("NODES", "SSECTORS")):
        raise UnusableNodes("are in an extended format that is not supported")
    nodes = records(lumps, "NODES", mapedit.Node)
    segs = records(lumps, "SEGS", mapedit.Seg)
    subsectors = records(lumps, "SSECTORS", mapedit.SubSector)
    if not (subsectors and segs and (nodes or len(subsectors) == 1)):
        raise UnusableNodes("have not been built")
    if sum(each.numsegs for each in subsectors) > len(segs):
        raise UnusableNodes("are damaged: there are too few segs")

    partition: Partition = []
    root = len(nodes) - 1 if nodes else SUBSECTOR  # the file has the root last
    queue = [(root, 0)]  # it grows as it is read, and a node's place in it is the node's new number
    visited = set()
    try:
        for number, depth in queue:
            if number in visited or depth > MAX_DEPTH:
                raise UnusableNodes(f"are damaged: they do not form a tree of at most {MAX_DEPTH:,} levels")
            visited.add(number)
            if number & SUBSECTOR:
                partition.append(_segs_of(subsectors[number - SUBSECTOR], segs, level))
                continue
            node = nodes[number]
            line = Line(node.x_start, node.y_start, node.x_vector, node.y_vector)
            if not line.length:
                raise UnusableNodes("are damaged: a line has no direction")
            partition.append(InnerNode(line, child=len(queue)))
            queue += [(node.left_index, depth + 1), (node.right_index, depth + 1)]
    except IndexError:
        raise UnusableNodes("are damaged: a number is out of range") from None
    return partition


def _segs_of(subsector: Any, stored_segs: list[Any], level: Level) -> list[Seg]:
    """Where a seg was split, its end was rounded to whole units. Projecting the end puts it back on its wall."""
    segs = []
    for number in range(subsector.seg_a, subsector.seg_a + subsector.numsegs):
        stored = stored_segs[number]
        side = level.sides.get((stored.line, stored.side))
        if side:
            start = side.line.share_of(level.vertices[stored.vx_a])
            end = side.line.share_of(level.vertices[stored.vx_b])
            segs.append(Seg(side, start, end))
    return segs


class _Cell(NamedTuple):
    """The segs in a part of the map, while a tree is being built."""

    unused: list[Seg]  # those that have yet to split it
    used: list[Seg]  # those on its border, which already have


def build_partition(level: Level) -> Partition:
    """For a map without usable nodes, let each wall in random order split the cell that it is in."""
    whole_sides = [Seg(side, 0.0, 1.0) for side in level.sides.values()]
    random.Random(0).shuffle(whole_sides)
    partition: Partition = []
    queue = [_Cell(whole_sides, [])]
    for number, cell in enumerate(queue):
        queue[number] = _Cell([], [])  # frees its lists, but keeps the numbering
        if len(queue) > MAX_PIECES:
            raise SapwoodError(f"its walls cut it into more than the limit of {MAX_PIECES:,} pieces")
        if not cell.unused:
            partition.append(cell.used)
            continue

        line = cell.unused[0].side.line
        partition.append(InnerNode(line, child=len(queue)))
        behind = _Cell([], [])
        front = _Cell([], [])
        for segs, was_used in ((cell.unused, False), (cell.used, True)):
            for seg in segs:
                for in_front, piece, on_line in split_seg(seg, line):
                    child = front if in_front else behind
                    if was_used or on_line:
                        child.used.append(piece)
                    else:
                        child.unused.append(piece)
        queue += [behind, front]
    return partition


def split_seg(seg: Seg, line: Line) -> list[tuple[bool, Seg, bool]]:
    """Split a seg by a line. For each piece, returns whether it is in front, the piece, and whether it is on the line.

    A seg that lies on the line goes to the side that it faces.
    """
    own = seg.side.line
    first, last = line.distances((own.at(seg.start), own.at(seg.end)))
    if max(abs(first), abs(last)) <= ON_LINE:
        return [(own.dx * line.dx + own.dy * line.dy > 0, seg, True)]
    if min(first, last) >= -ON_LINE or max(first, last) <= ON_LINE:
        return [(first + last > 0, seg, False)]
    middle = seg.start + (seg.end - seg.start) * first / (first - last)
    return [(first > 0, seg._replace(end=middle), False), (last > 0, seg._replace(start=middle), False)]


def subsector_at(partition: Partition, point: Point) -> list[Seg]:
    """The segs of the subsector that a point is in."""
    node = partition[0]
    while isinstance(node, InnerNode):
        (distance,) = node.line.distances([point])
        node = partition[node.child + (distance > 0)]
    return node
