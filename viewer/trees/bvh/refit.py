"""Works out the boxes of a BVH whose shape is already known."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel, unsigned
from viewer.base.memory import aligned_empty
from viewer.base.simd import minimum
from viewer.base.threads import parallel_map
from viewer.trees.geometry.aabb import HIGH, empty_aabb, triangle_box

NODES_PER_TASK = 32_768


def fitted_bounds(triangles: Array, children: Array, first: Array, count: Array, items: Array) -> Array:
    """The box of every node. Parents must be stored before their children."""
    if not len(items):  # the root of an empty tree gets a box of no size
        return np.zeros((len(children), 2, 3), np.float32)
    bounds = aligned_empty((len(children), 2, 3), np.float32)
    chunks = [slice(start, start + NODES_PER_TASK) for start in range(0, len(bounds), NODES_PER_TASK)]
    parallel_map(lambda chunk: _fit_own_items(triangles, first[chunk], count[chunk], items, bounds[chunk]), chunks)
    _add_children(children, bounds)
    return bounds


@kernel
def _fit_own_items(triangles: Array, first: Array, count: Array, items: Array, bounds: Array) -> None:
    """Give each node the box round the triangles that it holds itself, which is empty for an inner node."""
    for node in range(len(bounds)):
        box = empty_aabb()
        for row in range(unsigned(first[node]), unsigned(first[node] + count[node])):
            box = minimum(box, triangle_box(triangles, items[row]))
        for axis in range(3):
            bounds[node, 0, axis] = box[axis]
            bounds[node, 1, axis] = -box[HIGH + axis]


@kernel
def _add_children(children: Array, bounds: Array) -> None:
    """Extend each node's box by its children's. Going backwards goes from the bottom up."""
    for place in range(len(children) - 1, -1, -1):
        node = unsigned(place)
        # A node stands in for a child that it lacks. That is cheaper than a branch that cannot be predicted.
        left = unsigned(max(children[node, 0], place))
        right = unsigned(max(children[node, 1], place))
        for axis in range(3):
            bounds[node, 0, axis] = min(bounds[node, 0, axis], bounds[left, 0, axis], bounds[right, 0, axis])
            bounds[node, 1, axis] = max(bounds[node, 1, axis], bounds[left, 1, axis], bounds[right, 1, axis])
