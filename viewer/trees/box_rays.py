"""One ray's way through a box tree, which defines its counts and writes its steps.

`box_packets` and `box_lanes` are quicker, and tests hold them equal to this.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH
from viewer.trees import packets
from viewer.trees.box_rows import BoxRows, farthest_child, items_of, links_of, near_and_far
from viewer.trees.packets import ALONG, REACH, SAFETY, SIZE, TESTS, TRIANGLE, VISITS, Packet, T
from viewer.trees.queries import Log, Rays
from viewer.trees.rays import Hit
from viewer.trees.recording import Stretch, note, try_triangles
from viewer.trees.records import Event, Hits

_WAITING = np.dtype([("row", np.int64), ("enter", np.float32), ("leave", np.float32)])


def trace_rays(tree: BoxRows, rays: Rays, hits: Hits, log: Log | None) -> None:
    _trace_each(tree, packets.new_packet(), np.empty(tree.stack_size, _WAITING), rays, hits, log)


@kernel
def _trace_each(tree: BoxRows, packet: Packet, stack: Array, rays: Rays, hits: Hits, log: Log | None) -> None:
    for start in range(0, len(hits.t), SIZE):
        sound = packets.fill_in_order(packet, rays, hits, start)
        for slot in range(SIZE):
            if sound >> slot & 1:
                _traverse(tree, packet, slot, rays.any_hit, stack, log)
        packets.empty_packet(packet, hits)


@inline
def _traverse(tree: BoxRows, packet: Packet, slot: int, any_hit: bool, stack: Array, log: Log | None) -> None:
    """Take up the top node, unless the hit lies before it: stack the children that are met, and test its items."""
    aim, octant, unit = packets.aim_of(packet, slot), packets.octant_of(packet, slot), abs(packet.exact[ALONG, slot])
    best, visited, tested = Hit(int(packet.exact[TRIANGLE, slot]), packet.exact[T, slot]), 1, 0
    height = _visit(tree, packet, slot, octant, 0, stack, 0, log)
    while height and not (any_hit and best.triangle >= 0):
        height -= 1
        top = stack[unsigned(height)]
        row, wanted = top["row"], top["enter"] <= packet.rough[REACH, slot] * -SAFETY
        links, here = links_of(tree, row), Stretch(tree.nodes[row] + 0, top["enter"] * unit, top["leave"] * unit)
        note(log, Event.POP if wanted else Event.SKIP, here, -1, best.t)
        if wanted and links.is_inner:
            farthest, visited = farthest_child(tree, links, octant), visited + links.size
            for step in range(tree.width):
                if links.size == tree.width or tree.nodes[unsigned(farthest ^ step)] >= 0:
                    height = _visit(tree, packet, slot, octant, farthest ^ step, stack, height, log)
        if wanted and links.holds_items:
            best, tests = try_triangles(tree, *items_of(tree, row), aim, best, any_hit, here, log)
            packet.exact[T, slot], tested = best.t, tested + tests
            packets.shorten(packet, slot // WIDTH)
    packet.exact[TRIANGLE, slot], packet.exact[TESTS, slot], packet.rough[VISITS, slot] = best.triangle, tested, visited


@inline
def _visit(
    tree: BoxRows, packet: Packet, slot: int, octant: int, row: int, stack: Array, height: int, log: Log | None
) -> int:
    """Test a box, and stack it if the ray meets it. Returns the stack's height."""
    enters, minus_leaves = packets.clip_eight(packet.rough, slot // WIDTH, *near_and_far(tree, row, octant))
    enter, leave, top = enters[slot % WIDTH], -minus_leaves[slot % WIDTH], stack[unsigned(height)]
    top["row"], top["enter"], top["leave"], met = row, enter, leave, enter <= leave * SAFETY
    unit, t = abs(packet.exact[ALONG, slot]), packet.exact[T, slot]
    here = Stretch(tree.nodes[unsigned(row)] + 0, enter * unit, leave * unit)
    note(log, Event.BOX_HIT if met else Event.BOX_MISS, here, -1, t)
    if met:
        note(log, Event.PUSH, here, -1, t)
    return height + met
