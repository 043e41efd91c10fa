"""Spatial splits, which cut triangles where an object split would leave the two children overlapping.

After Stich, Friedrich and Dietrich, "Spatial Splits in Bounding Volume Hierarchies" (2009).

The triangle itself is never changed. Cutting it makes two references to it, each with the box of the part on its side.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline
from viewer.base.simd import Lanes, load, maximum, minimum, store
from viewer.trees.bvh.binned_sah import SPATIAL_SPLIT, BvhSplit, sweep_bins
from viewer.trees.bvh.bins import ENTRIES, EXITS, Bins, add_to_bin, bin_row, clear_bins
from viewer.trees.bvh.references import box_at, item_at, reference_to
from viewer.trees.geometry.aabb import HIGH, empty_aabb, extent, half_area, is_empty, straddles
from viewer.trees.geometry.triangle_clip import clip_triangle, split_polygon_bounds


@inline
def overlap_half_area(bins: Bins, bin_count: int, split: BvhSplit) -> float:
    """Half the area of the box that the two sides of an object split share. The bins must still be that split's."""
    left = empty_aabb()
    right = empty_aabb()
    for k in range(bin_count):
        box = load(bins.contents, bin_row(split.axis, k))
        if k < split.edge:
            left = minimum(left, box)
        else:
            right = minimum(right, box)
    if split.edge == 0:  # no object split was found, so the whole node counts as overlap
        return half_area(right)
    overlap = maximum(left, right)
    return half_area(overlap) if extent(overlap)[split.axis] > 0 else 0.0


@helper
def find_spatial_split(
    triangles: Array,
    references: Array,
    max_references: int,
    node_bounds: Lanes,
    bins: Bins,
    bin_count: int,
    clip_buffer: Array,
) -> BvhSplit:
    """The cheapest spatial split, by chopped binning: each bin is extended by just its own slice of a triangle."""
    clear_bins(bins, bin_count)
    bin_widths = extent(node_bounds) / bin_count
    for row in range(len(references)):
        box = box_at(references, row)
        polygon = clip_triangle(triangles, item_at(references, row), box, clip_buffer)
        # How many bins lie between the box and the node's walls: the low walls first, and then the high ones.
        bins_from_wall = minimum((box - node_bounds) / bin_widths, bin_count - 1)
        for axis in range(3):
            low = node_bounds[axis]
            bin_width = bin_widths[axis]
            entry_bin = int(bins_from_wall[axis])
            exit_bin = max(bin_count - 1 - int(bins_from_wall[HIGH + axis]), entry_bin)
            rest = box
            for k in range(entry_bin, exit_bin):
                position = low + bin_width * (k + 1)
                if straddles(rest, axis, position):
                    in_bin, rest = split_polygon_bounds(polygon, rest, axis, position, clip_buffer)
                    add_to_bin(bins, bin_row(axis, k), in_bin, 0)
            add_to_bin(bins, bin_row(axis, exit_bin), rest, EXITS)
            add_to_bin(bins, bin_row(axis, entry_bin), empty_aabb(), ENTRIES)
    return sweep_bins(bins, bin_count, node_bounds, SPATIAL_SPLIT, float(max_references))


@helper
def split_references(triangles: Array, references: Array, count: int, split: BvhSplit, clip_buffer: Array) -> int:
    """Cut those of the first `count` references that straddle the plane, and return how many there are afterwards.

    A left part stays in its row. A right part is appended, for as long as the array has spare rows.
    """
    position = np.float32(split.position)
    total = count
    for row in range(count):
        box = box_at(references, row)
        if straddles(box, split.axis, float(position)) and total < len(references):
            item = item_at(references, row)
            polygon = clip_triangle(triangles, item, box, clip_buffer)
            left, right = split_polygon_bounds(polygon, box, split.axis, float(position), clip_buffer)
            if not (is_empty(left) or is_empty(right)):
                store(references, row, reference_to(item, left))
                store(references, total, reference_to(item, right))
                total += 1
    return total


@inline
def share_spare_rows(references: Array, start: int, middle: int, end: int, limit: int) -> int:
    """Share the spare rows from `end` to `limit` between the two sides, in proportion to their sizes.

    The left side's share is a gap that opens at `middle`, and its size is returned. The order within a side does not
    matter, so only the right side's references that are in the gap move, to that side's other end.
    """
    gap = (limit - end) * (middle - start) // (end - start)
    first_free = max(end, middle + gap)
    for row in range(middle, min(middle + gap, end)):
        target = first_free + row - middle
        store(references, target, load(references, row))
    return gap
