"""How much the boxes of siblings overlap. A ray through the space that they share has to visit both."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel


@kernel
def shared_areas(boxes: Array, children: Array) -> Array:
    """For each node, the surface area of the intersection of two children's boxes, summed over all pairs."""
    shared = np.zeros(len(children))
    for node in range(len(children)):
        for slot in range(children.shape[1]):
            one = children[node, slot]
            if one < 0:
                continue
            for earlier_slot in range(slot):
                other = children[node, earlier_slot]
                if other < 0:
                    continue
                x = _shared_length(boxes, one, other, 0)
                y = _shared_length(boxes, one, other, 1)
                z = _shared_length(boxes, one, other, 2)
                if x >= 0 and y >= 0 and z >= 0:
                    shared[node] += 2 * (x * y + y * z + z * x)
    return shared


@inline
def _shared_length(boxes: Array, one: int, other: int, axis: int) -> float:
    """It is negative where the two boxes lie apart on this axis."""
    low = max(boxes[one, 0, axis], boxes[other, 0, axis])
    high = min(boxes[one, 1, axis], boxes[other, 1, axis])
    return np.float64(high) - np.float64(low)
