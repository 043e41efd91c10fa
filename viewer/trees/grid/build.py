"""Builds a uniform grid: chooses its resolution, and lists each triangle in the cells that it touches."""

from math import prod

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.simd import Lanes, blend, load, maximum
from viewer.base.tables import enlarged, group_by
from viewer.base.threads import parallel_map
from viewer.trees.geometry.aabb import BOXES_PER_TASK, HIGH, is_empty, round_down, triangle_boxes
from viewer.trees.geometry.triangle_clip import clipped_bounds, new_clip_buffer
from viewer.trees.grid.lattice import Lattice, cell_at, cell_index, wall_at
from viewer.trees.grid.tree import MAX_CELLS, Grid
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

#: Large triangles can be in very many cells. The grid is made coarser until it has no more than this many references
#: for each triangle, and the spare ones besides.
REFERENCES_PER_TRIANGLE = 8
SPARE_REFERENCES = 20_000_000
_REFERENCE = np.dtype([("cell", np.int32), ("triangle", np.int32)])

restore = Grid.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> Grid:
    boxes = triangle_boxes(soup)
    # There is always at least one chunk, even if it is empty.
    chunks = [slice(start, start + BOXES_PER_TASK) for start in range(0, len(boxes) + 1, BOXES_PER_TASK)]
    chunk_limit = REFERENCES_PER_TRIANGLE * BOXES_PER_TASK + SPARE_REFERENCES // len(chunks)

    def references_by_chunk(lattice: Lattice) -> list[Array]:
        return parallel_map(
            lambda chunk: _find_references(soup.triangles, soup.usable[chunk], boxes[chunk], lattice, chunk_limit),
            chunks,
        )

    cell_count = min(parameters.density * len(soup.usable), MAX_CELLS / 2)
    while True:
        lattice = Lattice.of(soup.box, _resolution(soup.box[1] - soup.box[0], cell_count))
        references = references_by_chunk(lattice)
        if max(map(len, references)) <= chunk_limit:
            break
        cell_count /= 4
    cells = np.concatenate([chunk["cell"] for chunk in references])
    triangles = np.concatenate([chunk["triangle"] for chunk in references])
    order, starts = group_by(cells, prod(lattice.shape))
    return Grid(soup, lattice, starts, triangles[order])


def _resolution(size: Array, cell_count: float) -> tuple[int, ...]:
    """How many cells each axis needs to make about `cell_count` cubes in all.

    An axis along which the scene is thinner than one cube has a single cell, and the other axes share the count.
    """
    for dimensions in (3, 2, 1):
        longest_sides = np.sort(size)[-dimensions:]
        geometric_mean = np.exp(np.log(longest_sides).mean())
        cube_side = geometric_mean / max(cell_count, 1) ** (1 / dimensions)
        if 0 < cube_side <= longest_sides[0] * 1.001:  # the factor allows for rounding
            return tuple(np.maximum(size / cube_side + 0.25, 1).astype(int).tolist())
    return 1, 1, 1


@kernel
def _find_references(triangles: Array, items: Array, boxes: Array, lattice: Lattice, limit: int) -> Array:
    """The pairs of a cell and a triangle that touches it. This gives up once there are more than `limit`.

    Each triangle is clipped to the slabs of cells along x, and each of those parts to the slabs along y. What is left
    lies in one column, and touches every cell along z that its box does.
    """
    references = np.empty(2 * len(items), _REFERENCE)
    count = 0
    clip_buffer = new_clip_buffer()
    for row in range(len(items)):
        box = load(boxes, row)
        triangle = items[row]
        x_start, x_end = _cell_range(lattice, box, 0)
        x_cells = x_end - x_start
        y_cells = _cells_spanned(lattice, box, 1)
        z_cells = _cells_spanned(lattice, box, 2)
        # Clipping is skipped where it could not rule out a cell.
        clip_slabs = x_cells > 1 and y_cells > 1
        clip_columns = x_cells * y_cells > 1 and z_cells > 1
        for x in range(x_start, x_end):
            slab = _clamp_to_slab(lattice, box, 0, x)
            if clip_slabs:
                slab = clipped_bounds(triangles, triangle, slab, clip_buffer)
            y_start, y_end = _cell_range(lattice, slab, 1)
            for y in range(y_start, y_end):
                column = _clamp_to_slab(lattice, slab, 1, y)
                if clip_columns:
                    column = clipped_bounds(triangles, triangle, column, clip_buffer)
                z_start, z_end = _cell_range(lattice, column, 2)
                if count + z_end - z_start > len(references):
                    references = enlarged(references, count + z_end - z_start)
                for z in range(z_start, z_end):
                    references[count]["cell"] = cell_index(lattice, x, y, z)
                    references[count]["triangle"] = triangle
                    count += 1
        if count > limit:
            break
    return references[:count]


@inline
def _cell_range(lattice: Lattice, box: Lanes, axis: int) -> tuple[int, int]:
    """The start and the end of the cells on one axis that a box comes within the margin of."""
    if is_empty(box):
        return 0, 0
    low = box[axis] - lattice.margin
    high = -box[HIGH + axis] + lattice.margin
    return cell_at(lattice, axis, low), cell_at(lattice, axis, high) + 1


@inline
def _cells_spanned(lattice: Lattice, box: Lanes, axis: int) -> int:
    start, end = _cell_range(lattice, box, axis)
    return end - start


@inline
def _clamp_to_slab(lattice: Lattice, box: Lanes, axis: int, cell: int) -> Lanes:
    """The part of a box that is within the margin of one slab of cells."""
    low = wall_at(lattice, axis, cell) - lattice.margin
    high = wall_at(lattice, axis, cell + 1) + lattice.margin
    slab = blend(1 << (HIGH + axis), round_down(-high), box)
    slab = blend(1 << axis, round_down(low), slab)
    return maximum(box, slab)
