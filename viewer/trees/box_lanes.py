"""Scattered rays in a binary tree, each in a lane of its own. Each finds and counts exactly what it does in `box_rays`.

Alone, such a ray spends its time waiting for memory and mispredicting. Here 64 take turns, eight to an instruction,
each at its own node. A turn has no branch: every ray tests two boxes and goes on to the nearer that it meets, or else
to the top of its stack. A ray that is done hands its lane to the next.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.gather import Four, as_whole, gather, scatter, share_bits
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, Lanes, aligned_rows, at_most, below, blend, lowest_bit, prefetch, splat
from viewer.trees import packets
from viewer.trees.box_rows import HOLDS_ITEMS, IS_INNER, SIZE_SHIFT, BoxRows, prefetch_triangles
from viewer.trees.packets import REACH, SAFETY, SIZE, VISITS, Packet, eight, set_eight
from viewer.trees.queries import Rays
from viewer.trees.rays import Aim, Hit, axes_ending_in
from viewer.trees.recording import Stretch, try_triangles
from viewer.trees.records import Hits

#: Places on the stacks are counted in float32.
MAX_STACK = (1 << 24) // SIZE - 2
#: What a ray has in hand, as whole numbers: its node's two words, the block to open, and the top of its stack.
#: The stacks are interleaved, so a top is the slot plus SIZE for each entry. _HEIGHT is the top again, as a float32.
_START, _ABOUT, _BLOCK, _TOP, _OCTANT, _HEIGHT, _STATE = range(7)
_RAY = np.dtype(
    [(name, float) for name in ("x", "y", "z", "shear_x", "shear_y", "along")]
    + [("axis", np.int32), ("number", np.uint32)]
)


class _Flight(NamedTuple):
    rough: Array  # as a packet's
    state: Array
    words: Array  # the same memory, as integers
    rays: Array
    stacks: Array  # an entry is a node's two words, when the ray enters it, and a spare


def trace_lanes(tree: BoxRows, rays: Rays, hits: Hits) -> None:
    state, queue = aligned_rows(_STATE * WIDTH, np.float32).reshape(-1, SIZE), packets.new_packet()
    stacks = aligned_rows((tree.stack_size + 2) * SIZE // 2, np.float32)
    flight = _Flight(packets.new_packet().rough, state, state.view(np.uint32), np.empty(SIZE, _RAY), stacks)
    _trace(tree, flight, queue, rays, hits)


@kernel
def _trace(tree: BoxRows, flight: _Flight, queue: Packet, rays: Rays, hits: Hits) -> None:
    for slot in range(SIZE):
        _start(flight, slot, tree.width)
        flight.rough[REACH, slot] = np.inf  # a lane that has never had a ray must meet nothing
    flying = landed = queued = start = 0
    while flying or queued or start < len(hits.t):
        while ~flying and (queued or start < len(hits.t)):
            if queued:
                _board(flight, lowest_bit(~flying), queue, lowest_bit(queued))
                flying, queued = flying | 1 << lowest_bit(~flying), queued ^ 1 << lowest_bit(queued)
            else:
                queued, start = packets.fill_in_order(queue, rays, hits, start), start + SIZE
        _test_leaves(tree, flight, landed, rays.any_hit, hits)  # as late as can be, for the triangles to arrive
        landed = done = 0
        for row in range(WIDTH):
            at_leaves, finished = _turn(tree, flight, row)
            landed, done = landed | at_leaves << WIDTH * row, done | finished << WIDTH * row
        waiting, done, flying = landed, done & flying, flying & ~done
        while waiting:
            prefetch_triangles(tree, *_leaf_of(flight, lowest_bit(waiting)))
            waiting &= waiting - 1
        while done:
            hits.nodes[flight.rays[lowest_bit(done)]["number"]] += np.int32(flight.rough[VISITS, lowest_bit(done)])
            done &= done - 1


@inline
def _start(flight: _Flight, slot: int, block: int) -> None:
    """With an empty stack. An idle lane, like one at a leaf, opens the block that holds only padding."""
    flight.words[_BLOCK, slot], flight.words[_ABOUT, slot] = block, 0
    flight.words[_TOP, slot], flight.state[_HEIGHT, slot] = SIZE + slot, SIZE + slot


@inline
def _board(flight: _Flight, slot: int, queue: Packet, place: int) -> None:
    for quantity in range(VISITS):
        flight.rough[quantity, slot] = queue.rough[quantity, place]
    flight.rough[VISITS, slot], flight.words[_OCTANT, slot] = 1, packets.octant_of(queue, place)
    ray, aim = flight.rays[slot], packets.aim_of(queue, place)
    ray["x"], ray["y"], ray["z"] = aim.origin
    ray["shear_x"], ray["shear_y"], ray["along"] = aim.shear
    ray["axis"], ray["number"] = aim.axes[2], queue.numbers[place]
    _start(flight, slot, 0)


@inline
def _turn(tree: BoxRows, flight: _Flight, row: int) -> tuple[int, int]:
    """Eight rays each move on a node. Returns the set of those that reach a leaf, and of those that are done."""
    state, octants, height = flight.state, eight(flight.state, _OCTANT, row), eight(flight.state, _HEIGHT, row)
    (first, met_first), (second, met_second) = (
        _child(tree, flight, row, 0, octants),
        _child(tree, flight, row, 1, octants),
    )
    takes_second = met_second & (share_bits(eight(state, _ABOUT, row), octants) | ~met_first)
    popped = gather(flight.stacks, state, WIDTH * _TOP + row, 1, -SIZE)
    scatter(flight.stacks, state, WIDTH * _TOP + row, 1, 0, _either(takes_second, first, second))

    missed, is_empty = ~(met_first | met_second) & 255, below(height, 2 * SIZE)
    skips = missed & (is_empty | below(eight(flight.rough, REACH, row) * -SAFETY, popped[2]))
    start, about, _, _ = _either(missed, popped, _either(takes_second, second, first))
    about = blend(skips, 0.0, about)
    opens = share_bits(about, IS_INNER)
    height = height + blend(met_first & met_second, splat(SIZE), blend(missed & ~is_empty, splat(-SIZE), 0.0))
    set_eight(state, _START, row, start)
    set_eight(state, _ABOUT, row, about)
    set_eight(state, _BLOCK, row, blend(opens, start, as_whole(splat(tree.width))))
    set_eight(state, _HEIGHT, row, height)
    set_eight(state, _TOP, row, as_whole(height))
    set_eight(flight.rough, VISITS, row, eight(flight.rough, VISITS, row) + blend(opens, splat(2), 0.0))
    for slot in range(WIDTH * row, WIDTH * row + WIDTH):
        prefetch(tree.boxes, WIDTH * flight.words[_BLOCK, unsigned(slot)])
    return share_bits(about, HOLDS_ITEMS), missed & is_empty


@inline
def _child(tree: BoxRows, flight: _Flight, row: int, place: int, octants: Lanes) -> tuple[Four, int]:
    """One child of each ray's node as an entry for the stack, and the set of rays that meet theirs."""
    low = gather(tree.boxes, flight.state, WIDTH * _BLOCK + row, 2, 2 * place)
    high = gather(tree.boxes, flight.state, WIDTH * _BLOCK + row, 2, 2 * place + 1)
    x, y, z = share_bits(octants, 1), share_bits(octants, 2), share_bits(octants, 4)
    near = blend(x, high[0], low[0]), blend(y, high[1], low[1]), blend(z, high[2], low[2])
    far = blend(x, low[0], high[0]), blend(y, low[1], high[1]), blend(z, low[2], high[2])
    enter, minus_leave = packets.clip_eight(flight.rough, row, near, far)
    return (low[3], high[3], enter, enter), at_most(enter, minus_leave * -SAFETY)


