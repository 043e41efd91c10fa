"""The tuned traversal of a box tree for coherent rays, such as a camera's. A packet of 64 shares one stack.

After Wald, Slusallek, Benthin and Wagner, "Interactive Rendering with Coherent Ray Tracing" (2001). Each stack entry
has a mask of the rays that met the node's parent, so every ray has just the hits and counts of `reference`.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, bit_count, load, lowest_bit, store
from viewer.trees.boxtree.packed_nodes import (
    ROOT_ROW,
    PackedNodes,
    farthest_child,
    item_range,
    mirrored_corners,
    read_links,
)
from viewer.trees.boxtree.packet_order import (
    MetChildren,
    new_met_children,
    prefetch_contents,
    push_by_distance,
    push_pair_by_distance,
)
from viewer.trees.boxtree.packet_slabs import SLAB_PACKET, intersect_aabb_group, octant_of, prepare_slabs, update_t_max
from viewer.trees.records import HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.packet_tiles import load_packet, store_packet, tile_at, tile_count
from viewer.trees.trace.packet_triangles import intersect_leaf_packet
from viewer.trees.trace.ray_packet import Packet, aligned_record, count_one, major_axis_of, ones_in, take_group
from viewer.trees.trace.recording import count_work

_STACK_ENTRY = np.dtype([("row", np.int64), ("mask", np.int64)])


class Scratch(NamedTuple):
    """Memory that one packet after another uses."""

    stack: Array
    met: MetChildren


def new_scratch(tree: PackedNodes) -> Scratch:
    pushes_a_child = tree.width if tree.by_distance else 1
    return Scratch(np.empty(pushes_a_child * tree.stack_capacity, _STACK_ENTRY), new_met_children())


def trace_packets(tree: PackedNodes, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    _trace(tree, aligned_record(SLAB_PACKET), new_scratch(tree), rays, hits, work)


@kernel
def _trace(
    tree: PackedNodes, packet: Packet, scratch: Scratch, rays: Rays, hits: HitArrays, work: NodeWork | None
) -> None:
    for number in range(tile_count(rays, hits)):
        tile = tile_at(rays, hits, number)
        active = load_packet(packet, rays, hits, tile)
        traverse_packet(tree, ROOT_ROW, packet, active, rays.any_hit, scratch, work)
        store_packet(packet, hits, tile)


@inline
def traverse_packet(
    tree: PackedNodes, root: int, packet: Packet, mask: int, any_hit: bool, scratch: Scratch, work: NodeWork | None
) -> int:
    """Trace the rays of a mask from the row `root` down. Returns the mask of those that found a nearer hit."""
    prepare_slabs(packet)
    count_one(packet.box_tests, mask)  # the root's
    improved = 0

    # Rays can travel together if they share an octant, which orders the children, and a major axis, which orders the
    # coordinates in the triangle test. In most tiles they all do, and this loop runs once.
    while mask:
        leader = lowest_bit(mask)
        octant = octant_of(packet, leader)
        major_axis = major_axis_of(packet, leader)
        active = mask & in_octant(packet, octant) & packet.major_mask[major_axis]
        mask ^= active

        stack_size = start_stack(scratch, root, active)
        while stack_size:
            row, inside, stack_size = next_holder(tree, packet, active, octant, scratch, stack_size, work)
            if not inside:
                break
            first, count = item_range(tree, row)
            found, tests = intersect_leaf_packet(tree, first, count, packet, inside, major_axis, any_hit)
            count_work(work, tree.nodes[unsigned(row)], 0, tests)
            update_t_max(packet, found)
            improved |= found
            if any_hit:
                active ^= found
    return improved


@inline
def in_octant(packet: Packet, octant: int) -> int:
    """The mask of the rays whose directions lie in an octant."""
    mask = -1
    for axis in range(3):
        negative = packet.negative_mask[axis]
        mask &= negative if octant >> axis & 1 else ~negative
    return mask


@inline
def start_stack(scratch: Scratch, root: int, mask: int) -> int:
    """Returns the size of the stack."""
    scratch.stack[0]["row"] = root
    scratch.stack[0]["mask"] = mask
    return 1


@inline
def next_holder(
    tree: PackedNodes,
    packet: Packet,
    active: int,
    octant: int,
    scratch: Scratch,
    stack_size: int,
    work: NodeWork | None,
) -> tuple[int, int, int]:
    """Go on until some of the active rays enter a node that holds items, which as a rule is a leaf.

    Returns its row, the mask of those rays, and the new size of the stack. The mask is zero if the stack ran out.

    The reference tests a box before it pushes it, and checks after popping it that no nearer hit has been found. One
    test after popping does both. A box test is still counted with the visit to the parent, so that the counts agree.
    """
    stack = scratch.stack
    while stack_size:
        stack_size -= 1
        entry = stack[unsigned(stack_size)]
        row = entry["row"]
        links = read_links(tree, row)
        child_count = links.size if links.is_inner else 0
        inside = _visit(tree, row, child_count, packet, entry["mask"] & active, octant)
        if not inside:
            continue
        count_work(work, tree.nodes[unsigned(row)], bit_count(inside), 0)

        if tree.by_distance and child_count > 1:
            if tree.width == 2:
                stack_size = push_pair_by_distance(tree, links, packet, inside, octant, stack, stack_size)
            else:
                stack_size = push_by_distance(tree, links, packet, inside, octant, scratch.met, stack, stack_size)
        elif links.is_inner:
            farthest = farthest_child(tree, links, octant)
            for rank in range(tree.width):
                child = farthest ^ rank
                entry = stack[unsigned(stack_size)]
                entry["row"] = child
                entry["mask"] = inside
                if links.size == tree.width or tree.nodes[unsigned(child)] >= 0:  # it is not padding
                    stack_size += 1
                    prefetch_contents(tree, child)

        if links.holds_items:
            return row, inside, stack_size
    return 0, 0, 0


@inline
def _visit(tree: PackedNodes, row: int, child_count: int, packet: Packet, mask: int, octant: int) -> int:
    """The rays of a mask that meet a node's box before their hits. Each counts the visit and the children's tests."""
    near, minus_far = mirrored_corners(tree, row, octant)
    inside = 0
    while mask:
        group, lanes, mask = take_group(mask)
        hits_box, _ = intersect_aabb_group(packet, group, near, minus_far)
        inside |= (lanes & hits_box) << WIDTH * group
        visits = ones_in(lanes & hits_box)
        store(packet.visits, group, load(packet.visits, group) + visits)
        store(packet.box_tests, group, load(packet.box_tests, group) + visits * child_count)
    return inside
