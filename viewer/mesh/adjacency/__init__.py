"""Three ways to store what lies next to what in an oriented manifold, with or without boundary."""

from viewer.mesh.adjacency.half_edges import HalfEdges
from viewer.mesh.adjacency.links import Adjacency, NotManifold
from viewer.mesh.adjacency.neighbours import TriangleNeighbours
from viewer.mesh.adjacency.winged_edges import WingedEdges

__all__ = ["STRUCTURES", "Adjacency", "HalfEdges", "NotManifold", "TriangleNeighbours", "WingedEdges"]

STRUCTURES: dict[str, type[Adjacency]] = {"neighbour": TriangleNeighbours, "winged": WingedEdges, "half": HalfEdges}