@inline
def _either(chosen: int, one: Four, other: Four) -> Four:
    enter = blend(chosen, one[2], other[2])
    return blend(chosen, one[0], other[0]), blend(chosen, one[1], other[1]), enter, enter


@inline
def _leaf_of(flight: _Flight, slot: int) -> tuple[int, int]:
    """The first item, and how many."""
    return flight.words[_START, slot] + 0, flight.words[_ABOUT, slot] >> SIZE_SHIFT


@inline
def _test_leaves(tree: BoxRows, flight: _Flight, landed: int, any_hit: bool, hits: Hits) -> None:
    while landed:
        slot = lowest_bit(landed)
        ray = flight.rays[slot]
        aim = Aim(
            axes_ending_in(ray["axis"] + 0),
            (ray["x"], ray["y"], ray["z"]),
            (ray["shear_x"], ray["shear_y"], ray["along"]),
        )
        number = ray["number"]
        best = Hit(hits.triangle[number] + 0, hits.t[number])
        best, tests = try_triangles(tree, *_leaf_of(flight, slot), aim, best, any_hit, Stretch(0, 0.0, 0.0), None)
        hits.triangle[number], hits.t[number] = best
        hits.tests[number] += tests
        flight.rough[REACH, slot] = -best.t / abs(ray["along"])
        if any_hit and best.triangle >= 0:
            _start(flight, slot, tree.width)
        landed &= landed - 1
