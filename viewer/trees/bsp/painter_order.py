"""The tuned painter's order of a BSP tree. `reference` has the plain walk, and tests hold the two equal.

The order at each node is the far subtree, the node's own polygons, the near subtree (Fuchs, Kedem and Naylor, 1980).
A recursive walk mispredicts every other branch. But the size of a subtree does not depend on the eye, so a node that
knows where its range of the output starts can tell its children where theirs do:

    start           start + far     start + far + own
    | far subtree   | own polygons  | near subtree   |

Parents are stored before their children, so one pass down the array of nodes places them all, with no stack.

1. Once for a tree, `_make_plan` sums the sizes and gives each polygon a *slot*, a run of the output that always stays
   together. The polygons of an inner node share a slot. In a convex leaf, each polygon has its own.
2. For each eye, `_slot_starts` finds where every slot starts.
3. `_scatter` copies each triangle to its place in its slot.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import helper, inline, kernel, unsigned
from viewer.base.threads import CORES, parallel_map
from viewer.trees.bsp.classify import ROOM
from viewer.trees.geometry.polygons import PLANE, Plane, Viewpoint, dot, plane_at
from viewer.trees.records import ROOT

FACES_PER_CORE = 100_000  # below this, a second thread costs more than it saves

_INNER_NODE = np.dtype(
    [
        ("node", np.int32),
        ("child", np.int32),
        ("split", np.int32),
        ("back_size", np.int32),  # how much of the output the subtree behind the plane takes up
        ("own_size", np.int32),
        ("front_size", np.int32),
    ]
)
#: A polygon that shares a convex leaf with others.
_LEAF_POLYGON = np.dtype(
    [
        ("node", np.int32),
        ("first", np.int32),  # the polygons of its leaf are the rows from `first` up to `end` of this table
        ("end", np.int32),
        ("size", np.int32),
        ("offset", np.int32),  # where it would start within the leaf in file order
        ("faces_inwards", np.int32),
    ]
)
#: Where a triangle goes: to `offset` from the start of `slot`.
_DESTINATION = np.dtype([("slot", np.int32), ("offset", np.int32)])


class Arrangement(NamedTuple):
    """The arrays of a BSP that its order depends on. Parents come before their children in `nodes`."""

    nodes: Array
    planes: Array
    owners: Array  # the node of each polygon
    face_planes: Array  # the plane of each polygon
    sequence: Array  # all polygons, with those of any one node in file order

    @classmethod
    def of(cls, nodes: Array, planes: Array, face_planes: Array) -> "Arrangement":
        owners = np.empty(len(face_planes), np.int32)
        owners[ranges(nodes["first"], nodes["count"])] = np.repeat(np.arange(len(nodes)), nodes["count"])
        return cls(nodes, planes, owners, face_planes, np.arange(len(owners), dtype=np.int32))

    def places(self, eye: Viewpoint, sizes: Array) -> Array:
        """Where each polygon starts in the back-to-front order, if polygon p takes up `sizes[p]` places."""
        plan = _make_plan(self, sizes)
        slot_starts = _slot_starts(plan, self.planes, eye)
        places: Array = slot_starts[plan.slots] + plan.offsets
        return places


class Plan(NamedTuple):
    """All that does not depend on the eye. Slot n is node n's, and the slots of the `leaf_polygons` follow those."""

    inner_nodes: Array
    leaf_polygons: Array  # leaf by leaf
    leaf_planes: Array  # the plane of each of the `leaf_polygons`
    node_count: int
    slots: Array  # the slot of each polygon
    offsets: Array  # where each polygon starts within its slot


class Painter:
    """Puts the triangles of a BSP in painter's order.

    Each row of `faces` is a triangle's three vertex indices. Polygon p has `faces[starts[p] : starts[p + 1]]`.
    """

    def __init__(self, arrangement: Arrangement, faces: Array, starts: Array) -> None:
        self.arrangement = arrangement
        self.faces = faces
        self.starts = starts
        self._plan = _make_plan(arrangement, np.diff(starts))
        self._destinations = _destinations(self._plan, starts)

    def back_to_front(self, eye: Viewpoint) -> Array:
        """The rows of `faces`, farthest first."""
        slot_starts = _slot_starts(self._plan, self.arrangement.planes, eye)
        ordered = np.empty_like(self.faces)
        total = len(self.faces)
        per_core = max((total + CORES - 1) // CORES, FACES_PER_CORE)

        def scatter_from(start: int) -> None:
            _scatter(self.faces, self._destinations, slot_starts, ordered, start, min(start + per_core, total))

        parallel_map(scatter_from, range(0, total, per_core))
        return ordered


@inline
def sees_front(plane: Plane, eye: Viewpoint) -> bool:
    return dot(plane, eye) + plane[3] * eye[3] > 0


@kernel
def _make_plan(tree: Arrangement, sizes: Array) -> Plan:
    """Polygon p takes up `sizes[p]` places in the output, such as one for each of its triangles."""
    node_count = len(tree.nodes)

    # Lay out each node's own polygons in file order.
    own_sizes = np.zeros(node_count, np.int32)
    leaf_counts = np.zeros(node_count, np.int32)  # the number of polygons in a leaf, and zero for an inner node
    offsets = np.empty(len(sizes), np.int32)
    for polygon in tree.sequence:
        node = tree.owners[polygon]
        offsets[polygon] = own_sizes[node]
        own_sizes[node] += sizes[polygon]
        leaf_counts[node] += tree.nodes[node]["child"] < 0

    # The order within a leaf of several polygons depends on the eye. Reserve a row for each such polygon.
    leaf_ends = np.empty(node_count, np.int32)
    row_count = 0
    for node in range(node_count):
        row_count += leaf_counts[node] if leaf_counts[node] > 1 else 0
        leaf_ends[node] = row_count

    # Fill in those rows, and move their polygons from the leaf's slot to slots of their own.
    leaf_polygons = np.empty(row_count, _LEAF_POLYGON)
    leaf_planes = np.empty(row_count, PLANE)
    slots = tree.owners.copy()
    unplaced = leaf_counts.copy()
    for polygon in tree.sequence:
        node = tree.owners[polygon]
        if leaf_counts[node] > 1:
            row = leaf_ends[node] - unplaced[node]
            unplaced[node] -= 1
            entry = leaf_polygons[row]
            entry["node"] = node
            entry["first"] = leaf_ends[node] - leaf_counts[node]
            entry["end"] = leaf_ends[node]
            entry["size"] = sizes[polygon]
            entry["offset"] = offsets[polygon]
            entry["faces_inwards"] = tree.nodes[node]["split"] == ROOM
            leaf_planes[row] = tree.face_planes[polygon]
            slots[polygon] = node_count + row
            offsets[polygon] = 0

    return Plan(_measure_inner_nodes(tree.nodes, own_sizes), leaf_polygons, leaf_planes, node_count, slots, offsets)


@helper
def _measure_inner_nodes(nodes: Array, own_sizes: Array) -> Array:
    """The inner nodes with the sizes of their subtrees. Going backwards meets children before their parents."""
    subtree_sizes = own_sizes.copy()
    inner_nodes = np.empty(len(nodes), _INNER_NODE)
    first_row = len(nodes)
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node]["child"]
        if child >= 0:
            first_row -= 1
            entry = inner_nodes[first_row]
            entry["node"] = node
            entry["child"] = child
            entry["split"] = nodes[node]["split"]
            entry["back_size"] = subtree_sizes[child]
            entry["own_size"] = own_sizes[node]
            entry["front_size"] = subtree_sizes[child + 1]
            subtree_sizes[node] += subtree_sizes[child] + subtree_sizes[child + 1]
    return inner_nodes[first_row:]


