"""Edits to nodes' transforms. They are laid over the rest pose or the animation, and the file is never changed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.scene.graph import compose

#: A move as the settings hold it: a node, then its shift, turn and scale. Triples at the end may be left out.
Row = tuple[float, ...]
_UNMOVED = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0)


class Move(NamedTuple):
    node: int
    shift: Array  # in the parent's space
    turn: Array  # about the node's origin: an axis in the parent's space, as long as the angle in degrees
    scale: Array  # along the node's own axes

    @classmethod
    def of(cls, row: Sequence[float]) -> "Move":
        """From a node's number and as many of the nine numbers as matter."""
        node, *given = row
        shift, turn, scale = np.array([*given, *_UNMOVED[len(given) :]], float).reshape(3, 3)
        return cls(int(node), shift, turn, scale)

    @property
    def row(self) -> Row:
        """The shortest row that gives this move."""
        numbers = tuple(np.concatenate([self.shift, self.turn, self.scale]).tolist())
        needed = next(end for end in (0, 3, 6, 9) if numbers[end:] == _UNMOVED[end:])
        return (self.node, *numbers[:needed])

    def applied_to(self, local: Array) -> Array:
        moved = local.copy()
        moved[:3, :3] = self.scale[:, None] * local[:3, :3] @ _rotation(self.turn)
        moved[3, :3] += self.shift
        return moved

    def turned_by(self, rotation: Array) -> "Move":
        """With a further rotation (3, 3)."""
        whole = _rotation(self.turn) @ rotation
        # The axis is the vector that the rotation leaves alone: the null space of R - I.
        axis = np.linalg.svd(whole - np.eye(3)).Vh[-1]
        sine = (whole - whole.T)[[1, 2, 0], [2, 0, 1]] @ axis / 2
        cosine = (np.trace(whole) - 1) / 2
        return self._replace(turn=axis * np.degrees(np.arctan2(sine, cosine)))


def move_of(rows: Iterable[Row], node: int) -> Move:
    """A node's last move among the rows, or one that does nothing."""
    by_node = {row[0]: row for row in rows}
    return Move.of(by_node.get(node, (node,)))


def with_move(rows: Iterable[Row], move: Move) -> tuple[Row, ...]:
    """The rows with one node's replaced. A move that does nothing is left out."""
    by_node = {row[0]: row for row in rows}
    by_node[move.node] = move.row
    return tuple(row for row in by_node.values() if len(row) > 1)


def _rotation(turn: Array) -> Array:
    """The matrix (3, 3) of a `Move.turn`."""
    half_angle = np.radians(np.linalg.norm(turn)) / 2
    quaternion = np.append(unit(turn) * np.sin(half_angle), np.cos(half_angle))
    matrices = compose(np.zeros((1, 3)), quaternion[None], np.ones((1, 3)))
    return matrices[0, :3, :3]
