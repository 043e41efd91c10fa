"""The winged-edge structure: an edge holds two vertices, two faces and four edges. It is Baumgart's (1972)."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.mesh.adjacency.half_edges import HalfEdges
from viewer.mesh.adjacency.links import NONE, Adjacency, Element, Links, Step, vertex_element

#: The columns of `ends`.
TAIL, HEAD = 0, 1
#: The columns of `faces`, `next` and `previous`.
LEFT, RIGHT = 0, 1


class WingedEdges(Adjacency):
    """`next` and `previous` go counter-clockwise round the face on each side, or else along the boundary."""

    title = "Winged-edge"

    def _build(self, links: Links) -> None:
        halves = HalfEdges(links)  # an edge's left side is its even half
        before = np.empty_like(halves.next)
        before[halves.next] = np.arange(len(before), dtype=np.int32)
        self.ends = halves.head.reshape(-1, 2)[:, ::-1].copy()
        self.faces = halves.face.reshape(-1, 2)

        # Halving the number of a half-edge gives its edge, and leaves NONE as it is.
        self.next = halves.next.reshape(-1, 2) >> 1
        self.previous = before.reshape(-1, 2) >> 1
        self.vertex_edge = halves.vertex_half >> 1
        self.face_edge = halves.face_half >> 1

    def _walk(self, first: int, end: int, visited: Array, ring: Array) -> int:
        return _walk(self.ends, self.next, self.vertex_edge, first, end, visited, ring)

    def _steps(self, vertex: int, visited: list[int]) -> list[Step]:
        steps = [Step(vertex_element(vertex), {"edge": self._edge(visited[0])}, "edge")]
        for edge in visited:
            pointers: dict[str, Element | None] = {
                "tail": vertex_element(self.ends[edge, TAIL]),
                "head": vertex_element(self.ends[edge, HEAD]),
            }
            for side, name in ((LEFT, "left"), (RIGHT, "right")):
                pointers[f"{name} face"] = self._face(edge, side)
                pointers[f"{name} next"] = self._edge(self.next[edge, side])
                pointers[f"{name} previous"] = self._edge(self.previous[edge, side])
            followed = "right next" if self.ends[edge, TAIL] == vertex else "left next"
            steps.append(Step(self._edge(edge), pointers, followed))
        return steps

    def _edge(self, edge: int) -> Element:
        return Element("edge", int(edge), tuple(self.ends[edge].tolist()))

    def _face(self, edge: int, side: int) -> Element | None:
        if self.faces[edge, side] == NONE:
            return None
        start, end = self.ends[edge, [side, 1 - side]].tolist()
        next_tail, next_head = self.ends[self.next[edge, side]].tolist()
        third = next_head if next_tail == end else next_tail
        return Element("face", int(self.faces[edge, side]), (start, end, third))


@kernel
def _walk(ends: Array, following: Array, starts: Array, first: int, end: int, visited: Array, ring: Array) -> int:
    count = 0
    for vertex in range(first, end):
        edge = starts[vertex]
        while edge != NONE:
            visited[count] = edge
            if ends[edge, TAIL] == vertex:  # an edge does not know which way it is being walked
                ring[count] = ends[edge, HEAD]
                edge = following[edge, RIGHT]
            else:
                ring[count] = ends[edge, TAIL]
                edge = following[edge, LEFT]
            count += 1
            if edge == starts[vertex]:
                break
    return count
