"""Neighbouring rays go through a box tree together. Each finds and counts exactly what it does in `box_rays`."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import (
    WIDTH,
    at_most,
    below,
    bit_count,
    blend,
    double,
    load,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
)
from viewer.trees.box_rows import BoxRows, Links, farthest_child, items_of, links_of, near_and_far, prefetch_triangles
from viewer.trees.packets import (
    ALONG,
    ORIGIN,
    SAFETY,
    SIZE,
    SLOPE,
    TESTS,
    TRIANGLE,
    VISITS,
    Corner,
    Packet,
    T,
    clip_eight,
    eight,
    empty_packet,
    fill_packet,
    main_axis_of,
    new_packet,
    octant_of,
    set_eight,
    shorten,
)
from viewer.trees.queries import Log, Rays
from viewer.trees.rays import Aim, axes_ending_in, distance, seen_along
from viewer.trees.recording import add_work
from viewer.trees.records import Hits

_WAITING = np.dtype([("row", np.int64), ("rays", np.int64)])


def trace_packets(tree: BoxRows, rays: Rays, hits: Hits, log: Log | None) -> None:
    _trace_tiles(tree, new_packet(), np.empty(tree.stack_size, _WAITING), rays, hits, log)


@kernel
def _trace_tiles(tree: BoxRows, packet: Packet, stack: Array, rays: Rays, hits: Hits, log: Log | None) -> None:
    """A packet is a square of the picture, and each eight of it a block four wide and two high."""
    for band in range(0, len(hits.t), WIDTH * rays.row_length):
        for left in range(0, rays.row_length, WIDTH):
            for slot in range(SIZE):
                x, y = left + (slot >> 1 & 4 | slot & 3), slot >> 3 & 6 | slot >> 2 & 1
                number = band + y * rays.row_length + x
                packet.numbers[slot] = number if (x < rays.row_length) & (number < len(hits.t)) else -1
            waiting = fill_packet(packet, rays, hits)
            while waiting:
                octant, axis = octant_of(packet, lowest_bit(waiting)), main_axis_of(packet, lowest_bit(waiting))
                alike = waiting & packet.mainly[axis]
                for k in range(3):
                    alike &= packet.backwards[k] if octant >> k & 1 else ~packet.backwards[k]
                _traverse(tree, packet, alike, octant, axis, rays.any_hit, stack, log)
                waiting ^= alike
            empty_packet(packet, hits)


@inline
def _traverse(
    tree: BoxRows, packet: Packet, alive: int, octant: int, axis: int, any_hit: bool, stack: Array, log: Log | None
) -> None:
    """A box is tested only when it comes off the stack, but the visit is counted when its parent is opened."""
    stack[0]["row"], stack[0]["rays"], height = 0, alive, 1
    _count_visits(packet, alive, 1)
    add_work(log, 0, bit_count(alive), 0)
    while height:
        height -= 1
        at = stack[unsigned(height)]["row"]
        links = links_of(tree, at)
        rays = stack[unsigned(height)]["rays"] & alive
        inside = _meet_box(packet, rays, *near_and_far(tree, at, octant))
        if not inside:
            continue
        if links.is_inner:
            _count_visits(packet, inside, links.size)
            farthest = farthest_child(tree, links, octant)
            for step in range(tree.width):
                child = unsigned(farthest ^ step)
                stack[unsigned(height)]["row"], stack[unsigned(height)]["rays"] = child, inside
                if links.size == tree.width or tree.nodes[child] >= 0:
                    height += 1
                    add_work(log, tree.nodes[child], bit_count(inside), 0)
                    _prefetch_below(tree, links_of(tree, child))
        if links.holds_items:
            alive ^= _test_items(tree, at, packet, inside, axis, any_hit, log)


@inline
def _prefetch_below(tree: BoxRows, links: Links) -> None:
    if links.is_inner:
        prefetch(tree.boxes, WIDTH * links.start)
    elif links.size:
        prefetch_triangles(tree, links.start, links.size)


@inline
def _meet_box(packet: Packet, rays: int, near: Corner, far: Corner) -> int:
    """Those of some rays that meet a box within their reach."""
    inside = 0
    while rays:
        row = lowest_bit(rays) >> 3
        some, rays = rays >> WIDTH * row & 255, rays & ~(255 << WIDTH * row)
        enter, minus_leave = clip_eight(packet.rough, row, near, far)
        inside |= (some & at_most(enter, minus_leave * -SAFETY)) << WIDTH * row
    return inside


@inline
def _count_visits(packet: Packet, rays: int, visits: int) -> None:
    for row in range(WIDTH):
        more = load(packet.ones, rays >> WIDTH * row & 255) * visits
        set_eight(packet.rough, VISITS, row, eight(packet.rough, VISITS, row) + more)


@inline
def _test_items(tree: BoxRows, at: int, packet: Packet, rays: int, axis: int, any_hit: bool, log: Log | None) -> int:
    """`rays.nearer_hit`, for eight rays at a time. Returns those that need go no farther."""
    exact, (first, held), done = packet.exact, items_of(tree, at), 0
    x, y, z = axes_ending_in(axis)
    while rays:
        row = lowest_bit(rays) >> 3
        some, rays = rays >> WIDTH * row & 255, rays & ~(255 << WIDTH * row)
        origin = eight(exact, ORIGIN + x, row), eight(exact, ORIGIN + y, row), eight(exact, ORIGIN + z, row)
        shear = eight(exact, SLOPE + x, row), eight(exact, SLOPE + y, row), eight(exact, ALONG, row)
        aim, tests = Aim((x, y, z), origin, shear), eight(exact, TESTS, row) + double(load(packet.ones, some)) * held
        best, holder = eight(exact, T, row), eight(exact, TRIANGLE, row)
        for item in range(held):
            triangle = tree.items[unsigned(first + item)]
            add_work(log, tree.nodes[unsigned(at)], 0, bit_count(some))
            seen = seen_along(aim, tree.triangles, triangle)
            least, most = minimum(minimum(seen.u, seen.v), seen.w), maximum(maximum(seen.u, seen.v), seen.w)
            struck = some & at_most(minimum(least * -1.0, most), 0.0)
            if not struck:
                continue
            t = distance(aim, seen)
            struck &= below(0.0, t)
            struck &= below(t, best) | at_most(t, best) & below(triangle, holder)
            best, holder = blend(struck, t, best), blend(struck, triangle, holder)
            if any_hit:  # take back the tests that these are spared
                tests = tests - double(load(packet.ones, struck)) * (held - 1 - item)
                some, done = some ^ struck, done | struck << WIDTH * row
        set_eight(exact, T, row, best)
        set_eight(exact, TRIANGLE, row, holder)
        set_eight(exact, TESTS, row, tests)
        shorten(packet, row)
    return done
