"""The triangle-neighbour structure: three neighbours a face, and one face a vertex."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import kernel
from viewer.mesh.adjacency.links import NONE, Adjacency, Element, Links, Step, vertex_element
from viewer.mesh.edges import next_corner, previous_corner


class TriangleNeighbours(Adjacency):
    """Pointers are corners, `3 * face + slot`. Knowing the slot spares the walk a search through each face."""

    title = "Triangle-neighbour"

    def _build(self, links: Links) -> None:
        arrivals = links.arrivals
        self.vertex = links.indices.astype(np.int32)  # at each corner
        self.neighbour = links.edges.opposite.copy()  # across each side
        corner_after_arrival = arrivals - arrivals % 3 + (arrivals + 1) % 3
        self.vertex_corner = np.where(arrivals < 0, NONE, corner_after_arrival)

    def _walk(self, first: int, end: int, visited: Array, ring: Array) -> int:
        return _walk(self.vertex, self.neighbour, self.vertex_corner, first, end, visited, ring)

    def _steps(self, vertex: int, visited: list[int]) -> list[Step]:
        steps = [Step(vertex_element(vertex), {"face": self._face(visited[0])}, "face")]
        for corner in (each for each in visited if each != NONE):
            pointers = {f"neighbour {slot}": self._face(self.neighbour[corner // 3 * 3 + slot]) for slot in range(3)}
            record = self._face(corner)
            assert record
            steps.append(Step(record, pointers, f"neighbour {corner % 3}"))
        return steps

    def _face(self, corner: int) -> Element | None:
        if corner == NONE:
            return None
        face = int(corner) // 3
        return Element("face", face, tuple(self.vertex[3 * face : 3 * face + 3].tolist()))


@kernel
def _walk(vertex: Array, neighbour: Array, starts: Array, first: int, end: int, visited: Array, ring: Array) -> int:
    count = 0
    for centre in range(first, end):
        corner = starts[centre]
        while corner != NONE:
            visited[count] = corner
            ring[count] = vertex[previous_corner(corner)]
            count += 1
            if neighbour[corner] == NONE:  # the last face before the boundary gives two neighbours
                visited[count] = NONE
                ring[count] = vertex[next_corner(corner)]
                count += 1
                break
            corner = next_corner(neighbour[corner])
            if corner == starts[centre]:
                break
    return count
