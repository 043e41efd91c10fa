"""A packet of up to 64 rays, stored as a structure of arrays so that one SIMD instruction serves several of them.

Each ray has a *slot*, from 0 to 63. Eight consecutive slots are a *group*, in which each ray has a *lane*. A *mask* is
an integer with a bit for each slot of a packet, or for each lane of a group. No ray affects another's result.

Work that all the rays need is done on the whole packet, with `load_all`. Deep in a tree few of them are left, so work
there is done only on the groups that `take_group` finds in a mask.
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
    loader,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    store,
)
from viewer.trees.records import HitArrays
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import MAX_ORIGIN, T_EXIT_MARGIN

GROUPS = 8
SLOTS = GROUPS * WIDTH
ALL_LANES = (1 << WIDTH) - 1
NO_RAY = -1

#: Every packet has these fields. Triangle indices and counts are stored as floats, because lanes hold only floats.
_RAY_FIELDS = [
    ("origin", np.float64, (3, SLOTS)),
    ("direction", np.float64, (3, SLOTS)),
    ("slope", np.float64, (3, SLOTS)),  # the direction times `inv_major`
    ("inv_major", np.float64, (SLOTS,)),  # one over the direction's largest component
    ("t_min", np.float64, (SLOTS,)),
    ("t", np.float64, (SLOTS,)),  # of the nearest hit so far
    ("triangle", np.float64, (SLOTS,)),
    ("tests", np.float64, (SLOTS,)),
    ("visits", np.float32, (SLOTS,)),
    ("box_tests", np.float32, (SLOTS,)),
    ("ray_index", np.int64, (SLOTS,)),  # in the batch, or NO_RAY; only `gather_rays` and `scatter_hits` use it
    ("major_mask", np.int64, (WIDTH,)),  # for each axis, the rays whose major axis it is; the rest is padding
]

#: A NumPy record with the fields above. Kernels read them as attributes.
Packet = Any

#: Row m has 1.0 in the lanes of the mask m, and 0.0 in the others.
_MASK_AS_ONES = aligned_rows(ALL_LANES + 1, np.float32)
_MASK_AS_ONES[:] = np.arange(ALL_LANES + 1)[:, None] >> np.arange(WIDTH) & 1

#: `load_all(field, 0)` is a field's numbers for all the slots, and `load_all(field, axis)` is one axis of a vector's.
load_all = loader(SLOTS)


def packet_type(*more_fields: Any) -> np.dtype[Any]:
    """The type of a packet that also has a traversal's own fields. `aligned_record` makes one."""
    return np.dtype([*_RAY_FIELDS, *more_fields], align=True)


