"""Pushes a node's children for a packet of rays, so that each ray pops them in its own order of distance.

The rays of a packet mostly agree on that order. Where they do not, a child is pushed more than once, each time with a
mask of other rays.
"""

from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, less_than, load, prefetch, store
from viewer.trees.boxtree.packed_nodes import Links, PackedNodes, mirrored_corners, prefetch_triangles, read_links
from viewer.trees.boxtree.packet_slabs import intersect_aabb_group
from viewer.trees.trace.ray_packet import SLOTS, Packet, aligned_record, take_group

#: The most children that can be put in order for a packet.
MAX_SORTED = 8

#: The children that some ray meets.
_MET_CHILDREN = np.dtype(
    [
        ("t_enter", np.float32, (MAX_SORTED, SLOTS)),
        ("row", np.int64, (MAX_SORTED,)),
        ("waiting", np.int64, (MAX_SORTED,)),  # the rays that meet the child, and for which it is not yet pushed
        ("farther", np.int64, (MAX_SORTED, MAX_SORTED)),  # at [a, b], the rays that enter child a after child b
    ],
    align=True,
)
#: A NumPy record of the type above.
MetChildren = Any


def new_met_children() -> MetChildren:
    return aligned_record(_MET_CHILDREN)


@inline
def push_by_distance(
    tree: PackedNodes,
    links: Links,
    packet: Packet,
    mask: int,
    octant: int,
    met: MetChildren,
    stack: Array,
    stack_size: int,
) -> int:
    """Push the children of a wide node, at most `width` times each. Returns the new size of the stack."""
    count = _meet_children(tree, links, packet, mask, octant, met)
    _compare_distances(met, count)

    # A child is ready for a ray once all the ray's farther children are pushed. It is pushed for only some of its rays
    # when a whole round has found no child that is ready for all of them.
    unfinished = count
    may_split = False
    while unfinished:
        unfinished_before = unfinished
        for child in range(count):
            waiting = met.waiting[child]
            ready = waiting
            for other in range(count):
                ready &= ~(met.waiting[other] & met.farther[other, child])
            if ready and (may_split or ready == waiting):
                stack_size = _push(tree, stack, stack_size, met.row[child], ready)
                met.waiting[child] ^= ready
                unfinished -= ready == waiting
        may_split = unfinished == unfinished_before
    return stack_size


@inline
def _meet_children(tree: PackedNodes, links: Links, packet: Packet, mask: int, octant: int, met: MetChildren) -> int:
    """Test the children's boxes, and list those that a ray meets. Returns their number."""
    count = 0
    for row in range(links.start, links.start + tree.width):
        if tree.nodes[unsigned(row)] < 0:  # it is padding
            continue
        near, minus_far = mirrored_corners(tree, row, octant)
        inside = 0
        untested = mask
        while untested:
            group, lanes, untested = take_group(untested)
            hits_box, t_enter = intersect_aabb_group(packet, group, near, minus_far)
            store(met.t_enter[count], group, t_enter)
            inside |= (lanes & hits_box) << WIDTH * group
        met.row[count] = row
        met.waiting[count] = inside
        count += inside != 0
    return count


@inline
def _compare_distances(met: MetChildren, count: int) -> None:
    """Fill in `farther`, for the rays that meet both children. In a tie, the later child counts as the farther."""
    for later in range(count):
        met.farther[later, later] = 0
        for earlier in range(later):
            later_is_nearer = 0
            meet_both = met.waiting[earlier] & met.waiting[later]
            while meet_both:
                group, _, meet_both = take_group(meet_both)
                lanes = less_than(load(met.t_enter[later], group), load(met.t_enter[earlier], group))
                later_is_nearer |= lanes << WIDTH * group
            met.farther[earlier, later] = later_is_nearer
            met.farther[later, earlier] = ~later_is_nearer


@inline
def push_pair_by_distance(
    tree: PackedNodes, links: Links, packet: Packet, mask: int, octant: int, stack: Array, stack_size: int
) -> int:
    """Push the two children of a binary tree's node, each ray's nearer one on top. Returns the new size of the stack.

    The rays may disagree on which is nearer. So the first child is pushed twice: below the second for the rays that
    enter it later, and above the second for the others.
    """
    first = links.start
    second = links.start + 1
    first_near, first_minus_far = mirrored_corners(tree, first, octant)
    second_near, second_minus_far = mirrored_corners(tree, second, octant)
    meet_first = 0
    meet_second = 0
    second_is_nearer = 0
    while mask:
        group, lanes, mask = take_group(mask)
        hits_first, t_first = intersect_aabb_group(packet, group, first_near, first_minus_far)
        hits_second, t_second = intersect_aabb_group(packet, group, second_near, second_minus_far)
        meet_first |= (lanes & hits_first) << WIDTH * group
        meet_second |= (lanes & hits_second) << WIDTH * group
        second_is_nearer |= less_than(t_second, t_first) << WIDTH * group

    stack_size = _push(tree, stack, stack_size, first, meet_first & second_is_nearer)
    stack_size = _push(tree, stack, stack_size, second, meet_second)
    return _push(tree, stack, stack_size, first, meet_first & ~second_is_nearer)


@inline
def _push(tree: PackedNodes, stack: Array, stack_size: int, row: int, mask: int) -> int:
    """Push a node, unless no ray goes there. Returns the new size of the stack."""
    if not mask:
        return stack_size
    entry = stack[unsigned(stack_size)]
    entry["row"] = row
    entry["mask"] = mask
    prefetch_contents(tree, row)
    return stack_size + 1


@inline
def prefetch_contents(tree: PackedNodes, row: int) -> None:
    """Start to load a node's children or triangles, so that they have arrived when it is popped."""
    links = read_links(tree, row)
    if links.is_inner:
        prefetch(tree.boxes, WIDTH * links.start)
    elif links.size:
        prefetch_triangles(tree, links.start, links.size)
