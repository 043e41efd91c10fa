"""The floors of a map. The file stores none, so they are cut out of the cells of its BSP.

Clipping a cell by its subsector's segs is not enough. Node builders round to whole units, and a seg that is shorter
than that is dropped or goes to the neighbour. A cell would then run on through the wall as a long sliver. So each cell
is cut by the very walls that cross it, and every piece goes to the sector that it lies in.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.convex_2d import split_polygon
from viewer.base.errors import SapwoodError
from viewer.formats.wad.level import Level, Line, Point, Sector, Side
from viewer.formats.wad.partition import MAX_PIECES, ON_LINE, InnerNode, Partition, Seg, split_seg

#: How far a floor that no wall bounds runs on past the map.
_REACH = 64
#: An irrational share of a seg's length, so that the point there is not on the map's grid.
_OFF_CENTRE = 2**0.5 - 1


class Floor(NamedTuple):
    """A convex polygon. Its corners run anticlockwise."""

    sector: Sector
    corners: list[Point]


def floor_plans(level: Level, partition: Partition) -> Iterator[tuple[int, list[Seg], list[Floor]]]:
    """Each leaf that has segs: its number, its segs and its floors."""
    sides = [side for side in level.sides.values() if _is_outline(side)]
    lines = _as_array([side.line for side in sides])
    walls_in = _walls_by_leaf(sides, lines, partition)
    for leaf, segs, cell in _cells(level, partition):
        if leaf in walls_in:
            floors = list(_cut_by_walls(cell, walls_in[leaf]))
        else:
            sector = _enclosing_sector(cell, segs[0], sides, lines)
            floors = [Floor(sector, cell)] if sector else []
        yield leaf, segs, [_as_doom_draws(floor, segs) for floor in floors]


def _is_outline(side: Side) -> bool:
    """Doom draws the floor straight across a line with the same sector on both sides.

    So a sector with only such lines shows the floor round it. Maps use that for deep water and invisible bridges.
    """
    return side.beyond is not side.sector


def _as_doom_draws(floor: Floor, segs: list[Seg]) -> Floor:
    """Where a subsector's segs name several sectors, the first counts."""
    named = [seg.side.sector for seg in segs if _is_outline(seg.side)]
    # Starting from the same corner makes a floor's triangles independent of the order in which it was cut.
    start = floor.corners.index(min(floor.corners))
    return Floor(named[0] if floor.sector in named else floor.sector, floor.corners[start:] + floor.corners[:start])


def _cells(level: Level, partition: Partition) -> Iterator[tuple[int, list[Seg], list[Point]]]:
    """Each leaf that has segs, with its cell: the map's box, clipped by the lines of all the leaf's ancestors."""
    xs, ys = zip(*level.vertices, strict=True)
    west, east = min(xs) - _REACH, max(xs) + _REACH
    south, north = min(ys) - _REACH, max(ys) + _REACH
    cells = {0: [(west, south), (east, south), (east, north), (west, north)]}
    for number, node in enumerate(partition):
        cell = cells.pop(number)
        if isinstance(node, InnerNode):
            cells[node.child], cells[node.child + 1] = split_polygon(cell, node.line.distances(cell), ON_LINE)
        elif node:
            yield number, node, cell


def _walls_by_leaf(sides: list[Side], lines: Array, partition: Partition) -> dict[int, list[Seg]]:
    """The exact stretches of wall in each leaf's cell, or on its edge and facing in.

    All walls go down the tree together, a level at a time, and are split as `split_seg` splits one.
    """
    no_split = InnerNode(Line(0, 0, 0, 0), -1)
    inner_nodes = [node if isinstance(node, InnerNode) else no_split for node in partition]
    splitters = _as_array([node.line for node in inner_nodes])
    first_child = np.array([node.child for node in inner_nodes])

    # A stretch is a wall's number, the node that it has come to, and the two shares of the wall that it lies between.
    walls = np.arange(len(sides))
    nodes = np.zeros(len(sides), int)
    spans = np.tile([0.0, 1.0], (len(sides), 1))
    walls_in = defaultdict(list)
    arrived = 0
    while len(walls):
        if arrived + len(walls) > MAX_PIECES:
            raise SapwoodError(f"its nodes cut its walls into more than the limit of {MAX_PIECES:,} pieces")
        at_leaf = first_child[nodes] < 0
        for wall, leaf, span in zip(*(each[at_leaf].tolist() for each in (walls, nodes, spans)), strict=True):
            walls_in[leaf].append(Seg(sides[wall], *span))
        arrived += at_leaf.sum()

        walls, nodes, spans = walls[~at_leaf], nodes[~at_leaf], spans[~at_leaf]
        rows, in_front, spans = _split_spans(lines[walls], spans, splitters[nodes])
        walls = walls[rows]
        nodes = first_child[nodes[rows]] + in_front
    return walls_in


