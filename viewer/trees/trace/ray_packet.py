"""A packet of up to 64 rays, stored as a structure of arrays so that one SIMD instruction serves eight of them.

Each ray has a *slot*, from 0 to 63. Eight consecutive slots are a *group*, in which each ray has a *lane*. A *mask* is
an integer with a bit for each slot of a packet, or for each lane of a group. No ray affects another's result.

Triangles are tested in float64, as in `rays`. Boxes are tested in float32, as in `slabs`, but in the mirrored space
of `packed_nodes`. The far corner is negated there, so `t_exit` and `t_max` are negated too.
"""

from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned, widen
from viewer.base.simd import (
    WIDTH,
    Lanes,
    aligned_rows,
    blend,
    less_equal,
    less_than,
    load,
    magnitude,
    maximum,
    prefetch,
    splat,
    store,
    to_float32,
)
from viewer.trees.boxtree.slabs import LEAST_NUDGE, RELATIVE_NUDGE, SLAB_MARGIN
from viewer.trees.records import Hits
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import MAX_ORIGIN

GROUPS = 8
SLOTS = GROUPS * WIDTH
ALL_LANES = (1 << WIDTH) - 1
NO_RAY = -1

#: The fields that `intersect_aabb_group` reads.
SLAB_FIELDS = [
    ("near_origin", np.float32, (3, SLOTS)),
    ("minus_far_origin", np.float32, (3, SLOTS)),
    ("inv_slope", np.float32, (3, SLOTS)),
    ("scaled_t_min", np.float32, (SLOTS,)),
    ("minus_t_max", np.float32, (SLOTS,)),  # scaled
]
#: Triangle indices and counts are stored as floats, because lanes hold only floats.
_PACKET = np.dtype(
    [
        *SLAB_FIELDS,
        ("origin", np.float64, (3, SLOTS)),
        ("slope", np.float64, (3, SLOTS)),  # the direction times `inv_major`
        ("inv_major", np.float64, (SLOTS,)),  # one over the direction's largest component
        ("t_min", np.float64, (SLOTS,)),
        ("t", np.float64, (SLOTS,)),  # of the nearest hit so far
        ("triangle", np.float64, (SLOTS,)),
        ("tests", np.float64, (SLOTS,)),
        ("visits", np.float32, (SLOTS,)),
        ("box_tests", np.float32, (SLOTS,)),
        ("ray_index", np.int64, (SLOTS,)),  # in the batch, or NO_RAY
        ("negative_mask", np.int64, (3,)),  # for each axis, the rays whose direction is negative on it
        ("major_mask", np.int64, (3,)),  # for each axis, the rays whose major axis it is
    ],
    align=True,
)

#: A NumPy record of the type above. Kernels read its fields as attributes.
Packet = Any
#: The same corner of a box for all lanes, or a corner for each.
Corner = tuple[Lanes | float, Lanes | float, Lanes | float]


def new_packet() -> Packet:
    return aligned_record(_PACKET)


