"""The tuned traversal of a binary BVH for incoherent rays. Its hits and counts equal those of `reference`.

On its own, such a ray spends most of its time on cache misses and mispredicted branches. Here a *stream* of 64 rays is
in flight at once, each at its own node and with its own stack, much as on a GPU; see Aila and Laine, "Understanding the
Efficiency of Ray Traversal on GPUs" (2009). The groups of eight take turns, so one group's nodes arrive from memory
while the others work. A step has no branch: each ray tests two boxes, and moves to the nearer one that it meets or else
pops its stack. A ray that finishes hands its slot to the next ray of the batch.

`ray_packet` explains slots, groups and masks, and `packed_nodes` the words of a node.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.gather import gather, load_bits, scatter, share_bits, store_bits, to_int_bits
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.simd import WIDTH, Lanes, aligned_rows, blend, less_than, load, lowest_bit, prefetch, splat, store
from viewer.trees.boxtree.packed_nodes import (
    HOLDS_ITEMS,
    IS_INNER,
    ROOT_ROW,
    SIZE_SHIFT,
    PackedNodes,
    prefetch_triangles,
)
from viewer.trees.boxtree.packet_slabs import SLAB_FIELDS, SLAB_PACKET, intersect_aabb_group, octant_of, prepare_slabs
from viewer.trees.boxtree.slabs import SLAB_MARGIN
from viewer.trees.records import Hit, HitArrays
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import ShearedRay, axes_ending_in, intersect_leaf
from viewer.trees.trace.ray_packet import (
    ALL_LANES,
    GROUPS,
    NO_RAY,
    SLOTS,
    Packet,
    aligned_record,
    gather_rays,
    major_axis_of,
    prepare_rays,
)

#: Positions on the stacks are computed in float32, which holds integers exactly only up to 2 ** 24.
MAX_STACK_CAPACITY = (1 << 24) // SLOTS - 2

#: The state of the rays in flight. Their stacks are interleaved in one array: entry k of a slot is at
#: `SLOTS * (k + 1) + slot`. The first SLOTS entries are spare, so that it is safe to read below an empty stack.
_STREAM = np.dtype(
    [
        *SLAB_FIELDS,
        ("octant", np.uint32, (SLOTS,)),
        ("visits", np.float32, (SLOTS,)),
        ("box_tests", np.float32, (SLOTS,)),
        ("start", np.uint32, (SLOTS,)),  # this and `info` are the words of the node that the ray is at
        ("info", np.uint32, (SLOTS,)),
        ("block", np.uint32, (SLOTS,)),  # the first row of the two that the next step tests
        ("stack_top", np.uint32, (SLOTS,)),  # where the next entry will go
        ("stack_top_float", np.float32, (SLOTS,)),  # the same number, because lanes can add only floats
    ],
    align=True,
)
#: A `ShearedRay` and its index in the batch. Leaves are tested one ray at a time, so this is an array of structures.
_LEAF_RAY = np.dtype(
    [(name, float) for name in ("x", "y", "z", "shear_x", "shear_y", "inv_major", "t_min")]
    + [("major_axis", np.int32), ("index", np.uint32)]
)

#: A NumPy record of the type `_STREAM`.
RayStream = Any


class _Entries(NamedTuple):
    """A stack entry for each of eight rays."""

    start: Lanes
    info: Lanes
    t_enter: Lanes


def trace_stream(tree: PackedNodes, rays: Rays, hits: HitArrays) -> None:
    entry_count = (tree.stack_capacity + 2) * SLOTS
    stacks = aligned_rows(entry_count // 2, np.float32)  # an entry is padded to four words, so two fill a row
    queue = aligned_record(SLAB_PACKET)
    _trace(tree, aligned_record(_STREAM), np.empty(SLOTS, _LEAF_RAY), stacks, queue, rays, hits)


@kernel
def _trace(
    tree: PackedNodes, stream: RayStream, leaf_rays: Array, stacks: Array, queue: Packet, rays: Rays, hits: HitArrays
) -> None:
    """`queue` is a packet in which the next rays of the batch are prepared, 64 at a time."""
    empty_block = tree.width
    for slot in range(SLOTS):
        _restart(stream, slot, empty_block)
        stream.minus_t_max[slot] = np.inf  # a slot that has never had a ray must meet nothing

    ray_count = len(hits.t)
    next_ray = 0
    queued = 0  # a mask of the queue's slots
    active = 0  # this and the next are masks of the stream's slots
    at_leaf = 0
    while active or queued or next_ray < ray_count:
        # Fill the free slots from the queue, and the queue from the batch.
        while ~active and (queued or next_ray < ray_count):
            if queued:
                slot = lowest_bit(~active)
                _admit_ray(stream, leaf_rays, slot, queue, lowest_bit(queued))
                active |= 1 << slot
                queued &= queued - 1  # this clears the lowest bit
            else:
                for slot in range(SLOTS):
                    queue.ray_index[slot] = next_ray + slot if next_ray + slot < ray_count else NO_RAY
                queued = gather_rays(queue, rays, hits)
                queued &= prepare_rays(queue, rays.any_hit)
                prepare_slabs(queue)
                next_ray += SLOTS

        # Test the leaves that the last step reached. They were put off until now to let their triangles arrive.
        while at_leaf:
            _intersect_leaf(tree, stream, leaf_rays, lowest_bit(at_leaf), rays.any_hit, hits)
            at_leaf &= at_leaf - 1

        # Move every ray on by one node.
        finished = 0
        for group in range(GROUPS):
            group_at_leaf, group_finished = _step_group(tree, stream, stacks, group)
            at_leaf |= group_at_leaf << WIDTH * group
            finished |= group_finished << WIDTH * group

        to_prefetch = at_leaf
        while to_prefetch:
            first, count = _leaf_items(stream, lowest_bit(to_prefetch))
            prefetch_triangles(tree, first, count)
            to_prefetch &= to_prefetch - 1

        # Retire the rays that have finished. Their hits and tests were stored at each leaf.
        finished &= active
        active &= ~finished
        while finished:
            slot = lowest_bit(finished)
            index = leaf_rays[slot]["index"]
            hits.nodes[index] += np.int32(stream.visits[slot])
            hits.boxes[index] += np.int32(stream.box_tests[slot])
            finished &= finished - 1


@inline
def _restart(stream: RayStream, slot: int, block: int) -> None:
    """Empty a slot's stack, and choose the block that its next step tests."""
    stream.block[slot] = block
    stream.info[slot] = 0
    stream.stack_top[slot] = SLOTS + slot
    stream.stack_top_float[slot] = SLOTS + slot


