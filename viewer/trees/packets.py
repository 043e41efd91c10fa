"""Up to 64 rays that meet boxes together, eight to an instruction. A set of them is an integer with a bit for each.

Boxes are tested in float32, erring always towards a hit. What one ray does never depends on the others.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, Lanes, at_most, exceeds, load, lowest_bit, maximum, minimum, splat, store

SIZE = WIDTH * WIDTH
#: A little more than the rounding of a float32, and than that of a few steps with them.
_ROUNDING, _SAFETY = 1.3e-7, 1 + 1e-6
_LANES_OF_BYTE = (np.arange(256)[:, None] >> np.arange(WIDTH) & 1).astype(np.float32)

#: Rows of a packet's lanes. Each quantity has eight rows, or eight for each axis.
_ENTRY, _EXIT, _RECIPROCAL, _REACH, _VISITS, _ROWS = (WIDTH * row for row in (0, 3, 6, 9, 10, 11))


class Packet(NamedTuple):
    lanes: Array
    numbers: Array  # of the rays
    scales: Array  # from each ray's t to that of its direction in `lanes`
    octants: Array  # for each combination of signs, the set of rays that have it
    lanes_of_byte: Array


def new_packet() -> Packet:
    lanes = np.zeros((_ROWS, WIDTH), np.float32)
    return Packet(lanes, np.zeros(SIZE, np.int64), np.zeros(SIZE), np.zeros(8, np.int64), _LANES_OF_BYTE)


@inline
def fill_packet(packet: Packet, origins: Array, directions: Array, count: int) -> None:
    """With the rays of the first `count` numbers. One that starts or goes nowhere is in no octant."""
    lanes = packet.lanes
    for octant in range(8):
        packet.octants[octant] = 0
    for slot in range(count):
        at, way = (
            unsigned(min(packet.numbers[slot], len(origins) - 1)),
            unsigned(min(packet.numbers[slot], len(directions) - 1)),
        )
        row, lane = unsigned(slot >> 3), unsigned(slot & 7)
        scale = packet.scales[slot] = max(abs(directions[way, 0]), abs(directions[way, 1]), abs(directions[way, 2]))
        shrink, octant, total = 1 / scale, 0, 0.0
        for axis in range(3):
            origin, direction = origins[at, axis], directions[way, axis] * shrink
            lanes[_ENTRY + WIDTH * axis + row, lane], lanes[_RECIPROCAL + WIDTH * axis + row, lane] = origin, direction
            octant, total = octant | np.signbit(direction) << axis, total + abs(origin) + abs(direction)
        packet.octants[unsigned(octant)] |= (total < 1e38) << slot
    for row in range(3 * WIDTH):
        origin_lanes, reciprocal = load(lanes, _ENTRY + row), splat(1.0) / load(lanes, _RECIPROCAL + row)
        # Moving the origin a little with the ray makes it enter a box sooner, and against it, leave later.
        nudge = (maximum(origin_lanes, origin_lanes * -1.0) * _ROUNDING + 1e-36) * (
            exceeds(reciprocal, 0.0) * 2.0 - 1.0
        )
        store(lanes, _ENTRY + row, origin_lanes + nudge)
        store(lanes, _EXIT + row, origin_lanes - nudge)
        store(lanes, _RECIPROCAL + row, reciprocal)
    for row in range(WIDTH):
        store(lanes, _REACH + row, np.inf)
        store(lanes, _VISITS + row, 0.0)


@inline
def visit_box(packet: Packet, rays: int, octant: int, boxes: Array, at: int) -> int:
    """Count a visit for each of some rays of one octant. Returns those that meet the box within their reach."""
    lanes, inside = packet.lanes, 0
    x, y, z = unsigned(octant & 1), unsigned(octant >> 1 & 1), unsigned(octant >> 2)
    near = boxes[at, x, 0], boxes[at, y, 1], boxes[at, z, 2]
    far = boxes[at, unsigned(1 - x), 0], boxes[at, unsigned(1 - y), 1], boxes[at, unsigned(1 - z), 2]
    while rays:
        row = lowest_bit(rays) >> 3
        eight, rays = rays >> 8 * row & 255, rays & ~(255 << 8 * row)
        store(lanes, _VISITS + row, load(lanes, _VISITS + row) + load(packet.lanes_of_byte, eight))
        enter, leave = splat(0.0), load(lanes, _REACH + row)
        enter, leave = _clip_to_slabs(lanes, row, near[0], far[0], enter, leave)
        enter, leave = _clip_to_slabs(lanes, row + WIDTH, near[1], far[1], enter, leave)
        enter, leave = _clip_to_slabs(lanes, row + 2 * WIDTH, near[2], far[2], enter, leave)
        inside |= (at_most(enter, leave * _SAFETY) & eight) << 8 * row
    return inside


@inline
def _clip_to_slabs(lanes: Array, row: int, near: float, far: float, enter: Lanes, leave: Lanes) -> tuple[Lanes, Lanes]:
    """Zero times infinity is not a number, and `maximum` and `minimum` then keep their second argument."""
    reciprocal = load(lanes, _RECIPROCAL + row)
    to_near, to_far = splat(near) - load(lanes, _ENTRY + row), splat(far) - load(lanes, _EXIT + row)
    return maximum(to_near * reciprocal, enter), minimum(to_far * reciprocal, leave)


@inline
def shorten(packet: Packet, slot: int, t: float) -> None:
    packet.lanes[unsigned(_REACH + (slot >> 3)), unsigned(slot & 7)] = t * packet.scales[slot]


@inline
def visits(packet: Packet, slot: int) -> int:
    return int(packet.lanes[unsigned(_VISITS + (slot >> 3)), unsigned(slot & 7)])
