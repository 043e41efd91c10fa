"""A few modelling tools for the demo scene. Every surface is a grid of points, bent into shape."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, unit
from viewer.scene.graph import compose

Triple = Sequence[float] | Array


class Shape(NamedTuple):
    points: Array
    normals: Array
    faces: Array

    def placed(self, at: Triple = (0, 0, 0), turn: Triple = (0, 0, 0), scale: Triple = (1, 1, 1)) -> "Shape":
        """Scaled, turned by a rotation vector in degrees, then moved."""
        matrix = compose(np.array([at], float), quaternion(turn)[None], np.array([scale], float))[0]
        axes = matrix[:3, :3]
        faces = self.faces if np.linalg.det(axes) > 0 else self.faces[:, ::-1]
        return Shape(self.points @ axes + matrix[3, :3], unit(self.normals @ np.linalg.inv(axes).T), faces)


def quaternion(turn: Triple) -> Array:
    half = np.radians(np.linalg.norm(turn)) / 2
    return np.append(unit(np.array(turn, float)) * np.sin(half), np.cos(half))


def join(shapes: Sequence[Shape]) -> Shape:
    starts = np.cumsum([0, *(len(shape.points) for shape in shapes)])
    faces = np.vstack([shape.faces + start for shape, start in zip(shapes, starts, strict=False)])
    return Shape(np.vstack([shape.points for shape in shapes]), np.vstack([shape.normals for shape in shapes]), faces)


def surface(grid: Array) -> Shape:
    """From points (rows, columns, 3). Its front is where the rows' direction crossed with the columns' points."""
    rows, columns, _ = grid.shape
    points, at = grid.reshape(-1, 3), np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    areas = np.cross(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]])
    _, same = np.unique(points.round(6) + 0.0, axis=0, return_inverse=True)  # so that seams and poles are smooth
    sums = np.zeros_like(points)
    np.add.at(sums, same.ravel()[faces], unit(areas.round(12))[:, None])
    return Shape(points, unit(sums[same.ravel()]), faces[np.linalg.norm(areas, axis=1) > 1e-10])


def lathe(
    profile: Sequence[tuple[float, float]] | Array, sides: int = 20, arc: tuple[float, float] = (0, 360)
) -> Shape:
    """(radius, height) pairs, from the bottom up, turned about Y."""
    radius, height = np.array(profile, float).T
    angle = np.radians(np.linspace(*arc, sides + 1))[:, None]
    return surface(np.stack(np.broadcast_arrays(radius * np.sin(angle), height, radius * np.cos(angle)), axis=-1))


def ball(radius: float, sides: int = 16) -> Shape:
    angle = np.linspace(0, np.pi, sides // 2 + 1)
    return lathe(radius * np.stack([np.sin(angle), -np.cos(angle)], axis=1), sides)


def ring(radius: float, thickness: float, sides: int = 24, arc: tuple[float, float] = (0, 360)) -> Shape:
    angle = np.linspace(0, 2 * np.pi, 11)
    return lathe(np.stack([radius + thickness * np.cos(angle), thickness * np.sin(angle)], axis=1), sides, arc)


def drum(radius: float, height: float, sides: int = 20) -> Shape:
    """A cylinder with eased edges, standing on the origin."""
    ease = min(radius, height) * 0.12
    corner = [(radius - 2 * ease, 0), (radius - ease, 0), (radius, ease), (radius, 2 * ease)]
    return lathe([(0, 0), *corner, *((r, height - y) for r, y in corner[::-1]), (0, height)], sides)


def tube(path: Sequence[Triple] | Array, radius: float, sides: int = 6) -> Shape:
    points = np.array(path, float)
    ahead = unit(np.gradient(points, axis=0))
    side = unit(np.cross(ahead, (0, 1, 0) if np.abs(ahead[:, 1]).max() < 0.9 else (0.01, 0, 1)))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None, None]
    return surface(points + radius * (np.cos(angle) * side + np.sin(angle) * np.cross(ahead, side)))


def block(size: Triple, at: Triple = (0, 0, 0), rounding: float = 0.03, step: float = 0.45) -> Shape:
    """A box with rounded edges. Its sides are divided, so that baked shadows have vertices to land on."""
    half = np.array(size, float) / 2
    rounding = min(rounding, 0.99 * half.min())
    core, bend = half - rounding, rounding * np.tan(np.linspace(0, np.pi / 4, 4 if rounding > 0.08 else 2)[1:])
    stops = [np.r_[-c - bend[::-1], np.linspace(-c, c, int(2 * c / step) + 2), c + bend] for c in core]
    sides = []
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        grid = np.zeros((len(stops[u]), len(stops[v]), 3))
        grid[..., axis], grid[..., u], grid[..., v] = half[axis], stops[u][:, None], stops[v]
        for flat in (surface(grid), surface(-grid[::-1])):
            inner = flat.points.clip(-core, core)
            normals = unit(flat.points - inner)
            sides.append(Shape(inner + rounding * normals + at, normals, flat.faces))
    return join(sides)


def sheet(*corners: Triple) -> Shape:
    """A flat convex polygon."""
    points = np.array(corners, float)
    normal = unit(np.cross(points[1] - points[0], points[2] - points[0]))
    return Shape(
        points, np.tile(normal, (len(points), 1)), np.array([(0, k, k + 1) for k in range(1, len(points) - 1)])
    )
