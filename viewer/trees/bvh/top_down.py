"""Top-down building: choose a plane by some rule, sort the triangles by their centres, and go on with both sides."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, Lanes, load, minimum, store
from viewer.trees.building.parallel import LEAF, NODE, Piece, set_node
from viewer.trees.bvh.binned_sah import SPATIAL, Bins, Choice, best_sorting, new_bins
from viewer.trees.bvh.sbvh import best_cut, cut_across, shared_area
from viewer.trees.geometry.aabb import HIGH, centre, empty_aabb, half_area, longest_axis, median_centre, triangle_boxes
from viewer.trees.geometry.triangle_clip import new_corners
from viewer.trees.tree import Parameters, Soup, box_areas

BY_COST, AT_MEDIAN, AT_MIDPOINT = range(3)
RULES = {"sah": BY_COST, "sbvh": BY_COST, "median": AT_MEDIAN, "midpoint": AT_MIDPOINT}


class Span(NamedTuple):
    """A task: the items from `start` to `end`. Cutting them may use the room up to `limit`."""

    start: int
    end: int
    limit: int
    depth: int


class Rules(NamedTuple):
    rule: int
    parameters: Parameters
    least_overlap: float  # half an area


class Growth(NamedTuple):
    """What all the pieces of one build share. They sort the same boxes and items in place."""

    boxes: Array
    items: Array
    triangles: Array | None  # if they may be cut
    rules: Rules
    root: Span

    @classmethod
    def of(cls, soup: Soup, method: str, parameters: Parameters) -> "Growth":
        boxes, items, count = triangle_boxes(soup), soup.usable.copy(), len(soup.usable)
        if method == "sbvh":  # room for every triangle to be cut once, on average
            boxes, items = np.concatenate([boxes, boxes]), np.concatenate([items, items])
        least_overlap = parameters.overlap * float(box_areas(soup.box[None])[0]) / 2
        rules = Rules(
            RULES[method],
            parameters,
            least_overlap,
        )
        return cls(boxes, items, soup.triangles if method == "sbvh" else None, rules, Span(0, count, len(items), 0))

    def step(self, span: Span, whole: bool) -> Piece[Span, Array]:
        nodes, bounds, limits, _, _ = _grow(self.boxes, self.items, self.triangles, self.rules, span, whole)
        halves = (
            [] if whole else zip(*(each[1:].tolist() for each in (nodes["first"], nodes["count"], limits)), strict=True)
        )
        spans = [Span(start, start + count, limit, span.depth + 1) for start, count, limit in halves]
        return Piece(nodes, 0, bounds, [(1 + side, half, half.end - half.start) for side, half in enumerate(spans)])

    def weigh(self, span: Span, rule: int) -> tuple[Choice, Bins]:
        rules = self.rules._replace(rule=rule, parameters=self.rules.parameters._replace(leaf_size=1))
        return _grow(self.boxes, self.items, self.triangles, rules, span, False)[3:]


@kernel
def _grow(
    boxes: Array, items: Array, triangles: Array | None, rules: Rules, span: Span, whole: bool
) -> tuple[Array, Array, Array, Choice, Bins]:
    """Every node starts as a leaf and is split in its turn. Also returns the last choice, and what it weighed."""
    parameters = rules.parameters
    capacity = 2 * (span.limit - span.start) + 1 if whole else 3
    nodes, depths, limits = np.empty(capacity, NODE), np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    bounds, centres = np.empty((capacity, WIDTH), np.float32), np.empty((capacity, WIDTH), np.float32)
    bins, keys = new_bins(parameters.bins), np.empty((span.end - span.start) * (rules.rule == AT_MEDIAN), np.float32)
    waiting, choice = np.empty(capacity, np.int32), Choice(0, 0, 0.0, 0.0)
    if triangles is not None:
        corners = new_corners()
    _make_leaf(nodes, bounds, centres, 0, boxes, span.start, span.end)
    waiting[0], depths[0], limits[0], waiting_count, node_count = 0, span.depth, span.limit, 1, 1
    while waiting_count:
        waiting_count -= 1
        at = unsigned(waiting[unsigned(waiting_count)])
        start, count, limit = nodes[at]["first"] + 0, nodes[at]["count"] + 0, limits[at]
        if count <= (1 if rules.rule == BY_COST else parameters.leaf_size) or 0 < parameters.max_depth <= depths[at]:
            continue
        end, area, bin_count = start + count, half_area(load(bounds, at)), min(parameters.bins, count + 1)
        choice = _choose(boxes, start, end, load(centres, at), rules.rule, bins, bin_count, keys)
        if triangles is not None and limit > end and shared_area(bins, bin_count, choice) > rules.least_overlap:
            own = boxes[start:end], items[start:end]
            cut = best_cut(triangles, *own, limit - start, load(bounds, at), bins, bin_count, corners)
            choice = cut if cut.cost < choice.cost else choice
        if count <= parameters.leaf_size and not parameters.node_cost * area + choice.cost < count * area:
            continue
        axis = choice.curve % SPATIAL
        if triangles is not None and choice.curve >= SPATIAL:
            own = boxes[start:limit], items[start:limit]
            end = start + cut_across(triangles, *own, count, axis, choice.position, corners)
        middle = _partition(boxes, items, start, end, axis, choice.position)
        if rules.rule == AT_MEDIAN:  # bring those that share the median next, and share them out
            _partition(boxes, items, middle, end, axis, np.nextafter(choice.position, np.inf))
        if rules.rule == AT_MEDIAN or not start < middle < end:
            middle = (start + end) // 2
        gap = 0 if triangles is None else _share_room(boxes, items, start, middle, end, limit)
        _make_leaf(nodes, bounds, centres, node_count, boxes, start, middle)
        _make_leaf(nodes, bounds, centres, node_count + 1, boxes, middle + gap, end + gap)
        nodes[at]["split"], nodes[at]["child"], nodes[at]["count"] = axis, node_count, 0
        limits[node_count], limits[node_count + 1] = middle + gap, limit
        depths[node_count] = depths[node_count + 1] = depths[at] + 1
        if whole:
            waiting[waiting_count], waiting[waiting_count + 1] = node_count + 1, node_count
            waiting_count += 2
        node_count += 2
    return nodes[:node_count], bounds[:node_count], limits[:node_count], choice, bins


@inline
def _choose(
    boxes: Array, start: int, end: int, spread: Lanes, rule: int, bins: Bins, count: int, keys: Array
) -> Choice:
    """`spread` is the box round the centres."""
    if rule == BY_COST:
        return best_sorting(boxes, start, end, spread, bins, count)
    axis = longest_axis(spread)
    position = median_centre(boxes, start, end, axis, keys) if rule == AT_MEDIAN else centre(spread)[axis]
    return Choice(axis, 0, np.float64(position), 0.0)


@inline
def _make_leaf(nodes: Array, bounds: Array, centres: Array, at: int, boxes: Array, start: int, end: int) -> None:
    union = spread = empty_aabb()
    for row in range(start, end):
        box = load(boxes, row)
        union, spread = minimum(union, box), minimum(spread, centre(box))
    store(bounds, at, union)
    store(centres, at, spread)
    set_node(nodes, unsigned(at), LEAF, -1, start, end - start)


@inline
def _partition(boxes: Array, items: Array, start: int, end: int, axis: int, position: float) -> int:
    """Move the items centred below the position to the front. It always swaps, which is cheaper than guessing."""
    middle = start
    for row in range(unsigned(start), unsigned(end)):
        box, item = load(boxes, row), items[row]
        below = (boxes[row, unsigned(axis)] - boxes[row, unsigned(HIGH + axis)]) * np.float32(0.5) < position
        store(boxes, row, load(boxes, middle))
        store(boxes, middle, box)
        items[row], items[unsigned(middle)] = items[unsigned(middle)], item
        middle += below
    return middle


@inline
def _share_room(boxes: Array, items: Array, start: int, middle: int, end: int, limit: int) -> int:
    """Open a gap after the lower side, as its share of the room for cuts. Returns the gap's size."""
    gap = (limit - end) * (middle - start) // (end - start)
    for row in range(middle, min(middle + gap, end)):
        place = max(end, middle + gap) + row - middle
        store(boxes, place, load(boxes, row))
        items[place] = items[row]
    return gap
