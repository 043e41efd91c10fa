"""Builds the whole subtree over a few references, trying every split between their centroids.

Most nodes of a BVH are this small, and setting up bins for each of them would take most of the build's time. Here a
node is a *subset* of the references: an integer with a bit for each. There are at most 256 subsets, so the SAH's term
for every one of them is worked out first, eight at a time. The cost of a split is then the sum of two table entries.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.halves import first_halves, second_halves, transposed
from viewer.base.jit import helper, inline, unsigned, widen
from viewer.base.simd import WIDTH, Lanes, bit_count, less_than, load, lowest_bit, minimum, store
from viewer.trees.building.parallel import LEAF, set_node
from viewer.trees.bvh.binned_sah import is_at_max_depth, is_worth_splitting
from viewer.trees.bvh.references import item_at
from viewer.trees.geometry.aabb import HIGH, empty_aabb, half_areas, two_centroids
from viewer.trees.parameters import Parameters

#: The most references that a small subtree can have, which is one for each lane.
MAX_SMALL = WIDTH
#: The subsets of the first three references fill the eight lanes. The other references choose the row of the table.
_LANE_BITS = 3
_SIZE_OF_LANE = np.array([lane.bit_count() for lane in range(WIDTH)], float)

#: A node that is still to be split. `first` is the row at which its items will start.
_WAITING = np.dtype([("node", np.int32), ("subset", np.int32), ("first", np.int32), ("depth", np.int32)])


class SubsetTables(NamedTuple):
    """Scratch space for one small subtree at a time."""

    lane_boxes: Array  # the box round each subset of the first three references
    row_boxes: Array  # the box round each subset of the others
    costs: Array  # half_area * size for each subset; infinite for the empty one
    below: Array  # below[axis, k] is the k references with the lowest centroids, or empty if no plane separates them
    queue: Array
    items: Array  # the item of each reference


@helper
def new_subset_tables() -> SubsetTables:
    return SubsetTables(
        lane_boxes=np.empty((WIDTH, WIDTH), np.float32),
        row_boxes=np.empty((1 << (MAX_SMALL - _LANE_BITS), WIDTH), np.float32),
        costs=np.empty(1 << MAX_SMALL),
        below=np.empty((3, MAX_SMALL), np.uint8),
        queue=np.empty(2 * MAX_SMALL, _WAITING),
        items=np.empty(MAX_SMALL, np.int32),
    )


@inline
def build_small_subtree(
    references: Array,
    items: Array,
    nodes: Array,
    bounds: Array,
    root: int,
    depth: int,
    node_count: int,
    parameters: Parameters,
    tables: SubsetTables,
) -> int:
    """Grow the leaf `root` into a subtree, and return the new number of nodes. It fills its rows of `items`."""
    start = widen(nodes[root]["first"])
    count = widen(nodes[root]["count"])
    whole_set = (1 << count) - 1
    _fill_below(references, start, count, tables.below)
    _fill_costs(references, start, count, tables)
    for reference in range(MAX_SMALL):  # a loop of a fixed length has no branch to mispredict
        tables.items[reference] = item_at(references, start + min(reference, count - 1))
    store(bounds, root, _box_round(tables, whole_set))

    queue = tables.queue
    _set_waiting(queue, 0, root, whole_set, start, depth)
    queue_start = 0
    queue_end = 1
    while queue_start < queue_end:
        waiting = queue[unsigned(queue_start)]
        queue_start += 1
        node = unsigned(waiting["node"])
        subset = widen(waiting["subset"])
        first = widen(waiting["first"])
        depth = widen(waiting["depth"])
        size = bit_count(subset)

        axis, left, cost = _cheapest_split(tables, subset, count)
        if is_at_max_depth(parameters, depth) or not is_worth_splitting(parameters, cost, load(bounds, node), size):
            _write_items(tables, subset, items, first)
            continue
        if cost == np.inf:  # all the centroids coincide
            left = _first_half(subset)

        set_node(nodes, node, axis, node_count, first, 0)
        for child in (left, subset ^ left):
            child_size = bit_count(child)
            set_node(nodes, unsigned(node_count), LEAF, -1, first, child_size)
            store(bounds, node_count, _box_round(tables, child))
            # A child of one reference is finished. Treating all alike is cheaper than a branch that is hard to predict.
            items[unsigned(first)] = tables.items[unsigned(lowest_bit(child))]
            _set_waiting(queue, queue_end, node_count, child, first, depth + 1)
            queue_end += child_size > 1
            node_count += 1
            first += child_size
    return node_count


@inline
def _cheapest_split(tables: SubsetTables, subset: int, count: int) -> tuple[int, int, float]:
    """The axis, the left side and the cost of a subset's cheapest split. `count` is the size of the whole set.

    A candidate that leaves one side empty costs infinity, so it is never chosen.
    """
    best_cost = np.inf
    best_axis = 0
    best_left = 0
    for axis in range(3):
        for rank in range(1, count):
            left = subset & tables.below[axis, unsigned(rank)]
            cost = tables.costs[unsigned(left)] + tables.costs[unsigned(subset ^ left)]
            if cost < best_cost:
                best_cost = cost
                best_axis = axis
                best_left = left
    return best_axis, best_left, best_cost


@inline
def _fill_below(references: Array, start: int, count: int, below: Array) -> None:
    """Each reference's centroid gives one candidate on each axis: the subset of the centroids that are lower."""
    last = start + count - 1
    centroids = transposed(
        _two_centroids(references, start, last),
        _two_centroids(references, start + 1, last),
        _two_centroids(references, start + 2, last),
        _two_centroids(references, start + 3, last),
    )
    whole_set = (1 << count) - 1
    for axis in range(3):
        for rank in range(MAX_SMALL):
            below[axis, rank] = 0
        for reference in range(MAX_SMALL):
            lower = whole_set & less_than(centroids[axis], centroids[axis][reference])
            below[axis, unsigned(bit_count(lower))] = lower


