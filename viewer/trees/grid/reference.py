"""The reference traversal of a uniform grid: a 3D digital differential analyser (DDA), as when a line is rasterised.

After Amanatides and Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing" (1987).

This code defines a ray's counts, and records the steps that the ray inspector shows. `traverse_single` and
`traverse_packet` are the tuned versions, and tests hold their hits and counts equal to these.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.trees.grid.lattice import Lattice, cell_at, cell_index, wall_at
from viewer.trees.records import ROOT, Event, Hit
from viewer.trees.trace.intersect import Ray, intersect_aabb
from viewer.trees.trace.recording import RayInterval, StepLog, intersect_items, record_step


class GridArrays(NamedTuple):
    """What a traversal needs of a `Grid`."""

    triangles: Array
    starts: Array  # cell c has the items from `starts[c]` to `starts[c + 1]`
    items: Array
    lattice: Lattice
    box: Array
    first_cell_node: int  # the node of cell (0, 0, 0); the other cells follow it


@kernel
def traverse_grid(grid: GridArrays, ray: Ray, hit: Hit, any_hit: bool, log: StepLog) -> Hit:
    t_enter, t_exit = intersect_aabb(ray, grid.box, hit.t)
    if t_enter > t_exit:
        record_step(log, Event.BOX_MISS, RayInterval(ROOT, t_enter, t_exit), hit)
        return hit
    record_step(log, Event.BOX_HIT, RayInterval(ROOT, t_enter, t_exit), hit)
    lattice = grid.lattice
    cell = [first_cell(lattice, ray, axis, t_enter) for axis in range(3)]

    while True:
        # The ray leaves the cell through the wall that it reaches first.
        t_walls = [t_next_wall(lattice, ray, axis, cell[axis]) for axis in range(3)]
        t_exit = min(t_walls)
        exit_axis = t_walls.index(t_exit)

        index = cell_index(lattice, cell[0], cell[1], cell[2])
        first = grid.starts[index]
        count = grid.starts[index + 1] - first
        here = RayInterval(grid.first_cell_node + index, t_enter, t_exit)
        record_step(log, Event.CELL, here, hit)
        hit = intersect_items(grid, first, count, here, ray, hit, any_hit, log)

        # A triangle may span many cells. If it was hit beyond this one, a later cell may still have a nearer hit.
        if hit.t <= t_exit or (any_hit and hit.triangle >= 0):
            return hit

        # Step through that wall.
        cell[exit_axis] += step_along(ray, exit_axis)
        if not 0 <= cell[exit_axis] < lattice.shape[exit_axis]:
            return hit
        t_enter = t_exit


@inline
def first_cell(lattice: Lattice, ray: Ray, axis: int, t_enter: float) -> int:
    """The cell, on one axis, in which the ray enters the grid."""
    return cell_at(lattice, axis, ray.origin[axis] + t_enter * ray.direction[axis])


@inline
def step_along(ray: Ray, axis: int) -> int:
    return -1 if ray.inv_direction[axis] < 0 else 1


@inline
def t_next_wall(lattice: Lattice, ray: Ray, axis: int, cell: int) -> float:
    """When the ray reaches the wall ahead of it on one axis. The paper adds up increments, which lets errors grow."""
    inv_direction = ray.inv_direction[axis]
    wall = wall_at(lattice, axis, cell + (inv_direction > 0))
    t = (wall - ray.origin[axis]) * inv_direction
    return t if abs(inv_direction) < np.inf else np.inf  # a ray that is parallel to the wall never reaches it
