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
        halves = 2 * edges.of_side + 1  # of each side
        halves[edges.first] -= 1
        self.head, self.next = np.empty(2 * self.edge_count, np.int32), np.empty(2 * self.edge_count, np.int32)
        self.head[0::2], self.head[1::2] = at_next_corner(indices)[edges.first], indices[edges.first]
        self.face = np.full_like(self.head, NONE)  # on its left
        self.face[halves] = np.arange(len(halves), dtype=np.int32) // 3
        self.vertex_half, self.face_half = arrivals.copy(), halves[::3].copy()  # a vertex's points away from it
        self.vertex_half[arrivals >= 0] = halves[arrivals[arrivals >= 0]] ^ 1
        self.next[halves] = at_next_corner(halves)
        self.next[self.face == NONE] = self.vertex_half[self.head[self.face == NONE]]

    def _walk(self, first: int, end: int, visited: Array, ring: Array) -> int:
        return _walk(self.head, self.next, self.vertex_half, first, end, visited, ring)

    def _steps(self, vertex: int, visited: list[int]) -> list[Step]:
        steps = [Step(vertex_element(vertex), {"half-edge": self._half(visited[0])}, "half-edge")]
        for half, followed in (each for out in visited for each in ((out, "pair"), (out ^ 1, "next"))):
            corners = self.head[[half ^ 1, half, self.next[half]]]
            pointers = {
                "pair": self._half(half ^ 1),
                "next": self._half(int(self.next[half])),
                "vertex": vertex_element(self.head[half]),
                "face": None
                if self.face[half] == NONE
                else Element("face", int(self.face[half]), (*corners.tolist(),)),
            }
            steps.append(Step(self._half(half), pointers, followed))
        return steps

    def _half(self, half: int) -> Element:
        return Element("half-edge", half, (int(self.head[half ^ 1]), int(self.head[half])))


@kernel
def _walk(head: Array, following: Array, starts: Array, first: int, end: int, visited: Array, ring: Array) -> int:
    count = 0
    for hub in range(first, end):
        half = starts[hub]
        while half != NONE:
            visited[count], ring[count] = half, head[half]
            count += 1
            half = following[half ^ 1]
            if half == starts[hub]:
                break
    return count
