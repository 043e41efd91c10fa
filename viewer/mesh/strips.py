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
    result = np.empty(4 * count, np.uint32)  # at worst, three indices and a restart for each face
    lengths = np.empty(count, np.int32)
    order = np.empty(count, np.int32)
    written = 0
    runs = 0
    drawn = 0
    for seed in range(count):
        if marks[seed] == _TAKEN:
            continue

        entry = 0
        length = 0
        for side in range(3 * seed, 3 * seed + 3):
            trial_entry, trial_length = _try_run(opposite, marks, side, fans)
            if trial_length > length:
                entry = trial_entry
                length = trial_length

        result[written] = indices[entry]
        result[written + 1] = indices[next_corner(entry)]
        for step in range(length):
            face = entry // 3
            result[written + 2 + step] = indices[previous_corner(entry)]
            order[drawn + step] = face
            marks[face] = _TAKEN
            entry = opposite[_way_out(entry, step, fans)]
        result[written + 2 + length] = RESTART
        lengths[runs] = length
        written += length + 3
        drawn += length
        runs += 1
    return result[:written].copy(), lengths[:runs].copy(), order


@inline
def _way_out(entry: int, step: int, fans: bool) -> int:
    """The side by which a run leaves its nth triangle."""
    return previous_corner(entry) if fans or step % 2 else next_corner(entry)


@inline
def _try_run(opposite: Array, marks: Array, side: int, fans: bool) -> tuple[int, int]:
    """The first entry and the length of the longest run that enters a face by this side.

    A trial marks its faces with its side. Sides are tried in rising order, so a lower mark means that a face is free,
    and no mark ever has to be cleared.
    """
    entry = side
    ahead = 0
    while entry >= 0 and marks[entry // 3] < side:
        marks[entry // 3] = side
        entry = opposite[_way_out(entry, ahead, fans)]
        ahead += 1

    # Then extend the run backwards from the same side.
    entry = side
    behind = 0
    start = side
    kept_behind = 0
    while opposite[entry] >= 0 and marks[opposite[entry] // 3] < side:
        way_out = opposite[entry]
        marks[way_out // 3] = side
        entry = next_corner(way_out) if fans or behind % 2 == 0 else previous_corner(way_out)
        behind += 1
        if fans or behind % 2 == 0:  # a strip that began one triangle earlier would be wound the other way
            start = entry
            kept_behind = behind
    return start, kept_behind + ahead