@kernel
def _slot_starts(plan: Plan, planes: Array, eye: Viewpoint) -> Array:
    """Where each slot starts in the back-to-front order from an eye."""
    starts = np.empty(plan.node_count + len(plan.leaf_polygons), np.int32)
    starts[ROOT] = 0
    _place_nodes(plan, planes, eye, starts)
    far_sums = np.empty(len(plan.leaf_polygons) + 1, np.int32)
    _place_leaf_polygons(plan, eye, far_sums, starts)
    return starts


@inline
def _place_nodes(plan: Plan, planes: Array, eye: Viewpoint, starts: Array) -> None:
    """A node's entry in `starts` is at first the start of its subtree, and afterwards that of its own polygons."""
    for entry in plan.inner_nodes:
        node = unsigned(entry["node"])
        back = unsigned(entry["child"])
        front = unsigned(entry["child"] + 1)
        start = starts[node]

        # The far child comes first. The near child comes after the far child and the node's own polygons.
        back_is_far = sees_front(plane_at(planes, entry["split"]), eye)
        starts[back] = start + _select(back_is_far, 0, entry["front_size"] + entry["own_size"])
        starts[front] = start + _select(back_is_far, entry["back_size"] + entry["own_size"], 0)
        starts[node] = start + _select(back_is_far, entry["back_size"], entry["front_size"])


@inline
def _place_leaf_polygons(plan: Plan, eye: Viewpoint, far_sums: Array, starts: Array) -> None:
    """In a convex leaf the far polygons come first and then the near ones, each in file order.

    This is a stable partition by prefix sum. `far_sums[row]` becomes the size of all far polygons before that row.
    """
    total = 0
    far_sums[0] = 0
    for row in range(len(plan.leaf_polygons)):
        entry = plan.leaf_polygons[row]
        # Of a solid the back faces are the far ones, and of a room the front faces.
        is_far = sees_front(plane_at(plan.leaf_planes, row), eye) == entry["faces_inwards"]
        total += _select(is_far, entry["size"], 0)
        far_sums[unsigned(row + 1)] = total

    for row in range(len(plan.leaf_polygons)):
        entry = plan.leaf_polygons[row]
        far_sum = far_sums[unsigned(row)]
        is_far = far_sums[unsigned(row + 1)] > far_sum
        far_before = far_sum - far_sums[unsigned(entry["first"])]
        far_after = far_sums[unsigned(entry["end"])] - far_sum
        # A far polygon follows only the far ones before it. A near one is overtaken by the far ones after it.
        offset = _select(is_far, far_before, entry["offset"] + far_after)
        starts[unsigned(plan.node_count + row)] = starts[unsigned(entry["node"])] + offset


@inline
def _select(condition: bool, if_true: int, if_false: int) -> int:
    """Choose with a bit mask. A branch on the side of the eye would be mispredicted half of the time."""
    mask = -np.int32(condition)  # all ones or all zeros
    return int((mask & if_true) + (~mask & if_false))


@kernel
def _destinations(plan: Plan, starts: Array) -> Array:
    destinations = np.empty(starts[-1], _DESTINATION)
    for polygon in range(len(plan.slots)):
        for face in range(starts[polygon], starts[polygon + 1]):
            destinations[face]["slot"] = plan.slots[polygon]
            destinations[face]["offset"] = plan.offsets[polygon] + face - starts[polygon]
    return destinations


@kernel
def _scatter(faces: Array, destinations: Array, slot_starts: Array, ordered: Array, start: int, end: int) -> None:
    for face in range(unsigned(start), unsigned(end)):
        destination = destinations[face]
        place = unsigned(slot_starts[unsigned(destination["slot"])] + destination["offset"])
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ordered[place, 0] = a
        ordered[place, 1] = b
        ordered[place, 2] = c
