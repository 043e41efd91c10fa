"""Works out the boxes of a BVH whose shape is already known."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel, unsigned
from viewer.trees.geometry.aabb import round_down


@kernel
def fitted_bounds(triangles: Array, children: Array, first: Array, count: Array, items: Array) -> Array:
    """The box of every node. Parents are stored before their children, so going backwards goes bottom up."""
    bounds = np.empty((len(children), 2, 3), np.float32)
    for node in range(len(children) - 1, -1, -1):
        for axis in range(3):
            # The root of an empty tree gets a box of no size.
            low = np.inf if len(items) else 0.0
            high = -np.inf if len(items) else 0.0
            for row in range(unsigned(first[node]), unsigned(first[node] + count[node])):
                for vertex in range(3):
                    value = triangles[unsigned(items[row]), vertex, axis]
                    low = min(low, value)
                    high = max(high, value)
            for child in (children[node, 0], children[node, 1]):
                if child >= 0:
                    low = min(low, bounds[child, 0, axis])
                    high = max(high, bounds[child, 1, axis])
            bounds[node, 0, axis] = round_down(low)
            bounds[node, 1, axis] = -round_down(-high)
    return bounds
