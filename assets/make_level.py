"""Compiles a floor plan into a Quake 3 level, for the tour on visibility. Run it to write tours/rooms.pk3.

A plan is a grid of solid and empty squares. Everything is found in two dimensions, since the ceiling is level.
"""

import io
import itertools
import struct
import zipfile
from pathlib import Path

import numpy as np
import PIL.Image

from viewer.base.arrays import Array
from viewer.formats.quake import lumps

#: North is at the top. The player starts at the S, and looks east.
ROOMS = """
#################
#.....###.......#
#.S.........#...#
#.....###.......#
##.###########.##
##.###########.##
#.....#...##....#
#.....#.........#
#.........##....#
#################
"""
SQUARE = 96  # in the map's units
CEILING = 128
#: Lines of sight are tried between a grid of this many points by this many in each leaf.
SIGHT_POINTS = 7
FLOOR_SHADER = 0
WALL_SHADER = 1
#: A shader without a script is the picture of its name, which is packed with the level.
SHADERS = (b"textures/rooms/floor", b"textures/rooms/wall")

#: The squares from west to east, and from south to north, with the ends left out.
Region = tuple[int, int, int, int]


class Compiler:
    def __init__(self, plan: str) -> None:
        squares = np.array([list(row) for row in reversed(plan.split())]).T  # by x, then y
        self.empty = squares != "#"
        self.start = (np.argwhere(squares == "S")[0] + 0.5) * SQUARE
        self.planes: list[tuple[object, ...]] = []
        self.nodes: list[tuple[object, ...]] = []
        self.leaves: list[tuple[object, ...]] = []
        self.clusters: list[Region] = []
        self.vertices: list[tuple[object, ...]] = []
        self.surfaces: list[tuple[object, ...]] = []
        self._divide((0, self.empty.shape[0], 0, self.empty.shape[1]))

    def lumps(self) -> dict[str, Array | bytes]:
        x, y = self.start
        return {
            "entities": b'{"classname" "worldspawn"}{"classname" "info_player_start" "origin" "%d %d 24"}' % (x, y),
            "shaders": np.array([(name, 0, 1) for name in SHADERS], lumps.SHADER),
            "planes": np.array(self.planes, lumps.PLANE),
            "nodes": np.array(self.nodes, lumps.NODE),
            "leaves": np.array(self.leaves, lumps.LEAF),
            "leaf surfaces": np.arange(len(self.surfaces), dtype="<i4"),
            "models": np.array([(0, 0, len(self.surfaces), 0)], lumps.MODEL),
            "vertices": np.array(self.vertices, lumps.VERTEX),
            "indices": np.array([0, 2, 1, 0, 3, 2], "<i4"),
            "surfaces": np.array(self.surfaces, lumps.SURFACE),
            "visibility": self._visibility(),
        }

    def _divide(self, region: Region) -> int:
        """Split a region until it is all solid or all empty. Returns its number as a child."""
        west, east, south, north = region
        squares = self.empty[west:east, south:north]
        if squares.all() or not squares.any():
            return self._add_leaf(region, bool(squares.any()))

        # Take the grid line with the most wall on it, with a slight preference for the middle.
        choices = []
        for axis in (0, 1):
            walls = np.diff(squares, axis=axis).sum(axis=1 - axis)
            middle = squares.shape[axis] / 2
            choices += [(count - abs(at - middle) / 2, axis, at) for at, count in enumerate(walls, 1) if count]
        _, axis, at = max(choices)
        line = region[2 * axis] + at
        behind = (west, line, south, north) if axis == 0 else (west, east, south, line)
        in_front = (line, east, south, north) if axis == 0 else (west, east, line, north)

        number = len(self.nodes)
        self.planes.append((np.eye(3)[axis], line * SQUARE))
        self.nodes.append(())
        self.nodes[number] = (number, (self._divide(in_front), self._divide(behind)), _box(region))
        return number

    def _add_leaf(self, region: Region, is_empty: bool) -> int:
        first_surface = len(self.surfaces)
        cluster = len(self.clusters) if is_empty else -1
        if is_empty:
            self.clusters.append(region)
            for x, y in itertools.product(range(*region[:2]), range(*region[2:])):
                self._add_square(x, y)
        self.leaves.append((cluster, 0, _box(region), first_surface, len(self.surfaces) - first_surface, 0))
        return -len(self.leaves)

    def _add_square(self, x: int, y: int) -> None:
        corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
        self._add_quad([(*corner, 0) for corner in corners], FLOOR_SHADER, 60)
        self._add_quad([(*corner, 1) for corner in reversed(corners)], FLOOR_SHADER, 30)
        neighbours = [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]
        for side, neighbour in enumerate(neighbours):
            start = corners[side]
            end = corners[(side + 1) % 4]
            if not self.empty[neighbour]:
                self._add_quad([(*end, 0), (*start, 0), (*start, 1), (*end, 1)], WALL_SHADER, 42 + 18 * (side % 2))

    def _add_quad(self, corners: list[tuple[int, ...]], shader: int, light: int) -> None:
        """The corners run counter-clockwise from the front."""
        points = np.array(corners) * (SQUARE, SQUARE, CEILING)
        normal = np.sign(np.cross(points[1] - points[0], points[2] - points[0]))
        self.surfaces.append((shader, -1, lumps.POLYGON, len(self.vertices), 4, 0, 6, -1, b"", 0, 0))
        for point, uv in zip(points, [(0, 1), (1, 1), (1, 0), (0, 0)], strict=True):
            self.vertices.append((point, uv, 0, normal, (light, light, light, 255)))

    def _visibility(self) -> bytes:
        """Real compilers clip the view through chains of portals. Trying many lines of sight does for a small plan."""
        steps = np.linspace(0.001, 0.999, SIGHT_POINTS)
        shares = np.array(list(itertools.product(steps, steps)))
        points = [(w, s) + shares * (e - w, n - s) for w, e, s, n in self.clusters]
        along = np.linspace(0, 1, 80)[:, None, None, None]
        sees = np.eye(len(points), dtype=bool)
        for a, b in itertools.combinations(range(len(points)), 2):
            lines = (points[a][:, None] * (1 - along) + points[b] * along).astype(int)
            sees[a, b] = sees[b, a] = self.empty[lines[..., 0], lines[..., 1]].all(axis=0).any()
        rows = np.packbits(sees, axis=1, bitorder="little")
        return struct.pack("<2i", *rows.shape) + rows.tobytes()


