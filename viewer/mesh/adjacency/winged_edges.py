"""The winged-edge structure: an edge holds two vertices, two faces and four edges."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.mesh.adjacency.half_edges import HalfEdges
from viewer.mesh.adjacency.links import NONE, Adjacency, Element, Links, Step, vertex_element

TAIL, HEAD = LEFT, RIGHT = 0, 1


class WingedEdges(Adjacency):
    """`next` and `previous` go counter-clockwise round the face on each side, or else along the boundary."""

    title = "Winged-edge"

    def _build(self, links: Links) -> None:
        halves = HalfEdges(links)  # an edge's left side is its even half
        before = np.empty_like(halves.next)
        before[halves.next] = np.arange(len(before), dtype=np.int32)
        self.ends, self.faces = halves.head.reshape(-1, 2)[:, ::-1].copy(), halves.face.reshape(-1, 2)
        self.next, self.previous = halves.next.reshape(-1, 2) >> 1, before.reshape(-1, 2) >> 1
        self.vertex_edge, self.face_edge = halves.vertex_half >> 1, halves.face_half >> 1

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
            steps.append(
                Step(self._edge(edge), pointers, "right next" if self.ends[edge, TAIL] == vertex else "left next")
            )
        return steps

    def _edge(self, edge: int) -> Element:
        return Element("edge", int(edge), tuple(self.ends[edge].tolist()))

    def _face(self, edge: int, side: int) -> Element | None:
        start, end = self.ends[edge, [side, 1 - side]].tolist()
        third = sum(self.ends[self.next[edge, side]].tolist()) - end
        return (
            None
            if self.faces[edge, side] == NONE
            else Element("face", int(self.faces[edge, side]), (start, end, third))
        )


@kernel
def _walk(ends: Array, following: Array, starts: Array, first: int, end: int, visited: Array, ring: Array) -> int:
    count = 0
    for hub in range(first, end):
        edge = starts[hub]
        while edge != NONE:
            visited[count] = edge
            if ends[edge, TAIL] == hub:  # an edge does not know which way it is being walked
                ring[count], edge = ends[edge, HEAD], following[edge, RIGHT]
            else:
                ring[count], edge = ends[edge, TAIL], following[edge, LEFT]
            count += 1
            if edge == starts[hub]:
                break
    return count
