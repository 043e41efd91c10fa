"""The half-edge structure: each edge is two opposite halves, so the walk round a vertex has no branch."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.mesh.adjacency.links import NONE, Adjacency, Element, Links, Step, vertex_element
from viewer.mesh.edges import at_next_corner


class HalfEdges(Adjacency):
    """The pair of h is `h ^ 1`, so none is stored. One with no face is outside, and `next` follows the boundary."""

    title = "Half-edge"

    def _build(self, links: Links) -> None:
        indices, edges, arrivals = links
        half_count = 2 * self.edge_count

        # The first side on edge e is half-edge 2e, and the side opposite it is 2e + 1.
        half_of_side = 2 * edges.of_side + 1
        half_of_side[edges.first] -= 1

        self.head = np.empty(half_count, np.int32)  # the vertex that it points to
        self.head[0::2] = at_next_corner(indices)[edges.first]
        self.head[1::2] = indices[edges.first]

        self.face = np.full(half_count, NONE, np.int32)  # on its left
        self.face[half_of_side] = np.arange(len(indices), dtype=np.int32) // 3
        self.face_half = half_of_side[::3].copy()

        # A vertex's half-edge points away from it. On the boundary it is the one outside.
        used = arrivals >= 0
        self.vertex_half = arrivals.copy()
        self.vertex_half[used] = half_of_side[arrivals[used]] ^ 1

        outside = self.face == NONE
        self.next = np.empty(half_count, np.int32)
        self.next[half_of_side] = at_next_corner(half_of_side)
        self.next[outside] = self.vertex_half[self.head[outside]]

    def _walk(self, first: int, end: int, visited: Array, ring: Array) -> int:
        return _walk(self.head, self.next, self.vertex_half, first, end, visited, ring)

    def _steps(self, vertex: int, visited: list[int]) -> list[Step]:
        steps = [Step(vertex_element(vertex), {"half-edge": self._half(visited[0])}, "half-edge")]
        for outgoing in visited:
            steps.append(self._step(outgoing, "pair"))
            steps.append(self._step(outgoing ^ 1, "next"))
        return steps

    def _step(self, half: int, followed: str) -> Step:
        pointers = {
            "pair": self._half(half ^ 1),
            "next": self._half(int(self.next[half])),
            "vertex": vertex_element(self.head[half]),
            "face": self._face(half),
        }
        return Step(self._half(half), pointers, followed)

    def _face(self, half: int) -> Element | None:
        if self.face[half] == NONE:
            return None
        corners = self.head[[half ^ 1, half, self.next[half]]]
        return Element("face", int(self.face[half]), tuple(corners.tolist()))

    def _half(self, half: int) -> Element:
        return Element("half-edge", half, (int(self.head[half ^ 1]), int(self.head[half])))


@kernel
def _walk(head: Array, following: Array, starts: Array, first: int, end: int, visited: Array, ring: Array) -> int:
    count = 0
    for vertex in range(first, end):
        half = starts[vertex]
        while half != NONE:
            visited[count] = half
            ring[count] = head[half]
            count += 1
            half = following[half ^ 1]
            if half == starts[vertex]:
                break
    return count
