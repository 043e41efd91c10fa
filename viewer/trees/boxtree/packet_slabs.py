"""The slab test of `slabs` for the rays of a packet. It does the same float32 arithmetic to the last bit.

It works in the mirrored space of `packed_nodes`. The far corner is negated there, so `t_exit` and `t_max` are too.
"""

from typing import Any

import numpy as np

from viewer.base.jit import inline, widen
from viewer.base.simd import Lanes, blend, less_equal, less_than, load, magnitude, maximum, store, to_float32
from viewer.trees.boxtree.slabs import LEAST_NUDGE, RELATIVE_NUDGE, SLAB_MARGIN
from viewer.trees.trace.ray_packet import SLOTS, Packet, load_all, packet_type, take_group

#: The fields that `intersect_aabb_group` reads.
SLAB_FIELDS = [
    ("near_origin", np.float32, (3, SLOTS)),
    ("minus_far_origin", np.float32, (3, SLOTS)),
    ("inv_slope", np.float32, (3, SLOTS)),
    ("scaled_t_min", np.float32, (SLOTS,)),
    ("minus_t_max", np.float32, (SLOTS,)),  # scaled
]
#: `negative_mask` has, for each axis, the rays whose direction is negative on it.
SLAB_PACKET = packet_type(*SLAB_FIELDS, ("negative_mask", np.int64, (3,)))

#: The same corner of a box for all lanes, or a corner for each.
Corner = tuple[Lanes | float, Lanes | float, Lanes | float]


@inline
def prepare_slabs(packet: Packet) -> None:
    """`slabs.make_slab_ray` for every slot of a `SLAB_PACKET`."""
    for axis in range(3):
        is_negative = less_than(load_all(packet.direction, axis), 0.0)
        packet.negative_mask[axis] = is_negative
        origin = to_float32(load_all(packet.origin, axis))
        mirrored_origin = blend(is_negative, -origin, origin)
        nudge = magnitude(origin) * RELATIVE_NUDGE + LEAST_NUDGE
        store(packet.near_origin, axis, nudge + mirrored_origin)
        store(packet.minus_far_origin, axis, nudge - mirrored_origin)
        store(packet.inv_slope, axis, 1.0 / magnitude(to_float32(load_all(packet.slope, axis))))

    t_scale = magnitude(load_all(packet.inv_major, 0))
    store(packet.scaled_t_min, 0, to_float32(load_all(packet.t_min, 0) / t_scale))
    store(packet.minus_t_max, 0, -to_float32(load_all(packet.t, 0) / t_scale))


@inline
def intersect_aabb_group(rays: Any, group: int, near: Corner, minus_far: Corner) -> tuple[int, Lanes]:
    """The slab test for eight rays of a record that has `SLAB_FIELDS`. Returns the mask of hits, and `t_enter`."""
    t_enter = load(rays.scaled_t_min, group)
    minus_t_exit = load(rays.minus_t_max, group)
    for axis in range(3):
        inv_slope = load(rays.inv_slope[axis], group)
        t_near = (near[axis] - load(rays.near_origin[axis], group)) * inv_slope
        minus_t_far = (minus_far[axis] - load(rays.minus_far_origin[axis], group)) * inv_slope
        # `maximum` ignores a NaN in its first argument.
        t_enter = maximum(t_near, t_enter)
        minus_t_exit = maximum(minus_t_far, minus_t_exit)
    return less_equal(t_enter, minus_t_exit * -SLAB_MARGIN), t_enter


@inline
def update_t_max(packet: Packet, mask: int) -> None:
    """Make the box tests of some rays stop at their nearest hits."""
    while mask:
        group, _, mask = take_group(mask)
        t_max = load(packet.t, group) / magnitude(load(packet.inv_major, group))
        store(packet.minus_t_max, group, -to_float32(t_max))


@inline
def octant_of(packet: Packet, slot: int) -> int:
    x = packet.negative_mask[0] >> slot & 1
    y = packet.negative_mask[1] >> slot & 1
    z = packet.negative_mask[2] >> slot & 1
    return widen(x | y << 1 | z << 2)
