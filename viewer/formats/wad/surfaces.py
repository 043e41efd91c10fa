"""Makes the polygons of each subsector's walls, floor and ceiling, textured and lit by Doom's rules."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.formats.wad.floors import floor_plans
from viewer.formats.wad.level import NO_TEXTURE, Level, Point, Sector, Side
from viewer.formats.wad.materials import ASPECT, MaterialLibrary, SizedMaterial
from viewer.formats.wad.partition import Partition, Seg
from viewer.scene.components import Primitive

METRES = 1 / 32  # to a unit of the map
#: Doom darkens a surface in up to 32 steps, by its sector's light level and by its distance. At 128 units, the distance
#: that is shown here, it is this many steps lighter than when it is far away.
_STEPS_LIGHTER = 10
#: No more steps than this are used, so that a dark room can still be made out.
_DARKEST_STEP = 22

#: x, y, height, u and v.
Corner = tuple[float, float, float, float, float]


class Polygon(NamedTuple):
    """It is convex, and its corners run anticlockwise."""

    corners: list[Corner]
    brightness: float
    leaf: int


class _Band(NamedTuple):
    """The part of a wall between two heights."""

    material: SizedMaterial
    bottom: float
    top: float
    texture_top: float  # the height of its texture's first row


def to_world(points: Array) -> Array:
    """Convert x, y and height in the map's units to metres with Y up."""
    return points[..., [0, 2, 1]] * (METRES, METRES * ASPECT, -METRES)


def make_surfaces(level: Level, partition: Partition, library: MaterialLibrary) -> tuple[list[Primitive], Array]:
    """Returns a primitive for each material, and the leaf of each of their triangles in turn."""
    polygons: dict[int, list[Polygon]] = defaultdict(list)  # by material
    ceilings = _drawn_ceilings(level)
    for leaf, segs, floors in floor_plans(level, partition):
        for seg in segs:
            for band in _bands(seg.side, library, ceilings):
                if band.top > band.bottom and seg.end > seg.start:
                    polygons[band.material.number].append(_wall(seg, band, library, leaf))
        for sector, outline in floors:
            floor = (sector.floor_flat, sector.floor, outline)
            ceiling = (sector.ceiling_flat, ceilings[sector.number], outline[::-1])
            for flat, height, points in (floor, ceiling):
                material = library.of(flat, "flat")
                corners = _horizontal_corners(points, height, material)
                polygons[material.number].append(Polygon(corners, _brightness(material, library, sector), leaf))

    primitives = []
    leaves = [np.empty(0, int)]
    for number, its_polygons in polygons.items():
        primitive, its_leaves = _primitive(number, its_polygons)
        if len(its_leaves):
            primitives.append(primitive)
            leaves.append(its_leaves)
    return primitives, np.concatenate(leaves)


def _drawn_ceilings(level: Level) -> list[int]:
    """The height at which each sector's ceiling is drawn.

    In Doom a low sky does not hide a tall wall beyond it. So connected sectors under the sky all take the highest of
    their ceilings, which a flood fill spreads.
    """
    neighbours = defaultdict(list)
    for side in level.sides.values():
        if side.beyond and side.sector.open_air and side.beyond.open_air:
            neighbours[side.sector.number].append(side.beyond.number)
    ceilings = [sector.ceiling for sector in level.sectors]
    for highest in sorted(neighbours, key=lambda number: -ceilings[number]):
        queue = [highest]
        for number in queue:
            if number in neighbours:
                ceilings[number] = ceilings[highest]
                queue += neighbours.pop(number)
    return ceilings


