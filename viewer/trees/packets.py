"""Up to 64 rays, prepared and stored so that eight fit an instruction. A set of them is an integer with a bit for each.

Boxes are tested in float32, erring always towards a hit, and triangles in float64. No ray affects another.
"""

from typing import NamedTuple, cast

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    aligned_rows,
    at_most,
    below,
    blend,
    load,
    magnitude,
    maximum,
    prefetch,
    single,
    splat,
    store,
)
from viewer.trees.queries import Rays
from viewer.trees.rays import FARTHEST, Aim, axes_ending_in
from viewer.trees.records import Hits

Corner = tuple[Lanes | float, Lanes | float, Lanes | float]

SIZE = WIDTH * WIDTH
#: A little more than the rounding of a float32, and than that of a few steps with them.
_ROUNDING, SAFETY = 1.3e-7, cast(float, np.float32(1 + 1e-6))

#: The quantities in `Packet.exact`; the first two have one for each axis. SLOPE is the direction times ALONG, which is
#: one over its largest component.
ORIGIN, SLOPE, ALONG, T, TRIANGLE, TESTS, _EXACT = 0, 3, 6, 7, 8, 9, 10
#: Those in `Packet.rough`, for which space is mirrored to make the direction positive. Distances are in units of the
#: slope. ENTRY is the origin and EXIT its negative, as the two halves of a box are, and REACH is negated too.
ENTRY, EXIT, RECIPROCAL, REACH, VISITS, _ROUGH = 0, 3, 6, 9, 10, 11
_ONES = aligned_rows(256, np.float32)
_ONES[:] = np.arange(256)[:, None] >> np.arange(WIDTH) & 1


class Packet(NamedTuple):
    numbers: Array  # of the rays, or -1
    exact: Array
    rough: Array
    backwards: Array  # for each axis, the set of rays that go down it
    mainly: Array  # and the set that run mostly along it
    ones: Array  # for each set of eight, a row with one in its lanes


def new_packet() -> Packet:
    exact = aligned_rows(_EXACT * WIDTH, np.float64).reshape(-1, SIZE)
    rough = aligned_rows(_ROUGH * WIDTH, np.float32).reshape(-1, SIZE)
    return Packet(np.zeros(SIZE, np.int64), exact, rough, np.zeros(3, np.int64), np.zeros(3, np.int64), _ONES)


@inline
def eight(table: Array, quantity: int, row: int) -> Lanes:
    return load(table, WIDTH * quantity + row)


@inline
def set_eight(table: Array, quantity: int, row: int, value: Lanes | float) -> None:
    store(table, WIDTH * quantity + row, value)


@inline
def fill_packet(packet: Packet, rays: Rays, hits: Hits) -> int:
    """With the rays of its `numbers`. Returns the set of those that start somewhere, go somewhere and are not done."""
    exact, wanted, sound = packet.exact, 0, 0
    _fill_vectors(packet, ORIGIN, rays.origins)
    _fill_vectors(packet, SLOPE, rays.directions)
    for slot in range(SIZE):
        number = unsigned(max(packet.numbers[slot], 0))
        exact[T, slot], exact[TRIANGLE, slot] = hits.t[number], hits.triangle[number]
    for slot in range(SIZE):
        wanted |= (packet.numbers[slot] >= 0) << slot
    for axis in range(3):
        packet.backwards[axis] = packet.mainly[axis] = 0
    for row in range(WIDTH):
        unfinished = below(eight(exact, TRIANGLE, row), 0.0) if rays.any_hit else 255
        sound |= (_prepare(packet, row) & unfinished) << WIDTH * row
    return wanted & sound


