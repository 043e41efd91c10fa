"""Measures what tiling gains: the time to read along lines through a large array, in each memory order."""

import time

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.tiled import TILES_ALONG_A_BRICK, make_tiling

CELLS, READS = 2**24, 2**21
_ONE = 2**16  # positions are fixed point


def compare_with_row_major(dimensions: int, tile: int) -> dict[str, tuple[float, float]]:
    """For each way of walking, nanoseconds a cell in row-major order and tiled: one level in 2D, two in 3D."""
    side, random = round(CELLS ** (1 / dimensions)), np.random.default_rng(0)
    tiling = make_tiling((side,) * dimensions, *(tile, TILES_ALONG_A_BRICK)[: (dimensions - 1) * (tile > 1)])
    tables = np.zeros((3, side), np.int64)
    tables[-dimensions:] = tiling.tables
    cells, used = np.ones(tiling.size, np.int32), np.arange(3) >= 3 - dimensions
    starts, ends = random.integers(side * _ONE, size=(2, READS // side, 3)) * used
    walks = {
        f"Along {name}": (starts * (np.arange(3) != axis), 0 * starts + _ONE * (np.arange(3) == axis))
        for axis, name in zip((2, 1, 0), "xyz"[:dimensions], strict=False)
    }
    starts[:, 2], ends[:, 2] = 0, side * _ONE - 1  # from one side to the other, and then turned any way
    turns = np.argsort(random.random(starts.shape) * used, axis=1)
    walks["Any direction"] = np.take_along_axis(starts, turns, 1), np.take_along_axis(ends - starts, turns, 1) // side

    def nanoseconds(walk: tuple[Array, Array], chained: bool, tiled: bool) -> float:
        progress.report(None)
        started = time.perf_counter()
        _read_lines(cells, tables, tiled, chained, *walk)
        return 1e9 * (time.perf_counter() - started) / READS

    def both(walk: tuple[Array, Array], chained: bool = False) -> tuple[float, float]:
        plain, tiled = np.min(
            [[nanoseconds(walk, chained, tiled) for tiled in (False, True)] for _ in range(3)], axis=0
        )
        return float(plain), float(tiled)

    return {name: both(walk) for name, walk in walks.items()} | {"Any, chained": both(walks["Any direction"], True)}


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