def _split_spans(walls: Array, spans: Array, splitters: Array) -> tuple[Array, Array, Array]:
    """Split a span of each wall by a line. Gives each piece's row, whether it is in front, and its span."""
    # The signed distance from the splitter changes linearly along a wall.
    lengths = np.hypot(splitters[:, 2], splitters[:, 3])
    at_wall_start = _cross(walls[:, :2] - splitters[:, :2], splitters[:, 2:]) / lengths
    slope = _cross(walls[:, 2:], splitters[:, 2:]) / lengths
    first, last = at_wall_start + spans.T * slope

    on_line = np.maximum(abs(first), abs(last)) <= ON_LINE
    faces_front = (walls[:, 2:] * splitters[:, 2:]).sum(axis=1) > 0
    in_front = np.where(on_line, faces_front, first + last > 0)

    cut = np.flatnonzero((np.minimum(first, last) < -ON_LINE) & (np.maximum(first, last) > ON_LINE))
    heads = spans.copy()  # a span that is cut keeps its head in its own row, and its tail gets a new row
    tails = spans[cut]
    heads[cut, 1] = tails[:, 0] = -at_wall_start[cut] / slope[cut]
    in_front[cut] = first[cut] > 0
    return np.append(np.arange(len(spans)), cut), np.append(in_front, last[cut] > 0), np.concatenate([heads, tails])


def _cut_by_walls(cell: list[Point], walls: list[Seg]) -> Iterator[Floor]:
    """Each wall in turn splits the piece that it is in. A piece belongs to the sector of the last wall that faces it.

    What lies behind that wall and is faced by none is outside the map.
    """
    # The longest go first, so that a scrap in a corner does not cut right across the cell.
    walls = sorted(walls, key=lambda wall: (wall.start - wall.end) * wall.side.line.length)
    stack: list[tuple[list[Point], list[Seg], Sector | None]] = [(cell, walls, None)]
    while stack:
        corners, walls, sector = stack.pop()
        if len(corners) < 3:
            continue
        if not walls:
            if sector:
                yield Floor(sector, corners)
            continue

        splitter = walls[0].side
        line = splitter.line
        walls_on: tuple[list[Seg], list[Seg]] = [], []  # behind the line, and in front
        sector_on = [None, splitter.sector]
        for wall in walls[1:]:
            for in_front, piece, on_line in split_seg(wall, line):
                if on_line:
                    sector_on[in_front] = piece.side.sector
                else:
                    walls_on[in_front].append(piece)
        stack += zip(split_polygon(corners, line.distances(corners), ON_LINE), walls_on, sector_on, strict=True)


def _enclosing_sector(cell: list[Point], seg: Seg, sides: list[Side], lines: Array) -> Sector | None:
    """The sector that holds a cell with no wall in it: that of the first wall met on the way to its subsector's seg."""
    if len(cell) < 3:
        return None
    centre = np.mean(cell, axis=0)
    # Maps are drawn on a grid, so a ray through the very middle of a seg would often go on to meet a corner.
    way = seg.side.line.at(seg.start + (seg.end - seg.start) * _OFF_CENTRE) - centre

    # Intersect that ray with every wall.
    to_starts = lines[:, :2] - centre
    facing = _cross(lines[:, 2:], way)
    with np.errstate(all="ignore"):
        along_way = _cross(lines[:, 2:], to_starts) / facing
        along_wall = _cross(way, to_starts) / facing
    met = (along_way > 0) & (abs(along_wall - 0.5) <= 0.5 + ON_LINE)
    if not met.any():
        return None
    # Both sides of a two-sided line are met at once.
    nearest = np.flatnonzero(met & (along_way <= along_way[met].min() + ON_LINE) & (facing > 0))
    return sides[nearest[0]].sector if len(nearest) else None


def _as_array(lines: list[Line]) -> Array:
    """A row of x, y, dx and dy for each line."""
    return np.fromiter(chain.from_iterable(lines), float).reshape(-1, 4)


def _cross(one: Array, other: Array) -> Array:
    product: Array = one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
    return product
