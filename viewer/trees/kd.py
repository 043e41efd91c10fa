"""A kd-tree by the surface area heuristic, with candidate planes at the edges of bins.

A triangle that crosses a plane goes to both sides. Its box is what is tested, and is clipped to each cell on the way.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, Lanes, load, maximum, minimum, splat, store
from viewer.base.tables import enlarged
from viewer.trees.boxes import HIGH, nothing, sides, triangle_boxes
from viewer.trees.growth import LEAF, NODE, Piece, grow, set_node
from viewer.trees.plane_tree import PlaneTree, joined_planes
from viewer.trees.polygons import PLANE, set_plane
from viewer.trees.tree import Parameters, Soup

WHOLE_SUBTREE = 8192
EMPTY_BONUS = 0.8  # cutting off empty space is worth more than the heuristic alone can see
_WAITING = np.dtype([("node", np.int64), ("start", np.int64), ("count", np.int64), ("depth", np.int64)])


class Cell(NamedTuple):
    """A task."""

    members: Array  # rows of the boxes
    box: Array  # one row of lanes
    depth: int


restore = PlaneTree.from_tables


def build(soup: Soup, method: str, parameters: Parameters) -> PlaneTree:
    boxes = triangle_boxes(soup)
    if not parameters.max_depth:
        parameters = parameters._replace(max_depth=round(8 + 1.3 * np.log2(len(boxes) + 1)))

    def step(cell: Cell, whole: bool) -> Piece[Cell, tuple[Array, Array]]:
        nodes, planes, items, cells = _grow(boxes, cell, whole, parameters)
        if whole or len(nodes) == 1:
            return Piece(nodes, len(items), (planes, items), [])
        halves = [(n, items[nodes[n]["first"] :][: nodes[n]["count"]]) for n in (1, 2)]
        pending = [(n, Cell(members, cells[2 - n][None], cell.depth + 1), len(members)) for n, members in halves]
        return Piece(nodes, 0, (planes, items[:0].copy()), pending)

    whole_box = np.array([[column.min(initial=np.inf) for column in boxes.T]], np.float32)
    grown = grow(Cell(np.arange(len(boxes), dtype=np.int32), whole_box, 0), len(boxes), step, WHOLE_SUBTREE)
    planes = joined_planes(grown, [planes for planes, _ in grown.tables])
    items = soup.usable[np.concatenate([items for _, items in grown.tables])]
    return PlaneTree(soup, grown.nodes, planes, items, slack=0.0)


@kernel
def _grow(boxes: Array, task: Cell, whole: bool, parameters: Parameters) -> tuple[Array, Array, Array, Array]:
    """Depth first. The members of the waiting cells lie end to end in `members`, the next cell's last."""
    members, size = task.members.copy(), len(task.members)
    nodes, planes, items = np.empty(16, NODE), np.empty(8, PLANE), np.empty(size, np.int32)
    waiting = np.empty(parameters.max_depth + 2, _WAITING)
    cells, tallies = np.empty((len(waiting), WIDTH), np.float32), np.empty((WIDTH, parameters.bins + 2), np.int32)
    _wait(waiting, 0, 0, 0, size, task.depth)
    store(cells, 0, load(task.box, 0))
    top, node_count, plane_count, item_count = 0, 1, 0, 0
    while top >= 0:
        at, start, count, depth = (
            waiting[top]["node"],
            waiting[top]["start"],
            waiting[top]["count"],
            waiting[top]["depth"],
        )
        axis, position = -1, 0.0
        if count > parameters.leaf_size and depth < parameters.max_depth and (whole or at == 0):
            axis, position = _best_split(boxes, members, start, count, load(cells, top), tallies, parameters)
        if axis < 0:
            if item_count + count > len(items):
                items = enlarged(items, item_count + count)
            for member in range(count):
                items[item_count + member] = members[start + member]
            set_node(nodes, at, LEAF, -1, item_count, count)
            item_count, top = item_count + count, top - 1
            continue
        if start + 2 * count + 1 > len(members):
            members = enlarged(members, start + count + 1)
        if node_count + 2 > len(nodes):
            nodes, planes = enlarged(nodes, node_count + 2), enlarged(planes, plane_count + 2)
        above, below = _partition(boxes, members, start, count, axis, position)
        set_node(nodes, at, plane_count, node_count, item_count, 0)
        set_plane(planes, plane_count, (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), -position))
        _wait(waiting, top, node_count + 1, start, above, depth + 1)
        _wait(waiting, top + 1, node_count, start + above, below, depth + 1)
        store(cells, top + 1, load(cells, top))
        cells[top, axis], cells[top + 1, HIGH + axis] = position, -position
        top, node_count, plane_count = top + 1, node_count + 2, plane_count + 1
    return nodes[:node_count], planes[:plane_count], items[:item_count], cells


