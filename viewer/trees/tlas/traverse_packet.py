"""The tuned traversal of a two-level tree for coherent rays. Its hits and counts equal those of `traverse`.

Both levels use the box tree's packet traversal. Where rays enter an instance, they are transformed into a second
packet, which goes through the instance's bottom tree.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.simd import blend, less_equal, lowest_bit, store
from viewer.trees.boxtree.packed_nodes import ROOT_ROW, PackedNodes, item_range
from viewer.trees.boxtree.packet_slabs import SLAB_PACKET, octant_of, prepare_slabs, update_t_max
from viewer.trees.boxtree.traverse_packet import (
    Scratch,
    in_octant,
    new_scratch,
    next_holder,
    start_stack,
    traverse_packet,
)
from viewer.trees.records import NO_TRIANGLE, HitArrays
from viewer.trees.tlas.traverse import TwoLevelArrays, placed_number
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.packet_tiles import load_packet, store_packet, tile_at, tile_count
from viewer.trees.trace.ray_packet import Packet, aligned_record, count_one, load_all, prepare_rays


class PackedLevels(NamedTuple):
    top: PackedNodes
    forest: PackedNodes
    root_rows: Array  # for each instance, the row of its root in `forest`


class _Level(NamedTuple):
    """The nodes of one level, and the rays on their way through them."""

    nodes: PackedNodes
    packet: Packet
    scratch: Scratch


def pack_levels(top: PackedNodes, forest: PackedNodes, roots: Array) -> PackedLevels:
    rows = np.flatnonzero(forest.nodes >= 0)
    row_of_node = np.zeros(len(forest.first), np.int64)
    row_of_node[forest.nodes[rows]] = rows
    return PackedLevels(top, forest, row_of_node[roots])


def trace_two_level_packets(tree: TwoLevelArrays, packed: PackedLevels, rays: Rays, hits: HitArrays) -> None:
    top = _Level(packed.top, aligned_record(SLAB_PACKET), new_scratch(packed.top))
    bottom = _Level(packed.forest, aligned_record(SLAB_PACKET), new_scratch(packed.forest))
    _trace(tree, packed.root_rows, top, bottom, rays, hits)


@kernel
def _trace(tree: TwoLevelArrays, root_rows: Array, top: _Level, bottom: _Level, rays: Rays, hits: HitArrays) -> None:
    packet = top.packet
    for number in range(tile_count(rays, hits)):
        tile = tile_at(rays, hits, number)
        remaining = load_packet(packet, rays, hits, tile)
        prepare_slabs(packet)
        count_one(packet.box_tests, remaining)  # the root's

        # Rays can travel together if they share an octant, which orders the children.
        while remaining:
            octant = octant_of(packet, lowest_bit(remaining))
            alike = remaining & in_octant(packet, octant)
            _traverse_top(tree, root_rows, top, bottom, alike, octant, rays.any_hit)
            remaining ^= alike

        store_packet(packet, hits, tile)


@inline
def _traverse_top(
    tree: TwoLevelArrays, root_rows: Array, top: _Level, bottom: _Level, active: int, octant: int, any_hit: bool
) -> None:
    stack_size = start_stack(top.scratch, ROOT_ROW, active)
    while stack_size:
        row, inside, stack_size = next_holder(top.nodes, top.packet, active, octant, top.scratch, stack_size, None)
        if not inside:
            break
        first, count = item_range(top.nodes, row)
        for item in range(first, first + count):
            instance = widen(top.nodes.items[item])
            entering = inside & active
            count_one(top.packet.visits, entering)
            _into_object_space(tree, instance, top.packet, bottom.packet)
            entering &= prepare_rays(bottom.packet, any_hit)
            root = root_rows[instance]
            found = traverse_packet(bottom.nodes, root, bottom.packet, entering, any_hit, bottom.scratch, None)
            _take_results(tree, instance, bottom.packet, found, top.packet)
            if any_hit:
                active ^= found


@inline
def _into_object_space(tree: TwoLevelArrays, instance: int, world: Packet, local: Packet) -> None:
    """Transform every ray as `traverse` does, to the last bit, and hand over its nearest hit."""
    x = load_all(world.origin, 0) - tree.translations[instance, 0]
    y = load_all(world.origin, 1) - tree.translations[instance, 1]
    z = load_all(world.origin, 2) - tree.translations[instance, 2]
    dx = load_all(world.direction, 0)
    dy = load_all(world.direction, 1)
    dz = load_all(world.direction, 2)
    inverse = tree.inverse_axes[instance]
    for axis in range(3):
        weight_x = inverse[0, axis]
        weight_y = inverse[1, axis]
        weight_z = inverse[2, axis]
        store(local.origin, axis, x * weight_x + y * weight_y + z * weight_z - tree.stored_origin[axis])
        store(local.direction, axis, dx * weight_x + dy * weight_y + dz * weight_z)
    store(local.t_min, 0, load_all(world.t_min, 0))
    store(local.t, 0, load_all(world.t, 0))

    # The bottom tree numbers its triangles as they are stored, so the hit's own number means nothing there. But it
    # matters only in a tie, which the triangles of this instance all win against a later instance, or else all lose.
    triangle = load_all(world.triangle, 0)
    is_later = less_equal(tree.first_triangles[instance + 1], triangle)
    store(local.triangle, 0, blend(is_later, triangle + np.inf, NO_TRIANGLE))


@inline
def _take_results(tree: TwoLevelArrays, instance: int, local: Packet, found: int, world: Packet) -> None:
    """Add the counts from inside an instance to the rays in world space, and give the rays of a mask their new hits."""
    store(world.visits, 0, load_all(world.visits, 0) + load_all(local.visits, 0))
    store(world.box_tests, 0, load_all(world.box_tests, 0) + load_all(local.box_tests, 0))
    store(world.tests, 0, load_all(world.tests, 0) + load_all(local.tests, 0))
    store(world.t, 0, load_all(local.t, 0))
    update_t_max(world, found)
    while found:
        slot = unsigned(lowest_bit(found))
        world.triangle[slot] = placed_number(tree, instance, widen(local.triangle[slot]))
        found &= found - 1  # this clears the lowest bit