def aligned_record(dtype: np.dtype[Any]) -> Any:
    """A record of zeros that starts on a cache line."""
    memory = aligned_rows(dtype.itemsize // WIDTH, np.uint8).ravel()
    memory[:] = 0
    return memory.view(dtype)[0]


@inline
def load_packet(packet: Packet, rays: Rays, hits: Hits) -> int:
    """Load the rays that `packet.ray_index` names. Returns the mask of those that are valid and not yet finished."""
    _load_vectors(packet.origin, rays.origins, packet.ray_index)
    _load_vectors(packet.slope, rays.directions, packet.ray_index)  # `_prepare_group` scales them
    _load_t_min(packet, rays.t_min)
    for slot in range(SLOTS):
        index = unsigned(max(packet.ray_index[slot], 0))  # an empty slot borrows ray 0, which avoids a branch
        packet.t[slot] = hits.t[index]
        packet.triangle[slot] = hits.triangle[index]
    occupied = 0
    for slot in range(SLOTS):
        occupied |= (packet.ray_index[slot] != NO_RAY) << slot

    for axis in range(3):
        packet.negative_mask[axis] = 0
        packet.major_mask[axis] = 0
    active = 0
    for group in range(GROUPS):
        valid = _prepare_group(packet, group)
        unfinished = less_than(load(packet.triangle, group), 0.0) if rays.any_hit else ALL_LANES
        active |= (valid & unfinished) << WIDTH * group
    return occupied & active


@inline
def _load_vectors(field: Array, vectors: Array, ray_index: Array) -> None:
    """Transpose the rays' origins or directions into a field of shape (3, SLOTS)."""
    if len(vectors) == 1:
        for axis in range(3):
            for group in range(GROUPS):
                store(field[axis], group, vectors[0, axis])
        return
    for slot in range(SLOTS):
        index = unsigned(max(ray_index[slot], 0))
        prefetch(vectors, 3 * (index + 2 * WIDTH))  # for the tile after next
        for axis in range(3):
            field[axis, slot] = vectors[index, axis]


@inline
def _load_t_min(packet: Packet, t_min: Array) -> None:
    if len(t_min) == 1:
        for group in range(GROUPS):
            store(packet.t_min, group, t_min[0])
        return
    for slot in range(SLOTS):
        packet.t_min[slot] = t_min[unsigned(max(packet.ray_index[slot], 0))]


@inline
def _prepare_group(packet: Packet, group: int) -> int:
    """`intersect.load_ray` and `slabs.make_slab_ray` for eight rays. Returns the mask of the valid ones."""
    dx = load(packet.slope[0], group)
    dy = load(packet.slope[1], group)
    dz = load(packet.slope[2], group)
    x_is_major = less_than(magnitude(dy), magnitude(dx)) & less_than(magnitude(dz), magnitude(dx))
    y_is_major = less_than(magnitude(dz), magnitude(dy)) & ~x_is_major
    z_is_major = ALL_LANES ^ x_is_major ^ y_is_major
    packet.major_mask[0] |= x_is_major << WIDTH * group
    packet.major_mask[1] |= y_is_major << WIDTH * group
    packet.major_mask[2] |= z_is_major << WIDTH * group
    inv_major = 1.0 / blend(x_is_major, dx, blend(y_is_major, dy, dz))
    store(packet.inv_major, group, inv_major)

    size = splat(0.0)  # a NaN or an infinity anywhere in a ray carries over to this sum
    for axis in range(3):
        direction = load(packet.slope[axis], group)
        is_negative = less_than(direction, 0.0)
        packet.negative_mask[axis] |= is_negative << WIDTH * group
        slope = direction * inv_major
        store(packet.slope[axis], group, slope)

        origin = to_float32(load(packet.origin[axis], group))
        mirrored_origin = blend(is_negative, origin * -1.0, origin)
        mirrored_slope = magnitude(to_float32(slope))
        nudge = magnitude(origin) * RELATIVE_NUDGE + LEAST_NUDGE
        store(packet.near_origin[axis], group, nudge + mirrored_origin)
        store(packet.minus_far_origin[axis], group, nudge - mirrored_origin)
        store(packet.inv_slope[axis], group, 1.0 / mirrored_slope)
        size = size + magnitude(origin) + mirrored_slope

    store(packet.tests, group, 0.0)
    store(packet.visits, group, 0.0)
    store(packet.box_tests, group, 0.0)
    store(packet.scaled_t_min, group, to_float32(load(packet.t_min, group) / magnitude(inv_major)))
    update_t_max(packet, group)
    return less_equal(size, MAX_ORIGIN)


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
def update_t_max(packet: Packet, group: int) -> None:
    """Make the box tests of eight rays stop at their nearest hits."""
    t_max = load(packet.t, group) / magnitude(load(packet.inv_major, group))
    store(packet.minus_t_max, group, to_float32(t_max) * -1.0)


@inline
def octant_of(packet: Packet, slot: int) -> int:
    x = packet.negative_mask[0] >> slot & 1
    y = packet.negative_mask[1] >> slot & 1
    z = packet.negative_mask[2] >> slot & 1
    return widen(x | y << 1 | z << 2)


@inline
def major_axis_of(packet: Packet, slot: int) -> int:
    is_y = packet.major_mask[1] >> slot & 1
    is_z = packet.major_mask[2] >> slot & 1
    return widen(is_y | is_z << 1)
