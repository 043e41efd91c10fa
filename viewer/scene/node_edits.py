"""Edits to nodes' transforms. They are laid over the rest pose or the animation, and the file is never changed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.scene.graph import compose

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
        return cls(int(row[0]), *np.array([*row[1:], *_UNMOVED[len(row) - 1 :]], float).reshape(3, 3))

    @property
    def row(self) -> Row:
        numbers = tuple(np.concatenate(self[1:]).tolist())
        return (self.node, *next(numbers[:end] for end in (0, 3, 6, 9) if numbers[end:] == _UNMOVED[end:]))

    def applied_to(self, local: Array) -> Array:
        moved = local.copy()
        moved[:3, :3] = self.scale[:, None] * local[:3, :3] @ _rotation(self.turn)
        moved[3, :3] += self.shift
        return moved

    def turned_by(self, rotation: Array) -> "Move":
        """With a further rotation (3, 3)."""
        whole = _rotation(self.turn) @ rotation
        axis = np.linalg.svd(whole - np.eye(3))[2][-1]  # what the rotation leaves alone
        sine = (whole - whole.T)[[1, 2, 0], [2, 0, 1]] @ axis / 2
        return self._replace(turn=axis * np.degrees(np.arctan2(sine, (np.trace(whole) - 1) / 2)))


def move_of(rows: Iterable[Row], node: int) -> Move:
    return Move.of({row[0]: row for row in rows}.get(node, (node,)))


def with_move(rows: Iterable[Row], move: Move) -> tuple[Row, ...]:
    """The rows with one node's replaced. A move that does nothing is left out."""
    return tuple(row for row in ({row[0]: row for row in rows} | {move.node: move.row}).values() if len(row) > 1)


def _rotation(turn: Array) -> Array:
    half = np.radians(np.linalg.norm(turn)) / 2
    return compose(np.zeros((1, 3)), np.append(unit(turn) * np.sin(half), np.cos(half))[None], np.ones((1, 3)))[
        0, :3, :3
    ]
