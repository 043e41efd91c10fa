"""Builds a tree of axis-aligned planes from the top down.

The build works on references. A reference is an item, usually a triangle's number, and the box round the part of it
that is in the current cell. Each cell goes through three steps:

1. Choose a plane, or make the cell a leaf.
2. Partition the references. A triangle that straddles the plane is clipped, and goes only to the sides that it really
   touches. These are the "perfect splits" of Wald and Havran (see `sah`).
3. Emit an inner node, and push its two cells on the stack.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel, unsigned
from viewer.base.simd import WIDTH, Lanes, load, store
from viewer.base.tables import enlarged
from viewer.trees.building.parallel import LEAF, NODE, Subtree, build_top_down, set_node
from viewer.trees.geometry.aabb import HIGH, is_empty, split_aabb, union_of
from viewer.trees.geometry.polygons import PLANE, axis_plane, set_plane
from viewer.trees.geometry.triangle_clip import clip_triangle, new_clip_buffer, split_polygon_bounds
from viewer.trees.kd.sah import NO_AXIS, Candidates, KdSplit, find_sah_split, new_candidates
from viewer.trees.kd.simple_rules import find_median_split, find_middle_split, find_nearest_face_split
from viewer.trees.parameters import Parameters
from viewer.trees.planetree.tree import joined_planes

#: The rules for choosing a plane.
SAH, MEDIAN, OCTANTS, NEAREST_FACE = range(4)
#: One thread builds the whole of a subtree that has no more references than this.
WHOLE_SUBTREE = 8192
#: Splitting stops where the cuts on the way down have multiplied the references by this, which bounds a tree's size.
MAX_DUPLICATION = 32.0
#: This fraction of a coordinate is two steps of float32, so adding it surely changes the coordinate.
_RELATIVE_EPSILON = 2.5e-7
#: A cell on the stack. Its references are the `count` rows from `start`.
_STACK_ENTRY = np.dtype(
    [("node", np.int64), ("start", np.int64), ("count", np.int64), ("depth", np.int64), ("duplication", float)]
)


class Cell(NamedTuple):
    """A node that is still to be built."""

    boxes: Array  # of its references, as a flat array with eight numbers for each
    items: Array  # of its references
    bounds: Array  # the cell itself, as one row of lanes
    depth: int
    duplication: float  # the factor by which the splits above it have multiplied the references


class Config(NamedTuple):
    rule: int
    parameters: Parameters
    epsilon: float  # the least length that surely shows in the scene's float32 coordinates


class Output(NamedTuple):
    """What the kernel makes of a cell."""

    nodes: Array
    planes: Array
    leaf_items: Array
    #: These two have a meaning only after a single split.
    below: Cell
    above: Cell
    #: The candidates that were last evaluated, for a replay.
    positions: Array
    costs: Array


class KdBuilder(NamedTuple):
    triangles: Array  # that the items refer to. If this is empty, the items are plain boxes and are cut as such
    config: Config
    root: Cell

    @classmethod
    def of(
        cls,
        triangles: Array,
        boxes: Array,
        items: Array,
        rule: int,
        parameters: Parameters,
        bounds: Array | None = None,
    ) -> "KdBuilder":
        """The root cell is `bounds`, or else the box round all the boxes."""
        if bounds is None:
            bounds = union_of(boxes)
        max_depth = parameters.max_depth or round(8 + 1.3 * np.log2(len(boxes) + 1))  # pbrt's rule of thumb
        epsilon = _RELATIVE_EPSILON * float(np.abs(bounds).max())
        config = Config(rule, parameters._replace(max_depth=max_depth), epsilon)
        return cls(triangles, config, Cell(boxes.ravel(), items, bounds, depth=0, duplication=1.0))

    def build(self) -> tuple[Array, Array, Array]:
        """The whole tree's nodes, planes and items."""
        joined = build_top_down(self.root, len(self.root.items), self.build_subtree, WHOLE_SUBTREE)
        planes = joined_planes(joined, [planes for planes, _ in joined.tables])
        items = np.concatenate([items for _, items in joined.tables])
        return joined.nodes, planes, items

    def build_subtree(self, cell: Cell, whole: bool) -> Subtree[Cell, tuple[Array, Array]]:
        """Build the whole subtree, or else split only its root and leave the two children as tasks."""
        out = self._run(self.config, cell, whole)
        pending = []
        if not whole and len(out.nodes) > 1:
            pending = [(1, out.below, len(out.below.items)), (2, out.above, len(out.above.items))]
        return Subtree(out.nodes, len(out.leaf_items), (out.planes, out.leaf_items), pending)

    def evaluate_split(self, cell: Cell, rule: int) -> tuple[Array, Array]:
        """For a replay: the positions and the costs of a rule's candidates, each with a column for every axis."""
        out = self._run(self.config._replace(rule=rule), cell, whole=False)
        return out.positions.reshape(-1, HIGH)[:, :3], out.costs.reshape(-1, HIGH)[:, :3]

    def _run(self, config: Config, cell: Cell, whole: bool) -> Output:
        # The kernel works on copies of the references, with room for both sides of a split. They are made here
        # because memory that NumPy allocates is quicker to fill than Numba's.
        rows = 2 * len(cell.items) + 1
        boxes = np.empty(WIDTH * rows, np.float32)
        items = np.empty(rows, np.int32)
        boxes[: len(cell.boxes)] = cell.boxes
        items[: len(cell.items)] = cell.items
        return _build_subtree(self.triangles, config, cell, boxes, items, whole)


