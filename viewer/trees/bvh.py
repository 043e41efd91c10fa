"""A bounding volume hierarchy by the binned surface area heuristic.

After Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007).
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, Lanes, load, minimum, splat, store
from viewer.trees.box_tree import BoxTree
from viewer.trees.boxes import HIGH, centre, half_area, low_and_high, nothing, sides, triangle_boxes
from viewer.trees.growth import LEAF, NODE, Piece, child_pairs, grow, set_node
from viewer.trees.tree import Parameters, Soup

WHOLE_SUBTREE = 16_384


class Span(NamedTuple):
    """A task: the items from `start` to `end`."""

    start: int
    end: int
    depth: int


class Bins(NamedTuple):
    """Scratch space. The bins of the three axes lie end to end."""

    boxes: Array
    counts: Array
    cost_above: Array


restore = BoxTree.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> BoxTree:
    boxes, items = triangle_boxes(soup), soup.usable.copy()

    def step(span: Span, whole: bool) -> Piece[Span, Array]:
        nodes, bounds = _grow(boxes, items, span, whole, parameters)
        left = [] if whole else [(n, int(nodes[n]["first"]), int(nodes[n]["count"])) for n in range(1, len(nodes))]
        # All pieces sort one shared list of items in place, so they bring none of their own.
        return Piece(nodes, 0, bounds, [(n, Span(at, at + count, span.depth + 1), count) for n, at, count in left])

    nodes, tables, places = grow(Span(0, len(items), 0), len(items), step, WHOLE_SUBTREE)
    bounds = np.zeros((len(nodes), WIDTH), np.float32)
    for table, place in zip(tables, places, strict=True):
        bounds[place] = table if len(items) else 0
    first, count, axis = (nodes[field].copy() for field in ("first", "count", "split"))
    return BoxTree(soup, low_and_high(bounds), child_pairs(nodes), first, count, items, axis)


@kernel
def _grow(boxes: Array, items: Array, span: Span, whole: bool, parameters: Parameters) -> tuple[Array, Array]:
    """Every node starts as a leaf and is split in its turn."""
    capacity = 2 * (span.end - span.start) + 1 if whole else 3
    nodes, depths = np.empty(capacity, NODE), np.empty(capacity, np.int32)
    bounds, centres = np.empty((capacity, WIDTH), np.float32), np.empty((capacity, WIDTH), np.float32)
    total = 3 * parameters.bins
    bins = Bins(np.empty((total, WIDTH), np.float32), np.empty(total, np.int32), np.empty(total, np.float64))
    waiting = np.empty(capacity, np.int32)
    _make_leaf(nodes, bounds, centres, 0, boxes, span.start, span.end)
    waiting[0], depths[0], waiting_count, node_count = 0, span.depth, 1, 1
    while waiting_count:
        waiting_count -= 1
        at = waiting[waiting_count]
        start, count = nodes[at]["first"], nodes[at]["count"]
        if count <= 1 or 0 < parameters.max_depth <= depths[at]:
            continue
        end, area = start + count, half_area(load(bounds, at))
        axis, position, cost = _best_split(boxes, start, end, load(centres, at), bins, min(parameters.bins, count + 1))
        if count <= parameters.leaf_size and not parameters.node_cost * area + cost < count * area:
            continue
        middle = _partition(boxes, items, start, end, axis, position)
        if not start < middle < end:  # the centres all coincide
            middle = start + count // 2
        _make_leaf(nodes, bounds, centres, node_count, boxes, start, middle)
        _make_leaf(nodes, bounds, centres, node_count + 1, boxes, middle, end)
        nodes[at]["split"], nodes[at]["child"], nodes[at]["count"] = axis, node_count, 0
        depths[node_count] = depths[node_count + 1] = depths[at] + 1
        if whole:
            waiting[waiting_count], waiting[waiting_count + 1] = node_count + 1, node_count
            waiting_count += 2
        node_count += 2
    return nodes[:node_count], bounds[:node_count]


@inline
def _make_leaf(nodes: Array, bounds: Array, centres: Array, at: int, boxes: Array, start: int, end: int) -> None:
    union = spread = nothing()
    for row in range(start, end):
        box = load(boxes, row)
        union, spread = minimum(union, box), minimum(spread, centre(box))
    store(bounds, at, union)
    store(centres, at, spread)
    set_node(nodes, at, LEAF, -1, start, end - start)


@inline
def _best_split(boxes: Array, start: int, end: int, spread: Lanes, bins: Bins, count: int) -> tuple[int, float, float]:
    """The axis and position with the least sum of area times triangles over the two sides, and that sum."""
    size = sides(spread)
    _fill_bins(boxes, start, end, spread, bins, count)
    best_axis, best_position, best_cost = 0, np.inf, np.inf
    for axis in range(3):
        base, union, above = axis * count, nothing(), 0
        for number in range(count - 1, 0, -1):
            union, above = minimum(union, load(bins.boxes, base + number)), above + bins.counts[base + number]
            bins.cost_above[number] = half_area(union) * above  # not a number while that side is empty
        union, below = nothing(), 0
        for number in range(1, count):
            union, below = minimum(union, load(bins.boxes, base + number - 1)), below + bins.counts[base + number - 1]
            cost = half_area(union) * below + bins.cost_above[number]
            if cost < best_cost:
                best_axis, best_position, best_cost = axis, spread[axis] + size[axis] * number / count, cost
    return best_axis, best_position, best_cost


@inline
def _fill_bins(boxes: Array, start: int, end: int, spread: Lanes, bins: Bins, count: int) -> None:
    for number in range(3 * count):
        store(bins.boxes, number, nothing())
        bins.counts[number] = 0
    scale = splat(count - 0.001) / (sides(spread) + 1e-35)
    for row in range(start, end):
        box = load(boxes, row)
        place = (centre(box) - spread) * scale
        for axis in range(3):
            number = unsigned(axis * count + int(place[axis]))
            store(bins.boxes, number, minimum(load(bins.boxes, number), box))
            bins.counts[number] += 1


@inline
def _partition(boxes: Array, items: Array, start: int, end: int, axis: int, position: float) -> int:
    """Move the items centred below the position to the front. It always swaps, which is cheaper than guessing."""
    middle = start
    for row in range(start, end):
        box, item = load(boxes, row), items[row]
        below = (boxes[row, axis] - boxes[row, HIGH + axis]) * 0.5 < position
        store(boxes, row, load(boxes, middle))
        store(boxes, middle, box)
        items[row], items[middle] = items[middle], item
        middle += below
    return middle
