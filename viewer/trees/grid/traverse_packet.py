"""The tuned traversal of a uniform grid for coherent rays, such as a camera's.

The eight rays of a group run the DDA side by side, each through its own cells, so every ray has just the hits and
counts of `reference`. Those that are in the same cell test its triangles together.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    blend,
    exceeds,
    floor,
    least,
    less_equal,
    less_than,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    store,
)
from viewer.trees.grid.lattice import Lattice, X, Y, Z, cell_index, wall_at
from viewer.trees.grid.reference import GridArrays
from viewer.trees.records import HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.packet_tiles import load_packet, store_packet, tile_at, tile_count
from viewer.trees.trace.packet_triangles import intersect_leaf_packet
from viewer.trees.trace.ray_packet import (
    SLOTS,
    Packet,
    aligned_record,
    count_one,
    intersect_aabb_packet,
    major_axis_of,
    ones_in,
    packet_type,
    take_group,
)
from viewer.trees.trace.recording import count_work

_PACKET = packet_type(
    ("inv_direction", np.float64, (3, SLOTS)),
    ("t_enter", np.float64, (SLOTS,)),  # of the grid's box
)

# The same code serves for a cell in each lane.
_cell_indices = cast(Callable[[Lattice, Lanes, Lanes, Lanes], Lanes], cell_index)
_walls_at = cast(Callable[[Lattice, int, Lanes], Lanes], wall_at)


class _Axis(NamedTuple):
    """What the DDA needs of eight rays on one axis."""

    origin: Lanes
    inv_direction: Lanes
    step: Lanes  # 1 or -1
    wall_ahead: Lanes  # 1 for a ray that leaves a cell by its high wall, and 0 for one that leaves by its low wall
    beyond: Lanes  # the first cell outside the grid in the ray's direction


def trace_grid_packets(grid: GridArrays, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    _trace(grid, aligned_record(_PACKET), rays, hits, work)


@kernel
def _trace(grid: GridArrays, packet: Packet, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    for number in range(tile_count(rays, hits)):
        tile = tile_at(rays, hits, number)
        active = load_packet(packet, rays, hits, tile)
        count_one(packet.box_tests, active)
        t_enter, t_exit = intersect_aabb_packet(packet, grid.box, packet.inv_direction)
        store(packet.t_enter, 0, t_enter)
        remaining = active & ~less_than(t_exit, t_enter)

        # Rays can travel together if they share a major axis, which orders the coordinates in the triangle test.
        while remaining:
            major_axis = major_axis_of(packet, lowest_bit(remaining))
            group, lanes, _ = take_group(remaining & packet.major_mask[major_axis])
            _traverse(grid, packet, group, lanes, major_axis, rays.any_hit, work)
            remaining ^= lanes << WIDTH * group

        store_packet(packet, hits, tile)


@inline
def _traverse(
    grid: GridArrays, packet: Packet, group: int, active: int, major_axis: int, any_hit: bool, work: NodeWork | None
) -> None:
    """Trace the rays of a group that are in the mask `active`."""
    lattice = grid.lattice
    along_x = _load_axis(lattice, packet, group, X)
    along_y = _load_axis(lattice, packet, group, Y)
    along_z = _load_axis(lattice, packet, group, Z)
    x = _first_cells(lattice, packet, group, X)
    y = _first_cells(lattice, packet, group, Y)
    z = _first_cells(lattice, packet, group, Z)
    visits = load(packet.visits, group)

    # Each step takes a ray from one diagonal layer of cells to the next. A ray that starts in a later layer waits
    # until the others get there, so that rays which pass through the same cell do so at the same time.
    first_layers = x * along_x.step + y * along_y.step + z * along_z.step
    layer = least(blend(active, first_layers, np.inf))

    while active:
        started = less_equal(first_layers, layer)
        layer += 1
        visits = visits + ones_in(active & started)
        cells = _cell_indices(lattice, x, y, z)
        found = _intersect_cells(grid, packet, group, active & started, cells, major_axis, any_hit, work)

        t_x = _t_next_wall(lattice, along_x, X, x)
        t_y = _t_next_wall(lattice, along_y, Y, y)
        t_z = _t_next_wall(lattice, along_z, Z, z)
        t_exit = minimum(minimum(t_x, t_y), t_z)
        finished = less_equal(load(packet.t, group), t_exit)
        if any_hit:
            finished |= found

        # Step through the wall that each ray reaches first. Rays that have finished go on stepping, which does no harm
        # and lets the processor begin the next step before it knows which they are.
        by_x = less_equal(t_x, t_exit)
        by_y = less_equal(t_y, t_exit)
        x = blend(by_x, x + blend(started, along_x.step, 0.0), x)
        y = blend(by_x, y, blend(by_y, y + blend(started, along_y.step, 0.0), y))
        z = blend(by_x, z, blend(by_y, z, z + blend(started, along_z.step, 0.0)))
        finished |= _equal(x, along_x.beyond) | _equal(y, along_y.beyond) | _equal(z, along_z.beyond)
        active &= ~(started & finished)
    store(packet.visits, group, visits)


@inline
def _load_axis(lattice: Lattice, packet: Packet, group: int, axis: int) -> _Axis:
    inv_direction = load(packet.inv_direction[axis], group)
    wall_ahead = exceeds(inv_direction, 0.0)
    step = wall_ahead * 2.0 - 1.0
    beyond = wall_ahead * (lattice.shape[axis] + 1) - 1.0

    # A ray that is parallel to the walls is moved infinitely far from them, so that it never reaches one.
    is_moving = less_than(magnitude(inv_direction), np.inf)
    origin = blend(is_moving, load(packet.origin[axis], group), step * -np.inf)
    return _Axis(origin, inv_direction, step, wall_ahead, beyond)


@inline
def _first_cells(lattice: Lattice, packet: Packet, group: int, axis: int) -> Lanes:
    """`reference.first_cell` for eight rays."""
    position = load(packet.origin[axis], group) + load(packet.t_enter, group) * load(packet.direction[axis], group)
    cell = (position - lattice.low[axis]) / lattice.cell_size[axis]
    return floor(minimum(maximum(cell, 0.0), lattice.shape[axis] - 1.0))


@inline
def _t_next_wall(lattice: Lattice, rays: _Axis, axis: int, cell: Lanes) -> Lanes:
    """`reference.t_next_wall` for eight rays."""
    wall = _walls_at(lattice, axis, cell + rays.wall_ahead)
    return (wall - rays.origin) * rays.inv_direction


@inline
def _equal(a: Lanes, b: Lanes | float) -> int:
    return less_equal(a, b) & less_equal(b, a)


@inline
def _intersect_cells(
    grid: GridArrays,
    packet: Packet,
    group: int,
    lanes: int,
    cells: Lanes,
    major_axis: int,
    any_hit: bool,
    work: NodeWork | None,
) -> int:
    """Test some rays of a group against the triangles of their cells. Returns the mask of those with a nearer hit."""
    cells = blend(lanes, cells, 0.0)  # the other rays may have left the grid
    occupied = 0
    for lane in range(WIDTH):
        cell = unsigned(int(cells[lane]))
        occupied |= (grid.starts[cell + 1] > grid.starts[cell]) << lane
        count_work(work, grid.first_cell_node + cell, lanes >> lane & 1, 0)

    untested = lanes & occupied
    found = 0
    while untested:
        cell = unsigned(int(cells[lowest_bit(untested)]))
        together = untested & _equal(cells, cell)
        untested ^= together
        first = grid.starts[cell]
        count = grid.starts[cell + 1] - first
        mask = together << WIDTH * group
        found_here, tests = intersect_leaf_packet(grid, first, count, packet, mask, major_axis, any_hit)
        count_work(work, grid.first_cell_node + cell, 0, tests)
        found |= found_here
    return found >> WIDTH * group