def aligned_record(dtype: np.dtype[Any]) -> Any:
    """A record of zeros that starts on a cache line."""
    memory = aligned_rows(dtype.itemsize // WIDTH, np.uint8).ravel()
    memory[:] = 0
    return memory.view(dtype)[0]


@inline
def gather_rays(packet: Packet, rays: Rays, hits: HitArrays) -> int:
    """Load the rays that `packet.ray_index` names, with their hits so far. Returns the mask of the occupied slots."""
    occupied = 0
    for slot in range(SLOTS):
        occupied |= (packet.ray_index[slot] != NO_RAY) << slot
        index = max(packet.ray_index[slot], 0)  # an empty slot borrows ray 0, which avoids a branch
        origin_row = unsigned(min(index, len(rays.origins) - 1))
        direction_row = unsigned(min(index, len(rays.directions) - 1))
        for axis in range(3):
            packet.origin[axis, slot] = rays.origins[origin_row, axis]
            packet.direction[axis, slot] = rays.directions[direction_row, axis]
        packet.t_min[slot] = rays.t_min[unsigned(min(index, len(rays.t_min) - 1))]
        packet.t[slot] = hits.t[unsigned(index)]
        packet.triangle[slot] = hits.triangle[unsigned(index)]
    return occupied


@inline
def scatter_hits(packet: Packet, hits: HitArrays) -> None:
    """Store the hits of the rays that `packet.ray_index` names, and add to their counts."""
    for slot in range(SLOTS):
        if packet.ray_index[slot] != NO_RAY:
            index = unsigned(packet.ray_index[slot])
            hits.triangle[index] = np.int32(packet.triangle[slot])
            hits.t[index] = packet.t[slot]
            hits.nodes[index] += np.int32(packet.visits[slot])
            hits.boxes[index] += np.int32(packet.box_tests[slot])
            hits.tests[index] += np.int32(packet.tests[slot])


@inline
def prepare_rays(packet: Packet, any_hit: bool) -> int:
    """`intersect.load_ray` for every slot, with counts of zero. Returns the mask of the valid, unfinished rays."""
    dx = load_all(packet.direction, 0)
    dy = load_all(packet.direction, 1)
    dz = load_all(packet.direction, 2)
    x_is_major, y_is_major = major_masks(dx, dy, dz)
    packet.major_mask[0] = x_is_major
    packet.major_mask[1] = y_is_major
    packet.major_mask[2] = ~(x_is_major | y_is_major)
    inv_major = 1.0 / blend(x_is_major, dx, blend(y_is_major, dy, dz))
    store(packet.inv_major, 0, inv_major)

    size = inv_major * 0.0  # a NaN or an infinity anywhere in a ray carries over to this sum
    for axis in range(3):
        slope = load_all(packet.direction, axis) * inv_major
        store(packet.slope, axis, slope)
        size = size + magnitude(load_all(packet.origin, axis)) + magnitude(slope)
    valid = less_equal(size, MAX_ORIGIN)

    fill(packet.tests, 0.0)
    fill(packet.visits, 0.0)
    fill(packet.box_tests, 0.0)
    if any_hit:
        return valid & less_than(load_all(packet.triangle, 0), 0.0)
    return valid


@inline
def major_masks(dx: Lanes, dy: Lanes, dz: Lanes) -> tuple[int, int]:
    """The masks of the directions whose major axis is x, and of those whose major axis is y."""
    x_is_major = less_than(magnitude(dy), magnitude(dx)) & less_than(magnitude(dz), magnitude(dx))
    y_is_major = less_than(magnitude(dz), magnitude(dy)) & ~x_is_major
    return x_is_major, y_is_major


@inline
def fill(field: Array, number: float) -> None:
    """Give every slot of a field the same number."""
    for group in range(GROUPS):
        store(field, group, number)


@inline
def intersect_aabb_packet(packet: Packet, box: Array, inv_direction: Array) -> tuple[Lanes, Lanes]:
    """`intersect.intersect_aabb` for every slot, up to its hit. It leaves the inverse directions in the given field."""
    t_enter = load_all(packet.t_min, 0)
    t_exit = load_all(packet.t, 0)
    for axis in range(3):
        inverse = 1.0 / load_all(packet.direction, axis)
        store(inv_direction, axis, inverse)
        origin = load_all(packet.origin, axis)
        t_low = (box[0, axis] - origin) * inverse
        t_high = (box[1, axis] - origin) * inverse
        is_negative = less_than(inverse, 0.0)
        # `minimum` and `maximum` ignore a NaN in their first argument.
        t_enter = maximum(blend(is_negative, t_high, t_low), t_enter)
        t_exit = minimum(blend(is_negative, t_low, t_high), t_exit)
    return t_enter, t_exit * T_EXIT_MARGIN


@inline
def take_group(mask: int) -> tuple[int, int, int]:
    """The first group that has a ray in a packet's mask, that group's own mask, and the packet's mask without it."""
    group = lowest_bit(mask) >> 3
    shift = WIDTH * group
    return group, mask >> shift & ALL_LANES, mask & ~(ALL_LANES << shift)


@inline
def ones_in(lanes: int) -> Lanes:
    """A float32 one in the lanes of a group's mask, and zero in the others. Adding it counts for just those rays."""
    return load(_MASK_AS_ONES, lanes)


@inline
def count_one(counts: Array, mask: int) -> None:
    """Add one to `visits` or to `box_tests`, for the rays of a packet's mask."""
    for group in range(GROUPS):
        store(counts, group, load(counts, group) + ones_in(mask >> WIDTH * group & ALL_LANES))


@inline
def major_axis_of(packet: Packet, slot: int) -> int:
    is_y = packet.major_mask[1] >> slot & 1
    is_z = packet.major_mask[2] >> slot & 1
    return widen(is_y | is_z << 1)
