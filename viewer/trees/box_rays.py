"""A ray's way through a box tree, which defines its counts and writes its steps.

Take a node off the stack, unless the hit lies before it. Test its children's boxes, stack those that the ray meets with
the nearest on top, and test its own triangles. Scattered rays spend their time waiting for memory and mispredicting, so
64 take turns, a node each: while one waits the others work, and a turn has no branch that depends on the ray.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, aligned_rows, blend, half_maxima, load, maximum, prefetch, splat, store, swap_halves
from viewer.trees import packets
from viewer.trees.box_rows import BoxRows, Links, far_to_near, links_of
from viewer.trees.boxes import HIGH
from viewer.trees.packets import ALONG, ORIGIN, SAFETY, SIZE, SLOPE, TESTS, TRIANGLE, VISITS, Packet, T
from viewer.trees.queries import Log, Rays
from viewer.trees.rays import Aim, Hit, axes_ending_in
from viewer.trees.recording import Stretch, note, try_triangles
from viewer.trees.records import Event, Hits

_WAITING = np.dtype([("row", np.uint32), ("enter", np.float32)])
_RAY = np.dtype([("height", np.int32), ("octant", np.int32), ("visits", np.int32), ("leaf", np.uint32)])
#: A ray's rows of lanes, laid out as a box is: its entry and exit origins, reciprocals, and zero and minus its reach.
_ORIGINS, _RECIPROCALS, _LIMITS, _ROWS = 0, 1, 2, 3


class _Flight(NamedTuple):
    packet: Packet
    rays: Array
    lanes: Array
    stacks: Array  # interleaved: a ray's entry h is at h * SIZE + slot
    flying: Array  # slots
    landed: Array  # those that have triangles to test in this turn


def trace_rays(tree: BoxRows, rays: Rays, hits: Hits, log: Log | None) -> None:
    lanes, stacks = aligned_rows(SIZE * _ROWS, np.float32), np.zeros(tree.stack_size * SIZE, _WAITING)
    flight = _Flight(packets.new_packet(), np.empty(SIZE, _RAY), lanes, stacks, *np.empty((2, SIZE + 1), np.uint32))
    _trace_in_turns(tree, flight, rays, hits, log)


@kernel
def _trace_in_turns(tree: BoxRows, flight: _Flight, rays: Rays, hits: Hits, log: Log | None) -> None:
    packet = flight.packet
    for start in range(0, len(hits.t), SIZE):
        for slot in range(SIZE):
            packet.numbers[slot] = start + slot if start + slot < len(hits.t) else -1
        sound, flying = packets.fill_packet(packet, rays, hits), 0
        for slot in range(SIZE):
            _take_off(flight, slot)
        for slot in range(SIZE):
            if sound >> slot & 1:
                _open(tree, flight, slot, Links(tree.width, 1, 0, 0), 0, 1, log)
                flight.flying[flying] = slot
                flying += flight.rays[slot]["height"] > 0
        while flying:
            flying = _turn(tree, flight, flying, rays.any_hit, log)
        for slot in range(SIZE):
            packet.rough[VISITS, slot] = flight.rays[slot]["visits"]
        packets.empty_packet(packet, hits)


@inline
def _take_off(flight: _Flight, slot: int) -> None:
    rough, lanes, at, ray = flight.packet.rough, flight.lanes, unsigned(slot * _ROWS), flight.rays[slot]
    ray["octant"], ray["visits"] = packets.octant_of(flight.packet, slot), 0
    store(lanes, at + _ORIGINS, np.inf)  # which silences the spare lanes
    store(lanes, at + _RECIPROCALS, 1.0)
    for axis in range(3):
        lanes[at + _ORIGINS, axis] = rough[packets.ENTRY + axis, slot]
        lanes[at + _ORIGINS, HIGH + axis] = rough[packets.EXIT + axis, slot]
        lanes[at + _RECIPROCALS, axis] = lanes[at + _RECIPROCALS, HIGH + axis] = rough[packets.RECIPROCAL + axis, slot]
    _shorten(flight, slot)


@inline
def _turn(tree: BoxRows, flight: _Flight, flying: int, any_hit: bool, log: Log | None) -> int:
    """Every ray takes up one node. Returns how many have more to do."""
    still_flying = landed = 0
    for place in range(flying):
        slot = flight.flying[place]
        ray = flight.rays[slot]
        height = ray["height"] - 1
        top = flight.stacks[unsigned(height * SIZE + slot)]
        row, links = top["row"], links_of(tree, top["row"])
        wanted = top["enter"] <= flight.lanes[unsigned(slot * _ROWS + _LIMITS), HIGH] * -SAFETY
        if log is not None:
            note(log, Event.POP if wanted else Event.SKIP, _stretch(tree, flight, slot, row), -1, _best(flight, slot).t)
        _open(tree, flight, slot, links, height, wanted, log)
        ray["leaf"], flight.landed[unsigned(landed)], flight.flying[unsigned(still_flying)] = row, slot, slot
        landed, still_flying = landed + (links.holds_items & wanted), still_flying + (ray["height"] > 0)
    finished = _test_leaves(tree, flight, landed, any_hit, log)
    if finished:
        flying, still_flying = still_flying, 0
        for place in range(flying):
            flight.flying[still_flying] = flight.flying[place]
            still_flying += not finished >> flight.flying[place] & 1
    return still_flying


@inline
def _open(tree: BoxRows, flight: _Flight, slot: int, links: Links, height: int, wanted: int, log: Log | None) -> None:
    """Stack the children that the ray meets. Unless they are `wanted`, go through the motions and keep nothing."""
    ray = flight.rays[slot]
    octant = ray["octant"]
    for step in range(tree.width):
        child = far_to_near(links, tree.width, octant, step)
        enter, leave = _clip_to_box(tree, flight, slot, octant, child)
        met = (enter <= leave * SAFETY) & wanted
        top = flight.stacks[unsigned(height * SIZE + slot)]
        top["row"], top["enter"], height = child, enter, height + met
        if log is not None and wanted and tree.contents[child]["node"] >= 0:
            stretch, t = _stretch(tree, flight, slot, child), _best(flight, slot).t
            note(log, Event.BOX_HIT if met else Event.BOX_MISS, stretch, -1, t)
            if met:
                note(log, Event.PUSH, stretch, -1, t)
    ray["height"], ray["visits"] = height, ray["visits"] + links.child_count * wanted
    following = flight.stacks[unsigned(max(height - 1, 0) * SIZE + slot)]["row"]
    prefetch(tree.boxes, WIDTH * links_of(tree, following).below)


@inline
def _clip_to_box(tree: BoxRows, flight: _Flight, slot: int, octant: int, row: int) -> tuple[float, float]:
    """All six slabs at once. Zero times infinity is not a number, and `maximum` then keeps its second argument."""
    box, at = load(tree.boxes, row), slot * _ROWS
    mirrored = blend(octant | octant << HIGH, swap_halves(box), box)
    crossings = (mirrored - load(flight.lanes, at + _ORIGINS)) * load(flight.lanes, at + _RECIPROCALS)
    ends = half_maxima(maximum(crossings, load(flight.lanes, at + _LIMITS)))
    return ends[0], -ends[HIGH]


@inline
def _test_leaves(tree: BoxRows, flight: _Flight, landed: int, any_hit: bool, log: Log | None) -> int:
    """Returns the set of rays that need go no farther."""
    exact, finished = flight.packet.exact, 0
    for place in range(landed):
        held = tree.contents[flight.rays[flight.landed[place]]["leaf"]]
        for item in (held["first"] + 0, held["first"] + held["count"] - 1):
            prefetch(tree.triangles, 9 * tree.items[unsigned(item)])
            prefetch(tree.triangles, 9 * tree.items[unsigned(item)] + 8)
    for place in range(landed):
        slot = flight.landed[place]
        row = flight.rays[slot]["leaf"]
        x, y, z = axes_ending_in(packets.main_axis_of(flight.packet, slot))
        origin = exact[unsigned(ORIGIN + x), slot], exact[unsigned(ORIGIN + y), slot], exact[unsigned(ORIGIN + z), slot]
        shear = exact[unsigned(SLOPE + x), slot], exact[unsigned(SLOPE + y), slot], exact[ALONG, slot]
        aim, held, stretch = Aim((x, y, z), origin, shear), tree.contents[row], _stretch(tree, flight, slot, row)
        best, tests = try_triangles(tree, held["first"], held["count"], aim, _best(flight, slot), any_hit, stretch, log)
        exact[TRIANGLE, slot], exact[T, slot] = best
        exact[TESTS, slot] += tests
        _shorten(flight, slot)
        finished |= (any_hit & (best.triangle >= 0)) << slot
    return finished


@inline
def _shorten(flight: _Flight, slot: int) -> None:
    reach = flight.packet.exact[T, slot] / abs(flight.packet.exact[ALONG, slot])
    store(flight.lanes, slot * _ROWS + _LIMITS, blend(15 << HIGH, splat(-reach), 0.0))


@inline
def _best(flight: _Flight, slot: int) -> Hit:
    return Hit(int(flight.packet.exact[TRIANGLE, slot]), flight.packet.exact[T, slot])


@inline
def _stretch(tree: BoxRows, flight: _Flight, slot: int, row: int) -> Stretch:
    enter, leave = _clip_to_box(tree, flight, slot, flight.rays[slot]["octant"], row)
    unit = abs(flight.packet.exact[ALONG, slot])
    return Stretch(tree.contents[unsigned(row)]["node"] + 0, enter * unit, leave * unit)