@kernel
def _build_subtree(triangles: Array, config: Config, root: Cell, boxes: Array, items: Array, whole: bool) -> Output:
    """Builds depth first.

    The references in `boxes` and `items` are a stack too. They lie in the same order as the cells on the stack, so the
    current cell's are always the last, and a split is free to write beyond them.
    """
    nodes = np.empty(16, NODE)
    planes = np.empty(8, PLANE)
    leaf_items = np.empty(16, np.int32)
    node_count = 1
    item_count = 0

    candidates = new_candidates(config.parameters.bins)
    clip_buffer = new_clip_buffer()
    median_keys = np.empty(len(root.items) if config.rule == MEDIAN else 0, np.float32)
    split = KdSplit(NO_AXIS, 0.0, 0)

    stack = np.empty(config.parameters.max_depth + 2, _STACK_ENTRY)
    stack_bounds = np.empty((len(stack), WIDTH), np.float32)
    for slot in range(2):  # the second is set only because both are read at the end, even if there was no split
        _set_entry(stack, slot, 0, 0, len(root.items), root.depth, root.duplication)
    store(stack_bounds, 0, load(root.bounds, 0))
    top = 0
    while top >= 0 and (whole or node_count == 1):
        entry = stack[top]
        node = entry["node"]
        start = entry["start"]
        count = entry["count"]
        depth = entry["depth"]
        duplication = entry["duplication"]
        cell = load(stack_bounds, top)

        # 1. Choose.
        split = _choose_split(config, boxes, start, count, cell, depth, duplication, candidates, median_keys)
        if split.axis == NO_AXIS:
            if item_count + count > len(leaf_items):
                leaf_items = enlarged(leaf_items, item_count + count)
            for k in range(count):
                leaf_items[item_count + k] = items[start + k]
            set_node(nodes, node, LEAF, -1, item_count, count)
            item_count += count
            top -= 1
            continue

        # 2. Partition.
        if start + 2 * count + 1 > len(items):
            boxes = enlarged(boxes, WIDTH * (start + 2 * count))
            items = enlarged(items, start + 2 * count)
        count_below, count_above = _partition(triangles, boxes, items, start, count, split, clip_buffer)
        duplication = duplication * (count_above + count_below) / count
        cell_below, cell_above = split_aabb(cell, split.axis, split.position)

        # 3. Emit.
        plane = node_count // 2  # each inner node so far has added one plane and two nodes
        below = node_count
        above = node_count + 1
        node_count += 2
        if node_count > len(nodes):
            nodes = enlarged(nodes, node_count)
            planes = enlarged(planes, plane + 2)
        set_plane(planes, plane, axis_plane(split.axis, split.position))
        set_node(nodes, node, plane, below, item_count, 0)
        set_node(nodes, below, LEAF, -1, 0, 0)
        set_node(nodes, above, LEAF, -1, 0, 0)
        # The cell above takes its parent's slot, and the cell below goes on top of it.
        _set_entry(stack, top, above, start, count_above, depth + 1, duplication)
        store(stack_bounds, top, cell_above)
        top += 1
        _set_entry(stack, top, below, start + count, count_below, depth + 1, duplication)
        store(stack_bounds, top, cell_below)

    return Output(
        nodes=nodes[:node_count],
        planes=planes[: node_count // 2],
        leaf_items=leaf_items[:item_count],
        below=_cell_in_slot(boxes, items, stack, stack_bounds, 1),
        above=_cell_in_slot(boxes, items, stack, stack_bounds, 0),
        positions=candidates.positions[: split.candidate_rows],
        costs=candidates.costs[: split.candidate_rows],
    )


@inline
def _choose_split(
    config: Config,
    boxes: Array,
    start: int,
    count: int,
    cell: Lanes,
    depth: int,
    duplication: float,
    candidates: Candidates,
    median_keys: Array,
) -> KdSplit:
    parameters = config.parameters
    if config.rule == OCTANTS and depth % 3 != 0 and count > 0:
        return find_middle_split(cell, depth)  # an octree's node that has been split on x must be split on y and z too
    if count <= parameters.leaf_size or depth >= parameters.max_depth or duplication > MAX_DUPLICATION:
        return KdSplit(NO_AXIS, 0.0, 0)
    if config.rule == SAH:
        return find_sah_split(
            boxes, start, count, cell, parameters.bins, parameters.node_cost, config.epsilon, candidates
        )
    if config.rule == MEDIAN:
        return find_median_split(boxes, start, count, cell, depth, median_keys)
    if config.rule == OCTANTS:
        return find_middle_split(cell, depth)
    return find_nearest_face_split(boxes, start, count, cell, candidates)


@inline
def _partition(
    triangles: Array, boxes: Array, items: Array, start: int, count: int, split: KdSplit, clip_buffer: Array
) -> tuple[int, int]:
    """Share out a cell's references, and return how many are below the plane and how many above.

    Those above are packed in place from `start`, and those below are written from `start + count`. One that lies in
    the plane goes below.
    """
    axis = split.axis
    position = split.position
    above_end = start
    below_end = start + count
    for row in range(start, start + count):
        box = load(boxes, row)
        item = items[unsigned(row)]
        low = boxes[unsigned(WIDTH * row + axis)]
        high = -boxes[unsigned(WIDTH * row + HIGH + axis)]
        box_below = box
        box_above = box
        is_below = high <= position
        is_above = high > position
        if (low < position) & is_above:
            if len(triangles):
                polygon = clip_triangle(triangles, item, box, clip_buffer)
                box_below, box_above = split_polygon_bounds(polygon, box, axis, position, clip_buffer)
            else:
                box_below, box_above = split_aabb(box, axis, position)
            is_below = not is_empty(box_below)
            is_above = not is_empty(box_above)
        # To avoid branches, both sides are always written, and only a side that keeps the reference moves on.
        store(boxes, above_end, box_above)
        store(boxes, below_end, box_below)
        items[unsigned(above_end)] = item
        items[unsigned(below_end)] = item
        above_end += is_above
        below_end += is_below
    return below_end - (start + count), above_end - start


@inline
def _set_entry(stack: Array, slot: int, node: int, start: int, count: int, depth: int, duplication: float) -> None:
    entry = stack[slot]
    entry["node"] = node
    entry["start"] = start
    entry["count"] = count
    entry["depth"] = depth
    entry["duplication"] = duplication


@helper
def _cell_in_slot(boxes: Array, items: Array, stack: Array, stack_bounds: Array, slot: int) -> Cell:
    entry = stack[slot]
    start = entry["start"]
    end = start + entry["count"]
    bounds = stack_bounds[slot : slot + 1]
    return Cell(boxes[WIDTH * start : WIDTH * end], items[start:end], bounds, entry["depth"], entry["duplication"])