@inline
def _fill_vectors(packet: Packet, quantity: int, vectors: Array) -> None:
    if len(vectors) == 1:
        for row in range(3 * WIDTH):
            set_eight(packet.exact, quantity, row, vectors[0, row // WIDTH])
        return
    for slot in range(SIZE):
        number = unsigned(max(packet.numbers[slot], 0))
        prefetch(vectors, 3 * (number + 2 * WIDTH))  # for a packet to come
        for axis in range(3):
            packet.exact[quantity + axis, slot] = vectors[number, axis]


@inline
def fill_in_order(packet: Packet, rays: Rays, hits: Hits, start: int) -> int:
    for slot in range(SIZE):
        packet.numbers[slot] = start + slot if start + slot < len(hits.t) else -1
    return fill_packet(packet, rays, hits)


@inline
def _prepare(packet: Packet, row: int) -> int:
    """As `rays.ray_at` does, to the last bit."""
    exact, rough = packet.exact, packet.rough
    x, y, z = eight(exact, SLOPE, row), eight(exact, SLOPE + 1, row), eight(exact, SLOPE + 2, row)
    mainly_x = below(magnitude(y), magnitude(x)) & below(magnitude(z), magnitude(x))
    mainly_y = below(magnitude(z), magnitude(y)) & ~mainly_x
    packet.mainly[0] |= mainly_x << WIDTH * row
    packet.mainly[1] |= mainly_y << WIDTH * row
    packet.mainly[2] |= (255 ^ mainly_x ^ mainly_y) << WIDTH * row
    along, size = 1.0 / blend(mainly_x, x, blend(mainly_y, y, z)), splat(0.0)
    for axis in range(3):
        direction, origin = eight(exact, SLOPE + axis, row), single(eight(exact, ORIGIN + axis, row))
        backwards, slope = below(direction, 0.0), direction * along
        packet.backwards[axis] |= backwards << WIDTH * row
        # Moving the origin a little with the ray makes it enter a box sooner, and against it, leave later.
        mirrored, nudge = blend(backwards, origin * -1.0, origin), magnitude(origin) * _ROUNDING + 1e-36
        set_eight(exact, SLOPE + axis, row, slope)
        set_eight(rough, ENTRY + axis, row, nudge + mirrored)
        set_eight(rough, EXIT + axis, row, nudge - mirrored)
        set_eight(rough, RECIPROCAL + axis, row, 1.0 / magnitude(single(slope)))
        size = size + magnitude(origin) + magnitude(single(slope))
    set_eight(exact, ALONG, row, along)
    set_eight(exact, TESTS, row, 0.0)
    set_eight(rough, VISITS, row, 0.0)
    shorten(packet, row)
    return at_most(size, FARTHEST)


@inline
def clip_eight(rough: Array, row: int, near: Corner, far: Corner) -> tuple[Lanes, Lanes]:
    """When eight rays enter a box, and minus when they leave it or reach their end. `near` and `far` are mirrored.

    Zero times infinity is not a number, and `maximum` then keeps its second argument.
    """
    enter, minus_leave = splat(0.0), eight(rough, REACH, row)
    for axis in range(3):
        reciprocal = eight(rough, RECIPROCAL + axis, row)
        enter = maximum((near[axis] - eight(rough, ENTRY + axis, row)) * reciprocal, enter)
        minus_leave = maximum((far[axis] - eight(rough, EXIT + axis, row)) * reciprocal, minus_leave)
    return enter, minus_leave


@inline
def shorten(packet: Packet, row: int) -> None:
    """Let eight rays reach no farther than their hits."""
    reach = eight(packet.exact, T, row) / magnitude(eight(packet.exact, ALONG, row))
    set_eight(packet.rough, REACH, row, single(reach) * -1.0)


@inline
def octant_of(packet: Packet, slot: int) -> int:
    backwards = packet.backwards
    return int((backwards[0] >> slot & 1) | (backwards[1] >> slot & 1) << 1 | (backwards[2] >> slot & 1) << 2)


@inline
def main_axis_of(packet: Packet, slot: int) -> int:
    return int((packet.mainly[1] >> slot & 1) | (packet.mainly[2] >> slot & 1) << 1)


@inline
def aim_of(packet: Packet, slot: int) -> Aim:
    exact, (x, y, z) = packet.exact, axes_ending_in(main_axis_of(packet, slot))
    origin = exact[unsigned(ORIGIN + x), slot], exact[unsigned(ORIGIN + y), slot], exact[unsigned(ORIGIN + z), slot]
    shear = exact[unsigned(SLOPE + x), slot], exact[unsigned(SLOPE + y), slot], exact[ALONG, slot]
    return Aim((x, y, z), origin, shear)


@inline
def empty_packet(packet: Packet, hits: Hits) -> None:
    for slot in range(SIZE):
        if packet.numbers[slot] >= 0:
            number = unsigned(packet.numbers[slot])
            hits.triangle[number], hits.t[number] = np.int32(packet.exact[TRIANGLE, slot]), packet.exact[T, slot]
            hits.nodes[number] += np.int32(packet.rough[VISITS, slot])
            hits.tests[number] += np.int32(packet.exact[TESTS, slot])