@inline
def _two_centroids(references: Array, row: int, last: int) -> Lanes:
    """The centroids of a row and of the fourth after it. The last row stands in for any that is beyond it."""
    one = load(references, min(row, last))
    other = load(references, min(row + 4, last))
    return two_centroids(one, other)


@inline
def _fill_costs(references: Array, start: int, count: int, tables: SubsetTables) -> None:
    """A subset's box is the union of that of its lowest reference and that of the rest, which comes earlier."""
    last = start + count - 1
    store(tables.lane_boxes, 0, empty_aabb())
    for subset in range(1, WIDTH):
        lowest = load(references, min(start + lowest_bit(subset), last))
        store(tables.lane_boxes, subset, minimum(lowest, load(tables.lane_boxes, subset & (subset - 1))))
    low = _corners(tables.lane_boxes, False)
    high = _corners(tables.lane_boxes, True)

    store(tables.row_boxes, 0, empty_aabb())
    row_count = 1 << max(count - _LANE_BITS, 0)
    for row in range(1, row_count):
        lowest = load(references, start + _LANE_BITS + lowest_bit(row))
        store(tables.row_boxes, row, minimum(lowest, load(tables.row_boxes, row & (row - 1))))

    for row in range(row_count):
        box = tables.row_boxes[unsigned(row)]
        # With the high corner negated, each of these sums is minus a size. The signs cancel in the area.
        x = minimum(low[0], box[0]) + minimum(high[0], box[HIGH])
        y = minimum(low[1], box[1]) + minimum(high[1], box[HIGH + 1])
        z = minimum(low[2], box[2]) + minimum(high[2], box[HIGH + 2])
        sizes = load(_SIZE_OF_LANE, 0) + bit_count(row)
        store(tables.costs, row, half_areas(x, y, z) * sizes)
    tables.costs[0] = np.inf


@inline
def _corners(boxes: Array, is_high: bool) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The x, y and z of one corner of eight boxes, with a lane for each box."""
    return transposed(
        _two_corners(boxes, 0, is_high),
        _two_corners(boxes, 1, is_high),
        _two_corners(boxes, 2, is_high),
        _two_corners(boxes, 3, is_high),
    )


@inline
def _two_corners(boxes: Array, row: int, is_high: bool) -> Lanes:
    one = load(boxes, row)
    other = load(boxes, row + 4)
    return second_halves(one, other) if is_high else first_halves(one, other)


@inline
def _box_round(tables: SubsetTables, subset: int) -> Lanes:
    return minimum(load(tables.lane_boxes, subset & (WIDTH - 1)), load(tables.row_boxes, subset >> _LANE_BITS))


@inline
def _first_half(subset: int) -> int:
    second_half = subset
    for _ in range(bit_count(subset) // 2):
        second_half &= second_half - 1  # this drops the lowest bit
    return subset ^ second_half


@inline
def _write_items(tables: SubsetTables, subset: int, items: Array, row: int) -> None:
    while subset:
        items[unsigned(row)] = tables.items[unsigned(lowest_bit(subset))]
        subset &= subset - 1
        row += 1


@inline
def _set_waiting(queue: Array, place: int, node: int, subset: int, first: int, depth: int) -> None:
    waiting = queue[unsigned(place)]
    waiting["node"] = node
    waiting["subset"] = subset
    waiting["first"] = first
    waiting["depth"] = depth
