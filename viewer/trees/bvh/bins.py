"""The bins that a node's triangles are dropped into. `binned_sah` chooses a split among their edges."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.gather import store_bits, to_int_bits
from viewer.base.jit import helper, inline
from viewer.base.simd import WIDTH, Lanes, blend, floor, load, minimum, multiply_add, splat, store
from viewer.trees.geometry.aabb import HIGH, empty_aabb, extent, low_corner, two_centroids

#: A bin is a box whose two unused lanes count the triangles that begin in it and those that end in it. The two differ
#: only for spatial splits, where a triangle can span bins. These are the masks of those lanes.
ENTRIES = 1 << 3
EXITS = 1 << (HIGH + 3)

#: Neighbouring triangles mostly share a bin, and each would wait for the one before to update it. So in a large node
#: they take turns among several copies of the bins.
_COPIES = 4
_MIN_FOR_COPIES = 512
#: The bins of this many references are found first, and are then filled. Two simple loops are faster than one.
_BLOCK = 128
#: Bins are found for two references at a time, with three lanes of each half for the axes.
_AXIS_OF_LANE = np.array([0, 1, 2, 0, 0, 1, 2, 0], np.float32)
_COPY_OF_LANE = np.repeat(np.arange(_COPIES, dtype=np.float32), 4)  # a row for even pairs and a row for odd ones


class Bins(NamedTuple):
    """Scratch space for one node at a time."""

    contents: Array  # in the order of `bin_row`, and then the other copies
    block_rows: Array  # for each reference of a block, its row of `contents` on each axis
    #: Row k is about the k bins at either end of each axis. Lanes 0 to 2 are the left ends and lanes 4 to 6 the right.
    side_counts: Array
    side_costs: Array
    #: The candidates last tried, for the debugger's plot of cost against position. Both are indexed by the kind of
    #: split, the edge and the axis.
    positions: Array
    costs: Array  # NaN where there was no valid candidate


@helper
def new_bins(bin_count: int) -> Bins:
    bins = Bins(
        contents=np.empty((_COPIES * 3 * bin_count, WIDTH), np.float32),
        block_rows=np.empty(4 * _BLOCK, np.uint32),
        side_counts=np.empty((bin_count, WIDTH)),
        side_costs=np.empty((bin_count, WIDTH)),
        positions=np.empty((2, bin_count, WIDTH)),
        costs=np.empty((2, bin_count, WIDTH)),
    )
    for row in range(2 * bin_count):
        store(bins.costs, row, np.nan)
    return bins


@inline
def bin_centroids(references: Array, start: int, end: int, centroid_bounds: Lanes, bins: Bins, bin_count: int) -> None:
    """Add each reference to the bin that holds its centroid, on all three axes at once."""
    copies = _COPIES if end - start >= _MIN_FOR_COPIES else 1
    clear_bins(bins, copies * bin_count)
    for block_start in range(start, end, _BLOCK):
        block_end = min(block_start + _BLOCK, end)
        _find_bins(references, block_start, block_end, centroid_bounds, bins, bin_count, copies)
        for place in range(block_end - block_start):
            box = load(references, block_start + place)
            for axis in range(3):
                add_to_bin(bins, bins.block_rows[4 * place + axis], box, ENTRIES | EXITS)

    # Gather the other copies into the first.
    rows_in_copy = 3 * bin_count
    for copy in range(1, copies):
        for row in range(rows_in_copy):
            part = load(bins.contents, copy * rows_in_copy + row)
            store(bins.contents, row, merged(load(bins.contents, row), part, ENTRIES | EXITS))


@inline
def _find_bins(
    references: Array, start: int, end: int, centroid_bounds: Lanes, bins: Bins, bin_count: int, copies: int
) -> None:
    """Fill `block_rows` with the bins that hold the centroids of a block of references."""
    low = low_corner(centroid_bounds)
    bins_per_unit = splat(bin_count) / (extent(centroid_bounds) + 1e-35)  # the tiny term avoids dividing by zero
    copy_stride = 3 * bin_count if copies > 1 else 0
    for pair in range((end - start + 1) >> 1):
        row = start + 2 * pair
        centroids = two_centroids(load(references, row), load(references, min(row + 1, end - 1)))
        bin_on_axis = floor(minimum((centroids - low) * bins_per_unit, bin_count - 1))
        first_rows = multiply_add(load(_COPY_OF_LANE, pair & 1), copy_stride, load(_AXIS_OF_LANE, 0))
        store_bits(bins.block_rows, pair, to_int_bits(multiply_add(bin_on_axis, 3, first_rows)))


@inline
def bin_row(axis: int, k: int) -> int:
    """The row of `Bins.contents` that is bin k of an axis."""
    return 3 * k + axis


@inline
def clear_bins(bins: Bins, bin_count: int) -> None:
    for row in range(3 * bin_count):
        store(bins.contents, row, empty_bin())


@inline
def add_to_bin(bins: Bins, row: int, box: Lanes, counted: int) -> None:
    """Extend a bin by a box, and add one to its counts in the mask `counted`."""
    # The union leaves the counts alone, since they are less than infinity.
    union = minimum(load(bins.contents, row), blend(ENTRIES | EXITS, np.inf, box))
    store(bins.contents, row, union + blend(counted, 1.0, splat(0.0)))


@inline
def merged(one: Lanes, other: Lanes, counted: int) -> Lanes:
    """The union of two bins, with the sum of their counts in the mask `counted`."""
    return blend(counted, one + other, minimum(one, other))


@inline
def empty_bin() -> Lanes:
    return blend(ENTRIES | EXITS, 0.0, empty_aabb())
