"""Choose a plane by some rule, share the boxes out, and go on with both sides.

A triangle that crosses the plane is clipped, and goes to each side that it touches with the box of its part there.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel, unsigned
from viewer.base.simd import WIDTH, Lanes, load, store
from viewer.base.tables import enlarged
from viewer.trees.building.parallel import LEAF, NODE, Piece, grow, set_node
from viewer.trees.geometry.aabb import HIGH, enclosing_lanes
from viewer.trees.geometry.polygons import PLANE, axis_plane, set_plane
from viewer.trees.geometry.triangle_clip import clip_triangle, halves, is_empty, new_corners, split_box
from viewer.trees.kd.median import median_plane, middle_plane, nearest_edge
from viewer.trees.kd.sah import Choice, Scratch, cheapest_plane, new_scratch
from viewer.trees.planetree.tree import joined_planes
from viewer.trees.tree import Parameters

BY_COST, AT_MEDIAN, IN_OCTANTS, AT_EDGES = range(4)
WHOLE_SUBTREE = 8192
#: Splitting stops where the cuts on the way down have multiplied the boxes by this, which bounds any tree's size.
MAX_SWELLING = 32.0
_WAITING = np.dtype(
    [("node", np.int64), ("start", np.int64), ("count", np.int64), ("depth", np.int64), ("swelling", float)]
)


class Cell(NamedTuple):
    """A task."""

    boxes: Array  # flat: eight numbers each
    members: Array  # what each is the box of
    box: Array  # one row of lanes
    depth: int
    swelling: float


class Rules(NamedTuple):
    rule: int
    parameters: Parameters
    thin: float  # the least length that surely shows in float32


class Growth(NamedTuple):
    triangles: Array  # that the members number. With none, boxes are cut as they are
    rules: Rules
    root: Cell

    @classmethod
    def of(
        cls, triangles: Array, boxes: Array, members: Array, rule: int, parameters: Parameters, box: Array | None = None
    ) -> "Growth":
        box = enclosing_lanes(boxes) if box is None else box
        depth = parameters.max_depth or round(8 + 1.3 * np.log2(len(boxes) + 1))
        thin = 2.5e-7 * float(np.abs(box).max())
        rules = Rules(rule, parameters._replace(max_depth=depth), thin)
        return cls(triangles, rules, Cell(boxes.ravel(), members, box, 0, 1.0))

    def grown(self) -> tuple[Array, Array, Array]:
        """Nodes, planes and items."""
        grown = grow(self.root, len(self.root.members), self.step, WHOLE_SUBTREE)
        planes = joined_planes(grown, [planes for planes, _ in grown.tables])
        return grown.nodes, planes, np.concatenate([items for _, items in grown.tables])

    def step(self, cell: Cell, whole: bool) -> Piece[Cell, tuple[Array, Array]]:
        nodes, planes, items, (upper, lower), _ = _grow(self.triangles, self.rules, cell, _room_for(cell), whole)
        pending = [(1, lower, len(lower.members)), (2, upper, len(upper.members))] if len(nodes) > 1 else []
        return Piece(nodes, len(items), (planes, items), [] if whole else pending)

    def weigh(self, cell: Cell, rule: int) -> tuple[Array, Array]:
        """Positions and their costs, each (candidates, 3)."""
        weighed = _grow(self.triangles, self.rules._replace(rule=rule), cell, _room_for(cell), False)[4]
        return weighed[0].reshape(-1, HIGH)[:, :3], weighed[1].reshape(-1, HIGH)[:, :3]


def _room_for(cell: Cell) -> tuple[Array, Array]:
    """Copies of its boxes and members, with room for both sides of a split. NumPy's memory is the quicker to fill."""
    rows = 2 * len(cell.members) + 1
    boxes, members = np.empty(WIDTH * rows, np.float32), np.empty(rows, np.int32)
    boxes[: len(cell.boxes)], members[: len(cell.members)] = cell.boxes, cell.members
    return boxes, members


