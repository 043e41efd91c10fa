"""Lists each triangle in the cells that it touches."""

from math import prod

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.simd import Lanes, blend, load, maximum
from viewer.base.tables import enlarged, group_by
from viewer.base.threads import parallel_map
from viewer.trees.geometry.aabb import BOXES_PER_TASK, HIGH, round_down, triangle_boxes
from viewer.trees.geometry.triangle_clip import clipped_box, is_empty, new_corners
from viewer.trees.grid.lattice import Lattice, cell_at, cell_index, wall_at
from viewer.trees.grid.tree import MAX_CELLS, Grid
from viewer.trees.tree import Parameters, Soup

#: Where large triangles would be listed more often than eight times each and this many besides, cells are made larger.
SPARE_REFERENCES = 20_000_000
_ENTRY = np.dtype([("cell", np.int32), ("triangle", np.int32)])

restore = Grid.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> Grid:
    boxes, cells = triangle_boxes(soup), min(parameters.density * len(soup.usable), MAX_CELLS / 2)
    spans = [slice(start, start + BOXES_PER_TASK) for start in range(0, len(boxes) + 1, BOXES_PER_TASK)]
    limit = 8 * BOXES_PER_TASK + SPARE_REFERENCES // len(spans)

    def lists_in(lattice: Lattice) -> list[Array]:
        return parallel_map(lambda span: _list(soup.triangles, soup.usable[span], boxes[span], lattice, limit), spans)

    while True:
        lattice = Lattice.of(soup.box, _shape_for(soup.box[1] - soup.box[0], cells))
        lists, cells = lists_in(lattice), cells / 4
        if max(map(len, lists)) <= limit:
            break
    places, triangles = (np.concatenate([entries[field] for entries in lists]) for field in ("cell", "triangle"))
    order, starts = group_by(places, prod(lattice.shape))
    return Grid(soup, lattice, starts, triangles[order])


def _shape_for(size: Array, cells: float) -> tuple[int, ...]:
    """About so many cubes. A side that is thinner than one has a single cell, and the others share them all."""
    for thick in (3, 2, 1):
        sides = np.sort(size)[-thick:]
        edge = np.exp(np.log(sides).mean()) / max(cells, 1) ** (1 / thick)
        if 0 < edge <= sides[0] * 1.001:
            return tuple(np.maximum(size / edge + 0.25, 1).astype(int).tolist())
    return 1, 1, 1


@kernel
def _list(triangles: Array, numbers: Array, boxes: Array, lattice: Lattice, limit: int) -> Array:
    """Clip each triangle to the slabs on x, and each piece to those on y, which leaves a run of cells along z."""
    entries, written, corners = np.empty(2 * len(numbers), _ENTRY), 0, new_corners()
    for row in range(len(numbers)):
        box, triangle = load(boxes, row), numbers[row]
        xs, ys, zs = _cells_on(lattice, box, 0), _cells_on(lattice, box, 1), _cells_on(lattice, box, 2)
        for x in range(*xs):
            slab = _in_slab(lattice, box, 0, x)
            if xs[1] - xs[0] > 1 and ys[1] - ys[0] > 1:
                slab = clipped_box(triangles, triangle, slab, corners)
            for y in range(*_cells_on(lattice, slab, 1)):
                column = _in_slab(lattice, slab, 1, y)
                if (xs[1] - xs[0]) * (ys[1] - ys[0]) > 1 and zs[1] - zs[0] > 1:
                    column = clipped_box(triangles, triangle, column, corners)
                first, end = _cells_on(lattice, column, 2)
                if written + end - first > len(entries):
                    entries = enlarged(entries, written + end - first)
                for z in range(first, end):
                    entries[written]["cell"] = cell_index(lattice, x, y, z)
                    entries[written]["triangle"], written = triangle, written + 1
        if written > limit:
            break
    return entries[:written]


@inline
def _cells_on(lattice: Lattice, box: Lanes, axis: int) -> tuple[int, int]:
    """The range of cells that a box comes within the margin of."""
    if is_empty(box):
        return 0, 0
    return cell_at(lattice, axis, box[axis] - lattice.margin), cell_at(
        lattice, axis, lattice.margin - box[HIGH + axis]
    ) + 1


@inline
def _in_slab(lattice: Lattice, box: Lanes, axis: int, cell: int) -> Lanes:
    low, high = wall_at(lattice, axis, cell) - lattice.margin, wall_at(lattice, axis, cell + 1) + lattice.margin
    return maximum(box, blend(1 << axis, round_down(low), blend(1 << HIGH + axis, round_down(-high), box)))
