"""Coherent rays form a picture, and each square tile of it is one packet. This moves rays and hits between the two.

Every packet traversal has the same outer loop:

    for number in range(tile_count(rays, hits)):
        tile = tile_at(rays, hits, number)
        active = load_packet(packet, rays, hits, tile)
        ...
        store_packet(packet, hits, tile)
"""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.jit import inline
from viewer.base.memory import CACHE_LINE
from viewer.base.simd import prefetch, store
from viewer.base.tile_lanes import add_to_tile, load_tile, load_vector_tile, pixel_of_lane, store_tile
from viewer.trees.records import HitArrays
from viewer.trees.trace.dispatch import TILE_SIDE, Rays
from viewer.trees.trace.ray_packet import (
    NO_RAY,
    SLOTS,
    Packet,
    fill,
    gather_rays,
    load_all,
    prepare_rays,
    scatter_hits,
)

_ALL_SLOTS = -1
_DOUBLES_IN_LINE = CACHE_LINE // 8
_pixel_of_slot = inline(pixel_of_lane)


class Tile(NamedTuple):
    corner: int  # the index of its top left ray
    columns_left: int  # in the picture, from that ray to the end of its row
    row_length: int
    is_whole: bool  # whether all of it lies inside the picture


@inline
def tile_count(rays: Rays, hits: HitArrays) -> int:
    rays_in_band = TILE_SIDE * rays.row_length
    tiles_down = (len(hits.t) + rays_in_band - 1) // rays_in_band
    return tiles_down * _tiles_across(rays)


@inline
def tile_at(rays: Rays, hits: HitArrays, number: int) -> Tile:
    band, column = divmod(number, _tiles_across(rays))
    corner = TILE_SIDE * (band * rays.row_length + column)
    columns_left = rays.row_length - TILE_SIDE * column
    last_ray = corner + (TILE_SIDE - 1) * (rays.row_length + 1)
    return Tile(corner, columns_left, rays.row_length, columns_left >= TILE_SIDE and last_ray < len(hits.t))


@inline
def _tiles_across(rays: Rays) -> int:
    return (rays.row_length + TILE_SIDE - 1) // TILE_SIDE


@inline
def load_packet(packet: Packet, rays: Rays, hits: HitArrays, tile: Tile) -> int:
    """Load a tile's rays and their hits so far. Returns the mask of those that are valid and not yet finished."""
    if tile.is_whole:
        _load_whole_tile(packet, rays, hits, tile)
        occupied = _ALL_SLOTS
    else:
        _name_rays(packet, tile, len(hits.t))
        occupied = gather_rays(packet, rays, hits)
    return occupied & prepare_rays(packet, rays.any_hit)


@inline
def store_packet(packet: Packet, hits: HitArrays, tile: Tile) -> None:
    """Store a tile's hits, and add to its counts."""
    if not tile.is_whole:
        scatter_hits(packet, hits)
        return
    store_tile(hits.triangle, tile.corner, tile.row_length, load_all(packet.triangle, 0))
    store_tile(hits.t, tile.corner, tile.row_length, load_all(packet.t, 0))
    add_to_tile(hits.nodes, tile.corner, tile.row_length, load_all(packet.visits, 0))
    add_to_tile(hits.boxes, tile.corner, tile.row_length, load_all(packet.box_tests, 0))
    add_to_tile(hits.tests, tile.corner, tile.row_length, load_all(packet.tests, 0))


@inline
def _load_whole_tile(packet: Packet, rays: Rays, hits: HitArrays, tile: Tile) -> None:
    _load_vectors(packet.origin, rays.origins, tile)
    _load_vectors(packet.direction, rays.directions, tile)
    if len(rays.t_min) == 1:
        fill(packet.t_min, rays.t_min[0])
    else:
        store(packet.t_min, 0, load_tile(rays.t_min, tile.corner, tile.row_length))
    store(packet.t, 0, load_tile(hits.t, tile.corner, tile.row_length))
    store(packet.triangle, 0, load_tile(hits.triangle, tile.corner, tile.row_length))


@inline
def _load_vectors(field: Array, vectors: Array, tile: Tile) -> None:
    if len(vectors) == 1:
        for axis in range(3):
            fill(field[axis], vectors[0, axis])
        return
    x, y, z = load_vector_tile(vectors, tile.corner, tile.row_length)
    store(field, 0, x)
    store(field, 1, y)
    store(field, 2, z)

    # The rows of a tile are far apart in memory, and the processor would not foresee the next tile's.
    for row in range(TILE_SIDE):
        next_start = 3 * (tile.corner + row * tile.row_length + TILE_SIDE)
        for line in range(1, 4):
            prefetch(vectors, next_start + line * _DOUBLES_IN_LINE - 1)


@inline
def _name_rays(packet: Packet, tile: Tile, ray_count: int) -> None:
    """Fill in `ray_index`, for a tile that overhangs the edge of the picture."""
    for slot in range(SLOTS):
        x, y = _pixel_of_slot(slot)
        index = tile.corner + y * tile.row_length + x
        is_in_picture = (x < tile.columns_left) & (index < ray_count)
        packet.ray_index[slot] = index if is_in_picture else NO_RAY