def _bands(side: Side, library: MaterialLibrary, ceilings: list[int]) -> Iterator[_Band]:
    """The textured parts of a wall. Some may have no height."""
    here = side.sector
    beyond = side.beyond
    shares_sky = beyond is not None and here.open_air and beyond.open_air

    # Sky fills the gap up to a ceiling that was raised.
    if not shares_sky and ceilings[here.number] > here.ceiling:
        yield _Band(library.sky, max(here.ceiling, here.floor), ceilings[here.number], 0)

    # A solid wall.
    if beyond is None:
        if here.ceiling > here.floor:
            material = _texture_or_flat(side.middle, here.ceiling_flat, library)
            texture_top = here.floor + material.height if side.lower_unpegged else here.ceiling
            yield _Band(material, here.floor, here.ceiling, texture_top)
        return

    opening_bottom = max(here.floor, beyond.floor)
    opening_top = min(here.ceiling, beyond.ceiling)

    # The step up to a higher floor.
    if beyond.floor > here.floor:
        material = _texture_or_flat(side.lower, beyond.floor_flat, library)
        top = min(beyond.floor, ceilings[here.number] if shares_sky else here.ceiling)
        ceiling = beyond.ceiling if shares_sky else here.ceiling
        texture_top = ceiling if side.lower_unpegged else beyond.floor
        yield _Band(material, here.floor, top, texture_top)

    # The step down to a lower ceiling.
    if beyond.ceiling < here.ceiling and not shares_sky:
        material = _texture_or_flat(side.upper, beyond.ceiling_flat, library)
        texture_top = here.ceiling if side.upper_unpegged else beyond.ceiling + material.height
        yield _Band(material, max(beyond.ceiling, opening_bottom), here.ceiling, texture_top)

    # A grate in the opening. It is drawn once, and does not repeat upwards.
    if side.middle not in NO_TEXTURE:
        material = library.of(side.middle, "grate")
        if library.is_textured(material):
            texture_top = opening_bottom + material.height if side.lower_unpegged else opening_top
            grate_top = texture_top + side.shift[1]
            grate_bottom = grate_top - material.height
            yield _Band(material, max(opening_bottom, grate_bottom), min(opening_top, grate_top), texture_top)


def _texture_or_flat(texture: str, flat: str, library: MaterialLibrary) -> SizedMaterial:
    """A wall that was given no texture shows the flat beside it, as it tends to in Doom."""
    return library.of(flat, "flat") if texture in NO_TEXTURE else library.of(texture, "wall")


def _wall(seg: Seg, band: _Band, library: MaterialLibrary, leaf: int) -> Polygon:
    line = seg.side.line
    material = band.material
    left_x, left_y = line.at(seg.start)
    right_x, right_y = line.at(seg.end)

    shift_u, shift_v = seg.side.shift
    length = line.length
    left_u = (shift_u + seg.start * length) / material.width
    right_u = (shift_u + seg.end * length) / material.width
    bottom_v = (band.texture_top + shift_v - band.bottom) / material.height
    top_v = (band.texture_top + shift_v - band.top) / material.height
    corners = [
        (left_x, left_y, band.bottom, left_u, bottom_v),
        (right_x, right_y, band.bottom, right_u, bottom_v),
        (right_x, right_y, band.top, right_u, top_v),
        (left_x, left_y, band.top, left_u, top_v),
    ]

    # Doom makes walls that run north a light level lighter, and those that run east a level darker.
    contrast = 0
    if line.dx == 0:
        contrast = 1
    elif line.dy == 0:
        contrast = -1
    return Polygon(corners, _brightness(material, library, seg.side.sector, contrast), leaf)


def _horizontal_corners(points: list[Point], height: int, material: SizedMaterial) -> list[Corner]:
    return [(x, y, height, x / material.width, -y / material.height) for x, y in points]


def _brightness(material: SizedMaterial, library: MaterialLibrary, sector: Sector, contrast: int = 0) -> float:
    """The factor for a surface's colour, in linear light."""
    if library.is_sky(material):
        return 1.0
    light_level = sector.light // 16 + contrast  # of 16, each worth four steps
    steps = 4 * (15 - light_level) - _STEPS_LIGHTER
    steps = min(max(steps, 0), _DARKEST_STEP)
    return float((1 - steps / 32) ** 2.2)


def _primitive(material: int, polygons: list[Polygon]) -> tuple[Primitive, Array]:
    """Triangulate each polygon as a fan. Returns the leaf of each triangle too."""
    every_corner = chain.from_iterable(polygon.corners for polygon in polygons)
    corners = np.fromiter(chain.from_iterable(every_corner), float).reshape(-1, 5)
    counts = np.array([len(polygon.corners) for polygon in polygons])
    brightness = np.array([polygon.brightness for polygon in polygons])
    leaves = np.array([polygon.leaf for polygon in polygons])

    starts = offsets(counts)[:-1]
    second = ranges(starts + 1, counts - 2)
    faces = np.stack([np.repeat(starts, counts - 2), second, second + 1], axis=1)

    colors = np.ones((len(corners), 4))
    colors[:, :3] = np.repeat(brightness, counts)[:, None]
    attributes = {"POSITION": to_world(corners[:, :3]), "TEXCOORD_0": corners[:, 3:], "COLOR_0": colors}
    floats = {name: np.ascontiguousarray(values, np.float32) for name, values in attributes.items()}
    return Primitive(floats, faces.astype(np.uint32), material), np.repeat(leaves, counts - 2)
