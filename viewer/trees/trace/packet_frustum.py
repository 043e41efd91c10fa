"""Frustum culling for a long list of triangles: one test of four *corner rays* shows that a whole packet misses.

After Dmitriev, Havran and Seidel, "Faster Ray Tracing with SIMD Shaft Culling" (2004). If rays share an origin, an edge
function is linear in their shear. If they share a direction, it is linear in their origin. Either way, where it has one
sign for the rays at the four corners of the range, it has that sign for all.

A culled triangle is one that every ray would have tested and missed, so it is counted as tested.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import Lanes, bit_count, blend, greatest, least, less_than, loader, lowest_bit, magnitude
from viewer.trees.trace.intersect import ShearedRay, axes_ending_in, edge_functions
from viewer.trees.trace.packet_triangles import count_tests, intersect_leaf_packet
from viewer.trees.trace.ray_packet import Packet, load_all

#: With fewer rays or fewer triangles than these, a frustum costs more than it saves.
MIN_RAYS = 12
MIN_TRIANGLES = 10
#: More than twice the rounding error of an edge function, as a share of the square of the largest coordinate.
_EDGE_ERROR = 1e-13
_LEAST_ERROR = 1e-300

#: A mask has a bit for each corner ray. These are the rays at the high end of the range in x, and in y.
_HIGH_X = 0b1010
_HIGH_Y = 0b1100
_ALL_CORNERS = 0b1111
_load_corners = loader(4)
_ZEROS = np.zeros(4)


class _Frustum(NamedTuple):
    corner_rays: ShearedRay
    error: float  # an edge function that is further from zero than this has a certain sign
    is_valid: bool  # whether the rays share an origin or a direction


@inline
def intersect_leaf_culled(
    tree: Any, first: int, count: int, packet: Packet, mask: int, major_axis: int, any_hit: bool
) -> tuple[int, int]:
    """`intersect_leaf_packet`, but quicker for many triangles. They must all lie in `tree.box`."""
    if count >= MIN_TRIANGLES and bit_count(mask) >= MIN_RAYS:
        frustum = _frustum_of(packet, mask, major_axis, tree.box)
        if frustum.is_valid:
            return _intersect_unculled(tree, first, count, frustum, packet, mask, major_axis, any_hit)
    return intersect_leaf_packet(tree, first, count, packet, mask, major_axis, any_hit)


@inline
def _intersect_unculled(
    tree: Any, first: int, count: int, frustum: _Frustum, packet: Packet, mask: int, major_axis: int, any_hit: bool
) -> tuple[int, int]:
    found = 0
    total_tests = 0
    item = first
    end = first + count
    while item < end and mask:
        # Pass over the triangles that every ray misses.
        run_start = item
        while item < end and _misses(frustum, tree.triangles, tree.items[unsigned(item)]):
            item += 1
        count_tests(packet, mask, item - run_start)
        total_tests += bit_count(mask) * (item - run_start)

        if item < end:
            found_here, tests = intersect_leaf_packet(tree, item, 1, packet, mask, major_axis, any_hit)
            found |= found_here
            total_tests += tests
            item += 1
            if any_hit:
                mask ^= found_here
    return found, total_tests


@inline
def _frustum_of(packet: Packet, mask: int, major_axis: int, box: Array) -> _Frustum:
    x, y, z = axes_ending_in(major_axis)
    leader = unsigned(lowest_bit(mask))

    # Slide each origin along its ray until it is level with the leader's, so that it has only an x and a y of its own.
    level = packet.origin[z, leader]
    slides = level - load_all(packet.origin, z)
    slopes_x = load_all(packet.slope, x)
    slopes_y = load_all(packet.slope, y)
    origin_x, origin_x_varies = _at_corners(load_all(packet.origin, x) + slopes_x * slides, mask, _HIGH_X)
    origin_y, origin_y_varies = _at_corners(load_all(packet.origin, y) + slopes_y * slides, mask, _HIGH_Y)
    shear_x, shear_x_varies = _at_corners(slopes_x, mask, _HIGH_X)
    shear_y, shear_y_varies = _at_corners(slopes_y, mask, _HIGH_Y)
    is_valid = not ((origin_x_varies or origin_y_varies) and (shear_x_varies or shear_y_varies))

    # No coordinate of a triangle, measured from any of the origins, is larger than this.
    size = 2 * greatest(blend(mask, magnitude(slides), 0.0)) + abs(level)
    size += greatest(magnitude(origin_x) + magnitude(origin_y))
    size += max(abs(box[0, 0]), abs(box[0, 1]), abs(box[0, 2]), abs(box[1, 0]), abs(box[1, 1]), abs(box[1, 2]))
    corner_rays = ShearedRay((x, y, z), (origin_x, origin_y, level), (shear_x, shear_y, 1.0), 0.0)
    return _Frustum(corner_rays, _EDGE_ERROR * size * size + _LEAST_ERROR, is_valid)


@inline
def _at_corners(values: Lanes, mask: int, high_corners: int) -> tuple[Lanes, bool]:
    """The range of some rays' values, with one of its ends for each corner ray, and whether the two ends differ."""
    low = least(blend(mask, values, np.inf))
    high = greatest(blend(mask, values, -np.inf))
    return blend(high_corners, _load_corners(_ZEROS, 0) + high, low), low < high


@inline
def _misses(frustum: _Frustum, triangles: Array, triangle: int) -> bool:
    """Whether one edge function is certain to be negative for every ray, and another positive."""
    u, v, w, _ = edge_functions(frustum.corner_rays, triangles, triangle)
    error = frustum.error
    has_negative = _all_below(u, -error) | _all_below(v, -error) | _all_below(w, -error)
    has_positive = _all_below(error, u) | _all_below(error, v) | _all_below(error, w)
    return has_negative & has_positive


@inline
def _all_below(lower: Lanes | float, upper: Lanes | float) -> bool:
    return less_than(lower, upper) == _ALL_CORNERS
