"""A ray's way through a box tree, which defines its counts and writes its steps.

Take a node off the stack, unless the hit lies before it. Test its children's boxes, stack those that the ray meets with
the nearest on top, and test its own triangles. Alone, a scattered ray would spend its time waiting for memory and
mispredicting. So a *flight* of them takes each of those three steps in turn, sorted into lists in place of branches.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import (
    WIDTH,
    Lanes,
    aligned_rows,
    blend,
    half_maxima,
    load,
    maximum,
    prefetch,
    splat,
    store,
    swap_halves,
)
from viewer.trees import packets
from viewer.trees.box_rows import BoxRows, farthest_child, items_of, links_of, prefetch_triangle
from viewer.trees.boxes import HIGH, LOW_HALF
from viewer.trees.packets import ALONG, ORIGIN, SAFETY, SLOPE, Packet
from viewer.trees.queries import Log, Rays
from viewer.trees.rays import Aim, Hit, axes_ending_in
from viewer.trees.recording import Stretch, note, try_triangles
from viewer.trees.records import Event, Hits

FLIGHT = 256
_WAITING = np.dtype([("row", np.uint32), ("enter", np.float32)])
#: What a ray has in hand: a row, the farthest of its children, and what is to be done next.
_TURN = np.dtype(
    [(name, np.uint32) for name in ("top", "row", "farthest")]
    + [(name, np.uint8) for name in ("opens", "tests", "pops")],
    align=True,
)
_AIM = np.dtype([(name, float) for name in ("x", "y", "z", "shear_x", "shear_y", "along")] + [("axis", np.int64)])
_RAY = np.dtype([("octant", np.uint32), ("visits", np.int32), ("reach", np.float32), ("number", np.uint32)])
#: A ray's rows of lanes, laid out as a box is: its entry and exit origins, reciprocals, and zero and minus its reach.
_ORIGINS, _RECIPROCALS, _LIMITS, _ROWS = 0, 1, 2, 3


class _Flight(NamedTuple):
    """The stacks are interleaved, so a *top*, the place above a ray's last entry, is its slot plus FLIGHT for each."""

    rays: Array
    aims: Array
    lanes: Array
    stacks: Array
    turns: Array  # of the rays that are to pop
    opening: Array
    testing: Array


def trace_rays(tree: BoxRows, rays: Rays, hits: Hits, log: Log | None) -> None:
    flight = _Flight(
        np.empty(FLIGHT, _RAY),
        np.empty(FLIGHT, _AIM),
        aligned_rows(FLIGHT * _ROWS, np.float32),
        np.empty((tree.stack_size + 2) * FLIGHT, _WAITING),
        *np.empty((3, FLIGHT + 1), _TURN),
    )
    _trace_flights(tree, flight, packets.new_packet(), rays, hits, log)


@kernel
def _trace_flights(tree: BoxRows, flight: _Flight, packet: Packet, rays: Rays, hits: Hits, log: Log | None) -> None:
    for start in range(0, len(hits.t), FLIGHT):
        size = _take_off(flight, packet, rays, hits, start)
        opening, popping, testing = size, 0, 0
        while opening or popping or testing:
            if log is None and tree.width == 2:
                _open_pairs(tree, flight, opening, popping)
            else:
                _open(tree, flight, opening, popping, hits, log)
            _test(tree, flight, testing, rays.any_hit, hits, log)
            popping = _without_hits(flight, popping + opening, hits) if rays.any_hit else popping + opening
            _pop(tree, flight, popping, hits, log)
            popping, opening, testing = _sort(flight, popping)
        for slot in range(size):
            hits.nodes[flight.rays[slot]["number"]] += flight.rays[slot]["visits"]


