"""A ray, and its tests against one box and one triangle. Every traversal shares these."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned

Vector = tuple[float, float, float]

#: Widens an interval by more than its rounding, so that no ray slips between two boxes that touch.
SAFETY = 1 + 1e-12


class Ray(NamedTuple):
    origin: Vector
    direction: Vector
    reciprocal: Vector
    axes: tuple[int, int, int]  # renamed so that the ray runs mostly along the last
    shifted: Vector  # the origin in that order
    shear: Vector  # maps the direction to (0, 0, 1)


class Hit(NamedTuple):
    triangle: int
    t: float


@inline
def ray_at(origins: Array, directions: Array, number: int) -> Ray:
    at, way = min(number, len(origins) - 1), min(number, len(directions) - 1)
    dx, dy, dz = directions[way, 0], directions[way, 1], directions[way, 2]
    z = 0 if abs(dx) > max(abs(dy), abs(dz)) else 1 if abs(dy) > abs(dz) else 2
    x, y = (z + 1) % 3, (z + 2) % 3
    along = 1 / directions[way, z]
    return Ray(
        (origins[at, 0], origins[at, 1], origins[at, 2]),
        (dx, dy, dz),
        (1 / dx, 1 / dy, 1 / dz),
        (x, y, z),
        (origins[at, x], origins[at, y], origins[at, z]),
        (directions[way, x] * along, directions[way, y] * along, along),
    )


@inline
def is_sound(ray: Ray) -> bool:
    """Whether it starts somewhere and goes somewhere. Any other ray misses without visiting a node."""
    x, y, z = ray.origin
    return bool(abs(x + y + z + ray.shear[0] + ray.shear[1] + ray.shear[2]) < np.inf and ray.shear[2] != 0)


@inline
def clip_to_box(ray: Ray, boxes: Array, at: int, enter: float, leave: float) -> tuple[float, float]:
    """The part of an interval that lies inside a box. It is empty where `enter > leave`."""
    enter, leave = _clip_to_slab(boxes[at, 0, 0], boxes[at, 1, 0], ray.origin[0], ray.reciprocal[0], enter, leave)
    enter, leave = _clip_to_slab(boxes[at, 0, 1], boxes[at, 1, 1], ray.origin[1], ray.reciprocal[1], enter, leave)
    enter, leave = _clip_to_slab(boxes[at, 0, 2], boxes[at, 1, 2], ray.origin[2], ray.reciprocal[2], enter, leave)
    return enter, leave * SAFETY


@inline
def _clip_to_slab(
    low: float, high: float, origin: float, reciprocal: float, enter: float, leave: float
) -> tuple[float, float]:
    # The sign comes from the reciprocal, so that -0 works. Zero times infinity fails both comparisons and is ignored.
    to_low, to_high = (low - origin) * reciprocal, (high - origin) * reciprocal
    near, far = (to_high, to_low) if reciprocal < 0 else (to_low, to_high)
    return near if near > enter else enter, far if far < leave else leave


@inline
def nearer_hit(ray: Ray, triangles: Array, triangle: int, best: Hit) -> Hit:
    """Test one triangle. Of two at the same distance the lower number wins, whichever is met first.

    After Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013): neighbours compute the very same
    number for their shared edge, so no ray passes between them.
    """
    ax, ay, az = _sheared(ray, triangles, triangle, 0)
    bx, by, bz = _sheared(ray, triangles, triangle, 1)
    cx, cy, cz = _sheared(ray, triangles, triangle, 2)
    u, v, w = cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax
    if (min(u, v, w) < 0) & (max(u, v, w) > 0):
        return best
    t = (u * az + v * bz + w * cz) * ray.shear[2] / (u + v + w)
    return Hit(triangle + 0, t) if t > 0 and (t < best.t or (t == best.t and triangle < best.triangle)) else best


@inline
def _sheared(ray: Ray, triangles: Array, triangle: int, corner: int) -> Vector:
    at = unsigned(triangle)
    x = triangles[at, corner, unsigned(ray.axes[0])] - ray.shifted[0]
    y = triangles[at, corner, unsigned(ray.axes[1])] - ray.shifted[1]
    z = triangles[at, corner, unsigned(ray.axes[2])] - ray.shifted[2]
    return x - ray.shear[0] * z, y - ray.shear[1] * z, z


@kernel
def every_hit(origins: Array, directions: Array, points: Array, faces: Array) -> Array:
    """Where one ray meets each indexed triangle: its t, or infinity."""
    ray, ts, one = ray_at(origins, directions, 0), np.empty(len(faces)), np.empty((1, 3, 3))
    for face in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                one[0, corner, axis] = points[faces[face, corner], axis]
        ts[face] = nearer_hit(ray, one, 0, Hit(-1, np.inf)).t
    return ts
