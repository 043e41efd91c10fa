"""The ways to choose a plane without the SAH: for the median kd-tree, the octree and the solid BSP."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline
from viewer.base.simd import Lanes, blend, less_than, load, magnitude, splat, store
from viewer.trees.building.median import median_centroid
from viewer.trees.geometry.aabb import HIGH, both_corners, centroid, extent, high_corner, low_corner, straddles
from viewer.trees.kd.sah import NO_AXIS, Candidates, KdSplit

#: A median plane is passed over if it would cut this fraction of the boxes.
MAX_CUT_FRACTION = 0.4


@helper
def find_median_split(boxes: Array, start: int, count: int, cell: Lanes, depth: int, keys: Array) -> KdSplit:
    """The plane through the median centroid. The depth says which axis is tried first."""
    for attempt in range(3):
        axis = (depth + attempt) % 3
        position = median_centroid(boxes, start, start + count, axis, keys)
        if not straddles(cell, axis, position):
            continue
        if _count_straddling(boxes, start, count, axis, position) < MAX_CUT_FRACTION * count:
            return KdSplit(axis, np.float64(position), 0)
    return KdSplit(NO_AXIS, 0.0, 0)


@inline
def find_middle_split(cell: Lanes, depth: int) -> KdSplit:
    """The plane through the cell's centre, on x, y and z in turn. Three levels of these make an octree's node."""
    axis = depth % 3
    return KdSplit(axis, np.float64(centroid(cell)[axis]), 0)


@helper
def find_nearest_face_split(boxes: Array, start: int, count: int, cell: Lanes, candidates: Candidates) -> KdSplit:
    """Each axis offers the box face nearest the cell's centre. One that cuts no box wins, and then the nearer.

    So a candidate's cost is its distance from the centre as a fraction of the cell, plus one if it cuts a box.
    """
    # Find the nearest low face and the nearest high face on each axis. Of two that are equally near, take the lower.
    centre = low_corner(centroid(cell))
    nearest = splat(0.0)
    nearest_distance = splat(np.inf)
    for row in range(start, start + count):
        faces = both_corners(load(boxes, row))
        distance = magnitude(faces - centre)
        inside_cell = less_than(low_corner(cell), faces) & less_than(faces, high_corner(cell))
        nearer = less_than(distance, nearest_distance)
        no_farther_and_lower = ~less_than(nearest_distance, distance) & less_than(faces, nearest)
        better = inside_cell & (nearer | no_farther_and_lower)
        nearest = blend(better, faces, nearest)
        nearest_distance = blend(better, distance, nearest_distance)

    store(candidates.costs, 0, np.inf)
    best = KdSplit(NO_AXIS, 0.0, 1)
    best_cost = np.inf
    for axis in range(3):
        low_face = nearest_distance[axis], nearest[axis]
        high_face = nearest_distance[HIGH + axis], nearest[HIGH + axis]
        face_distance, position = high_face if high_face < low_face else low_face
        # A flat cell's extent can be minus zero, which would make an axis with no face infinitely cheap.
        cell_size = abs(extent(cell)[axis])
        cuts_a_box = _count_straddling(boxes, start, count, axis, position) > 0
        cost = face_distance / cell_size + cuts_a_box
        candidates.positions[0, axis] = position
        candidates.costs[0, axis] = cost
        if cost < best_cost:
            best = KdSplit(axis, np.float64(position), 1)
            best_cost = cost
    return best


@inline
def _count_straddling(boxes: Array, start: int, count: int, axis: int, position: float) -> int:
    total = 0
    for row in range(start, start + count):
        total += straddles(load(boxes, row), axis, position)
    return total