def _box(region: Region) -> Array:
    west, east, south, north = region
    return np.array([(west, south, 0), (east, north, 1)]) * (SQUARE, SQUARE, CEILING)


def level_bytes(contents: dict[str, Array | bytes]) -> bytes:
    """The file that holds these lumps. Those that are not given are empty."""
    places = []
    body = b""
    for name in lumps.LUMPS:
        lump = contents.get(name, b"")
        data = lump if isinstance(lump, bytes) else lump.tobytes()
        places += [lumps.HEADER.size + len(body), len(data)]
        body += data + bytes(-len(data) % 4)
    return lumps.HEADER.pack(lumps.MAGIC, lumps.VERSION, *places) + body


def tile(color: tuple[int, int, int]) -> bytes:
    """A PNG of one colour with a darker border."""
    pixels = np.full((64, 64, 3), color, np.uint8)
    pixels[[0, -1]] //= 2
    pixels[:, [0, -1]] //= 2
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def main() -> None:
    members = {
        "maps/rooms.bsp": level_bytes(Compiler(ROOMS).lumps()),
        "textures/rooms/floor.png": tile((150, 156, 165)),
        "textures/rooms/wall.png": tile((235, 220, 190)),
    }
    with zipfile.ZipFile(Path(__file__).parent / "tours" / "rooms.pk3", "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # with no date, so that it repeats


if __name__ == "__main__":
    main()
