"""A ray, and its tests against one box and one triangle. Every traversal shares these."""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned

Vector = tuple[float, float, float]

#: Widens an interval by more than its rounding, so that no ray slips between two boxes that touch.
SAFETY = 1 + 1e-12
#: More than the rounding of a point's height over a plane, as a share of the coordinates' size.
ROUNDING = 1e-14
#: A ray must start within this of the origin.
FARTHEST = 1e38


class Aim(NamedTuple):
    """A ray as the triangle test wants it. The numbers may be lanes, for eight rays that share their axes."""

    axes: tuple[int, int, int]  # renamed so that the ray runs mostly along the last
    origin: tuple[Any, Any, Any]  # in that order
    shear: tuple[Any, Any, Any]  # maps the direction to (0, 0, 1)


class Ray(NamedTuple):
    origin: Vector
    direction: Vector
    reciprocal: Vector
    aim: Aim


class Seen(NamedTuple):
    """A triangle seen along a ray: the weight of each corner at the ray, not scaled, and each corner's depth."""

    u: Any
    v: Any
    w: Any
    depths: tuple[Any, Any, Any]


class Hit(NamedTuple):
    triangle: int
    t: float


@inline
def axes_ending_in(z: int) -> tuple[int, int, int]:
    return 0 if z == 2 else z + 1, 2 if z == 0 else z - 1, z


@inline
def ray_at(origins: Array, directions: Array, number: int) -> Ray:
    at, way = min(number, len(origins) - 1), min(number, len(directions) - 1)
    dx, dy, dz = directions[way, 0], directions[way, 1], directions[way, 2]
    x, y, z = axes_ending_in(0 if abs(dx) > max(abs(dy), abs(dz)) else 1 if abs(dy) > abs(dz) else 2)
    along = 1 / directions[way, z]
    shear = directions[way, x] * along, directions[way, y] * along, along
    aim = Aim((x, y, z), (origins[at, x], origins[at, y], origins[at, z]), shear)
    return Ray((origins[at, 0], origins[at, 1], origins[at, 2]), (dx, dy, dz), (1 / dx, 1 / dy, 1 / dz), aim)


@inline
def is_sound(ray: Ray) -> bool:
    """Whether it starts somewhere and goes somewhere. Any other ray misses without visiting a node."""
    (x, y, z), shear = ray.origin, ray.aim.shear
    return bool(abs(x) + abs(y) + abs(z) + abs(shear[0] + shear[1]) <= FARTHEST and 0 < abs(shear[2]) < np.inf)


@inline
def slack_for(ray: Ray) -> float:
    """How far rounding can put a ray on the wrong side of a plane, on account of where it starts."""
    return ROUNDING * (abs(ray.origin[0]) + abs(ray.origin[1]) + abs(ray.origin[2]))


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
def nearer_hit(aim: Aim, triangles: Array, triangle: int, best: Hit) -> Hit:
    """Test one triangle. Of two at the same distance the lower number wins, whichever is met first."""
    seen = seen_along(aim, triangles, triangle)
    if min(-min(seen.u, seen.v, seen.w), max(seen.u, seen.v, seen.w)) > 0:  # one branch, which is nearly always taken
        return best
    t = distance(aim, seen)
    return Hit(triangle + 0, t) if t > 0 and (t < best.t or (t == best.t and triangle < best.triangle)) else best


@inline
def seen_along(aim: Aim, triangles: Array, triangle: int) -> Seen:
    """The ray passes through the triangle unless the weights differ in sign.

    After Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013): neighbours compute the very same
    number for their shared edge, so no ray passes between them.
    """
    ax, ay, az = _sheared(aim, triangles, triangle, 0)
    bx, by, bz = _sheared(aim, triangles, triangle, 1)
    cx, cy, cz = _sheared(aim, triangles, triangle, 2)
    return Seen(cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax, (az, bz, cz))


@inline
def distance(aim: Aim, seen: Seen) -> Any:
    u, v, w, depths = seen
    return (u * depths[0] + v * depths[1] + w * depths[2]) * aim.shear[2] / (u + v + w)


@inline
def _sheared(aim: Aim, triangles: Array, triangle: int, corner: int) -> tuple[Any, Any, Any]:
    at = unsigned(triangle)
    x = triangles[at, corner, unsigned(aim.axes[0])] - aim.origin[0]
    y = triangles[at, corner, unsigned(aim.axes[1])] - aim.origin[1]
    z = triangles[at, corner, unsigned(aim.axes[2])] - aim.origin[2]
    return x - aim.shear[0] * z, y - aim.shear[1] * z, z


@kernel
def every_hit(origins: Array, directions: Array, points: Array, faces: Array) -> Array:
    """Where one ray meets each indexed triangle: its t, or infinity."""
    ray, ts, one = ray_at(origins, directions, 0), np.empty(len(faces)), np.empty((1, 3, 3))
    for face in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                one[0, corner, axis] = points[faces[face, corner], axis]
        ts[face] = nearer_hit(ray.aim, one, 0, Hit(-1, np.inf)).t
    return ts
