"""A map's sectors and walls, in Doom's own units: x to the east, y to the north."""

import ctypes
import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from omg import mapedit
from omg.util import fixname

from viewer.base.errors import SapwoodError

SKY_FLAT, NO_TEXTURE = "F_SKY1", ("-", "")
MAX_RECORDS = 65_536  # of one kind: the format numbers them in 16 bits
_PLAYER_ONE = 1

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
    """Its front is on the right."""

    x: float
    y: float
    dx: float
    dy: float

    @property
    def length(self) -> float:
        return math.hypot(self.dx, self.dy)

    def at(self, share: float) -> Point:
        x, y, dx, dy = self
        return x + share * dx, y + share * dy

    def share_of(self, point: Point) -> float:
        """How far along it the nearest point lies, from 0 at its start to 1 at its end."""
        return ((point[0] - self.x) * self.dx + (point[1] - self.y) * self.dy) / (self.dx**2 + self.dy**2)

    def distances(self, points: Iterable[Point]) -> list[float]:
        """Positive in front."""
        x, y, dx, dy = self
        length = math.hypot(dx, dy)
        return [((point_x - x) * dy - (point_y - y) * dx) / length for point_x, point_y in points]

    def reversed(self) -> "Line":
        return Line(*self.at(1), -self.dx, -self.dy)


class Side(NamedTuple):
    """One side of a linedef. Its line runs from left to right for someone who faces it."""

    line: Line
    sector: Sector
    beyond: Sector | None
    upper: str
    middle: str
    lower: str
    shift: Point  # of its textures
    upper_unpegged: bool
    lower_unpegged: bool


class Level(NamedTuple):
    vertices: list[Point]
    sectors: list[Sector]
    sides: dict[tuple[int, int], Side]  # by linedef, and 0 for its front or 1 for its back
    start: tuple[Point, float] | None  # where the player is, and the bearing in degrees
    broken_lines: int


def records(lumps: dict[str, bytes], name: str, kind: Any) -> list[Any]:
    """A lump as structures with the fields of one of omgifol's. Bytes left over are ignored, as Doom ignores them."""
    data, size = lumps.get(name, b""), ctypes.sizeof(kind)
    if len(data) // size > MAX_RECORDS:
        raise SapwoodError(f"{len(data) // size:,} {name} are past the limit of {MAX_RECORDS:,}")
    return list((_plain(kind) * (len(data) // size)).from_buffer_copy(data))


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
    sidedefs = records(lumps, "SIDEDEFS", mapedit.Sidedef)
    facing = {number: sectors[at] for number, each in enumerate(sidedefs) if (at := each.sector) < len(sectors)}
    facing.pop(mapedit.Linedef.NONE, None)
    sides, broken = {}, 0
    for number, linedef in enumerate(records(lumps, "LINEDEFS", mapedit.ZLinedef if hexen else mapedit.Linedef)):
        front, back, ends = linedef.front, linedef.back, (linedef.vx_a, linedef.vx_b)
        if max(ends) >= len(vertices) or (front not in facing and back not in facing):
            broken += 1
            continue
        (x, y), (end_x, end_y) = (vertices[end] for end in ends)
        line, unpegged = Line(x, y, end_x - x, end_y - y), (bool(linedef.upper_unpeg), bool(linedef.lower_unpeg))
        for turned, (own, other) in enumerate(((front, back), (back, front))):
            if own in facing and line.length:
                look = sidedefs[own]
                textures = _name(look.tx_up), _name(look.tx_mid), _name(look.tx_low)
                shift = look.off_x, look.off_y
                seen = line.reversed() if turned else line
                sides[number, turned] = Side(seen, facing[own], facing.get(other), *textures, shift, *unpegged)
    if not sides:
        raise SapwoodError("none of its lines has both its vertices and a side")
    things = records(lumps, "THINGS", mapedit.ZThing if hexen else mapedit.Thing)
    starts = [((each.x, each.y), each.angle) for each in things if each.type == _PLAYER_ONE]
    return Level(vertices, sectors, sides, starts[-1] if starts else None, broken)
