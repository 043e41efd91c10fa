"""What the pad knows of a sketch. It is plain data, which can be drawn before any builder has been loaded."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.scene.sketch import Wall
from viewer.trees.tree import Tree


class Piece(NamedTuple):
    """A whole wall, or a part of one that a BSP has cut."""

    name: str
    wall: int
    start: Array
    end: Array
    color: str
    node: int | None = None  # of a BSP

    @property
    def middle(self) -> Array:
        return np.asarray((self.start + self.end) / 2)

    @property
    def front(self) -> Array:
        """The unit normal."""
        x, y = self.end - self.start
        return np.asarray(np.array([y, -x]) / np.hypot(x, y))


class Study(NamedTuple):
    walls: list[Wall]
    pieces: list[Piece]
    tree: Tree | None = None

    @classmethod
    def of_whole_walls(cls, walls: list[Wall]) -> "Study":
        pieces = [
            Piece(wall.name, number, np.array(wall.start), np.array(wall.end), wall.color)
            for number, wall in enumerate(walls)
        ]
        return cls(walls, pieces)
