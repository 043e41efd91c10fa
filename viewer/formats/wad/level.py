"""Reads a map's sectors and walls, in Doom's own units, with x to the east and y to the north.

A sector is an area with one floor, one ceiling and one light level. A linedef is a line between two vertices, and has a
sidedef, which names a sector and some textures, on one or both of its sides.
"""

import ctypes
import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from omg import mapedit
from omg.util import fixname

from viewer.base.errors import SapwoodError

SKY_FLAT = "F_SKY1"
NO_TEXTURE = ("-", "")
MAX_RECORDS = 65_536  # of one kind: the format numbers them in 16 bits
_PLAYER_ONE = 1  # the type of the thing that marks where the player starts

Point = tuple[float, float]


class Sector(NamedTuple):
    number: int
    floor: int
    ceiling: int
    floor_flat: str
    ceiling_flat: str
    light: int

    @property
    def open_air(self) -> bool:
        return self.ceiling_flat == SKY_FLAT


class Line(NamedTuple):
    """A directed line in the plane of the map. Its front is on the right."""

    x: float
    y: float
    dx: float
    dy: float

    @property
    def length(self) -> float:
        return math.hypot(self.dx, self.dy)

    def at(self, share: float) -> Point:
        """The point that is this share of the way from its start to its end."""
        x, y, dx, dy = self
        return x + share * dx, y + share * dy

    def share_of(self, point: Point) -> float:
        """How far along it the nearest point lies, from 0 at its start to 1 at its end."""
        return ((point[0] - self.x) * self.dx + (point[1] - self.y) * self.dy) / (self.dx**2 + self.dy**2)

    def distances(self, points: Iterable[Point]) -> list[float]:
        """The signed distance of each point, which is positive in front."""
        x, y, dx, dy = self
        length = math.hypot(dx, dy)
        return [((point_x - x) * dy - (point_y - y) * dx) / length for point_x, point_y in points]

    def reversed(self) -> "Line":
        return Line(*self.at(1), -self.dx, -self.dy)


class Side(NamedTuple):
    """One side of a linedef. Its line runs from left to right for someone who faces it."""

    line: Line
    sector: Sector
    beyond: Sector | None  # the sector on the other side of the line
    upper: str  # the names of its three textures
    middle: str
    lower: str
    shift: Point  # of its textures
    upper_unpegged: bool  # the upper texture is aligned with the ceiling, not with the opening
    lower_unpegged: bool  # likewise for the lower texture; a middle one then stands on the floor


class Level(NamedTuple):
    vertices: list[Point]
    sectors: list[Sector]
    sides: dict[tuple[int, int], Side]  # by linedef, and 0 for its front or 1 for its back
    start: tuple[Point, float] | None  # where the player is, and the bearing in degrees
    broken_lines: int  # how many were left out


def records(lumps: dict[str, bytes], name: str, kind: Any) -> list[Any]:
    """Read a lump as a table of omgifol's structure `kind`. Bytes left over are ignored, as Doom ignores them."""
    data = lumps.get(name, b"")
    count = len(data) // ctypes.sizeof(kind)
    if count > MAX_RECORDS:
        raise SapwoodError(f"{count:,} {name} are past the limit of {MAX_RECORDS:,}")
    return list((_plain(kind) * count).from_buffer_copy(data))


@cache
def _plain(kind: Any) -> Any:
    """omgifol's structures run Python code to read any field, which is slow. These give names as bytes instead."""
    return type(kind.__name__, (kind,), {"__getattribute__": ctypes.Structure.__getattribute__})


@lru_cache(maxsize=4096)
def _name(raw: bytes) -> str:
    return str(fixname(raw))


def read_level(lumps: dict[str, bytes]) -> Level:
    for name in ("VERTEXES", "LINEDEFS", "SIDEDEFS", "SECTORS"):
        if not lumps.get(name):
            raise SapwoodError(f"it has no {name}")
    hexen = "BEHAVIOR" in lumps
    vertices: list[Point] = [(each.x, each.y) for each in records(lumps, "VERTEXES", mapedit.Vertex)]
    sectors = [
        Sector(number, each.z_floor, each.z_ceil, _name(each.tx_floor), _name(each.tx_ceil), each.light)
        for number, each in enumerate(records(lumps, "SECTORS", mapedit.Sector))
    ]
    linedefs = records(lumps, "LINEDEFS", mapedit.ZLinedef if hexen else mapedit.Linedef)
    sidedefs = records(lumps, "SIDEDEFS", mapedit.Sidedef)
    sides, broken_lines = _read_sides(linedefs, sidedefs, vertices, sectors)
    if not sides:
        raise SapwoodError("none of its lines has both its vertices and a side")
    things = records(lumps, "THINGS", mapedit.ZThing if hexen else mapedit.Thing)
    starts = [((each.x, each.y), each.angle) for each in things if each.type == _PLAYER_ONE]
    return Level(vertices, sectors, sides, starts[-1] if starts else None, broken_lines)


def _read_sides(
    linedefs: list[Any], sidedefs: list[Any], vertices: list[Point], sectors: list[Sector]
) -> tuple[dict[tuple[int, int], Side], int]:
    """Returns the sides, and the number of linedefs that refer to something which is not there."""
    sector_of = {number: sectors[each.sector] for number, each in enumerate(sidedefs) if each.sector < len(sectors)}
    sector_of.pop(mapedit.Linedef.NONE, None)
    sides = {}
    broken_lines = 0
    for number, linedef in enumerate(linedefs):
        has_vertices = max(linedef.vx_a, linedef.vx_b) < len(vertices)
        has_side = linedef.front in sector_of or linedef.back in sector_of
        if not (has_vertices and has_side):
            broken_lines += 1
            continue
        x, y = vertices[linedef.vx_a]
        end_x, end_y = vertices[linedef.vx_b]
        line = Line(x, y, end_x - x, end_y - y)
        if not line.length:
            continue
        for is_back, (own, opposite) in enumerate(((linedef.front, linedef.back), (linedef.back, linedef.front))):
            if own not in sector_of:
                continue
            sidedef = sidedefs[own]
            sides[number, is_back] = Side(
                line=line.reversed() if is_back else line,
                sector=sector_of[own],
                beyond=sector_of.get(opposite),
                upper=_name(sidedef.tx_up),
                middle=_name(sidedef.tx_mid),
                lower=_name(sidedef.tx_low),
                shift=(sidedef.off_x, sidedef.off_y),
                upper_unpegged=bool(linedef.upper_unpeg),
                lower_unpegged=bool(linedef.lower_unpeg),
            )
    return sides, broken_lines
