"""Splits that cut triangles, where sorting them whole would leave the two boxes overlapping.

After Stich, Friedrich and Dietrich, "Spatial Splits in Bounding Volume Hierarchies" (2009).
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline
from viewer.base.simd import Lanes, load, maximum, minimum, store
from viewer.trees.bvh.binned_sah import SPATIAL, Bins, Choice, add_to_bin, cheapest_edge, clear_bins
from viewer.trees.geometry.aabb import HIGH, empty_aabb, half_area, sides
from viewer.trees.geometry.triangle_clip import clip_triangle, is_empty, split_box


@inline
def shared_area(bins: Bins, count: int, choice: Choice) -> float:
    """Half the area of what the two sides of a sorting have in common."""
    lower = upper = empty_aabb()
    for number in range(count):
        box = load(bins.boxes, choice.curve * count + number)
        lower, upper = (minimum(lower, box), upper) if number < choice.edge else (lower, minimum(upper, box))
    shared = maximum(lower, upper)
    return half_area(shared if choice.edge else upper) if not choice.edge or sides(shared)[choice.curve] > 0 else 0.0


@helper
def best_cut(
    triangles: Array, boxes: Array, items: Array, room: int, bounds: Lanes, bins: Bins, count: int, corners: Array
) -> Choice:
    """Chop each triangle into the bins that it crosses."""
    clear_bins(bins, count)
    for number in range(3 * count):
        bins.leaving[number] = 0
    widths = sides(bounds) / count
    for row in range(len(items)):
        box = load(boxes, row)
        polygon = clip_triangle(triangles, items[row], box, corners)
        places = minimum((box - bounds) / widths, count - 1)  # the high lanes count from the high end
        for axis in range(3):
            base, low, width, rest, first = axis * count, bounds[axis], widths[axis], box, int(places[axis])
            last = max(count - 1 - int(places[HIGH + axis]), first)
            for number in range(first, last):
                position = low + width * (number + 1)
                if rest[axis] < position < -rest[HIGH + axis]:
                    piece, rest = split_box(polygon, rest, axis, position, corners)
                    add_to_bin(bins, base + number, piece)
            add_to_bin(bins, base + last, rest)
            bins.entering[base + first] += 1
            bins.leaving[base + last] += 1
    return cheapest_edge(bins, bins.leaving, count, bounds, SPATIAL, room)


@helper
def cut_across(triangles: Array, boxes: Array, items: Array, count: int, axis: int, at: float, corners: Array) -> int:
    """Cut the first `count` boxes by a plane, putting upper parts after them while there is room. Returns how many."""
    position, total = np.float32(at), count
    for row in range(count):
        box = load(boxes, row)
        if box[axis] < position < -box[HIGH + axis] and total < len(items):
            lower, upper = split_box(
                clip_triangle(triangles, items[row], box, corners), box, axis, float(position), corners
            )
            if not (is_empty(lower) or is_empty(upper)):
                store(boxes, row, lower)
                store(boxes, total, upper)
                items[total], total = items[row], total + 1
    return total