@inline
def _take_off(flight: _Flight, packet: Packet, rays: Rays, hits: Hits, start: int) -> int:
    """Prepare the sound rays from `start` on, each about to open the root's block. Returns how many."""
    slot, exact, rough, lanes = 0, packet.exact, packet.rough, flight.lanes
    for first in range(start, min(start + FLIGHT, len(hits.t)), packets.SIZE):
        for k in range(packets.SIZE):
            packet.numbers[k] = first + k if first + k < len(hits.t) else -1
        sound = packets.fill_packet(packet, rays, hits)
        for k in range(packets.SIZE):
            ray, aim, at = flight.rays[unsigned(slot)], flight.aims[unsigned(slot)], unsigned(slot * _ROWS)
            ray["octant"], ray["visits"], ray["number"] = packets.octant_of(packet, k), 1, first + k
            x, y, z = axes_ending_in(packets.main_axis_of(packet, k))
            aim["x"], aim["y"] = exact[unsigned(ORIGIN + x), k], exact[unsigned(ORIGIN + y), k]
            aim["shear_x"], aim["shear_y"] = exact[unsigned(SLOPE + x), k], exact[unsigned(SLOPE + y), k]
            aim["z"], aim["along"], aim["axis"] = exact[unsigned(ORIGIN + z), k], exact[ALONG, k], z
            store(lanes, at + _ORIGINS, np.inf)  # which silences the spare lanes
            store(lanes, at + _RECIPROCALS, 1.0)
            for axis in range(3):
                lanes[at + _ORIGINS, axis] = rough[packets.ENTRY + axis, k]
                lanes[at + _ORIGINS, HIGH + axis] = rough[packets.EXIT + axis, k]
                lanes[at + _RECIPROCALS, axis] = rough[packets.RECIPROCAL + axis, k]
                lanes[at + _RECIPROCALS, HIGH + axis] = rough[packets.RECIPROCAL + axis, k]
            _set_reach(flight, slot, -rough[packets.REACH, k])
            _stack(flight, slot, 0, np.nan)
            flight.opening[unsigned(slot)]["top"], flight.opening[unsigned(slot)]["farthest"] = slot + FLIGHT, 0
            slot += sound >> k & 1
    return slot


@inline
def _pop(tree: BoxRows, flight: _Flight, count: int, hits: Hits, log: Log | None) -> None:
    """Each ray takes a node off its stack. The entry at the bottom is never wanted."""
    for place in range(count):
        turn, top = flight.turns[place], unsigned(flight.turns[place]["top"] - FLIGHT)
        ray, row = flight.rays[_slot(top)], flight.stacks[top]["row"]
        links, wanted = links_of(tree, row), flight.stacks[top]["enter"] <= ray["reach"]
        opens = links.is_inner & wanted
        if log is not None and top >= FLIGHT:
            note(log, Event.POP if wanted else Event.SKIP, _stretch(tree, flight, top, row), -1, hits.t[ray["number"]])
        prefetch(tree.boxes, WIDTH * links.start & -opens)
        ray["visits"] += links.size & -opens
        turn["top"], turn["row"], turn["farthest"] = top, row, farthest_child(tree, links, ray["octant"])
        turn["opens"], turn["tests"], turn["pops"] = opens, links.holds_items & wanted, (top >= 2 * FLIGHT) & ~opens


@inline
def _sort(flight: _Flight, count: int) -> tuple[int, int, int]:
    """Returns the lengths of the three lists. A store to a place that is slow to find holds up every later load, which
    is why this is not a part of `_pop`."""
    popping = opening = testing = 0
    for place in range(count):
        turn = flight.turns[place]
        opens, tests, pops = turn["opens"], turn["tests"], turn["pops"]
        flight.opening[unsigned(opening)] = flight.testing[unsigned(testing)] = turn
        flight.turns[unsigned(popping)]["top"] = turn["top"]
        popping, opening, testing = popping + pops, opening + opens, testing + tests
    return popping, opening, testing


@inline
def _open(tree: BoxRows, flight: _Flight, count: int, popping: int, hits: Hits, log: Log | None) -> None:
    """Each ray stacks the children that it meets, and joins those that are to pop."""
    for place in range(count):
        top, farthest = flight.opening[place]["top"] + 0, flight.opening[place]["farthest"]
        ray = _ray_lanes(flight, top)
        for step in range(tree.width):
            row = farthest ^ step
            enter, minus_leave = _clip_to_box(load(tree.boxes, row), ray)
            met = enter <= minus_leave * -SAFETY
            _stack(flight, top, row, enter)
            top += FLIGHT * met
            if log is not None and tree.nodes[row] >= 0:
                stretch, t = _stretch(tree, flight, top, row), hits.t[flight.rays[_slot(top)]["number"]]
                note(log, Event.BOX_HIT if met else Event.BOX_MISS, stretch, -1, t)
                if met:
                    note(log, Event.PUSH, stretch, -1, t)
        flight.turns[unsigned(popping + place)]["top"] = top


