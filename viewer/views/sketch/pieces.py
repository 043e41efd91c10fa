"""What the pad knows of a sketch. It is plain data, which can be drawn before any builder has been loaded."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.hud.colormaps import from_hex
from viewer.scene.sketch import Point, Wall
from viewer.trees.tree import Tree


class Piece(NamedTuple):
    """A whole wall, or a part of one that a BSP has cut."""

    name: str
    wall: int
    start: Point
    end: Point
    color: str
    node: int | None = None  # of a BSP


class Study(NamedTuple):
    walls: list[Wall]
    pieces: list[Piece]
    tree: Tree | None = None

    @classmethod
    def of_whole_walls(cls, walls: list[Wall]) -> "Study":
        pieces = [Piece(wall.name, number, wall.start, wall.end, wall.color) for number, wall in enumerate(walls)]
        return cls(walls, pieces)


def ends_of(pieces: list[Piece]) -> tuple[Array, Array]:
    """Their starts and their ends."""
    ends = np.reshape([(*piece.start, *piece.end) for piece in pieces], (-1, 2, 2))
    return ends[:, 0], ends[:, 1]


def fronts_of(starts: Array, ends: Array) -> Array:
    """The unit normals of some walls."""
    x, y = (ends - starts).T
    return np.asarray(np.column_stack([y, -x]) / np.hypot(x, y)[:, None])


def colors_of(pieces: list[Piece]) -> Array:
    """A row of sRGB for each."""
    by_code = {code: from_hex(code) for code in {piece.color for piece in pieces}}
    return np.reshape([by_code[piece.color] for piece in pieces], (-1, 3))
