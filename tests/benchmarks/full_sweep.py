"""The SAH cost of a BVH built by a full sweep, which is the yardstick for the binned builder.

A full sweep tries every split between neighbouring centroids, on all three axes. A box here is six numbers, its low
corner and its negated high corner, so that the union of two boxes is their minimum.
"""

import numba
import numpy as np


def full_sweep_cost(triangles, leaf_size):
    """The sum of the nodes' surface areas, with each leaf's counted once for each of its triangles."""
    low = triangles.min(axis=1)
    high = triangles.max(axis=1)
    orders = np.ascontiguousarray(np.argsort(low + high, axis=0, kind="stable").T)
    return _sweep(np.hstack([low, -high]).astype(float), orders, leaf_size)


@numba.njit
def _sweep(boxes, orders, leaf_size):
    """`orders` lists the boxes by centroid on each axis. A node is the same range of all three lists."""
    total = 0.0
    stack = [(0, len(boxes))]
    goes_left = np.zeros(len(boxes), np.bool_)
    while stack:
        start, end = stack.pop()
        count = end - start
        area = _running_areas(boxes, orders[0, start:end])[-1]
        split_cost, axis, left_count = _best_split(boxes, orders[:, start:end])
        if count <= leaf_size and count * area <= area + split_cost:
            total += count * area
            continue
        total += area

        middle = start + left_count
        for place in range(start, end):
            goes_left[orders[axis, place]] = place < middle
        for order in orders:
            items = order[start:end]
            items[:] = np.concatenate((items[goes_left[items]], items[~goes_left[items]]))
        stack.append((start, middle))
        stack.append((middle, end))
    return total


@numba.njit
def _best_split(boxes, orders):
    """The cheapest split's cost, axis and number of boxes on the left. Of equal costs, the most even split wins."""
    count = orders.shape[1]
    best = (np.inf, 0, 0, 0)
    for axis in range(3):
        left_areas = _running_areas(boxes, orders[axis])
        right_areas = _running_areas(boxes, orders[axis, ::-1])
        for left_count in range(1, count):
            right_count = count - left_count
            cost = left_areas[left_count - 1] * left_count + right_areas[right_count - 1] * right_count
            candidate = (cost, abs(left_count - right_count), axis, left_count)
            if candidate < best:
                best = candidate
    cost, _, axis, left_count = best
    return cost, axis, left_count


@numba.njit
def _running_areas(boxes, order):
    """The surface area of the union of the first box, of the first two, and so on."""
    areas = np.empty(len(order))
    union = np.full(6, np.inf)
    for place, item in enumerate(order):
        for lane in range(6):
            union[lane] = min(union[lane], boxes[item, lane])
        x = -union[3] - union[0]
        y = -union[4] - union[1]
        z = -union[5] - union[2]
        areas[place] = 2 * (x * y + y * z + z * x)
    return areas
