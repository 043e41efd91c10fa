"""Finds the triangles that show in a picture, by rasterising their depth on the CPU, eight samples at a time.

The test is conservative, so drawing only what it keeps gives the same picture. The driver rounds each corner a little
differently, so a triangle is tested as if it were slightly larger and nearer, and hides others as if it were slightly
smaller and farther.

Screen positions are in pixels from the picture's bottom left. Depth is reversed: the nearest is the greatest.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.corner_lanes import greatest_of, least_of
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    aligned_rows,
    blend,
    less_equal,
    less_than,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
)

#: How far the driver may move a corner, in pixels. It snaps them to 1/256 of a pixel, and rounds on the way there.
SNAPPING = 1 / 512 + 1 / 1024
#: The error of depth in a 24-bit buffer, with some to spare.
DEPTH_ROUNDING = 2.0**-22
#: A triangle that comes within this share of the near plane's depth may be clipped by it.
NEAR_MARGIN = 0.001
#: Each row of a triangle that is wider than this many blocks is narrowed to where its edges are.
WIDE_BLOCKS = 4

_NO_FRACTION = 1.5 * 2**23
_X, _Y, _Z, _W = range(4)
# The rows of the set-up table, which has a lane for each of eight triangles. It starts with four linear functions of
# the position on screen, each as three rows: the factor of x, the factor of y and the constant.
_EDGES = (0, 3, 6)
_DEPTH = 9
_DEPTH_ERROR, _LEFT, _RIGHT, _BOTTOM, _TOP, _SET_UP_ROWS = range(12, 18)


class DepthBuffer(NamedTuple):
    """Its samples are grouped into blocks of eight, which cover a few whole pixels."""

    blocks: Array  # (rows * columns, 8)
    columns: int
    rows: int
    block_width: float  # in pixels
    block_height: float
    offsets: Array  # (2, 8): the x and the y of each sample within a block
    inset: float  # no sample is closer than this to the border of its pixel

    @classmethod
    def of(cls, size: tuple[int, int], sample_positions: list[tuple[float, float]]) -> "DepthBuffer":
        """For one or four samples a pixel. It has to be cleared to zero before it is used."""
        width, height = (4, 2) if len(sample_positions) == 1 else (2, 1)
        offsets = [(x + dx, y + dy) for y in range(height) for x in range(width) for dx, dy in sample_positions]
        columns = -(-size[0] // width)
        rows = -(-size[1] // height)
        blocks = aligned_rows(rows * columns, np.float32)
        inset = min(np.min(sample_positions), 1 - np.max(sample_positions))
        by_axis = np.array(offsets, np.float32).T.copy()
        return cls(blocks, columns, rows, float(width), float(height), by_axis, float(inset))


class Placement(NamedTuple):
    """How each part of a scene gets to the screen."""

    matrices: Array  # float32 (n, 4, 4), for row vectors; dividing by w gives pixels and depth
    errors: Array  # float32 (n, 4): how far rounding can move a vertex's x, y, z and w before that division


def load_kernels() -> None:
    """Cull nothing, so that no frame has to wait for the kernel."""
    buffer = DepthBuffer.of((1, 1), [(0.5, 0.5)])
    placement = Placement(np.zeros((0, 4, 4), np.float32), np.zeros((0, 4), np.float32))
    vertices = np.zeros((0, 3), np.float32)
    keep_visible(buffer, placement, vertices, np.zeros((0, 3), np.uint32), np.zeros((0, 3), np.int64), 0, True)


@kernel
def keep_visible(
    buffer: DepthBuffer,
    placement: Placement,
    vertices: Array,
    faces: Array,
    spans: Array,
    front: int,
    occludes: bool,
) -> tuple[Array, Array]:
    """The faces that may show in front of what is in the buffer, and their spans. With `occludes` they are drawn to it.

    A span is a row of three numbers: the first of some faces, their end, and the part that they belong to. Vertices
    start with their position. `front` is 1 if front faces run counter-clockwise, -1 if they run clockwise, and 0 if
    both sides show. Threads may share a buffer: a write that is lost only leaves less hidden.
    """
    kept = np.empty(((spans[:, 1] - spans[:, 0]).sum(), 3), np.uint32)
    kept_spans = spans.copy()
    corners = np.empty((9, WIDTH), np.float32)
    set_up = np.empty((_SET_UP_ROWS, WIDTH), np.float32)
    count = 0
    for span in range(len(spans)):
        end = spans[span, 1]
        part = spans[span, 2]
        kept_spans[span, 0] = count
        for first in range(spans[span, 0], end, WIDTH):
            _gather_corners(vertices, faces, first, end, corners)
            candidates, clipped = _set_up(buffer, placement, part, corners, front, set_up)
            candidates &= (1 << min(end - first, WIDTH)) - 1
            while candidates:
                lane = lowest_bit(candidates)
                candidates &= candidates - 1
                shows = clipped >> lane & 1 != 0 or _rasterize(buffer, set_up, lane, occludes)
                for corner in range(3):
                    kept[unsigned(count), corner] = faces[unsigned(first + lane), corner]
                count += shows
        kept_spans[span, 1] = count
    return kept[:count], kept_spans


@inline
def _gather_corners(vertices: Array, faces: Array, first: int, end: int, corners: Array) -> None:
    """Give each of the next eight faces a lane of `corners`. Lanes past the end repeat the last face."""
    for lane in range(WIDTH):
        face = unsigned(min(first + lane, end - 1))
        for corner in range(3):
            vertex = faces[face, corner]
            for axis in range(3):
                corners[3 * corner + axis, lane] = vertices[vertex, axis]


@inline
def _transformed(matrices: Array, part: int, corners: Array, corner: int, coordinate: int) -> Lanes:
    total = splat(matrices[unsigned(part), 3, coordinate])
    for axis in range(3):
        total = multiply_add(load(corners, 3 * corner + axis), matrices[unsigned(part), axis, coordinate], total)
    return total


@inline
def _projected(matrices: Array, part: int, corners: Array, corner: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The x, y and depth of a corner on screen, and 1 / w."""
    per_w = 1.0 / _transformed(matrices, part, corners, corner, _W)
    x = _transformed(matrices, part, corners, corner, _X) * per_w
    y = _transformed(matrices, part, corners, corner, _Y) * per_w
    depth = _transformed(matrices, part, corners, corner, _Z) * per_w
    return x, y, depth, per_w


