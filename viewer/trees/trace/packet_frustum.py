"""Frustum culling for a long list of triangles: eight triangles at a time are tested against a whole packet.

The edge functions of `intersect` are computed for the packet's central ray, with a bound on how much those of any other
ray can differ. If one of them is negative for all the rays and another is positive for all, then every ray would test
the triangle and miss it. So it is culled, and counted as tested.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.shuffles import gather_triangles
from viewer.base.simd import WIDTH, Lanes, bit_count, blend, greatest, least, less_than, lowest_bit, magnitude
from viewer.trees.trace.intersect import axes_ending_in
from viewer.trees.trace.packet_triangles import count_tests, intersect_leaf_packet
from viewer.trees.trace.ray_packet import ALL_LANES, Packet, load_all

#: With fewer rays or fewer triangles than these, a frustum costs more than it saves.
MIN_RAYS = 8
MIN_TRIANGLES = 12
#: Well over the rounding errors of an edge function and its bound, as a share of the largest coordinate squared.
_EDGE_ERROR = 1e-13
_LEAST_ERROR = 1e-300


class _Range(NamedTuple):
    middle: float
    radius: float


class _Frustum(NamedTuple):
    """The ranges of the numbers in a packet's `ShearedRay`s, with all their origins at one z."""

    axes: tuple[int, int, int]
    origin_x: _Range
    origin_y: _Range
    origin_z: float
    shear_x: _Range
    shear_y: _Range
    error: float  # of an edge function


class _Vertices(NamedTuple):
    """One vertex of each of eight triangles, in the sheared space of the central ray."""

    x: Lanes
    y: Lanes
    z: Lanes


@inline
def intersect_leaf_culled(
    tree: Any, first: int, count: int, packet: Packet, mask: int, major_axis: int, any_hit: bool
) -> tuple[int, int]:
    """`intersect_leaf_packet`, but quicker for many triangles. They must all lie in `tree.box`."""
    if count < MIN_TRIANGLES or bit_count(mask) < MIN_RAYS:
        return intersect_leaf_packet(tree, first, count, packet, mask, major_axis, any_hit)

    frustum = _frustum_of(packet, mask, major_axis, tree.box)
    end = first + count
    found = 0
    total_tests = 0
    tested = 0  # the number of triangles that were not culled
    for batch_start in range(first, end, WIDTH):
        # The last batch is moved back so that it ends with the list.
        overhang = max(batch_start + WIDTH - end, 0)
        unculled = (ALL_LANES ^ _culled(frustum, tree, batch_start - overhang)) >> overhang
        while unculled:
            item = batch_start + lowest_bit(unculled)
            unculled &= unculled - 1  # this clears the lowest bit
            found_here, tests = intersect_leaf_packet(tree, item, 1, packet, mask, major_axis, any_hit)
            found |= found_here
            total_tests += tests
            if any_hit and found_here:
                # These rays stop here, so they count only the triangles that were culled before this one.
                total_tests += count_tests(packet, found_here, item - first - tested)
                mask ^= found_here
            tested += 1
        if not mask:
            break
    total_tests += count_tests(packet, mask, count - tested)
    return found, total_tests


@inline
def _frustum_of(packet: Packet, mask: int, major_axis: int, box: Array) -> _Frustum:
    x, y, z = axes_ending_in(major_axis)
    shears_x = load_all(packet.slope, x)
    shears_y = load_all(packet.slope, y)
    shear_x = _range_of(shears_x, mask)
    shear_y = _range_of(shears_y, mask)

    # Slide each origin along its ray until it is level with the first ray's, which changes no edge function.
    origin_z = packet.origin[unsigned(z), unsigned(lowest_bit(mask))]
    slides = origin_z - load_all(packet.origin, z)
    origin_x = _range_of(load_all(packet.origin, x) + shears_x * slides, mask)
    origin_y = _range_of(load_all(packet.origin, y) + shears_y * slides, mask)

    # No coordinate of a triangle, measured from any of these origins, is larger than this.
    size = max(abs(box[0, 0]), abs(box[0, 1]), abs(box[0, 2]), abs(box[1, 0]), abs(box[1, 1]), abs(box[1, 2]))
    size += abs(origin_x.middle) + origin_x.radius + abs(origin_y.middle) + origin_y.radius + abs(origin_z)
    size += greatest(blend(mask, magnitude(slides), 0.0))
    error = _EDGE_ERROR * size * size + _LEAST_ERROR
    return _Frustum((x, y, z), origin_x, origin_y, origin_z, shear_x, shear_y, error)


@inline
def _range_of(values: Lanes, mask: int) -> _Range:
    low = least(blend(mask, values, np.inf))
    high = greatest(blend(mask, values, -np.inf))
    return _Range((low + high) / 2, (high - low) / 2)


@inline
def _culled(frustum: _Frustum, tree: Any, first: int) -> int:
    """The mask of the triangles that every ray misses, among the eight that `tree.items` lists from `first`."""
    ax, ay, az, bx, by, bz, cx, cy, cz = gather_triangles(tree.triangles, tree.items, first)
    a = _sheared(frustum, (ax, ay, az))
    b = _sheared(frustum, (bx, by, bz))
    c = _sheared(frustum, (cx, cy, cz))
    u_is_negative, u_is_positive = _certain_signs(frustum, b, c)
    v_is_negative, v_is_positive = _certain_signs(frustum, c, a)
    w_is_negative, w_is_positive = _certain_signs(frustum, a, b)
    return (u_is_negative | v_is_negative | w_is_negative) & (u_is_positive | v_is_positive | w_is_positive)


@inline
def _sheared(frustum: _Frustum, vertices: tuple[Lanes, Lanes, Lanes]) -> _Vertices:
    x = vertices[frustum.axes[0]] - frustum.origin_x.middle
    y = vertices[frustum.axes[1]] - frustum.origin_y.middle
    z = vertices[frustum.axes[2]] - frustum.origin_z
    return _Vertices(x - z * frustum.shear_x.middle, y - z * frustum.shear_y.middle, z)


@inline
def _certain_signs(frustum: _Frustum, p: _Vertices, q: _Vertices) -> tuple[int, int]:
    """The masks of the edges from p to q whose function is negative for every ray, and positive for every ray."""
    central = q.x * p.y - q.y * p.x

    # The function is linear in each of a ray's four numbers. The last term is for a change of origin and shear at once.
    by_origin = magnitude(p.y - q.y) * frustum.origin_x.radius + magnitude(p.x - q.x) * frustum.origin_y.radius
    by_shear_x = magnitude(q.z * p.y - p.z * q.y) * frustum.shear_x.radius
    by_shear_y = magnitude(q.z * p.x - p.z * q.x) * frustum.shear_y.radius
    twist = frustum.origin_x.radius * frustum.shear_y.radius + frustum.origin_y.radius * frustum.shear_x.radius
    bound = by_origin + by_shear_x + by_shear_y + magnitude(p.z - q.z) * twist + frustum.error
    return less_than(central, -bound), less_than(bound, central)