@inline
def _admit_ray(stream: RayStream, leaf_rays: Array, slot: int, queue: Packet, queue_slot: int) -> None:
    """Copy a ray from the queue to a free slot, and start it at the root's block."""
    for axis in range(3):
        stream.near_origin[axis, slot] = queue.near_origin[axis, queue_slot]
        stream.minus_far_origin[axis, slot] = queue.minus_far_origin[axis, queue_slot]
        stream.inv_slope[axis, slot] = queue.inv_slope[axis, queue_slot]
    stream.scaled_t_min[slot] = queue.scaled_t_min[queue_slot]
    stream.minus_t_max[slot] = queue.minus_t_max[queue_slot]
    stream.octant[slot] = octant_of(queue, queue_slot)
    stream.visits[slot] = 0
    stream.box_tests[slot] = 1  # the root
    _restart(stream, slot, ROOT_ROW)

    x, y, z = axes_ending_in(major_axis_of(queue, queue_slot))
    ray = leaf_rays[slot]
    ray["x"] = queue.origin[unsigned(x), queue_slot]
    ray["y"] = queue.origin[unsigned(y), queue_slot]
    ray["z"] = queue.origin[unsigned(z), queue_slot]
    ray["shear_x"] = queue.slope[unsigned(x), queue_slot]
    ray["shear_y"] = queue.slope[unsigned(y), queue_slot]
    ray["inv_major"] = queue.inv_major[queue_slot]
    ray["t_min"] = queue.t_min[queue_slot]
    ray["major_axis"] = z
    ray["index"] = queue.ray_index[queue_slot]


