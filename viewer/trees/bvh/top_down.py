"""Builds a BVH from the top down, as in Pharr, Jakob and Humphreys, "Physically Based Rendering".

The build sorts `references`, each of which is a triangle's box and number. Every node owns a contiguous range of their
rows. It starts as a leaf, and in its turn goes through three steps:

1. Find its box. Choose a split, or leave the node as a leaf.
2. Partition the node's rows in place, so that the left child's come first.
3. Emit a leaf for each of the two ranges, and push both on the stack.

Under the SAH, a node with only a few references is handed to `small_subtree`, which builds all that is below it.

A box is one SIMD value with its high corner negated (see `geometry.aabb`), so `minimum` gives the union of two boxes.
`triangles`, the spare rows and the `gap` serve only the spatial splits of `sbvh`, and can be skipped at first reading.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.memory import aligned_empty
from viewer.base.simd import WIDTH, Lanes, load, store
from viewer.trees.building.median import median_centroid
from viewer.trees.building.parallel import LEAF, NODE, Subtree, set_node
from viewer.trees.bvh.binned_sah import (
    OBJECT_SPLIT,
    SPATIAL_SPLIT,
    BvhSplit,
    bin_count_for,
    find_object_split,
    is_at_max_depth,
    is_worth_splitting,
)
from viewer.trees.bvh.bins import Bins, new_bins
from viewer.trees.bvh.references import bounds_of, item_at, new_references
from viewer.trees.bvh.sbvh import find_spatial_split, overlap_half_area, share_spare_rows, split_references
from viewer.trees.bvh.small_subtree import MAX_SMALL, SubsetTables, build_small_subtree, new_subset_tables
from viewer.trees.geometry.aabb import HIGH, centroid, longest_axis
from viewer.trees.geometry.triangle_clip import new_clip_buffer
from viewer.trees.hierarchy import box_areas
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

#: The rules for choosing a split.
SAH, MEDIAN, MIDPOINT = range(3)
RULE_OF_METHOD = {"sah": SAH, "sbvh": SAH, "median": MEDIAN, "midpoint": MIDPOINT}

#: An entry of the stack: a leaf that may yet be split, with the fields of PrimRange that its NODE lacks.
_STACK_ENTRY = np.dtype([("node", np.int32), ("limit", np.int32), ("depth", np.int32)])


class PrimRange(NamedTuple):
    """A node that is still to be built. Its references are the rows from `start` to `end`."""

    start: int
    end: int
    limit: int  # the rows from `end` to here are spare, for the references that spatial splits add
    depth: int


class Config(NamedTuple):
    rule: int
    parameters: Parameters
    min_overlap: float  # spatial splits are tried where the children would share a larger half area than this


class BuiltNodes(NamedTuple):
    """What one task made."""

    nodes: Array
    bounds: Array  # each node's box, as a row of lanes
    pending: Array  # the stack entries of the leaves that are still to be built, which have no box yet
    #: The rest is for a replay, and tells how the last node was split: by the tables if it was small, else by the bins.
    is_small: bool
    subset_tables: SubsetTables
    bins: Bins
    split: BvhSplit


class BvhBuilder(NamedTuple):
    """What the subtrees of one build share. Each touches only its own rows, so they can be built in parallel."""

    references: Array
    items: Array  # a finished leaf writes the numbers of its triangles here, in the same rows
    triangles: Array | None  # given only if spatial splits are allowed
    config: Config
    root: PrimRange

    @classmethod
    def of(cls, soup: Soup, method: str, parameters: Parameters) -> "BvhBuilder":
        count = len(soup.usable)
        triangles = soup.triangles if method == "sbvh" else None
        # Spatial splits get enough spare rows for every triangle to be cut once, on average.
        capacity = count if triangles is None else 2 * count
        root_half_area = float(box_areas(soup.box[None])[0]) / 2
        config = Config(RULE_OF_METHOD[method], parameters, min_overlap=parameters.overlap * root_half_area)
        root = PrimRange(start=0, end=count, limit=capacity, depth=0)
        return cls(new_references(soup, capacity), aligned_empty((capacity,), np.int32), triangles, config, root)

    def build_subtree(self, task: PrimRange, whole: bool) -> Subtree[PrimRange, Array]:
        """Build the whole subtree, or else split only its root and leave the two children as tasks."""
        built = self.build_nodes(task, whole)
        pending = []
        for child, limit, depth in reversed(built.pending.tolist()):
            start = int(built.nodes["first"][child])
            count = int(built.nodes["count"][child])
            pending.append((child, PrimRange(start, start + count, limit, depth), count))
        # The leaves point into the shared `items`, so the subtree has no items of its own.
        return Subtree(built.nodes, 0, built.bounds, pending)

    def build_nodes(self, task: PrimRange, whole: bool) -> BuiltNodes:
        return _build_nodes(self.references, self.items, self.triangles, self.config, task, whole)


@kernel
def _build_nodes(
    references: Array, items: Array, triangles: Array | None, config: Config, task: PrimRange, whole: bool
) -> BuiltNodes:
    """Where `triangles` is None, Numba drops the branches for spatial splits, so only SBVH ever compiles them."""
    parameters = config.parameters
    # A binary tree has fewer than twice as many nodes as leaves. One step makes a small subtree at most.
    capacity = 2 * (task.limit - task.start if whole else MAX_SMALL) + 1
    nodes = np.empty(capacity, NODE)
    node_bounds = np.empty((capacity, WIDTH), np.float32)
    stack = np.empty(capacity, _STACK_ENTRY)
    bins = new_bins(parameters.bins)
    subset_tables = new_subset_tables()
    median_keys = np.empty(task.end - task.start if config.rule == MEDIAN else 0, np.float32)
    if triangles is not None:
        clip_buffer = new_clip_buffer()
    split = BvhSplit(OBJECT_SPLIT, 0, 0, 0.0, 0.0)
    is_small = False

    _push_leaf(nodes, 0, task, stack, 0)
    node_count = 1
    stack_size = 1
    while stack_size and (whole or node_count == 1):
        stack_size -= 1
        entry = stack[unsigned(stack_size)]
        node = unsigned(entry["node"])
        limit = widen(entry["limit"])
        depth = widen(entry["depth"])
        start = widen(nodes[node]["first"])
        count = widen(nodes[node]["count"])
        end = start + count

        is_small = triangles is None and config.rule == SAH and 1 < count <= MAX_SMALL
        if triangles is None and is_small:
            node_count = build_small_subtree(
                references, items, nodes, node_bounds, node, depth, node_count, parameters, subset_tables
            )
            continue

        # 1. Choose.
        bounds, centroid_bounds = bounds_of(references, start, end)
        store(node_bounds, node, bounds)
        if _must_be_leaf(config, count, depth):
            _write_items(references, items, start, end)
            continue
        bin_count = bin_count_for(parameters, count)
        split = _choose_split(config.rule, references, start, end, centroid_bounds, bins, bin_count, median_keys)
        if triangles is not None and limit > end and overlap_half_area(bins, bin_count, split) > config.min_overlap:
            spatial_split = find_spatial_split(
                triangles, references[start:end], limit - start, bounds, bins, bin_count, clip_buffer
            )
            if spatial_split.cost < split.cost:
                split = spatial_split
        if not is_worth_splitting(parameters, split.cost, bounds, count):
            _write_items(references, items, start, end)
            continue

        # 2. Partition.
        if triangles is not None and split.kind == SPATIAL_SPLIT:
            end = start + split_references(triangles, references[start:limit], count, split, clip_buffer)
        middle = _partition(config.rule, references, start, end, split)
        gap = 0 if triangles is None else share_spare_rows(references, start, middle, end, limit)

        # 3. Emit.
        left = node_count
        right = node_count + 1
        node_count += 2
        set_node(nodes, node, split.axis, left, start, 0)
        _push_leaf(nodes, right, PrimRange(middle + gap, end + gap, limit, depth + 1), stack, stack_size)
        _push_leaf(nodes, left, PrimRange(start, middle, middle + gap, depth + 1), stack, stack_size + 1)
        stack_size += 2
    return BuiltNodes(
        nodes[:node_count], node_bounds[:node_count], stack[:stack_size], is_small, subset_tables, bins, split
    )


@inline
def _must_be_leaf(config: Config, count: int, depth: int) -> bool:
    """The SAH may split a node that is small enough for a leaf, if that is cheaper. The other rules never do."""
    largest_unsplit = 1 if config.rule == SAH else config.parameters.leaf_size
    return count <= largest_unsplit or is_at_max_depth(config.parameters, depth)


@inline
def _choose_split(
    rule: int, references: Array, start: int, end: int, centroid_bounds: Lanes, bins: Bins, bin_count: int, keys: Array
) -> BvhSplit:
    if rule == SAH:
        return find_object_split(references, start, end, centroid_bounds, bins, bin_count)
    axis = longest_axis(centroid_bounds)
    position = (
        median_centroid(references, start, end, axis, keys) if rule == MEDIAN else centroid(centroid_bounds)[axis]
    )
    return BvhSplit(OBJECT_SPLIT, axis, 0, np.float64(position), 0.0)


@inline
def _partition(rule: int, references: Array, start: int, end: int, split: BvhSplit) -> int:
    """Put the left child's references first, and return the row at which the right child's start."""
    middle = _move_to_front(references, start, end, split.axis, split.position)
    if rule == MEDIAN:
        # Centroids that equal the median come next, so that halving the range shares them between the sides.
        _move_to_front(references, middle, end, split.axis, np.nextafter(split.position, np.inf))
        return (start + end) // 2
    if start < middle < end:
        return middle
    return (start + end) // 2  # the plane separates nothing, as when all the centroids coincide


@inline
def _move_to_front(references: Array, start: int, end: int, axis: int, position: float) -> int:
    """Move the references whose centroids are below the position to the front, and return where they end.

    Every row is swapped, wherever it belongs, because that is cheaper than a branch that cannot be predicted.
    """
    front_end = start
    for row in range(unsigned(start), unsigned(end)):
        reference = load(references, row)
        low = references[row, unsigned(axis)]
        high = -references[row, unsigned(HIGH + axis)]
        is_below = low + high < 2 * position
        store(references, row, load(references, front_end))
        store(references, front_end, reference)
        front_end += is_below
    return front_end


@inline
def _push_leaf(nodes: Array, node: int, rows: PrimRange, stack: Array, place: int) -> None:
    """Make the node a leaf over these rows, and put it on the stack."""
    set_node(nodes, unsigned(node), LEAF, -1, rows.start, rows.end - rows.start)
    entry = stack[unsigned(place)]
    entry["node"] = node
    entry["limit"] = rows.limit
    entry["depth"] = rows.depth


@inline
def _write_items(references: Array, items: Array, start: int, end: int) -> None:
    for row in range(start, end):
        items[unsigned(row)] = item_at(references, row)