@inline
def _set_up(
    buffer: DepthBuffer, placement: Placement, part: int, corners: Array, front: int, set_up: Array
) -> tuple[int, int]:
    """Fill the set-up table. Returns masks of the triangles that may show, and of those that may be clipped."""
    x0, y0, z0, per_w0 = _projected(placement.matrices, part, corners, 0)
    x1, y1, z1, per_w1 = _projected(placement.matrices, part, corners, 1)
    x2, y2, z2, per_w2 = _projected(placement.matrices, part, corners, 2)
    nearest = greatest_of(z0, z1, z2)
    per_w = greatest_of(per_w0, per_w1, per_w2)
    projects = less_than(0.0, least_of(per_w0, per_w1, per_w2)) & less_than(nearest, 1 - NEAR_MARGIN)
    clipped = ~projects & ~less_than(per_w, 0.0)  # what is wholly behind the eye is in neither mask

    left = least_of(x0, x1, x2)
    right = greatest_of(x0, x1, x2)
    bottom = least_of(y0, y1, y2)
    top = greatest_of(y0, y1, y2)
    errors = placement.errors
    reach = maximum(maximum(right, top), -minimum(left, bottom))
    margin = (reach * errors[part, _W] + max(errors[part, _X], errors[part, _Y])) * per_w + SNAPPING
    on_screen = _store_blocks(left, right, buffer.inset - margin, buffer.block_width, buffer.columns, set_up, _LEFT)
    on_screen &= _store_blocks(bottom, top, buffer.inset - margin, buffer.block_height, buffer.rows, set_up, _BOTTOM)

    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)  # doubled, and positive if the corners run counter-clockwise
    area_error = (right - left + top - bottom) * margin * 2.0
    faces_away = less_than(area * front, -area_error)
    candidates = projects & on_screen & ~faces_away
    if not candidates:
        return clipped, clipped

    signed_margin = blend(less_than(area, 0.0), -margin, margin)
    _store_edge(x0, y0, x1, y1, signed_margin, set_up, _EDGES[0])
    _store_edge(x1, y1, x2, y2, signed_margin, set_up, _EDGES[1])
    _store_edge(x2, y2, x0, y0, signed_margin, set_up, _EDGES[2])

    per_x = ((z1 - z0) * (y2 - y0) - (z2 - z0) * (y1 - y0)) / area
    per_y = ((z2 - z0) * (x1 - x0) - (z1 - z0) * (x2 - x0)) / area
    corner_error = (magnitude(nearest) * errors[part, _W] + errors[part, _Z]) * per_w + DEPTH_ROUNDING
    _store_function(per_x, per_y, z0 - per_x * x0 - per_y * y0, set_up, _DEPTH)
    store(set_up, _DEPTH_ERROR, (magnitude(per_x) + magnitude(per_y)) * margin + corner_error)
    return candidates | clipped, clipped


