"""Builds a BVH from the top down, as in Pharr, Jakob and Humphreys, "Physically Based Rendering".

The build works on references. A reference is a triangle's number, in `items`, and its box, in the same row of `boxes`.
Every node owns a contiguous range of rows. It starts as a leaf, and in its turn goes through three steps:

1. Choose a split, or leave the node as a leaf.
2. Partition the node's rows in place, so that the left child's come first.
3. Emit a leaf for each of the two ranges, and push both on the stack.

A box is one SIMD value with its high corner negated (see `geometry.aabb`), so `minimum` gives the union of two boxes.
`triangles`, the spare rows and the `gap` serve only the spatial splits of `sbvh`, and can be skipped at first reading.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.simd import WIDTH, Lanes, load, minimum, store
from viewer.trees.building.median import median_centroid
from viewer.trees.building.parallel import LEAF, NODE, Subtree, set_node
from viewer.trees.bvh.binned_sah import OBJECT_SPLIT, SPATIAL_SPLIT, Bins, BvhSplit, find_object_split, new_bins
from viewer.trees.bvh.sbvh import find_spatial_split, overlap_half_area, share_spare_rows, split_references
from viewer.trees.geometry.aabb import HIGH, centroid, empty_aabb, half_area, longest_axis, triangle_boxes
from viewer.trees.geometry.triangle_clip import new_clip_buffer
from viewer.trees.hierarchy import box_areas
from viewer.trees.parameters import Parameters
from viewer.trees.soup import Soup

#: The rules for choosing a split.
SAH, MEDIAN, MIDPOINT = range(3)
RULE_OF_METHOD = {"sah": SAH, "sbvh": SAH, "median": MEDIAN, "midpoint": MIDPOINT}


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


class NodeArrays(NamedTuple):
    """A subtree under construction, with one row for each node."""

    nodes: Array
    bounds: Array  # the box round the node's references
    centroid_bounds: Array  # the box round their centroids
    limits: Array  # as in PrimRange
    depths: Array


class BvhBuilder(NamedTuple):
    """What the subtrees of one build share. Each reorders only its own rows, so they can be built in parallel."""

    boxes: Array
    items: Array
    triangles: Array | None  # given only if spatial splits are allowed
    config: Config
    root: PrimRange

    @classmethod
    def of(cls, soup: Soup, method: str, parameters: Parameters) -> "BvhBuilder":
        boxes = triangle_boxes(soup)
        items = soup.usable.copy()
        triangles = None
        if method == "sbvh":
            triangles = soup.triangles
            # Leave enough spare rows for every triangle to be cut once, on average.
            boxes = np.concatenate([boxes, boxes])
            items = np.concatenate([items, items])
        root_half_area = float(box_areas(soup.box[None])[0]) / 2
        config = Config(RULE_OF_METHOD[method], parameters, min_overlap=parameters.overlap * root_half_area)
        root = PrimRange(start=0, end=len(soup.usable), limit=len(items), depth=0)
        return cls(boxes, items, triangles, config, root)

    def build_subtree(self, task: PrimRange, whole: bool) -> Subtree[PrimRange, Array]:
        """Build the whole subtree, or else split only its root and leave the two children as tasks."""
        out, node_count, _, _ = _build_subtree(self.boxes, self.items, self.triangles, self.config, task, whole)
        pending = []
        if not whole:
            for child in range(1, node_count):
                start = int(out.nodes["first"][child])
                count = int(out.nodes["count"][child])
                child_task = PrimRange(start, start + count, int(out.limits[child]), task.depth + 1)
                pending.append((child, child_task, count))
        # The leaves point into the shared `items`, so the subtree has no items of its own.
        return Subtree(out.nodes[:node_count], 0, out.bounds[:node_count], pending)

    def evaluate_split(self, task: PrimRange, rule: int) -> tuple[BvhSplit, Bins]:
        """For a replay: the split that a rule chooses, and the bins with the cost of every candidate."""
        config = self.config._replace(rule=rule, parameters=self.config.parameters._replace(leaf_size=1))
        _, _, split, bins = _build_subtree(self.boxes, self.items, self.triangles, config, task, False)
        return split, bins


@kernel
def _build_subtree(
    boxes: Array, items: Array, triangles: Array | None, config: Config, task: PrimRange, whole: bool
) -> tuple[NodeArrays, int, BvhSplit, Bins]:
    """Returns the nodes and their number, and for a replay the last split that was chosen and its bins.

    Where `triangles` is None, Numba drops the branches for spatial splits, so the other methods never compile them.
    """
    parameters = config.parameters
    # A binary tree has fewer than twice as many nodes as leaves. A single split makes three.
    capacity = 2 * (task.limit - task.start) + 1 if whole else 3
    out = NodeArrays(
        nodes=np.empty(capacity, NODE),
        bounds=np.empty((capacity, WIDTH), np.float32),
        centroid_bounds=np.empty((capacity, WIDTH), np.float32),
        limits=np.empty(capacity, np.int32),
        depths=np.empty(capacity, np.int32),
    )
    stack = np.empty(capacity, np.int32)
    bins = new_bins(parameters.bins)
    median_keys = np.empty(task.end - task.start if config.rule == MEDIAN else 0, np.float32)
    if triangles is not None:
        clip_buffer = new_clip_buffer()
    split = BvhSplit(OBJECT_SPLIT, 0, 0, 0.0, 0.0)

    _emit_leaf(out, 0, boxes, task)
    node_count = 1
    stack[0] = 0
    stack_size = 1
    while stack_size:
        stack_size -= 1
        node = unsigned(stack[unsigned(stack_size)])
        start = widen(out.nodes[node]["first"])
        count = widen(out.nodes[node]["count"])
        end = start + count
        limit = widen(out.limits[node])
        depth = widen(out.depths[node])
        bounds = load(out.bounds, node)

        # 1. Choose.
        if _must_be_leaf(config, count, depth):
            continue
        bin_count = min(parameters.bins, count + 1)  # a few triangles need only a few bins
        centroid_bounds = load(out.centroid_bounds, node)
        split = _choose_split(config.rule, boxes, start, end, centroid_bounds, bins, bin_count, median_keys)
        if triangles is not None and limit > end and overlap_half_area(bins, bin_count, split) > config.min_overlap:
            spatial_split = find_spatial_split(
                triangles, boxes[start:end], items[start:end], limit - start, bounds, bins, bin_count, clip_buffer
            )
            if spatial_split.cost < split.cost:
                split = spatial_split
        # A node with more than `leaf_size` references is split even where the SAH would prefer a leaf.
        if count <= parameters.leaf_size and not _is_cheaper_than_leaf(split, bounds, count, parameters.node_cost):
            continue

        # 2. Partition.
        if triangles is not None and split.kind == SPATIAL_SPLIT:
            end = start + split_references(triangles, boxes[start:limit], items[start:limit], count, split, clip_buffer)
        middle = _partition(config.rule, boxes, items, start, end, split)
        gap = 0 if triangles is None else share_spare_rows(boxes, items, start, middle, end, limit)

        # 3. Emit.
        left = node_count
        right = node_count + 1
        node_count += 2
        _emit_leaf(out, left, boxes, PrimRange(start, middle, middle + gap, depth + 1))
        _emit_leaf(out, right, boxes, PrimRange(middle + gap, end + gap, limit, depth + 1))
        set_node(out.nodes, node, split.axis, left, start, 0)
        if whole:
            stack[stack_size] = right
            stack[stack_size + 1] = left
            stack_size += 2
    return out, node_count, split, bins


@inline
def _must_be_leaf(config: Config, count: int, depth: int) -> bool:
    """The SAH may split a node that is small enough for a leaf, if that is cheaper. The other rules never do."""
    largest_unsplit = 1 if config.rule == SAH else config.parameters.leaf_size
    return count <= largest_unsplit or 0 < config.parameters.max_depth <= depth


@inline
def _choose_split(
    rule: int, boxes: Array, start: int, end: int, centroid_bounds: Lanes, bins: Bins, bin_count: int, keys: Array
) -> BvhSplit:
    if rule == SAH:
        return find_object_split(boxes, start, end, centroid_bounds, bins, bin_count)
    axis = longest_axis(centroid_bounds)
    position = median_centroid(boxes, start, end, axis, keys) if rule == MEDIAN else centroid(centroid_bounds)[axis]
    return BvhSplit(OBJECT_SPLIT, axis, 0, np.float64(position), 0.0)


@inline
def _is_cheaper_than_leaf(split: BvhSplit, bounds: Lanes, count: int, node_cost: float) -> bool:
    """Compares the two costs of the SAH (see `binned_sah`), each multiplied by the node's half area."""
    area = half_area(bounds)
    split_cost = node_cost * area + split.cost
    leaf_cost = count * area
    return split_cost < leaf_cost


