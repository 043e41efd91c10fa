"""Painter's order: at each node the side away from the eye, then the node's own polygons, then the eye's side.

A recursive walk would guess wrong at every other branch. But how much each subtree holds does not depend on the eye, so
one pass down the list of nodes can hand each its stretch of the order: far child, own polygons, near child.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.threads import CORES, parallel_map
from viewer.trees.bsp.classify import ROOM
from viewer.trees.geometry.polygons import PLANE, Plane, dot, plane_at

FACES_PER_CORE = 100_000  # below this, a second thread costs more than it saves
_FORK = np.dtype([(name, np.int32) for name in ("node", "child", "split", "behind", "own", "in_front")])
#: `first` and `end` are the rows of its leaf, and `within` is where it starts there in file order.
_CONVEX = np.dtype([(name, np.int32) for name in ("node", "first", "end", "size", "within", "inwards")])


class Arrangement(NamedTuple):
    """What the order depends on. Parents come before their children."""

    nodes: Array
    planes: Array
    owners: Array  # the node of each polygon
    face_planes: Array  # and its own plane
    sequence: Array  # all polygons, with those of any one node in file order

    @classmethod
    def of(cls, nodes: Array, planes: Array, face_planes: Array) -> "Arrangement":
        owners = np.empty(len(face_planes), np.int32)
        owners[ranges(nodes["first"], nodes["count"])] = np.repeat(np.arange(len(nodes)), nodes["count"])
        return cls(nodes, planes, owners, face_planes, np.arange(len(owners), dtype=np.int32))

    def places(self, eye: Plane, sizes: Array) -> Array:
        """Where each polygon starts in the order from a homogeneous eye, if each takes up its size."""
        plan = _plan(self, sizes)
        places: Array = _slot_starts(plan, self.planes, eye)[plan.slots] + plan.within
        return places


class Plan(NamedTuple):
    """All that does not depend on the eye. A *slot* is a stretch of the order: a node's, or a convex polygon's own."""

    forks: Array  # the inner nodes, with the sizes of their three parts
    convex: Array  # the polygons that share a leaf, leaf by leaf. Their slots follow those of the nodes.
    facing: Array  # the plane of each of those
    node_count: int
    slots: Array  # for each polygon
    within: Array  # and where in its slot it starts


class Painter:
    """Keeps a triangulated BSP's faces in painter's order."""

    def __init__(self, arrangement: Arrangement, faces: Array, starts: Array) -> None:
        self.arrangement, self.faces, self.starts = arrangement, faces, starts
        self._plan = _plan(arrangement, np.diff(starts))
        self._homes = _face_homes(self._plan, starts)

    def back_to_front(self, eye: Plane) -> Array:
        slot_starts = _slot_starts(self._plan, self.arrangement.planes, eye)
        ordered, total = np.empty_like(self.faces), len(self.faces)
        step = max(-(-total // CORES), FACES_PER_CORE)
        parallel_map(
            lambda start: _scatter(self.faces, self._homes, slot_starts, ordered, start, min(start + step, total)),
            range(0, total, step),
        )
        return ordered


@kernel
def _plan(tree: Arrangement, sizes: Array) -> Plan:
    own, within = np.zeros(len(tree.nodes), np.int32), np.empty(len(sizes), np.int32)
    shared = np.zeros(len(tree.nodes), np.int32)  # how many polygons a leaf has
    for polygon in tree.sequence:
        node = tree.owners[polygon]
        within[polygon] = own[node]
        own[node] += sizes[polygon]
        shared[node] += tree.nodes[node]["child"] < 0

    forks, unfilled, whole = np.empty(len(tree.nodes), _FORK), len(tree.nodes), own.copy()
    ends, convex_count = np.empty(len(tree.nodes), np.int32), 0
    for at in range(len(tree.nodes) - 1, -1, -1):
        child = tree.nodes[at]["child"]
        if child >= 0:
            unfilled -= 1
            fork = forks[unfilled]
            fork["node"], fork["child"], fork["split"] = at, child, tree.nodes[at]["split"]
            fork["behind"], fork["own"], fork["in_front"] = whole[child], own[at], whole[child + 1]
            whole[at] += whole[child] + whole[child + 1]
        convex_count += shared[at] * (shared[at] > 1)
        ends[at] = convex_count

    convex, facing, slots = np.empty(convex_count, _CONVEX), np.empty(convex_count, PLANE), tree.owners.copy()
    unplaced = shared.copy()
    for polygon in tree.sequence:
        node = tree.owners[polygon]
        if shared[node] > 1:
            row = ends[node] - unplaced[node]
            entry, unplaced[node] = convex[row], unplaced[node] - 1
            entry["node"], entry["first"], entry["end"] = node, ends[node] - shared[node], ends[node]
            entry["size"], entry["within"] = sizes[polygon], within[polygon]
            entry["inwards"], facing[row] = tree.nodes[node]["split"] == ROOM, tree.face_planes[polygon]
            slots[polygon], within[polygon] = len(tree.nodes) + row, 0
    return Plan(forks[unfilled:], convex, facing, len(tree.nodes), slots, within)


@kernel
def _slot_starts(plan: Plan, planes: Array, eye: Plane) -> Array:
    """Sides are chosen by arithmetic, since a branch on them would be guessed wrong half of the time."""
    # At first where each node's stretch begins; once the node has been passed, where its own polygons go.
    starts = np.empty(plan.node_count + len(plan.convex), np.int32)
    starts[0] = 0
    for fork in plan.forks:
        in_front, start = -np.int32(sees_front(plane_at(planes, fork["split"]), eye)), starts[unsigned(fork["node"])]
        starts[unsigned(fork["child"])] = start + (~in_front & (fork["in_front"] + fork["own"]))
        starts[unsigned(fork["child"] + 1)] = start + (in_front & (fork["behind"] + fork["own"]))
        starts[unsigned(fork["node"])] = start + (in_front & fork["behind"]) + (~in_front & fork["in_front"])

    # A convex set needs no planes. Of a solid the back faces are the far ones, and of a room the front faces.
    far_before, total = np.empty(len(plan.convex) + 1, np.int32), 0
    far_before[0] = 0
    for row, entry in enumerate(plan.convex):
        total += entry["size"] * (sees_front(plane_at(plan.facing, row), eye) == entry["inwards"])
        far_before[unsigned(row + 1)] = total
    for row, entry in enumerate(plan.convex):
        before = far_before[unsigned(row)]
        far = -np.int32(far_before[unsigned(row + 1)] > before)
        if_far, if_near = (
            before - far_before[unsigned(entry["first"])],
            entry["within"] + far_before[unsigned(entry["end"])] - before,
        )
        starts[unsigned(plan.node_count + row)] = starts[unsigned(entry["node"])] + (far & if_far) + (~far & if_near)
    return starts


@inline
def sees_front(plane: Plane, eye: Plane) -> bool:
    return dot(plane, eye) + plane[3] * eye[3] > 0


@kernel
def _face_homes(plan: Plan, starts: Array) -> Array:
    """For each face, its slot and its place there."""
    homes = np.empty((starts[-1], 2), np.int32)
    for polygon in range(len(plan.slots)):
        for face in range(starts[polygon], starts[polygon + 1]):
            homes[face, 0], homes[face, 1] = plan.slots[polygon], plan.within[polygon] + face - starts[polygon]
    return homes


@kernel
def _scatter(faces: Array, homes: Array, slot_starts: Array, ordered: Array, start: int, end: int) -> None:
    for face in range(unsigned(start), unsigned(end)):
        place = unsigned(slot_starts[unsigned(homes[face, 0])] + homes[face, 1])
        ordered[place, 0], ordered[place, 1], ordered[place, 2] = faces[face, 0], faces[face, 1], faces[face, 2]
