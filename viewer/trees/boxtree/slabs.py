"""The slab test of a ray against a node's AABB, in float32 and conservative: it may err, but only towards a hit.

The margin on `t_exit` is after Ize, "Robust BVH Ray Traversal" (2013). Two more measures make float32 safe for a ray
that is given in float64:

- Rounding the origin moves the ray. So the near faces of a box are measured from an origin that is nudged forwards,
  which makes the ray enter sooner, and the far faces from one that is nudged backwards, which makes it leave later.
- A direction may be too long or too short for float32. So it is scaled to make its largest component 1. The result is
  called the *slope*, and a distance along it a *scaled* t.

`packet_slabs` does the same arithmetic, to the last bit, for the rays of a packet.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from viewer.base.jit import inline
from viewer.trees.trace.intersect import Ray, Vector

#: A number rounded to float32, as the type checker should see it.
single = cast(Callable[[float], float], np.float32)

#: The nudge is this share of a coordinate, a little over the rounding error of a float32, plus the least nudge.
RELATIVE_NUDGE = single(1.3e-7)
LEAST_NUDGE = single(1e-36)
#: `t_exit` is multiplied by this, which is more than the rounding error of the test itself.
SLAB_MARGIN = single(1 + 1e-6)


class SlabAxis(NamedTuple):
    """What the slab test needs of a ray on one axis."""

    near_origin: float
    far_origin: float
    inv_slope: float


class SlabRay(NamedTuple):
    axes: tuple[SlabAxis, SlabAxis, SlabAxis]
    octant: int  # bit a is set if the direction is negative on axis a
    t_scale: float  # a scaled t times this is a true t
    t_min: float  # scaled


@inline
def make_slab_ray(ray: Ray) -> SlabRay:
    dx, dy, dz = ray.direction
    t_scale = abs(ray.sheared.shear[2])
    x = _make_slab_axis(ray.origin[0], dx, t_scale)
    y = _make_slab_axis(ray.origin[1], dy, t_scale)
    z = _make_slab_axis(ray.origin[2], dz, t_scale)
    octant = (dx < 0) + 2 * (dy < 0) + 4 * (dz < 0)
    return SlabRay((x, y, z), octant, t_scale, single(ray.sheared.t_min / t_scale))


@inline
def _make_slab_axis(origin: float, direction: float, t_scale: float) -> SlabAxis:
    sign = single(1 - 2 * (direction < 0))
    rounded_origin = single(origin)
    nudge = sign * (abs(rounded_origin) * RELATIVE_NUDGE + LEAST_NUDGE)
    inv_slope = sign / abs(single(direction * t_scale))
    return SlabAxis(rounded_origin + nudge, rounded_origin - nudge, inv_slope)


@inline
def scaled_t(ray: SlabRay, t: float) -> float:
    return single(t / ray.t_scale)


@inline
def intersect_slabs(ray: SlabRay, near: Vector, far: Vector, t_max: float) -> tuple[float, float]:
    """The scaled `t_enter` and `t_exit` of a box, up to a scaled `t_max`. `near` is the corner that faces the ray."""
    t_enter = ray.t_min
    t_exit = t_max
    for axis in range(3):
        slab = ray.axes[axis]
        t_near = (near[axis] - slab.near_origin) * slab.inv_slope
        t_far = (far[axis] - slab.far_origin) * slab.inv_slope
        # A NaN is ignored, as in `trace.intersect.intersect_aabb`.
        t_enter = t_near if t_near > t_enter else t_enter
        t_exit = t_far if t_far < t_exit else t_exit
    return t_enter, t_exit


@inline
def enters_before(t_enter: float, t_limit: float) -> bool:
    """Compare two scaled distances, and give the benefit of the doubt to entering."""
    return t_enter <= t_limit * SLAB_MARGIN
