"""The watertight triangle test of `intersect` for the rays of a packet, with the same arithmetic to the last bit."""

from typing import Any

from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, bit_count, blend, less_equal, less_than, load, maximum, minimum, store, to_float64
from viewer.trees.trace.intersect import EdgeFunctions, ShearedRay, axes_ending_in, edge_functions, hit_distance
from viewer.trees.trace.ray_packet import ALL_LANES, GROUPS, Packet, ones_in, take_group


@inline
def intersect_leaf_packet(
    tree: Any, first: int, count: int, packet: Packet, mask: int, major_axis: int, any_hit: bool
) -> tuple[int, int]:
    """`intersect.intersect_leaf` for the rays of a mask, which must share a major axis. It adds to their counts.

    Returns the mask of the rays that found a nearer hit, and the number of tests that the rays made in all.
    """
    axes = axes_ending_in(major_axis)
    x = unsigned(axes[0])
    y = unsigned(axes[1])
    z = unsigned(axes[2])
    found = 0
    total_tests = bit_count(mask) * count
    while mask:
        group, lanes, mask = take_group(mask)
        origin = load(packet.origin[x], group), load(packet.origin[y], group), load(packet.origin[z], group)
        shear = load(packet.slope[x], group), load(packet.slope[y], group), load(packet.inv_major, group)
        rays = ShearedRay(axes, origin, shear, load(packet.t_min, group))
        nearest_t = load(packet.t, group)
        nearest_triangle = load(packet.triangle, group)
        tests = load(packet.tests, group) + to_float64(ones_in(lanes)) * count

        for item in range(count):
            triangle = tree.items[unsigned(first + item)]

            # This is `intersect.intersect_triangle`, with masks in place of branches.
            edges = edge_functions(rays, tree.triangles, triangle)
            inside = lanes & passes_through(edges)
            if not inside:
                continue
            t = hit_distance(rays, edges)
            wins_tie = less_equal(t, nearest_t) & less_than(triangle, nearest_triangle)
            is_nearer = inside & less_than(rays.t_min, t) & (less_than(t, nearest_t) | wins_tie)
            nearest_t = blend(is_nearer, t, nearest_t)
            nearest_triangle = blend(is_nearer, triangle, nearest_triangle)
            found |= is_nearer << WIDTH * group

            if any_hit:
                # These rays stop here, so take back the tests that were counted for them in advance.
                untested = count - 1 - item
                tests = tests - to_float64(ones_in(is_nearer)) * untested
                total_tests -= bit_count(is_nearer) * untested
                lanes ^= is_nearer

        store(packet.t, group, nearest_t)
        store(packet.triangle, group, nearest_triangle)
        store(packet.tests, group, tests)
    return found, total_tests


@inline
def passes_through(edges: EdgeFunctions) -> int:
    """The mask of the lanes whose edge functions do not differ in sign."""
    lowest = minimum(minimum(edges.u, edges.v), edges.w)
    highest = maximum(maximum(edges.u, edges.v), edges.w)
    return less_equal(minimum(-lowest, highest), 0.0)


@inline
def count_tests(packet: Packet, mask: int, count: int) -> int:
    """Count some tests for each ray of a mask, without making them. Returns the number for all those rays."""
    for group in range(GROUPS):
        lanes = mask >> WIDTH * group & ALL_LANES
        store(packet.tests, group, load(packet.tests, group) + to_float64(ones_in(lanes)) * count)
    return bit_count(mask) * count