@inline
def _step_group(tree: PackedNodes, stream: RayStream, stacks: Array, group: int) -> tuple[int, int]:
    """Move eight rays on by one node each. Returns the masks of those that reach a leaf and of those that finish.

    Every ray takes the same steps. One that is at a leaf, or has nothing to do, tests the empty block: it misses both
    boxes, and so pops its stack.
    """
    octant = load_bits(stream.octant, group)
    first, hits_first = _intersect_child(tree, stream, group, 0, octant)
    second, hits_second = _intersect_child(tree, stream, group, 1, octant)
    hits_both = hits_first & hits_second
    hits_neither = ALL_LANES & ~(hits_first | hits_second)

    if tree.by_distance:
        second_is_nearer = less_than(second.t_enter, first.t_enter)
    else:
        # The children rise along the axis that `info` marks, so a ray that runs down that axis meets the second first.
        second_is_nearer = share_bits(load_bits(stream.info, group), octant)
    takes_second = hits_second & (second_is_nearer | ~hits_first)
    taken = _select(takes_second, second, first)
    other = _select(takes_second, first, second)

    # Every ray reads its top entry, and writes the other child above it. Moving the top makes that a pop or a push.
    start, info, t_enter, _ = gather(stacks, stream.stack_top, group, 1, -SLOTS)
    popped = _Entries(start, info, t_enter)
    scatter(stacks, stream.stack_top, group, 1, 0, (other.start, other.info, other.t_enter, other.t_enter))
    stack_top = load(stream.stack_top_float, group)
    stack_is_empty = less_than(stack_top, 2 * SLOTS)
    pops = hits_neither & ~stack_is_empty
    stack_top = stack_top + blend(hits_both, splat(SLOTS), blend(pops, splat(-SLOTS), 0.0))
    store(stream.stack_top_float, group, stack_top)
    store_bits(stream.stack_top, group, to_int_bits(stack_top))

    # A popped node that lies behind the hit is skipped: with an `info` of zero it has neither children nor items.
    node = _select(hits_neither, popped, taken)
    is_behind_hit = less_than(load(stream.minus_t_max, group) * -SLAB_MARGIN, popped.t_enter)
    skips = hits_neither & (stack_is_empty | is_behind_hit)
    info = blend(skips, 0.0, node.info)
    is_inner = share_bits(info, IS_INNER)
    empty_block = to_int_bits(splat(tree.width))
    store_bits(stream.start, group, node.start)
    store_bits(stream.info, group, info)
    store_bits(stream.block, group, blend(is_inner, node.start, empty_block))
    store(stream.visits, group, load(stream.visits, group) + blend(skips, 0.0, splat(1)))
    store(stream.box_tests, group, load(stream.box_tests, group) + blend(is_inner, splat(2), 0.0))

    for slot in range(WIDTH * group, WIDTH * group + WIDTH):
        prefetch(tree.boxes, WIDTH * stream.block[unsigned(slot)])
    return share_bits(info, HOLDS_ITEMS), hits_neither & stack_is_empty


@inline
def _intersect_child(
    tree: PackedNodes, stream: RayStream, group: int, place: int, octant: Lanes
) -> tuple[_Entries, int]:
    """Test each ray against the first or second box of its block. Returns their stack entries, and the mask of hits."""
    # A row is two runs of four words.
    low_x, low_y, low_z, start = gather(tree.boxes, stream.block, group, 2, 2 * place)
    minus_high_x, minus_high_y, minus_high_z, info = gather(tree.boxes, stream.block, group, 2, 2 * place + 1)

    # Mirror each box for its own ray, by swapping the halves on the axes where the ray is negative.
    flip_x = share_bits(octant, 0b001)
    flip_y = share_bits(octant, 0b010)
    flip_z = share_bits(octant, 0b100)
    near = blend(flip_x, minus_high_x, low_x), blend(flip_y, minus_high_y, low_y), blend(flip_z, minus_high_z, low_z)
    minus_far = (
        blend(flip_x, low_x, minus_high_x),
        blend(flip_y, low_y, minus_high_y),
        blend(flip_z, low_z, minus_high_z),
    )
    hits_box, t_enter = intersect_aabb_group(stream, group, near, minus_far)
    return _Entries(start, info, t_enter), hits_box


@inline
def _select(mask: int, chosen: _Entries, otherwise: _Entries) -> _Entries:
    start = blend(mask, chosen.start, otherwise.start)
    info = blend(mask, chosen.info, otherwise.info)
    t_enter = blend(mask, chosen.t_enter, otherwise.t_enter)
    return _Entries(start, info, t_enter)


@inline
def _leaf_items(stream: RayStream, slot: int) -> tuple[int, int]:
    """The first item of the leaf that a ray is at, and the number of items."""
    return widen(stream.start[slot]), widen(stream.info[slot] >> SIZE_SHIFT)


@inline
def _intersect_leaf(
    tree: PackedNodes, stream: RayStream, leaf_rays: Array, slot: int, any_hit: bool, hits: HitArrays
) -> None:
    """Test one ray against the triangles of the leaf that it is at."""
    ray = leaf_rays[slot]
    axes = axes_ending_in(widen(ray["major_axis"]))
    origin = ray["x"], ray["y"], ray["z"]
    shear = ray["shear_x"], ray["shear_y"], ray["inv_major"]
    index = ray["index"]

    first, count = _leaf_items(stream, slot)
    hit = Hit(widen(hits.triangle[index]), hits.t[index])
    sheared = ShearedRay(axes, origin, shear, ray["t_min"])
    hit, tests = intersect_leaf(tree, first, count, sheared, hit, any_hit)
    hits.triangle[index] = hit.triangle
    hits.t[index] = hit.t
    hits.tests[index] += tests

    stream.minus_t_max[slot] = -hit.t / abs(ray["inv_major"])
    if any_hit and hit.triangle >= 0:
        _restart(stream, slot, tree.width)  # with the empty block and an empty stack, its next step is its last
