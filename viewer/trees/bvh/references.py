"""References, which are what a top-down BVH build sorts: a triangle's box and its number, together in eight lanes.

The box is laid out as in `geometry.aabb`, and the number is in its two unused lanes, so that moving a reference takes
one load and one store. The number needs both lanes, because a float32 holds only 24 bits exactly.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import Lanes, aligned_rows, blend, load, minimum, store
from viewer.base.threads import parallel_map
from viewer.trees.geometry.aabb import BOXES_PER_TASK, HIGH, centroid, empty_aabb, triangle_box
from viewer.trees.soup import Soup

_UPPER_LANE = 3
_LOWER_LANE = HIGH + 3
_NUMBER_LANES = 1 << _UPPER_LANE | 1 << _LOWER_LANE
_LOWER_BITS = 16


def new_references(soup: Soup, capacity: int) -> Array:
    """A reference to each usable triangle, in the first rows of an array with room for `capacity`."""
    references = aligned_rows(capacity, np.float32)
    chunks = [slice(start, start + BOXES_PER_TASK) for start in range(0, len(soup.usable), BOXES_PER_TASK)]
    parallel_map(lambda chunk: _fill_references(soup.triangles, soup.usable[chunk], references[chunk]), chunks)
    return references


@kernel
def _fill_references(triangles: Array, items: Array, references: Array) -> None:
    for row in range(len(items)):
        store(references, row, reference_to(items[row], triangle_box(triangles, items[row])))


@inline
def reference_to(item: int, box: Lanes) -> Lanes:
    upper = item >> _LOWER_BITS
    lower = item - (upper << _LOWER_BITS)
    return blend(1 << _UPPER_LANE, upper, blend(1 << _LOWER_LANE, lower, box))


@inline
def item_at(references: Array, row: int) -> int:
    """The number of a reference's triangle."""
    upper = int(references[unsigned(row), _UPPER_LANE])
    lower = int(references[unsigned(row), _LOWER_LANE])
    return (upper << _LOWER_BITS) + lower


@inline
def box_at(references: Array, row: int) -> Lanes:
    """A reference without its number. Code that reads only the six lanes of the corners can simply `load` it."""
    return blend(_NUMBER_LANES, 0.0, load(references, row))


@inline
def bounds_of(references: Array, start: int, end: int) -> tuple[Lanes, Lanes]:
    """The box round some references, and the box round their centroids."""
    bounds = empty_aabb()
    centroid_bounds = empty_aabb()
    # Each union has to wait for the one before, so taking the references in pairs halves the time.
    for row in range(start, end, 2):
        one = load(references, row)
        other = load(references, min(row + 1, end - 1))
        bounds = minimum(bounds, minimum(one, other))
        centroid_bounds = minimum(centroid_bounds, minimum(centroid(one), centroid(other)))
    return bounds, centroid_bounds
