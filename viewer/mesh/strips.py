"""Triangle strips and fans, grown greedily from each triangle that is still free, in the longest of three directions.

A run enters each triangle by one side and adds the vertex across from it. A strip leaves by the other two sides in
turn, and a fan always by the same one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.mesh.edges import find_edges, next_corner, previous_corner
from viewer.mesh.faces import flat_indices

RESTART = 0xFFFFFFFF
_TAKEN = 2**31 - 1


class Runs(NamedTuple):
    indices: Array  # n + 2 for a run of n triangles, and then RESTART
    lengths: Array  # the triangles in each run
    order: Array  # the faces, as the runs draw them


def make_strips(faces: ArrayLike) -> Runs:
    """For GL_TRIANGLE_STRIP with primitive restart. Every triangle keeps its winding."""
    return _make_runs(faces, fans=False)


def make_fans(faces: ArrayLike) -> Runs:
    """Likewise for GL_TRIANGLE_FAN."""
    return _make_runs(faces, fans=True)


def _make_runs(faces: ArrayLike, fans: bool) -> Runs:
    indices, vertex_count = flat_indices(faces)
    return Runs(*_grow(indices, find_edges(indices, vertex_count).opposite, fans))


@kernel
def _grow(indices: Array, opposite: Array, fans: bool) -> tuple[Array, Array, Array]:
    count = len(indices) // 3
    marks = np.full(count, -1, np.int32)  # the last trial that passed through each face, or _TAKEN
    result, lengths, order = np.empty(4 * count, np.uint32), np.empty(count, np.int32), np.empty(count, np.int32)
    written = runs = drawn = 0
    for seed in range(count):
        if marks[seed] == _TAKEN:
            continue
        entry, length = 0, 0
        for side in range(3 * seed, 3 * seed + 3):
            start, reach = _try_run(opposite, marks, side, fans)
            if reach > length:
                entry, length = start, reach
        result[written], result[written + 1] = indices[entry], indices[next_corner(entry)]
        for step in range(length):
            result[written + 2 + step] = indices[previous_corner(entry)]
            order[drawn + step], marks[entry // 3] = entry // 3, _TAKEN
            entry = opposite[_way_out(entry, step, fans)]
        result[written + 2 + length], lengths[runs] = RESTART, length
        written, runs, drawn = written + length + 3, runs + 1, drawn + length
    return result[:written].copy(), lengths[:runs].copy(), order


@inline
def _way_out(entry: int, step: int, fans: bool) -> int:
    return previous_corner(entry) if fans or step % 2 else next_corner(entry)


@inline
def _try_run(opposite: Array, marks: Array, side: int, fans: bool) -> tuple[int, int]:
    """The first entry and the length of the longest run that enters a face by this side."""
    entry, ahead = side, 0
    while entry >= 0 and marks[entry // 3] < side:
        marks[entry // 3] = side
        entry = opposite[_way_out(entry, ahead, fans)]
        ahead += 1
    entry, behind, start, kept = side, 0, side, 0
    while opposite[entry] >= 0 and marks[opposite[entry] // 3] < side:
        marks[opposite[entry] // 3] = side
        entry = next_corner(opposite[entry]) if fans or behind % 2 == 0 else previous_corner(opposite[entry])
        behind += 1
        if fans or behind % 2 == 0:  # a strip that began one triangle earlier would be wound the other way
            start, kept = entry, behind
    return start, kept + ahead
