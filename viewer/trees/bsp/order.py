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
from viewer.trees.polygons import Plane, dot, plane_at

FACES_PER_CORE = 100_000  # below this, a second thread costs more than it saves
_FORK = np.dtype([(name, np.int32) for name in ("node", "child", "split", "behind", "own", "in_front")])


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
        return _places(self, _measure(self, sizes), sizes, eye)


class Measures(NamedTuple):
    forks: Array  # the inner nodes, with the sizes of their three parts
    convex: Array  # the polygons that share a leaf, in order


class Painter:
    """Keeps a triangulated BSP's faces in painter's order."""

    def __init__(self, arrangement: Arrangement, faces: Array, starts: Array) -> None:
        self.arrangement, self.faces, self.starts = arrangement, faces, starts
        self._sizes = np.diff(starts)
        self._measures = _measure(arrangement, self._sizes)
        self._polygon_of = np.repeat(np.arange(len(self._sizes), dtype=np.int32), self._sizes)

    def back_to_front(self, eye: Plane) -> Array:
        shifts = _places(self.arrangement, self._measures, self._sizes, eye)
        shifts -= self.starts[:-1]
        ordered, total = np.empty_like(self.faces), len(self.faces)
        step = max(-(-total // CORES), FACES_PER_CORE)
        parallel_map(
            lambda start: _scatter(self.faces, self._polygon_of, shifts, ordered, start, min(start + step, total)),
            range(0, total, step),
        )
        return ordered


@kernel
def _measure(tree: Arrangement, sizes: Array) -> Measures:
    own, whole = np.zeros(len(tree.nodes), np.int32), np.zeros(len(tree.nodes), np.int32)
    for polygon in range(len(sizes)):
        own[tree.owners[polygon]] += sizes[polygon]
    forks, unfilled = np.empty(len(tree.nodes), _FORK), len(tree.nodes)
    for at in range(len(tree.nodes) - 1, -1, -1):
        whole[at], child = own[at], tree.nodes[at]["child"]
        if child >= 0:
            unfilled -= 1
            fork = forks[unfilled]
            fork["node"], fork["child"], fork["split"] = at, child, tree.nodes[at]["split"]
            fork["behind"], fork["own"], fork["in_front"] = whole[child], own[at], whole[child + 1]
            whole[at] += whole[child] + whole[child + 1]
    convex, count = np.empty(len(sizes), np.int32), 0
    for polygon in tree.sequence:
        convex[count] = polygon
        count += tree.nodes[tree.owners[polygon]]["child"] < 0 and own[tree.owners[polygon]] > sizes[polygon]
    return Measures(forks[unfilled:], convex[:count])


@kernel
def _places(tree: Arrangement, measures: Measures, sizes: Array, eye: Plane) -> Array:
    # At first where each node's stretch begins; once the node has been passed, where its own polygons go.
    cursor = np.empty(len(tree.nodes), np.int32)
    cursor[0] = 0
    for fork in measures.forks:
        in_front = sees_front(plane_at(tree.planes, fork["split"]), eye)
        start, far_size = cursor[unsigned(fork["node"])], fork["behind"] if in_front else fork["in_front"]
        cursor[unsigned(fork["child"] + 1 - in_front)] = start
        cursor[unsigned(fork["node"])] = start + far_size
        cursor[unsigned(fork["child"] + in_front)] = start + far_size + fork["own"]

    # A convex set needs no planes. Of a solid the back faces are the far ones, and of a room the front faces.
    places = np.full(len(sizes), -1, np.int32)
    for polygon in measures.convex:
        at, node = unsigned(polygon), unsigned(tree.owners[unsigned(polygon)])
        far = sees_front(plane_at(tree.face_planes, at), eye) == (tree.nodes[node]["split"] == ROOM)
        places[at] = cursor[node] if far else -1
        cursor[node] += sizes[at] * far

    for polygon in tree.sequence:
        at, node = unsigned(polygon), unsigned(tree.owners[unsigned(polygon)])
        unplaced = places[at] < 0
        places[at] = cursor[node] if unplaced else places[at]
        cursor[node] += sizes[at] * unplaced
    return places


@inline
def sees_front(plane: Plane, eye: Plane) -> bool:
    return dot(plane, eye) + plane[3] * eye[3] > 0


@kernel
def _scatter(faces: Array, polygon_of: Array, shifts: Array, ordered: Array, start: int, end: int) -> None:
    for face in range(unsigned(start), unsigned(end)):
        place = unsigned(face + shifts[unsigned(polygon_of[face])])
        ordered[place, 0], ordered[place, 1], ordered[place, 2] = faces[face, 0], faces[face, 1], faces[face, 2]
