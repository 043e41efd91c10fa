"""A sketch: walls, an eye and a ray, seen from above. It is written as text, with one thing on each line.

The plan's x runs to the right and its y upwards. A wall's front is on the right of someone who walks from its start to
its end, as in Doom, so a shape whose corners run anticlockwise faces outwards.
"""

import math
import re
from itertools import product
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError

Point = tuple[float, float]
Arrow = tuple[Point, Point]  # from the first point towards the second

PLAN_SIZE = (16.0, 12.0)
WALL_HEIGHT = 2.0
EYE_HEIGHT = 1.2
FIELD_OF_VIEW = 80.0  # from side to side, in degrees
MAX_WALLS = 100
SHORTEST_WALL = 0.05
#: Each is light enough to carry dark text, and dark enough to show on a light background.
COLORS = ("f2695c", "4fa8f5", "f2b632", "4cc38a", "c48af5", "f58a3c", "3cc8d2", "f07fb8", "a5c23c", "a9a29a")

#: Five walls. A has B and C in front of it, and D and E behind. B's line cuts C, and E is in front of D.
EXAMPLE = """\
wall A 4,6 12,6
wall B 5,2 7,3
wall C 10,5.5 13,2
wall D 5,8 5,11
wall E 9,8 13,10
eye 8.5,0.5 7.75,2.5
ray 1,3 2.5,5.25
"""


class Figure(NamedTuple):
    """A wall if it has two corners, and a closed shape if it has more."""

    name: str
    corners: tuple[Point, ...]

    @property
    def color(self) -> str:
        """It follows from the name, so that it stays the same when other figures are deleted."""
        return COLORS[sum(map(ascii_uppercase.index, self.name)) % len(COLORS)]

    @property
    def walls(self) -> list["Wall"]:
        """The sides of a shape F are named Fa, Fb and so on."""
        if len(self.corners) == 2:
            return [Wall(self.name, self.corners[0], self.corners[1], self.color)]
        ends = (*self.corners[1:], self.corners[0])
        sides = zip(ascii_lowercase, self.corners, ends, strict=False)
        return [Wall(self.name + letter, start, end, self.color, is_side=True) for letter, start, end in sides]


class Wall(NamedTuple):
    name: str
    start: Point
    end: Point
    color: str
    is_side: bool = False  # of a closed shape


class Sketch(NamedTuple):
    figures: tuple[Figure, ...] = ()
    eye: Arrow = ((8.0, 1.0), (8.0, 3.0))
    ray: Arrow | None = None
    splitters: tuple[str, ...] = ()  # the names of the walls that were chosen by hand, in order

    @property
    def walls(self) -> list[Wall]:
        return [wall for figure in self.figures for wall in figure.walls]

    @property
    def text(self) -> str:
        lines = []
        for name, corners in self.figures:
            lines.append(f"{'wall' if len(corners) == 2 else 'shape'} {name} {_written(corners)}")
        lines.append(f"eye {_written(self.eye)}")
        if self.ray:
            lines.append(f"ray {_written(self.ray)}")
        if self.splitters:
            lines.append(f"split {' '.join(self.splitters)}")
        return "\n".join(lines) + "\n"

    def with_figure(self, corners: tuple[Point, ...]) -> "Sketch":
        """With a new figure, under the first name that is free."""
        taken = {figure.name for figure in self.figures}
        names = ("".join(letters) for length in (1, 2) for letters in product(ascii_uppercase, repeat=length))
        name = next(name for name in names if name not in taken)
        return self._replace(figures=(*self.figures, Figure(name, corners)))

    def with_corners(self, name: str, corners: tuple[Point, ...]) -> "Sketch":
        figures = (Figure(name, corners) if figure.name == name else figure for figure in self.figures)
        return self._replace(figures=tuple(figures))

    def without(self, name: str) -> "Sketch":
        rest = self._replace(figures=tuple(figure for figure in self.figures if figure.name != name))
        walls_left = {wall.name for wall in rest.walls}
        return rest._replace(splitters=tuple(each for each in self.splitters if each in walls_left))


def parse_sketch(text: str) -> Sketch:
    sketch = Sketch()
    for number, line in enumerate(text.splitlines(), start=1):
        try:
            sketch = _with_line(sketch, line.partition("#")[0].split())
        except ValueError as error:
            raise SettingError(f"line {number} of the sketch: {error}") from None
    walls = sketch.walls
    if len(walls) > MAX_WALLS:
        raise SettingError(f"a sketch holds at most {MAX_WALLS} walls")
    if unknown := set(sketch.splitters) - {wall.name for wall in walls}:
        raise SettingError(f"the sketch has no wall {min(unknown)!r} to split by")
    return sketch


def in_world(points: ArrayLike, height: float = 0.0) -> Array:
    """Points of the plan in glTF's axes, where y is up and the top of the plan is towards -z."""
    plan = np.asarray(points, float)
    return np.stack([plan[..., 0], np.full(plan.shape[:-1], height), -plan[..., 1]], axis=-1)


def on_plan(points: Array) -> Array:
    return np.asarray(points[..., [0, 2]] * (1, -1))


def wall_triangles(start: ArrayLike, end: ArrayLike) -> Array:
    """The two triangles of an upright wall, anticlockwise from its front. Given n walls, it returns (n, 2, 3, 3)."""
    lower = np.stack([in_world(start), in_world(end), in_world(end, WALL_HEIGHT)], axis=-2)
    upper = np.stack([in_world(start), in_world(end, WALL_HEIGHT), in_world(start, WALL_HEIGHT)], axis=-2)
    return np.stack([lower, upper], axis=-3)


def _with_line(sketch: Sketch, words: list[str]) -> Sketch:
    match words:
        case []:
            return sketch
        case ["wall", name, start, end]:
            return _with_named_figure(sketch, name, _points([start, end]))
        case ["shape", name, *corners] if 3 <= len(corners) <= len(ascii_lowercase):
            return _with_named_figure(sketch, name, _points(corners))
        case ["eye" | "ray" as what, start, end]:
            first, second = _points([start, end])
            return sketch._replace(eye=(first, second)) if what == "eye" else sketch._replace(ray=(first, second))
        case ["split", *names]:
            return sketch._replace(splitters=tuple(dict.fromkeys(names)))
    raise ValueError(
        "write `wall A X,Y X,Y`, `shape A` with 3 to 26 points, `eye X,Y X,Y`, `ray X,Y X,Y` or `split A B`"
    )


def _with_named_figure(sketch: Sketch, name: str, corners: tuple[Point, ...]) -> Sketch:
    if not re.fullmatch("[A-Z]{1,2}", name):
        raise ValueError("a name is one or two capital letters")
    if any(figure.name == name for figure in sketch.figures):
        raise ValueError(f"the name {name} is taken")
    return sketch._replace(figures=(*sketch.figures, Figure(name, corners)))


def _points(words: list[str]) -> tuple[Point, ...]:
    width, height = PLAN_SIZE
    points = []
    for word in words:
        try:
            x, y = map(float, word.split(","))
        except ValueError:
            raise ValueError(f"{word[:20]!r} is not a point such as 3,4.5") from None
        if not (0 <= x <= width and 0 <= y <= height):
            raise ValueError(f"a point must lie between 0,0 and {width:g},{height:g}")
        points.append((x, y))
    if any(math.dist(point, points[number - 1]) < SHORTEST_WALL for number, point in enumerate(points)):
        raise ValueError(f"two points in a row must be at least {SHORTEST_WALL} apart")
    return tuple(points)


def _written(points: tuple[Point, ...]) -> str:
    return " ".join(f"{x:.12g},{y:.12g}" for x, y in points)
