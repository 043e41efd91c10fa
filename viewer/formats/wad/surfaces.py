"""The walls, floor and ceiling of each subsector, textured and lit by Doom's rules."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.formats.wad.floors import floor_plans
from viewer.formats.wad.level import NO_TEXTURE, Level, Point, Sector, Side
from viewer.formats.wad.materials import ASPECT, Look, Looks
from viewer.formats.wad.partition import Partition, Seg
from viewer.scene.components import Primitive

METRES = 1 / 32  # to a unit of the map
#: Doom dims each of its 16 light levels with distance, through 32 steps. These are the steps that are saved at 128
#: units, and the last one that is used, so that a dark room can still be made out.
_NEARNESS, _DARKEST = 10, 22


class Facet(NamedTuple):
    """A convex polygon. Its corners run anticlockwise, and each is x, y, height, u and v."""

    corners: list[tuple[float, float, float, float, float]]
    brightness: float
    leaf: int


class _Band(NamedTuple):
    """The part of a wall between two heights. The top of its texture is at `peg`."""

    look: Look
    bottom: float
    top: float
    peg: float


def to_world(points: Array) -> Array:
    """From x, y and height to metres with Y up."""
    return points[..., [0, 2, 1]] * (METRES, METRES * ASPECT, -METRES)


def make_surfaces(level: Level, partition: Partition, looks: Looks) -> tuple[list[Primitive], Array]:
    """A primitive for each material, and the leaf of each of their triangles in turn."""
    facets: dict[int, list[Facet]] = defaultdict(list)
    roofs = _roofs(level)
    for leaf, segs, floors in floor_plans(level, partition):
        for seg in segs:
            for band in _bands(seg.side, looks, roofs):
                if band.top > band.bottom and seg.end > seg.start:
                    facets[band.look.material].append(_wall(seg, band, looks, leaf))
        for sector, plan in floors:
            for flat, height, corners in (
                (sector.floor_flat, sector.floor, plan),
                (sector.ceiling_flat, roofs[sector.number], plan[::-1]),
            ):
                look = looks.of(flat, "flat")
                facets[look.material].append(
                    Facet(_level(corners, height, look), _brightness(look, looks, sector), leaf)
                )
    made = [_primitive(material, each) for material, each in facets.items()]
    made = [(primitive, leaves) for primitive, leaves in made if len(leaves)]
    return [primitive for primitive, _ in made], np.concatenate([np.empty(0, int), *(leaves for _, leaves in made)])


def _roofs(level: Level) -> list[int]:
    """The height at which each ceiling is drawn.

    In Doom a low sky does not hide a tall wall beyond it. So sectors that share the open air share their highest one.
    """
    neighbours = defaultdict(list)
    for side in level.sides.values():
        if side.beyond and side.sector.open_air and side.beyond.open_air:
            neighbours[side.sector.number].append(side.beyond.number)
    roofs = [sector.ceiling for sector in level.sectors]
    for highest in sorted(neighbours, key=lambda number: -roofs[number]):
        waiting = [highest]
        for number in waiting:
            if number in neighbours:
                roofs[number] = roofs[highest]
                waiting += neighbours.pop(number)
    return roofs


def _bands(side: Side, looks: Looks, roofs: list[int]) -> Iterator[_Band]:
    """Some may be empty. A step that was given no texture shows the flat beyond, as it tends to in Doom."""
    here, beyond = side.sector, side.beyond
    shares_sky = beyond is not None and here.open_air and beyond.open_air
    if not shares_sky and roofs[here.number] > here.ceiling:
        yield _Band(looks.sky, max(here.ceiling, here.floor), roofs[here.number], 0)
    if beyond is None:
        if here.ceiling > here.floor:
            look = _look(side.middle, here.ceiling_flat, looks)
            yield _Band(
                look, here.floor, here.ceiling, here.floor + look.height if side.lower_unpegged else here.ceiling
            )
        return
    bottom, top = max(here.floor, beyond.floor), min(here.ceiling, beyond.ceiling)
    if beyond.floor > here.floor:
        look, ceiling = _look(side.lower, beyond.floor_flat, looks), beyond.ceiling if shares_sky else here.ceiling
        reach = min(beyond.floor, roofs[here.number] if shares_sky else here.ceiling)
        yield _Band(look, here.floor, reach, ceiling if side.lower_unpegged else beyond.floor)
    if beyond.ceiling < here.ceiling and not shares_sky:
        look = _look(side.upper, beyond.ceiling_flat, looks)
        peg = here.ceiling if side.upper_unpegged else beyond.ceiling + look.height
        yield _Band(look, max(beyond.ceiling, bottom), here.ceiling, peg)
    if side.middle not in NO_TEXTURE and looks.is_textured(look := looks.of(side.middle, "grate")):
        peg = bottom + look.height if side.lower_unpegged else top  # a grate is drawn once, and does not repeat upwards
        yield _Band(look, max(bottom, peg + side.shift[1] - look.height), min(top, peg + side.shift[1]), peg)


def _look(texture: str, otherwise: str, looks: Looks) -> Look:
    return looks.of(otherwise, "flat") if texture in NO_TEXTURE else looks.of(texture, "wall")


def _wall(seg: Seg, band: _Band, looks: Looks, leaf: int) -> Facet:
    line, (shift_u, shift_v), look = seg.side.line, seg.side.shift, band.look
    (left_x, left_y), (right_x, right_y) = line.at(seg.start), line.at(seg.end)
    length = line.length
    left_u, right_u = (shift_u + seg.start * length) / look.width, (shift_u + seg.end * length) / look.width
    bottom_v, top_v = (band.peg + shift_v - band.bottom) / look.height, (band.peg + shift_v - band.top) / look.height
    corners = [
        (left_x, left_y, band.bottom, left_u, bottom_v),
        (right_x, right_y, band.bottom, right_u, bottom_v),
        (right_x, right_y, band.top, right_u, top_v),
        (left_x, left_y, band.top, left_u, top_v),
    ]
    contrast = (line.dx == 0) - (line.dy == 0)  # walls that run north are a level lighter, and east a level darker
    return Facet(corners, _brightness(look, looks, seg.side.sector, contrast), leaf)


def _level(corners: list[Point], height: int, look: Look) -> list[tuple[float, float, float, float, float]]:
    return [(x, y, height, x / look.width, -y / look.height) for x, y in corners]


def _brightness(look: Look, looks: Looks, sector: Sector, contrast: int = 0) -> float:
    """In linear light."""
    if looks.is_sky(look):
        return 1.0
    step = 4 * (15 - (sector.light // 16 + contrast)) - _NEARNESS
    return float((1 - min(max(step, 0), _DARKEST) / 32) ** 2.2)


def _primitive(material: int, facets: list[Facet]) -> tuple[Primitive, Array]:
    """Each facet becomes a fan. Returns the leaf of each triangle too."""
    every_corner = chain.from_iterable(facet.corners for facet in facets)
    corners = np.fromiter(chain.from_iterable(every_corner), float).reshape(-1, 5)
    counts, brightness, leaves = (np.array(each) for each in zip(*((len(a), b, c) for a, b, c in facets), strict=True))
    starts = offsets(counts)[:-1]
    second = ranges(starts + 1, counts - 2)
    faces = np.stack([np.repeat(starts, counts - 2), second, second + 1], axis=1)
    colors = np.ones((len(corners), 4))
    colors[:, :3] = np.repeat(brightness, counts)[:, None]
    attributes = {"POSITION": to_world(corners[:, :3]), "TEXCOORD_0": corners[:, 3:], "COLOR_0": colors}
    floats = {name: np.ascontiguousarray(values, np.float32) for name, values in attributes.items()}
    return Primitive(floats, faces.astype(np.uint32), material), np.repeat(leaves, counts - 2)