@inline
def _wait(waiting: Array, place: int, node: int, start: int, count: int, depth: int) -> None:
    entry = waiting[place]
    entry["node"], entry["start"], entry["count"], entry["depth"] = node, start, count, depth


@inline
def _best_split(
    boxes: Array, members: Array, start: int, count: int, cell: Lanes, tallies: Array, parameters: Parameters
) -> tuple[int, float]:
    """The cheapest axis and position, or -1 where a leaf is cheaper. Bins span the occupied part of the cell."""
    occupied = nothing()
    for member in range(start, start + count):
        occupied = minimum(occupied, load(boxes, members[member]))
    occupied = maximum(occupied, cell)
    bins = min(parameters.bins, 2 * count)
    _tally(boxes, members, start, count, occupied, tallies, bins)
    size, span = sides(cell), sides(occupied)
    best_axis, best_position, best_cost = -1, 0.0, np.float64(count)
    for axis in range(3):
        wide, deep = np.float64(size[(axis + 1) % 3]), np.float64(size[(axis + 2) % 3])
        cap, girth, low, high = wide * deep, wide + deep, cell[axis], -cell[HIGH + axis]
        per_area = 1 / (cap + girth * size[axis])
        below, above = 0, count
        for edge in range(bins + 1):
            position = occupied[axis] + span[axis] * edge / bins if edge < bins else -occupied[HIGH + axis]
            tests = (cap + girth * (position - low)) * below + (cap + girth * (high - position)) * above
            cost = parameters.node_cost + tests * per_area * (1.0 if below and above else EMPTY_BONUS)
            if cost < best_cost and low < np.float32(position) < high:
                best_axis, best_position, best_cost = axis, np.float64(np.float32(position)), cost
            below, above = below + tallies[axis, edge], above - tallies[HIGH + axis, max(bins - 1 - edge, 0)]
    return best_axis, best_position


@inline
def _tally(boxes: Array, members: Array, start: int, count: int, occupied: Lanes, tallies: Array, bins: int) -> None:
    """For each lane, how many boxes begin in each bin. The high lanes count their bins from the high end."""
    for lane in range(WIDTH):
        for number in range(bins + 1):
            tallies[lane, number] = 0
    scale = splat(bins) / (sides(occupied) + 1e-35)
    for member in range(start, start + count):
        place = minimum(maximum((load(boxes, members[member]) - occupied) * scale, 0.0), bins - 1)
        for axis in range(3):
            tallies[axis, unsigned(int(place[axis]))] += 1
            tallies[HIGH + axis, unsigned(int(place[HIGH + axis]))] += 1


@inline
def _partition(boxes: Array, members: Array, start: int, count: int, axis: int, position: float) -> tuple[int, int]:
    """Replace the members by those above the plane and then those below. One that lies in the plane goes below."""
    above = below = 0
    for place in range(start, start + count):
        member = members[place]
        low, high = boxes[member, axis], -boxes[member, HIGH + axis]
        members[start + above] = members[start + count + below] = member
        above += high > position
        below += (low < position) | (high <= position)
    for place in range(below):
        members[start + above + place] = members[start + count + place]
    return above, below
