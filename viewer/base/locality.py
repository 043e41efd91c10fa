"""Measures what tiling gains: the time to read along lines through a large array, in each memory order."""

import time
from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.tiled import TILES_ALONG_A_BRICK, make_tiling

CELLS = 2**24
READS = 2**21
REPEATS = 3
_ONE = 2**16  # positions are fixed point


class _Lines(NamedTuple):
    """Lines through the array, one a row, as (z, y, x) in fixed point. In 2D, z is zero."""

    starts: Array
    steps: Array


def compare_with_row_major(dimensions: int, tile: int) -> dict[str, tuple[float, float]]:
    """For each way of walking, nanoseconds a cell in row-major order and tiled: one level in 2D, two in 3D."""
    side = round(CELLS ** (1 / dimensions))
    edges = (tile, TILES_ALONG_A_BRICK)[: dimensions - 1] if tile > 1 else ()
    tiling = make_tiling((side,) * dimensions, *edges)
    tables = np.zeros((3, side), np.int64)
    tables[-dimensions:] = tiling.tables
    cells = np.ones(tiling.size, np.int32)

    def nanoseconds(lines: _Lines, chained: bool, tiled: bool) -> float:
        progress.report(None)
        started = time.perf_counter()
        _read_lines(cells, tables, tiled, chained, lines.starts, lines.steps)
        return 1e9 * (time.perf_counter() - started) / READS

    def best_times(lines: _Lines, chained: bool) -> tuple[float, float]:
        row_major = []
        tiled = []
        for _ in range(REPEATS):
            row_major.append(nanoseconds(lines, chained, tiled=False))
            tiled.append(nanoseconds(lines, chained, tiled=True))
        return min(row_major), min(tiled)

    walks = _random_walks(dimensions, side)
    times = {name: best_times(lines, chained=False) for name, lines in walks.items()}
    times["Any, chained"] = best_times(walks["Any direction"], chained=True)
    return times


def _random_walks(dimensions: int, side: int) -> dict[str, _Lines]:
    """Lines that cross the array along each axis, and in any direction."""
    random = np.random.default_rng(0)
    axis_in_use = np.arange(3) >= 3 - dimensions
    starts, ends = random.integers(side * _ONE, size=(2, READS // side, 3)) * axis_in_use

    walks = {}
    for axis, name in zip((2, 1, 0), "xyz"[:dimensions], strict=False):
        axis_starts = starts.copy()
        axis_starts[:, axis] = 0
        steps = np.zeros_like(starts)
        steps[:, axis] = _ONE
        walks[f"Along {name}"] = _Lines(axis_starts, steps)

    # Each line runs from one side of x to the other, and then has its axes shuffled.
    starts[:, 2] = 0
    ends[:, 2] = side * _ONE - 1
    shuffles = np.argsort(random.random(starts.shape) * axis_in_use, axis=1)
    steps = np.take_along_axis(ends - starts, shuffles, axis=1) // side
    walks["Any direction"] = _Lines(np.take_along_axis(starts, shuffles, axis=1), steps)
    return walks


@kernel
def _read_lines(cells: Array, tables: Array, tiled: bool, chained: bool, starts: Array, steps: Array) -> int:
    """A processor overlaps reads that do not depend on each other. Chained, each cell says how far to step."""
    total = 0
    for line in range(len(starts)):
        if chained:
            step = 0
            while step < tables.shape[1]:
                step += cells[_place(tables, tiled, starts, steps, line, step)]
            total += step
        else:
            for step in range(tables.shape[1]):
                total += cells[_place(tables, tiled, starts, steps, line, step)]
    return total


@inline
def _place(tables: Array, tiled: bool, starts: Array, steps: Array, line: int, step: int) -> int:
    """Row-major order multiplies and needs no tables, so it is timed without them."""
    z = unsigned(max(starts[line, 0] + step * steps[line, 0], 0) // _ONE)
    y = unsigned(max(starts[line, 1] + step * steps[line, 1], 0) // _ONE)
    x = unsigned(max(starts[line, 2] + step * steps[line, 2], 0) // _ONE)
    side = tables.shape[1]
    return unsigned(tables[0, z] + tables[1, y] + tables[2, x] if tiled else (z * side + y) * side + x)
