"""The tuned traversal of a tree of planes for coherent rays, such as a camera's. A packet of 64 shares one stack.

After Wald, Slusallek, Benthin and Wagner, "Interactive Rendering with Coherent Ray Tracing" (2001). A node has a mask
of the rays that enter it, and each of them has its own interval there, so every ray has just the hits and counts of
`reference`.

The intervals are kept in a table with a column for each slot. A plane at depth d writes two rows of it: when each ray
leaves the near side, and when it enters the far side. The other two ends are those of the node itself. So a child names
one new row and one of its parent's, and nothing is copied. The search is depth first, so the two rows stay as they are
until both children are done.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.simd import (
    WIDTH,
    Lanes,
    aligned_rows,
    bit_count,
    blend,
    less_equal,
    less_than,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    prefetch,
    store,
)
from viewer.trees.geometry.polygons import Plane, dot, plane_at, signed_distance
from viewer.trees.planetree.reference import PlaneArrays, is_inner
from viewer.trees.records import ROOT, HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import ROUNDING
from viewer.trees.trace.packet_frustum import intersect_leaf_culled
from viewer.trees.trace.packet_tiles import load_packet, store_packet, tile_at, tile_count
from viewer.trees.trace.ray_packet import (
    GROUPS,
    SLOTS,
    Packet,
    aligned_record,
    count_one,
    intersect_aabb_packet,
    load_all,
    major_axis_of,
    ones_in,
    packet_type,
    take_group,
)
from viewer.trees.trace.recording import count_work

_PACKET = packet_type(("inv_direction", np.float64, (3, SLOTS)), ("slack", np.float64, (SLOTS,)))
#: A `_Visit` that waits. The rays of `crossing` come to it through the plane of `parent`, and the rest start beyond.
_STACK_ENTRY = np.dtype(
    [(name, np.int32) for name in ("node", "enter_row", "exit_row", "parent")]
    + [("mask", np.int64), ("crossing", np.int64)]
)

_Vectors = tuple[Lanes, Lanes, Lanes]
# The same code serves for a vector in each lane.
_signed_distances = cast(Callable[[Plane, _Vectors], Lanes], signed_distance)
_dots = cast(Callable[[Plane, _Vectors], Lanes], dot)


class _Visit(NamedTuple):
    """A node, the rays that enter it, and the rows of the table that hold their `t_enter` and `t_exit`."""

    node: int
    mask: int
    enter_row: int
    exit_row: int


class _Sides(NamedTuple):
    """Masks of the rays, by how they pass a plane."""

    front_is_near: int
    near_only: int
    far_only: int


def trace_plane_packets(tree: PlaneArrays, levels: int, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    intervals = aligned_rows(2 * levels * GROUPS, np.float64)
    stack = np.empty(3 * levels + 1, _STACK_ENTRY)  # `_descend` leaves up to three entries a level
    _trace(tree, aligned_record(_PACKET), intervals, stack, rays, hits, work)


@kernel
def _trace(
    tree: PlaneArrays,
    packet: Packet,
    intervals: Array,
    stack: Array,
    rays: Rays,
    hits: HitArrays,
    work: NodeWork | None,
) -> None:
    for number in range(tile_count(rays, hits)):
        tile = tile_at(rays, hits, number)
        active = load_packet(packet, rays, hits, tile)
        remaining = _enter_scene(tree, packet, active, intervals)

        # Rays can travel together if they share a major axis, which orders the coordinates in the triangle test.
        while remaining:
            major_axis = major_axis_of(packet, lowest_bit(remaining))
            alike = remaining & packet.major_mask[major_axis]
            _traverse(tree, packet, alike, major_axis, rays.any_hit, intervals, stack, work)
            remaining ^= alike

        store_packet(packet, hits, tile)


@inline
def _enter_scene(tree: PlaneArrays, packet: Packet, mask: int, intervals: Array) -> int:
    """Put the root's intervals in the first two rows. Returns the mask of the rays that meet the scene's box."""
    t_enter, t_exit = intersect_aabb_packet(packet, tree.box, packet.inv_direction)
    store(intervals, 0, t_enter)
    store(intervals, 1, t_exit)
    misses = mask & less_than(t_exit, t_enter)
    count_one(packet.box_tests, misses)

    # This is `reference.slack_for`.
    x = load_all(packet.origin, 0)
    y = load_all(packet.origin, 1)
    z = load_all(packet.origin, 2)
    store(packet.slack, 0, (magnitude(x) + magnitude(y) + magnitude(z)) * ROUNDING + tree.slack)
    return mask ^ misses


@inline
def _traverse(
    tree: PlaneArrays,
    packet: Packet,
    active: int,
    major_axis: int,
    any_hit: bool,
    intervals: Array,
    stack: Array,
    work: NodeWork | None,
) -> None:
    """Trace the rays of the mask `active`."""
    stack_size = _push(stack, 0, _Visit(ROOT, active, 0, 1), ROOT, 0)
    while stack_size:
        stack_size -= 1
        entry = stack[unsigned(stack_size)]
        enter_row = widen(entry["enter_row"])

        # A ray that has to cross a plane to get here stops if its hit comes first, or else tests the polygons in it.
        behind_hit = entry["crossing"] & less_than(load_all(packet.t, 0), load_all(intervals, enter_row))
        mask = entry["mask"] & active & ~behind_hit
        if not mask:
            continue
        crossing = mask & entry["crossing"]
        active ^= _intersect_node(tree, widen(entry["parent"]), packet, crossing, major_axis, any_hit, work)
        here = _Visit(widen(entry["node"]), mask & active, enter_row, widen(entry["exit_row"]))
        if not here.mask:
            continue

        while is_inner(tree, here.node):
            count_work(work, here.node, bit_count(here.mask), 0)
            here, stack_size = _descend(tree, packet, here, intervals, stack, stack_size)

        count_one(packet.visits, here.mask)
        count_work(work, here.node, bit_count(here.mask), 0)
        active ^= _intersect_node(tree, here.node, packet, here.mask, major_axis, any_hit, work)


@inline
def _descend(
    tree: PlaneArrays, packet: Packet, here: _Visit, intervals: Array, stack: Array, stack_size: int
) -> tuple[_Visit, int]:
    """Take the rays through an inner node. Returns the child to visit next, and the new size of the stack."""
    inner = tree.nodes[unsigned(here.node)]
    back = widen(inner["child"])
    _prefetch_children(tree, back)
    far_enter_row = (max(here.enter_row, here.exit_row) | 1) + 1
    near_exit_row = far_enter_row + 1
    sides = _cross_plane(plane_at(tree.planes, inner["split"]), packet, here, intervals, far_enter_row)

    # The rays nearly always agree on which side is near. If not, those that come from each side go their own way.
    remaining = here.mask
    while True:
        front_is_near = sides.front_is_near >> lowest_bit(remaining) & 1
        alike = remaining & (sides.front_is_near if front_is_near else ~sides.front_is_near)
        remaining ^= alike
        near = _Visit(back + front_is_near, alike & ~sides.far_only, here.enter_row, near_exit_row)
        far = _Visit(back + 1 - front_is_near, alike & ~sides.near_only, far_enter_row, here.exit_row)
        if near.mask:
            stack_size = _push(stack, stack_size, far, here.node, near.mask & far.mask)
        nearest = near if near.mask else far
        if not remaining:
            return nearest, stack_size
        stack_size = _push(stack, stack_size, nearest, here.node, 0)


@inline
def _cross_plane(plane: Plane, packet: Packet, here: _Visit, intervals: Array, row: int) -> _Sides:
    """`reference.cross_plane` for the rays of a visit, which it counts. It writes two rows, from `row`."""
    front_is_near = 0
    near_only = 0
    far_only = 0
    mask = here.mask
    while mask:
        group, lanes, mask = take_group(mask)
        slack = load(packet.slack, group)
        distance = _signed_distances(plane, _load_vectors(packet.origin, group))
        speed = _dots(plane, _load_vectors(packet.direction, group))

        inv_speed = 1.0 / speed
        t_plane = -distance * inv_speed
        t_slack = slack * magnitude(inv_speed)
        t_enter_far = t_plane - t_slack
        t_exit_near = t_plane + t_slack
        from_front = less_than(speed, 0.0)
        is_parallel = lanes & less_equal(magnitude(speed), 0.0)
        if is_parallel:
            is_in_plane = is_parallel & less_equal(magnitude(distance), slack)
            t_enter_far = blend(is_in_plane, -np.inf, blend(is_parallel, np.inf, t_enter_far))
            t_exit_near = blend(is_parallel, np.inf, t_exit_near)
            from_front |= is_parallel & less_than(0.0, distance)

        t_enter = load(intervals, GROUPS * here.enter_row + group)
        t_exit = load(intervals, GROUPS * here.exit_row + group)
        store(intervals, GROUPS * row + group, maximum(t_enter_far, t_enter))
        store(intervals, GROUPS * (row + 1) + group, minimum(t_exit_near, t_exit))
        store(packet.visits, group, load(packet.visits, group) + ones_in(lanes))
        front_is_near |= from_front << WIDTH * group
        near_only |= less_than(t_exit, t_enter_far) << WIDTH * group
        far_only |= less_than(t_exit_near, t_enter) << WIDTH * group
    return _Sides(front_is_near, near_only, far_only & ~near_only)


@inline
def _load_vectors(field: Array, group: int) -> _Vectors:
    return load(field[0], group), load(field[1], group), load(field[2], group)


@inline
def _intersect_node(
    tree: PlaneArrays, node: int, packet: Packet, mask: int, major_axis: int, any_hit: bool, work: NodeWork | None
) -> int:
    """Test the triangles that a node holds. Returns the mask of the rays that `any_hit` has finished."""
    first = widen(tree.nodes[unsigned(node)]["first"])
    count = widen(tree.nodes[unsigned(node)]["count"])
    if count == 0:
        return 0
    found, tests = intersect_leaf_culled(tree, first, count, packet, mask, major_axis, any_hit)
    count_work(work, node, 0, tests)
    return found if any_hit else 0


@inline
def _push(stack: Array, stack_size: int, visit: _Visit, parent: int, crossing: int) -> int:
    """Returns the new size of the stack. The entry is kept only if it has rays, which takes no branch."""
    entry = stack[unsigned(stack_size)]
    entry["node"] = visit.node
    entry["mask"] = visit.mask
    entry["enter_row"] = visit.enter_row
    entry["exit_row"] = visit.exit_row
    entry["parent"] = parent
    entry["crossing"] = crossing
    return stack_size + (visit.mask != 0)


@inline
def _prefetch_children(tree: PlaneArrays, back: int) -> None:
    for side in range(2):
        child = tree.nodes[unsigned(back + side)]
        prefetch(tree.planes, child["split"])
        prefetch(tree.nodes, child["child"])
        prefetch(tree.items, child["first"])