@inline
def _store_blocks(low: Lanes, high: Lanes, inset: Lanes, side: float, count: int, set_up: Array, row: int) -> int:
    """Store the first and last block with samples in a range of x or y. Returns a mask of the ranges that have any."""
    first = maximum((low + inset) * (1 / side), 0.0)
    last = minimum((high - inset) * (1 / side), count - 0.5)
    store(set_up, row, first)
    store(set_up, row + 1, last)
    reaches_a_pixel = less_equal(_rounded(low + inset - 0.5), high - inset)
    return reaches_a_pixel & less_than(first, float(count)) & less_equal(0.0, last)


@inline
def _rounded(number: Lanes) -> Lanes:
    """To the nearest whole number. Floats of this size have no fraction, so the sum is rounded."""
    return (maximum(number, -1.0) + _NO_FRACTION) - _NO_FRACTION


@inline
def _store_edge(x0: Lanes, y0: Lanes, x1: Lanes, y1: Lanes, signed_margin: Lanes, set_up: Array, row: int) -> None:
    """The edge function is positive inside, and is scaled so that the driver's edge lies between -1 and 1."""
    per_x = y0 - y1
    per_y = x1 - x0
    scale = 1.0 / (signed_margin * (magnitude(per_x) + magnitude(per_y) + 1e-12))
    per_x = per_x * scale
    per_y = per_y * scale
    _store_function(per_x, per_y, -(per_x * x0 + per_y * y0), set_up, row)


@inline
def _store_function(per_x: Lanes, per_y: Lanes, constant: Lanes, set_up: Array, row: int) -> None:
    store(set_up, row, per_x)
    store(set_up, row + 1, per_y)
    store(set_up, row + 2, constant)


@inline
def _evaluate(set_up: Array, row: int, lane: int, x: Lanes, y: Lanes) -> Lanes:
    return multiply_add(x, set_up[row, lane], multiply_add(y, set_up[row + 1, lane], set_up[row + 2, lane]))


@inline
def _rasterize(buffer: DepthBuffer, set_up: Array, signed_lane: int, occludes: bool) -> bool:
    """Whether one triangle of the set-up table may pass the depth test at any sample."""
    lane = unsigned(signed_lane)
    left = int(set_up[_LEFT, lane])
    right = int(set_up[_RIGHT, lane])
    passed = 0
    for row in range(int(set_up[_BOTTOM, lane]), int(set_up[_TOP, lane]) + 1):
        y = load(buffer.offsets, _Y) + row * buffer.block_height
        first, last = (left, right) if right - left < WIDE_BLOCKS else _narrowed(buffer, set_up, lane, row)
        for column in range(first, last + 1):
            x = load(buffer.offsets, _X) + column * buffer.block_width
            inside = least_of(
                _evaluate(set_up, _EDGES[0], lane, x, y),
                _evaluate(set_up, _EDGES[1], lane, x, y),
                _evaluate(set_up, _EDGES[2], lane, x, y),
            )
            depth = _evaluate(set_up, _DEPTH, lane, x, y)
            block = row * buffer.columns + column
            stored = load(buffer.blocks, block)
            # The depth of a triangle that is seen edge on is not a number, so it is never behind.
            behind = less_than(depth + set_up[_DEPTH_ERROR, lane], stored)
            passed |= less_equal(-1.0, inside) & ~behind
            if occludes:
                farthest = blend(less_than(1.0, inside), depth - set_up[_DEPTH_ERROR, lane], 0.0)
                store(buffer.blocks, block, maximum(farthest, stored))
        if passed and not occludes:
            break
    return passed != 0


@inline
def _narrowed(buffer: DepthBuffer, set_up: Array, lane: int, row: int) -> tuple[int, int]:
    """The first and last block of a row that can be inside all three edges."""
    first = np.float64(set_up[_LEFT, lane])
    last = np.float64(set_up[_RIGHT, lane])
    for edge in _EDGES:
        per_x = set_up[edge, lane]
        per_y = set_up[edge + 1, lane]
        most_inside_y = (row + (per_y > 0)) * buffer.block_height
        crossing = -(per_y * most_inside_y + set_up[edge + 2, lane] + 2) / (per_x * buffer.block_width)
        if per_x > 0 and crossing > first:
            first = crossing
        elif per_x < 0 and crossing < last:
            last = crossing
    return int(min(first, buffer.columns)), int(max(last, -1))
