"""The statements of an OBJ file, as arrays in the file's order.

trimesh's reader is of no use here, because it regroups the faces and misreads relative indices.
"""

import io
import re
from collections import defaultdict

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError

_THREE_NUMBERS = re.compile(r"(?:[-+.\deE]++(?:\s++|$)){3}")


class Statements:
    """For each keyword, the rest of each line that starts with it, and the numbers of those lines."""

    def __init__(self, text: str) -> None:
        self._rows: dict[str, list[str]] = defaultdict(list)
        self._lines: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(text.replace("\t", " ").splitlines(), start=1):
            keyword, _, rest = line.strip().partition(" ")
            self._rows[keyword].append(rest)
            self._lines[keyword].append(number)

    def vertices(self) -> Array:
        """Rows of a position and a colour, which is white where the file has none."""
        for line, row in zip(self._lines["v"], self._rows["v"], strict=True):
            if not _THREE_NUMBERS.match(row.partition("#")[0].lstrip()):
                raise SapwoodError(f"line {line:,}: a vertex needs three numbers, with points for decimals")
        return self.numbers("v", width=6, missing=1)

    def numbers(self, keyword: str, width: int, missing: int = 0) -> Array:
        """The first numbers of each such statement."""
        padding = f" {missing}" * width
        # MSVC prints a normal that is not a number as -nan(ind).
        rows = [row.partition("#")[0].replace("(ind)", "") + padding for row in self._rows[keyword]]
        return np.loadtxt(rows, usecols=range(width), ndmin=2) if rows else np.zeros((0, width))

    def faces(self) -> tuple[Array, Array]:
        """Each corner's indices of a position, texture coordinates and a normal, and each face's number of sides.

        The indices count from 0, and one that the file leaves out is -1.
        """
        rows = [row.partition("#")[0] for row in self._rows["f"]]
        sides = np.array([len(row.split()) for row in rows], np.int64)
        if not sides.any():
            return np.zeros((0, 3), np.int64), sides
        # Every form of a corner, such as 1, 1/2 or 1//3, becomes a line of at least three numbers.
        table = "/0/0\n".join([*" ".join(rows).split(), ""]).replace("//", "/0/").replace("//", "/0/")
        given = np.loadtxt(io.StringIO(table), np.int64, delimiter="/", usecols=range(3), ndmin=2)
        corners = given - 1
        for column, keyword in enumerate(("v", "vt", "vn")):
            is_relative = given[:, column] < 0
            if is_relative.any():
                so_far = np.repeat(np.searchsorted(self._lines[keyword], self._lines["f"]), sides)
                corners[is_relative, column] += so_far[is_relative] + 1
        return corners, sides

    def names_of_faces(self, *keywords: str) -> tuple[list[str], Array]:
        """The names that such statements give, after an empty one, and which of them is in force at each face."""
        named = sorted(pair for key in keywords for pair in zip(self._lines[key], self._rows[key], strict=True))
        names = ["", *(name.strip() for _, name in named)]
        return names, np.searchsorted([line for line, _ in named], self._lines["f"])
