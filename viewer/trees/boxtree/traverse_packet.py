"""The tuned traversal of a box tree for coherent rays, such as a camera's. A packet of 64 shares one stack.

After Wald, Slusallek, Benthin and Wagner, "Interactive Rendering with Coherent Ray Tracing" (2001). Each stack entry
has a mask of the rays that met the node's parent, so every ray has just the hits and counts of `reference`.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import (
    WIDTH,
    aligned_rows,
    bit_count,
    blend,
    less_equal,
    less_than,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
    to_float64,
)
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
    take_group,
)
from viewer.trees.records import Hits, NodeWork
from viewer.trees.trace.dispatch import TILE_SIDE, Rays
from viewer.trees.trace.intersect import ShearedRay, axes_ending_in, edge_functions, hit_distance
from viewer.trees.trace.ray_packet import (
    ALL_LANES,
    GROUPS,
    NO_RAY,
    SLOTS,
    Packet,
    intersect_aabb_group,
    load_packet,
    major_axis_of,
    new_packet,
    octant_of,
    update_t_max,
)
from viewer.trees.trace.recording import count_work

_STACK_ENTRY = np.dtype([("row", np.int64), ("mask", np.int64)])

#: Row m has 1.0 in the lanes of the mask m, and 0.0 in the others. Adding it counts something for just those rays.
_MASK_AS_ONES = aligned_rows(ALL_LANES + 1, np.float32)
_MASK_AS_ONES[:] = np.arange(ALL_LANES + 1)[:, None] >> np.arange(WIDTH) & 1


def trace_packets(tree: PackedNodes, rays: Rays, hits: Hits, work: NodeWork | None) -> None:
    pushes_a_child = tree.width if tree.by_distance else 1
    stack = np.empty(pushes_a_child * tree.stack_capacity, _STACK_ENTRY)
    _trace(tree, new_packet(), new_met_children(), stack, rays, hits, work)


@kernel
def _trace(
    tree: PackedNodes, packet: Packet, met: MetChildren, stack: Array, rays: Rays, hits: Hits, work: NodeWork | None
) -> None:
    ray_count = len(hits.t)
    for first_ray in range(0, ray_count, TILE_SIDE * rays.row_length):
        for left in range(0, rays.row_length, TILE_SIDE):
            _select_tile(packet, first_ray, left, rays.row_length, ray_count)
            remaining = load_packet(packet, rays, hits)

            # Rays can travel together if they share an octant, which orders the children, and a major axis, which
            # orders the coordinates in the triangle test. In most tiles they all do, and this loop runs once.
            while remaining:
                leader = lowest_bit(remaining)
                octant = octant_of(packet, leader)
                major_axis = major_axis_of(packet, leader)
                alike = remaining & packet.major_mask[major_axis]
                for axis in range(3):
                    negative = packet.negative_mask[axis]
                    alike &= negative if octant >> axis & 1 else ~negative
                _traverse(tree, packet, alike, octant, major_axis, rays.any_hit, met, stack, work)
                remaining ^= alike

            _store_hits(packet, hits)


@inline
def _select_tile(packet: Packet, first_ray: int, left: int, row_length: int, ray_count: int) -> None:
    """Give the slots the rays of a tile. A group is four pixels wide and two high, to keep its rays close together."""
    for slot in range(SLOTS):
        # The bits of a slot, highest first, are y2 y1 x2 y0 x1 x0.
        x = left + (slot >> 1 & 0b100 | slot & 0b011)
        y = slot >> 3 & 0b110 | slot >> 2 & 0b001
        index = first_ray + y * row_length + x
        is_in_picture = (x < row_length) & (index < ray_count)
        packet.ray_index[slot] = index if is_in_picture else NO_RAY


@inline
def _store_hits(packet: Packet, hits: Hits) -> None:
    for slot in range(SLOTS):
        if packet.ray_index[slot] != NO_RAY:
            index = unsigned(packet.ray_index[slot])
            hits.triangle[index] = np.int32(packet.triangle[slot])
            hits.t[index] = packet.t[slot]
            hits.nodes[index] += np.int32(packet.visits[slot])
            hits.boxes[index] += np.int32(packet.box_tests[slot])
            hits.tests[index] += np.int32(packet.tests[slot])


@inline
def _traverse(
    tree: PackedNodes,
    packet: Packet,
    active: int,
    octant: int,
    major_axis: int,
    any_hit: bool,
    met: MetChildren,
    stack: Array,
    work: NodeWork | None,
) -> None:
    """Trace the rays of the mask `active`.

    The reference tests a box before it pushes it, and checks after popping it that no nearer hit has been found. One
    test after popping does both. A box test is still counted with the visit to the parent, so that the counts agree.
    """
    stack[0]["row"] = ROOT_ROW
    stack[0]["mask"] = active
    stack_size = 1
    _count_root_test(packet, active)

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
                stack_size = push_by_distance(tree, links, packet, inside, octant, met, stack, stack_size)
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
            finished = _intersect_items(tree, row, packet, inside, major_axis, any_hit, work)
            active ^= finished


@inline
def _visit(tree: PackedNodes, row: int, child_count: int, packet: Packet, mask: int, octant: int) -> int:
    """The rays of a mask that meet a node's box before their hits. Each counts the visit and the children's tests."""
    near, minus_far = mirrored_corners(tree, row, octant)
    inside = 0
    while mask:
        group, lanes, mask = take_group(mask)
        hits_box, _ = intersect_aabb_group(packet, group, near, minus_far)
        inside |= (lanes & hits_box) << WIDTH * group
        visits = load(_MASK_AS_ONES, lanes & hits_box)
        store(packet.visits, group, load(packet.visits, group) + visits)
        store(packet.box_tests, group, load(packet.box_tests, group) + visits * child_count)
    return inside


@inline
def _count_root_test(packet: Packet, mask: int) -> None:
    for group in range(GROUPS):
        lanes = mask >> WIDTH * group & ALL_LANES
        store(packet.box_tests, group, load(packet.box_tests, group) + load(_MASK_AS_ONES, lanes))


@inline
def _intersect_items(
    tree: PackedNodes, row: int, packet: Packet, mask: int, major_axis: int, any_hit: bool, work: NodeWork | None
) -> int:
    """`intersect.intersect_leaf` for the rays of a mask. Returns the mask of those that `any_hit` has finished."""
    first, count = item_range(tree, row)
    axes = axes_ending_in(major_axis)
    x = unsigned(axes[0])
    y = unsigned(axes[1])
    z = unsigned(axes[2])
    finished = 0
    while mask:
        group, lanes, mask = take_group(mask)
        origin = load(packet.origin[x], group), load(packet.origin[y], group), load(packet.origin[z], group)
        shear = load(packet.slope[x], group), load(packet.slope[y], group), load(packet.inv_major, group)
        rays = ShearedRay(axes, origin, shear, load(packet.t_min, group))
        nearest_t = load(packet.t, group)
        nearest_triangle = load(packet.triangle, group)
        tests = load(packet.tests, group) + to_float64(load(_MASK_AS_ONES, lanes)) * count

        for item in range(count):
            triangle = tree.items[unsigned(first + item)]
            count_work(work, tree.nodes[unsigned(row)], 0, bit_count(lanes))

            # This is `intersect.intersect_triangle`, with masks in place of branches.
            edges = edge_functions(rays, tree.triangles, triangle)
            lowest = minimum(minimum(edges.u, edges.v), edges.w)
            highest = maximum(maximum(edges.u, edges.v), edges.w)
            inside = lanes & less_equal(minimum(lowest * -1.0, highest), 0.0)
            if not inside:
                continue
            t = hit_distance(rays, edges)
            wins_tie = less_equal(t, nearest_t) & less_than(triangle, nearest_triangle)
            is_nearer = inside & less_than(rays.t_min, t) & (less_than(t, nearest_t) | wins_tie)
            nearest_t = blend(is_nearer, t, nearest_t)
            nearest_triangle = blend(is_nearer, triangle, nearest_triangle)

            if any_hit:
                # These rays stop here, so take back the tests that were counted for them in advance.
                tests = tests - to_float64(load(_MASK_AS_ONES, is_nearer)) * (count - 1 - item)
                lanes ^= is_nearer
                finished |= is_nearer << WIDTH * group

        store(packet.t, group, nearest_t)
        store(packet.triangle, group, nearest_triangle)
        store(packet.tests, group, tests)
        update_t_max(packet, group)
    return finished
