"""A ray's way from cell to cell, as a line is rasterised.

After Amanatides and Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing" (1987).
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.trees.queries import Log, Rays
from viewer.trees.rays import Hit, Ray, Vector, clip_to_box, is_sound, ray_at
from viewer.trees.recording import Stretch, note, try_triangles
from viewer.trees.records import Event, Hits

#: A cell also lists what comes within this share of the scene's size of it, so rounding never steps past a triangle.
MARGIN = 1e-8


class Lattice(NamedTuple):
    low: Vector
    edge: Vector  # a cell's
    shape: tuple[int, int, int]
    margin: float

    @classmethod
    def of(cls, box: Array, shape: tuple[int, ...]) -> "Lattice":
        margin, (x, y, z) = MARGIN * (float(np.abs(box).max()) or 1), shape
        low, edge = box[0] - margin, (box[1] - box[0] + 2 * margin) / shape
        return cls(
            tuple(low.tolist()),
            tuple(edge.tolist()),
            (x, y, z),
            margin,
        )


class GridRows(NamedTuple):
    triangles: Array
    items: Array
    starts: Array  # of each cell's items, and lastly their end
    lattice: Lattice
    box: Array
    first_cell: int  # the node of cell (0, 0, 0). The others follow


@inline
def place_of(lattice: Lattice, x: int, y: int, z: int) -> int:
    return (x * lattice.shape[1] + y) * lattice.shape[2] + z


@inline
def cell_at(lattice: Lattice, axis: int, position: float) -> int:
    return int(min(max((position - lattice.low[axis]) / lattice.edge[axis], 0.0), lattice.shape[axis] - 1.0))


@inline
def wall_at(lattice: Lattice, axis: int, cell: int) -> float:
    """The low wall of a cell."""
    return lattice.low[axis] + cell * lattice.edge[axis]


@kernel
def walk_cells(grid: GridRows, rays: Rays, hits: Hits, log: Log | None) -> None:
    for at in range(len(hits.t)):
        ray = ray_at(rays.origins, rays.directions, at)
        if is_sound(ray):
            best, visited, tested = _walk(grid, ray, Hit(hits.triangle[at] + 0, hits.t[at]), rays.any_hit, log)
            hits.triangle[at], hits.t[at] = best
            hits.nodes[at] += visited
            hits.tests[at] += tested


@inline
def _walk(grid: GridRows, ray: Ray, best: Hit, any_hit: bool, log: Log | None) -> tuple[Hit, int, int]:
    """A triangle lies in many cells, so a hit ends the walk only once it is inside the cell in hand."""
    lattice, (enter, end) = grid.lattice, clip_to_box(ray, grid.box, 0, 0.0, best.t)
    note(log, Event.BOX_HIT if enter <= end else Event.BOX_MISS, Stretch(0, enter, end), -1, best.t)
    if not enter <= end:
        return best, 1, 0
    (x, step_x), (y, step_y), (z, step_z) = (
        _start(lattice, ray, 0, enter),
        _start(lattice, ray, 1, enter),
        _start(lattice, ray, 2, enter),
    )
    (wide, high, deep), visited, tested = lattice.shape, 1, 0
    while (0 <= x < wide) and (0 <= y < high) and (0 <= z < deep):
        to_x, to_y, to_z = _exit(lattice, ray, 0, x), _exit(lattice, ray, 1, y), _exit(lattice, ray, 2, z)
        leave, place = (
            min(to_x, to_y, to_z),
            unsigned(place_of(lattice, x, y, z)),
        )
        here, first = Stretch(grid.first_cell + place, enter, leave), grid.starts[place]
        note(log, Event.CELL, here, -1, best.t)
        best, tests = try_triangles(grid, first, grid.starts[place + 1] - first, ray.aim, best, any_hit, here, log)
        visited, tested = visited + 1, tested + tests
        if best.t <= leave or (any_hit and best.triangle >= 0):
            break
        on_x = to_x == leave
        on_y = (to_y == leave) & (not on_x)
        x, y, z, enter = x + step_x * on_x, y + step_y * on_y, z + step_z * (not (on_x | on_y)), leave
    return best, visited, tested


@inline
def _start(lattice: Lattice, ray: Ray, axis: int, enter: float) -> tuple[int, int]:
    """The first cell on an axis, and the step to the next."""
    return cell_at(lattice, axis, ray.origin[axis] + enter * ray.direction[axis]), -1 if ray.reciprocal[axis] < 0 else 1


@inline
def _exit(lattice: Lattice, ray: Ray, axis: int, cell: int) -> float:
    """When the ray leaves a slab. It is found afresh each time, so that no error builds up."""
    t = (wall_at(lattice, axis, cell + (ray.reciprocal[axis] > 0)) - ray.origin[axis]) * ray.reciprocal[axis]
    return t if abs(ray.reciprocal[axis]) < np.inf else np.inf
