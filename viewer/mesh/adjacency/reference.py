"""The textbook walks round a vertex, one for each adjacency structure. This is the code that a talk shows.

Each yields the record that it has come to. Tests hold those equal to the steps of the structure's compiled walk.
"""

from collections.abc import Callable, Iterator
from typing import Any

from viewer.mesh.adjacency.half_edges import HalfEdges
from viewer.mesh.adjacency.links import NONE
from viewer.mesh.adjacency.neighbours import TriangleNeighbours
from viewer.mesh.adjacency.winged_edges import LEFT, RIGHT, TAIL, WingedEdges


def walk_half_edges(mesh: HalfEdges, vertex: int) -> Iterator[int]:
    start = mesh.vertex_half[vertex]
    yield vertex
    neighbours = []
    half = start
    while True:
        # This half-edge points away from the vertex.
        neighbours.append(mesh.head[half])
        yield half
        pair = half ^ 1
        yield pair
        half = mesh.next[pair]
        if half == start:
            break


def walk_winged_edges(mesh: WingedEdges, vertex: int) -> Iterator[int]:
    start = mesh.vertex_edge[vertex]
    yield vertex
    edge = start
    while True:
        # An edge may point either way.
        side = RIGHT if mesh.ends[edge, TAIL] == vertex else LEFT
        yield edge
        edge = mesh.next[edge, side]
        if edge == start:
            break


def walk_triangles(mesh: TriangleNeighbours, vertex: int) -> Iterator[int]:
    start = mesh.vertex_corner[vertex]
    yield vertex
    corner = start
    while True:
        face = corner // 3
        yield face
        across = mesh.neighbour[corner]
        if across == NONE:  # the boundary
            break
        # Go on from the next corner of that face.
        corner = across - across % 3 + (across + 1) % 3
        if corner == start:
            break


#: By the names in `STRUCTURES`.
WALKS: dict[str, Callable[[Any, int], Iterator[int]]] = {
    "neighbour": walk_triangles,
    "winged": walk_winged_edges,
    "half": walk_half_edges,
}
