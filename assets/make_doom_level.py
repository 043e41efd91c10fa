"""Generates keep.wad, the level of the tour on Doom's BSP. Its map, its tree and its textures are all made here.

python assets/make_doom_level.py
"""

import struct
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.formats.wad.level import Level, Line, read_level
from viewer.formats.wad.partition import SUBSECTOR, Seg, split_seg
from viewer.rendering.hud.colormaps import from_hex

Corner = tuple[int, int]
Lumps = dict[str, bytes]

NO_SIDE = 0xFFFF
# The flags of a linedef.
BLOCKING = 1
TWO_SIDED = 4
#: The side of every texture and flat, in texels.
SIDE = 64
#: The palette has this many shades of each room's colour.
SHADES = 32
#: When a partition line is chosen, a seg that it splits costs as much as this difference in the two sides' counts.
SPLIT_COST = 3


class Room(NamedTuple):
    """A sector. Its corners run clockwise, which puts the front of each wall inside."""

    name: str
    color: str
    floor: int
    ceiling: int
    corners: list[Corner]


ROOMS = (
    Room("HALL", "f08a4a", 0, 144, [(0, 0), (0, 320), (96, 320), (224, 320), (320, 320), (320, 0)]),
    Room("STAIR", "f0e060", 16, 112, [(96, 320), (96, 448), (224, 448), (224, 320)]),
    Room(
        "GALLERY",
        "66b4f9",
        32,
        160,
        [(0, 448), (0, 640), (768, 640), (768, 256), (576, 256), (576, 448), (224, 448), (96, 448)],
    ),
    Room("CRYPT", "40d0a0", 8, 128, [(448, 0), (448, 256), (576, 256), (768, 256), (768, 128), (640, 0)]),
)
#: The player's x, y and bearing, then the type of thing and its flags.
PLAYER = (128, 64, 82, 1, 7)


def table(form: str, rows: Iterable[tuple[int | str, ...]]) -> bytes:
    return b"".join(
        struct.pack(form, *(each.encode() if isinstance(each, str) else each for each in row)) for row in rows
    )


def map_lumps(vertices: list[Corner]) -> Lumps:
    """The map without its tree. An edge that two rooms share becomes one line with two sides."""
    edges = [(pair, sector) for sector, room in enumerate(ROOMS) for pair in pairwise([*room.corners, room.corners[0]])]
    sidedef_of = {pair: number for number, (pair, _) in enumerate(edges)}
    linedefs = []
    sidedefs = []
    for number, ((start, end), sector) in enumerate(edges):
        back = sidedef_of.get((end, start), NO_SIDE)
        texture = ROOMS[sector].name
        upper_lower_middle = ("-", "-", texture) if back == NO_SIDE else (texture, texture, "-")
        sidedefs.append((0, 0, *upper_lower_middle, sector))
        if number < back:
            flags = BLOCKING if back == NO_SIDE else TWO_SIDED
            linedefs.append((vertices.index(start), vertices.index(end), flags, 0, 0, number, back))
    return {
        "THINGS": table("<5h", [PLAYER]),
        "LINEDEFS": table("<7H", linedefs),
        "SIDEDEFS": table("<hh8s8s8sH", sidedefs),
        "VERTEXES": table("<hh", vertices),
        "SECTORS": table("<hh8s8sH4x", [(room.floor, room.ceiling, room.name, room.name, 255) for room in ROOMS]),
    }


def divide(segs: list[Seg], line: Line) -> tuple[list[Seg], list[Seg]]:
    """The segs in front of a line, and those behind it."""
    pieces = [each for seg in segs for each in split_seg(seg, line)]
    front = [piece for in_front, piece, _ in pieces if in_front]
    back = [piece for in_front, piece, _ in pieces if not in_front]
    return front, back


def best_line(segs: list[Seg]) -> Line | None:
    """None if no seg has another behind it, for then they bound a convex space."""
    costs = {}
    for seg in segs:
        front, back = divide(segs, seg.side.line)
        if back:
            splits = len(front) + len(back) - len(segs)
            costs[seg.side.line] = SPLIT_COST * splits + abs(len(front) - len(back))
    return min(costs, key=costs.__getitem__, default=None)