@inline
def _partition(rule: int, boxes: Array, items: Array, start: int, end: int, split: BvhSplit) -> int:
    """Put the left child's references first, and return the row at which the right child's start."""
    middle = _move_to_front(boxes, items, start, end, split.axis, split.position)
    if rule == MEDIAN:
        # Centroids that equal the median come next, so that halving the range shares them between the sides.
        _move_to_front(boxes, items, middle, end, split.axis, np.nextafter(split.position, np.inf))
        return (start + end) // 2
    if start < middle < end:
        return middle
    return (start + end) // 2  # the plane separates nothing, as when all the centroids coincide


@inline
def _move_to_front(boxes: Array, items: Array, start: int, end: int, axis: int, position: float) -> int:
    """Move the references whose centroids are below the position to the front, and return where they end.

    Every row is swapped, wherever it belongs, because that is cheaper than a branch that cannot be predicted.
    """
    front_end = start
    for row in range(unsigned(start), unsigned(end)):
        box = load(boxes, row)
        item = items[row]
        low = boxes[row, unsigned(axis)]
        high = -boxes[row, unsigned(HIGH + axis)]
        is_below = (low + high) * np.float32(0.5) < position
        store(boxes, row, load(boxes, front_end))
        store(boxes, front_end, box)
        items[row] = items[unsigned(front_end)]
        items[unsigned(front_end)] = item
        front_end += is_below
    return front_end


@inline
def _emit_leaf(out: NodeArrays, node: int, boxes: Array, rows: PrimRange) -> None:
    """Make the node a leaf over these rows, with the boxes round their references and round their centroids."""
    bounds = empty_aabb()
    centroid_bounds = empty_aabb()
    for row in range(rows.start, rows.end):
        box = load(boxes, row)
        bounds = minimum(bounds, box)
        centroid_bounds = minimum(centroid_bounds, centroid(box))
    store(out.bounds, node, bounds)
    store(out.centroid_bounds, node, centroid_bounds)
    out.limits[unsigned(node)] = rows.limit
    out.depths[unsigned(node)] = rows.depth
    set_node(out.nodes, unsigned(node), LEAF, -1, rows.start, rows.end - rows.start)