@kernel
def _grow(
    triangles: Array, rules: Rules, task: Cell, room: tuple[Array, Array], whole: bool
) -> tuple[Array, Array, Array, tuple[Cell, Cell], tuple[Array, Array]]:
    """Depth first. The boxes of the waiting cells lie in order in `boxes`, the next cell's last."""
    (boxes, members), parameters = room, rules.parameters
    nodes, planes, items = np.empty(16, NODE), np.empty(8, PLANE), np.empty(16, np.int32)
    waiting, cells = (
        np.empty(parameters.max_depth + 2, _WAITING),
        np.empty((parameters.max_depth + 2, WIDTH), np.float32),
    )
    scratch, corners = new_scratch(parameters.bins), new_corners()
    keys, choice = np.empty(len(task.members) * (rules.rule == AT_MEDIAN), np.float32), Choice(-1, 0.0, 0)
    for place in range(2):
        _wait(waiting, place, 0, 0, len(task.members), task.depth, task.swelling)
    store(cells, 0, load(task.box, 0))
    top, node_count, item_count = 0, 1, 0
    while top >= 0 and (whole or node_count == 1):
        next_up, cell = waiting[top], load(cells, top)
        at, start, count, depth = next_up["node"], next_up["start"], next_up["count"], next_up["depth"]
        choice = _choose(boxes, start, count, cell, depth, next_up["swelling"], rules, scratch, keys)
        if choice.axis < 0:
            if item_count + count > len(items):
                items = enlarged(items, item_count + count)
            for member in range(count):
                items[item_count + member] = members[start + member]
            set_node(nodes, at, LEAF, -1, item_count, count)
            item_count, top = item_count + count, top - 1
            continue
        if start + 2 * count + 1 > len(members):
            boxes, members = enlarged(boxes, WIDTH * (start + 2 * count)), enlarged(members, start + 2 * count)
        if node_count + 2 > len(nodes):
            nodes, planes = enlarged(nodes, node_count + 2), enlarged(planes, node_count // 2 + 2)
        above, below = _partition(triangles, boxes, members, start, count, choice, corners)
        set_node(nodes, at, node_count // 2, node_count, item_count, 0)
        set_node(nodes, node_count, LEAF, -1, 0, 0)
        set_node(nodes, node_count + 1, LEAF, -1, 0, 0)
        set_plane(planes, node_count // 2, axis_plane(choice.axis, choice.position))
        swelling = next_up["swelling"] * (above + below) / count
        _wait(waiting, top, node_count + 1, start, above, depth + 1, swelling)
        _wait(waiting, top + 1, node_count, start + count, below, depth + 1, swelling)
        lower, upper = halves(cell, choice.axis, choice.position)
        store(cells, top, upper)
        store(cells, top + 1, lower)
        top, node_count = top + 1, node_count + 2
    rest = _waiting_cell(boxes, members, cells, waiting, 0), _waiting_cell(boxes, members, cells, waiting, 1)
    weighed = scratch.positions[: choice.rows], scratch.costs[: choice.rows]
    return nodes[:node_count], planes[: node_count // 2], items[:item_count], rest, weighed


@inline
def _choose(
    boxes: Array,
    start: int,
    count: int,
    cell: Lanes,
    depth: int,
    swelling: float,
    rules: Rules,
    scratch: Scratch,
    keys: Array,
) -> Choice:
    parameters = rules.parameters
    if rules.rule == IN_OCTANTS and depth % 3 and count:
        return middle_plane(cell, depth)
    if count <= parameters.leaf_size or depth >= parameters.max_depth or swelling > MAX_SWELLING:
        return Choice(-1, 0.0, 0)
    if rules.rule == BY_COST:
        return cheapest_plane(boxes, start, count, cell, parameters.bins, parameters.node_cost, rules.thin, scratch)
    if rules.rule == AT_MEDIAN:
        return median_plane(boxes, start, count, cell, depth, keys)
    return middle_plane(cell, depth) if rules.rule == IN_OCTANTS else nearest_edge(boxes, start, count, cell, scratch)


@inline
def _partition(
    triangles: Array, boxes: Array, members: Array, start: int, count: int, choice: Choice, corners: Array
) -> tuple[int, int]:
    """Keep those above the plane, and put those below it after all of them. One that lies in the plane goes below."""
    axis, position, above, below = choice.axis, choice.position, start, start + count
    for row in range(start, start + count):
        lower = upper = load(boxes, row)
        low, high = boxes[unsigned(WIDTH * row + axis)], -boxes[unsigned(WIDTH * row + HIGH + axis)]
        member, is_above, is_below = members[unsigned(row)], high > position, high <= position
        if (low < position) & is_above:
            if len(triangles):
                lower, upper = split_box(
                    clip_triangle(triangles, member, lower, corners), lower, axis, position, corners
                )
            else:
                lower, upper = halves(lower, axis, position)
            is_above, is_below = not is_empty(upper), not is_empty(lower)
        store(boxes, above, upper)
        store(boxes, below, lower)
        members[unsigned(above)] = members[unsigned(below)] = member
        above, below = above + is_above, below + is_below
    return above - start, below - start - count


@inline
def _wait(waiting: Array, place: int, node: int, start: int, count: int, depth: int, swelling: float) -> None:
    entry = waiting[place]
    entry["node"], entry["start"], entry["count"], entry["depth"], entry["swelling"] = (
        node,
        start,
        count,
        depth,
        swelling,
    )


@helper
def _waiting_cell(boxes: Array, members: Array, cells: Array, waiting: Array, place: int) -> Cell:
    entry = waiting[place]
    start, end = entry["start"], entry["start"] + entry["count"]
    box = cells[place : place + 1]
    return Cell(boxes[WIDTH * start : WIDTH * end], members[start:end], box, entry["depth"], entry["swelling"])