class NodeBuilder:
    """Builds the tree, and keeps its records in the order of the file, which has children before their parents."""

    def __init__(self, level: Level, vertices: list[Corner]) -> None:
        self._place_of = {side: place for place, side in level.sides.items()}
        self.vertices = list(vertices)  # splitting a seg adds one
        self.segs: list[tuple[int, ...]] = []
        self.subsectors: list[tuple[int, int]] = []
        self.nodes: list[tuple[int, ...]] = []

    def build(self, segs: list[Seg]) -> int:
        """Returns the number by which a parent refers to the subtree."""
        line = best_line(segs)
        if line is None:
            self.subsectors.append((len(segs), len(self.segs)))
            self.segs += [self._record(seg) for seg in segs]
            return SUBSECTOR | (len(self.subsectors) - 1)
        front, back = divide(segs, line)
        children = self.build(front), self.build(back)
        self.nodes.append((*map(round, line), *_box(front), *_box(back), *children))
        return len(self.nodes) - 1

    def _record(self, seg: Seg) -> tuple[int, ...]:
        line = seg.side.line
        ends = _ends(seg)
        self.vertices += [end for end in ends if end not in self.vertices]
        angle = round(np.arctan2(line.dy, line.dx) / np.pi * 0x8000) % 0x10000
        offset = round(seg.start * line.length)
        return (*map(self.vertices.index, ends), angle, *self._place_of[seg.side], offset)


def _ends(seg: Seg) -> list[Corner]:
    return [(round(x), round(y)) for x, y in map(seg.side.line.at, (seg.start, seg.end))]


def _box(segs: list[Seg]) -> tuple[int, int, int, int]:
    """Top, bottom, left and right."""
    xs, ys = zip(*(end for seg in segs for end in _ends(seg)), strict=True)
    return max(ys), min(ys), min(xs), max(xs)


def masonry(width: int, height: int, shade: int) -> Array:
    """Blocks in courses, as shades from 0 to `SHADES`."""
    rows, columns = np.mgrid[:SIDE, :SIDE]
    course = rows // height
    shifted = (columns + course * width // 2) % SIDE
    is_joint = (rows % height == 0) | (shifted % width == 0)
    return np.where(is_joint, shade - 5, shade + (course + 2 * (shifted // width)) % 3)


def patch(texels: Array) -> bytes:
    """Doom's picture format, with one post for each column."""
    columns = [bytes([0, SIDE, 0, *column, 0, 0xFF]) for column in texels.T.tolist()]
    starts = 8 + 4 * SIDE + len(columns[0]) * np.arange(SIDE)
    return struct.pack(f"<4h{SIDE}I", SIDE, SIDE, 0, 0, *starts) + b"".join(columns)


def graphics() -> list[tuple[str, bytes]]:
    """Each room has a wall texture and a flat of its own colour."""
    ramps = [from_hex(room.color) * np.linspace(0, 255, SHADES)[:, None] for room in ROOMS]
    palette = np.vstack(ramps).round().astype(np.uint8).tobytes().ljust(3 * 256, b"\0")
    textures = [table("<8s4xhh4xh4xh4x", [(room.name, SIDE, SIDE, 1, number)]) for number, room in enumerate(ROOMS)]
    starts = 4 + 4 * len(textures) + len(textures[0]) * np.arange(len(textures))
    patches = [("W" + room.name, patch(number * SHADES + masonry(32, 16, 27))) for number, room in enumerate(ROOMS)]
    flats = [
        (room.name, (number * SHADES + masonry(32, 32, 16)).astype(np.uint8).tobytes())
        for number, room in enumerate(ROOMS)
    ]
    return [
        ("PLAYPAL", palette),
        ("PNAMES", struct.pack("<I", len(patches)) + table("<8s", [(name,) for name, _ in patches])),
        ("TEXTURE1", struct.pack(f"<{len(textures) + 1}I", len(textures), *starts) + b"".join(textures)),
        *patches,
        ("F_START", b""),
        *flats,
        ("F_END", b""),
    ]


def make_wad() -> bytes:
    vertices = list(dict.fromkeys(corner for room in ROOMS for corner in room.corners))
    own = map_lumps(vertices)
    level = read_level(own)
    builder = NodeBuilder(level, vertices)
    builder.build([Seg(side, 0.0, 1.0) for side in level.sides.values()])
    own["VERTEXES"] = table("<hh", builder.vertices)
    own["SEGS"] = table("<6H", builder.segs)
    own["SSECTORS"] = table("<HH", builder.subsectors)
    own["NODES"] = table("<12h2H", builder.nodes)

    order = ("THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES", "SEGS", "SSECTORS", "NODES", "SECTORS")
    lumps = [("E1M1", b""), *((name, own[name]) for name in order), *graphics()]
    *starts, end = np.cumsum([12, *(len(data) for _, data in lumps)]).tolist()
    directory = table("<II8s", [(start, len(data), name) for start, (name, data) in zip(starts, lumps, strict=True)])
    return b"PWAD" + struct.pack("<II", len(lumps), end) + b"".join(data for _, data in lumps) + directory


if __name__ == "__main__":
    (Path(__file__).with_name("tours") / "keep.wad").write_bytes(make_wad())
