"""The node hierarchy and the matrix stack that walks it.

Matrices are float64 and act on row vectors: `point @ local @ parent`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array, unit

_IDENTITY = np.eye(4)


def cofactors_of(axes: Array) -> Array:
    """Of matrices (n, 3, 3): the inverse transpose times the determinant, which exists even for a flat one."""
    return np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])


def compose(translation: Array, rotation: Array, scale: Array) -> Array:
    """Matrices (n, 4, 4) that scale, rotate by a quaternion (x, y, z, w), then translate."""
    x, y, z, w = unit(rotation.astype(float)).T
    axes = [
        [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
        [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
        [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrices = np.zeros((len(translation), 4, 4))
    matrices[:, :3, :3] = np.moveaxis(np.array(axes), 2, 0) * scale[:, :, None]
    matrices[:, 3, :3] = translation
    matrices[:, 3, 3] = 1
    return matrices


class MatrixStack:
    """The composite transforms from the root down to the node being visited."""

    def __init__(self, base: Array) -> None:
        self._composites = [base]

    @property
    def top(self) -> Array:
        return self._composites[-1]

    def push(self, local: Array) -> None:
        self._composites.append(local @ self.top)

    def pop(self) -> None:
        self._composites.pop()


@dataclass(eq=False)
class Graph:
    """A forest of nodes. Arrays have one row a node and hold the rest pose."""

    children: list[list[int]]
    parent: Array  # -1 for a root
    translation: Array
    rotation: Array
    scale: Array
    local: Array

    def visit(self, root: int) -> Iterator[tuple[int, bool]]:
        """Depth first: `(node, True)` on the way in and `(node, False)` on the way out."""
        pending = [(root, True)]
        while pending:
            node, entering = pending.pop()
            yield node, entering
            if entering:
                pending.append((node, False))
                pending += [(child, True) for child in reversed(self.children[node])]

    def below(self, roots: Iterable[int]) -> list[int]:
        """The roots and their descendants, depth first, each once."""
        found: dict[int, None] = {}  # a set that keeps its order
        pending = list(roots)[::-1]
        while pending:
            node = pending.pop()
            if node not in found:
                found[node] = None
                pending += reversed(self.children[node])
        return list(found)

    def ancestors(self, node: int) -> Iterator[int]:
        """The node's parent, then that one's parent, up to the root."""
        while self.parent[node] >= 0:
            node = int(self.parent[node])
            yield node

    @cached_property
    def world(self) -> Array:
        """Every node's transform to world space, at rest."""
        world = np.empty_like(self.local)
        for root in np.flatnonzero(self.parent < 0).tolist():
            self._walk(root, self.local, world)
        return world

    def moved(self, nodes: Array, local: Array) -> Array:
        """World transforms for local matrices that differ at some nodes. Only their subtrees are walked again."""
        world = self.world.copy()
        walked: set[int] = set()
        for node in nodes[np.argsort(self._visit_rank[nodes])].tolist():
            if node not in walked:
                walked.update(self._walk(node, local, world))
        return world

    @cached_property
    def _visit_rank(self) -> Array:
        """Each node's place in depth-first order, in which a parent comes before its children."""
        return np.argsort(self.below(np.flatnonzero(self.parent < 0).tolist()))

    def _walk(self, root: int, local: Array, world: Array) -> list[int]:
        """Fill in `world` for a subtree, and return its nodes."""
        stack = MatrixStack(world[self.parent[root]] if self.parent[root] >= 0 else _IDENTITY)
        nodes = []
        for node, entering in self.visit(root):
            if entering:
                stack.push(local[node])
                world[node] = stack.top
                nodes.append(node)
            else:
                stack.pop()
        return nodes