@inline
def _open_pairs(tree: BoxRows, flight: _Flight, count: int, popping: int) -> None:
    """The same for a binary tree, choosing what to store and not where."""
    for place in range(count):
        top, far = flight.opening[place]["top"], flight.opening[place]["farthest"]
        ray, near = _ray_lanes(flight, top), far ^ 1
        far_enter, far_minus_leave = _clip_to_box(load(tree.boxes, far), ray)
        near_enter, near_minus_leave = _clip_to_box(load(tree.boxes, near), ray)
        far_met, near_met = far_enter <= far_minus_leave * -SAFETY, near_enter <= near_minus_leave * -SAFETY
        _stack(flight, top, far, far_enter)
        _stack(flight, top + FLIGHT, near, near_enter)
        _stack(flight, top, near ^ far_met, flight.stacks[unsigned(top + FLIGHT * (1 - far_met))]["enter"])
        flight.turns[unsigned(popping + place)]["top"] = top + FLIGHT * (far_met + near_met)


@inline
def _stack(flight: _Flight, top: int, row: int, enter: float) -> None:
    flight.stacks[unsigned(top)]["row"], flight.stacks[unsigned(top)]["enter"] = row, enter


@inline
def _ray_lanes(flight: _Flight, top: int) -> tuple[int, Lanes, Lanes, Lanes]:
    """The set of lanes in which the ray runs backwards, and its rows."""
    slot, lanes = _slot(top), flight.lanes
    backwards, at = flight.rays[slot]["octant"] * (1 + (1 << HIGH)), slot * _ROWS
    return backwards, load(lanes, at + _ORIGINS), load(lanes, at + _RECIPROCALS), load(lanes, at + _LIMITS)


@inline
def _clip_to_box(box: Lanes, ray: tuple[int, Lanes, Lanes, Lanes]) -> tuple[float, float]:
    """All six slabs at once. Zero times infinity is not a number, and `maximum` then keeps its second argument."""
    backwards, origins, reciprocals, limits = ray
    ends = half_maxima(maximum((blend(backwards, swap_halves(box), box) - origins) * reciprocals, limits))
    return ends[0], ends[HIGH]


@inline
def _test(tree: BoxRows, flight: _Flight, count: int, any_hit: bool, hits: Hits, log: Log | None) -> None:
    """Each ray tests the triangles of its node."""
    for place in range(count):
        first, held = items_of(tree, flight.testing[place]["row"])
        for item in (first, first + (held >> 1), first + held - 1):
            prefetch_triangle(tree, item)
    for place in range(count):
        slot, row = _slot(flight.testing[place]["top"]), flight.testing[place]["row"]
        own, number, (first, held) = flight.aims[slot], flight.rays[slot]["number"], items_of(tree, row)
        shear = own["shear_x"], own["shear_y"], own["along"]
        aim, best = (
            Aim(axes_ending_in(own["axis"]), (own["x"], own["y"], own["z"]), shear),
            Hit(hits.triangle[number] + 0, hits.t[number]),
        )
        best, tests = try_triangles(tree, first, held, aim, best, any_hit, _stretch(tree, flight, slot, row), log)
        hits.triangle[number], hits.t[number] = best
        hits.tests[number] += tests
        _set_reach(flight, slot, best.t / abs(own["along"]))


@inline
def _without_hits(flight: _Flight, count: int, hits: Hits) -> int:
    kept = 0
    for place in range(count):
        top = flight.turns[unsigned(kept)]["top"] = flight.turns[place]["top"]
        kept += hits.triangle[flight.rays[_slot(top)]["number"]] < 0
    return kept


@inline
def _set_reach(flight: _Flight, slot: int, reach: float) -> None:
    store(flight.lanes, slot * _ROWS + _LIMITS, blend(LOW_HALF, 0.0, splat(-reach)))
    flight.rays[unsigned(slot)]["reach"] = splat(reach)[0] * SAFETY


@inline
def _stretch(tree: BoxRows, flight: _Flight, top: int, row: int) -> Stretch:
    enter, minus_leave = _clip_to_box(load(tree.boxes, row), _ray_lanes(flight, top))
    unit = abs(flight.aims[_slot(top)]["along"])
    return Stretch(tree.nodes[unsigned(row)] + 0, enter * unit, -minus_leave * unit)


@inline
def _slot(top: int) -> int:
    return unsigned(top & FLIGHT - 1)
