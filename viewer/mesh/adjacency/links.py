"""What the adjacency structures are built from, and what they all can do."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError, SettingError
from viewer.mesh.edges import Edges, at_next_corner, find_edges
from viewer.mesh.faces import flat_indices, proper_faces
from viewer.mesh.topology import analyse, manifold_fans

NONE = -1


class NotManifold(SapwoodError):
    """The faces have no one order round each vertex."""

    def __init__(self, obstacles: str) -> None:
        super().__init__(f"not an oriented manifold ({obstacles}); cut_to_manifold makes it one")
        self.obstacles = obstacles


class Links(NamedTuple):
    indices: Array
    edges: Edges
    arrivals: Array  # for each vertex, a side that ends there: the one on the boundary, if any is


class Element(NamedTuple):
    kind: Literal["vertex", "edge", "half-edge", "face"]
    number: int
    vertices: tuple[int, ...]  # an edge's run from tail to head


class Step(NamedTuple):
    """A record that a walk reads, with all its pointers. One that is None points past the boundary."""

    record: Element
    pointers: dict[str, Element | None]
    followed: str


class Adjacency(ABC):
    """Every array is int32, and NONE marks what is missing. All three walk clockwise, from the same neighbour."""

    title: ClassVar[str]

    def __init__(self, faces: ArrayLike | Links) -> None:
        links = faces if isinstance(faces, Links) else link(faces)
        self.vertex_count = len(links.arrivals)
        self.edge_count = len(links.edges.first)
        self._build(links)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in vars(self).values() if isinstance(each, np.ndarray))

    def ring(self, vertex: int) -> Array:
        """The neighbours of a vertex, clockwise. On the boundary they run from one side of the gap to the other."""
        return self._visit(vertex)[1]

    def rings(self) -> Array:
        """Those of every vertex, end to end."""
        return self._walked(0, self.vertex_count)[1]

    def steps(self, vertex: int) -> list[Step]:
        """The walk that `ring` makes, one pointer at a time."""
        visited = self._visit(vertex)[0].tolist()
        return self._steps(vertex, visited) if visited else []

    def _visit(self, vertex: int) -> tuple[Array, Array]:
        if not 0 <= vertex < self.vertex_count:
            raise SettingError(f"there is no vertex {vertex}; the mesh has {self.vertex_count:,}")
        return self._walked(int(vertex), int(vertex) + 1)

    def _walked(self, first: int, end: int) -> tuple[Array, Array]:
        visited, ring = np.empty((2, 2 * self.edge_count), np.int32)  # pages that stay untouched cost nothing
        count = self._walk(first, end, visited, ring)
        if end == first + 1:  # one short ring must not keep the large arrays alive
            return visited[:count].copy(), ring[:count].copy()
        return visited[:count], ring[:count]

    @abstractmethod
    def _build(self, links: Links) -> None: ...

    @abstractmethod
    def _walk(self, first: int, end: int, visited: Array, ring: Array) -> int:
        """Go round a range of vertices. Writes each neighbour and the record that gave it, and returns how many."""

    @abstractmethod
    def _steps(self, vertex: int, visited: list[int]) -> list[Step]: ...


def link(faces: ArrayLike) -> Links:
    """What all three structures are built from. Raises `NotManifold` unless the faces make an oriented manifold."""
    indices, vertex_count = flat_indices(faces)
    edges = find_edges(indices, vertex_count)
    heads = at_next_corner(indices)
    unpaired = np.flatnonzero(edges.opposite < 0)
    arrivals = np.full(vertex_count, NONE, np.int32)
    arrivals[heads] = np.arange(len(heads), dtype=np.int32)
    arrivals[heads[unpaired]] = unpaired

    has_degenerate_face = not proper_faces(indices.reshape(-1, 3)).all()
    has_bad_edge = (edges.uses[edges.of_side[unpaired]] > 1).any()  # only a boundary side may be unpaired
    fan_count = np.count_nonzero(manifold_fans(indices, edges) == np.arange(len(indices)))
    has_bow_tie = fan_count > np.count_nonzero(arrivals >= 0)
    if has_degenerate_face or has_bad_edge or has_bow_tie:
        raise NotManifold(_obstacles(faces))
    return Links(indices, edges, arrivals)


def _obstacles(faces: ArrayLike) -> str:
    """What keeps some faces from being an oriented manifold, in words."""
    topology = analyse(faces)
    found = {
        "non-manifold edges": topology.non_manifold_edges,
        "bow-tie vertices": topology.bow_tie_vertices,
        "misoriented edges": topology.misoriented_edges,
        "degenerate faces": topology.degenerate_faces,
    }
    return ", ".join(f"{name}: {len(places):,}" for name, places in found.items() if len(places))


def vertex_element(vertex: int) -> Element:
    return Element("vertex", int(vertex), (int(vertex),))
