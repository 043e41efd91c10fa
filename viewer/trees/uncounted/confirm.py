"""Gives the candidates of `traverse_tiles` the exact test, eight rays at a time.

A candidate is the ray's nearest hit if the ray truly hits it, in front of every rival. That settles all the rays but
those that pass very close to an edge, or that meet two surfaces at almost the same depth.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.gather import load_bits, share_bits
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.shuffles import gather_triangles, load_vectors
from viewer.base.simd import (
    WIDTH,
    Lanes,
    blend,
    less_than,
    load,
    lowest_bit,
    store,
    to_float64,
)
from viewer.trees.trace.intersect import (
    ShearedRay,
    Vector,
    edge_functions_of,
    hit_distance,
)
from viewer.trees.trace.packet_triangles import passes_through
from viewer.trees.trace.ray_packet import ALL_LANES, major_masks
from viewer.trees.uncounted.layout import WideTree, prefetch_triangle

#: Triangles are asked for this many rays before they are needed.
LOOK_AHEAD = 4 * WIDTH


@kernel
def confirm_candidates(
    tree: WideTree, origin: Vector, directions: Array, triangle: Array, rival: Array, t: Array
) -> Array:
    """Write the `t` of each ray that can be settled, or infinity for a sure miss. Returns the indices of the others."""
    unsettled = np.empty(len(t), np.int32)
    unsettled_count = 0
    triangle_bits = triangle.view(np.uint32)
    whole_groups = len(t) // WIDTH
    for group in range(whole_groups):
        first = WIDTH * group
        # NO_TRIANGLE and UNSETTLED are both negative, and only the first is odd.
        numbers = load_bits(triangle_bits, group)
        is_negative = share_bits(numbers, 1 << 31)
        misses = is_negative & share_bits(numbers, 1)
        has_candidate = ALL_LANES ^ is_negative

        confirmed = 0
        if has_candidate:
            ahead = min(first + LOOK_AHEAD, len(t) - WIDTH)
            for lane in range(WIDTH):
                prefetch_triangle(tree, widen(triangle[unsigned(ahead + lane)]))
            distances, is_hit = _intersect_candidates(tree, origin, directions, triangle, first)
            is_in_front = less_than(distances * to_float64(load(rival, group)), 1.0)
            confirmed = has_candidate & is_hit & is_in_front
            store(t, group, blend(confirmed, distances, np.inf))
        else:
            store(t, group, np.inf)

        left = ALL_LANES & ~(confirmed | misses)
        while left:
            unsettled[unsettled_count] = first + lowest_bit(left)
            unsettled_count += 1
            left &= left - 1

    for index in range(WIDTH * whole_groups, len(t)):
        unsettled[unsettled_count] = index
        unsettled_count += 1
    return unsettled[:unsettled_count]


@inline
def _intersect_candidates(
    tree: WideTree, origin: Vector, directions: Array, triangle: Array, first: int
) -> tuple[Lanes, int]:
    """`intersect.load_ray` and `intersect_triangle` for eight rays, each with its own triangle.

    Returns t, and the mask of hits.
    """
    components = load_vectors(directions, first)
    x = to_float64(components[0])
    y = to_float64(components[1])
    z = to_float64(components[2])
    x_is_major, y_is_major = major_masks(x, y, z)
    dx, dy, dz = _major_last(x_is_major, y_is_major, x, y, z)
    inv_major = 1.0 / dz
    # The origin is subtracted first, and the axes are chosen for each ray, so the ray itself needs neither.
    ray = ShearedRay((0, 1, 2), (0.0, 0.0, 0.0), (dx * inv_major, dy * inv_major, inv_major), 0.0)

    ax, ay, az, bx, by, bz, cx, cy, cz = gather_triangles(tree.triangles, triangle, first)
    a = _major_last(x_is_major, y_is_major, ax - origin[0], ay - origin[1], az - origin[2])
    b = _major_last(x_is_major, y_is_major, bx - origin[0], by - origin[1], bz - origin[2])
    c = _major_last(x_is_major, y_is_major, cx - origin[0], cy - origin[1], cz - origin[2])
    edges = edge_functions_of(ray, a, b, c)
    t = hit_distance(ray, edges)
    return t, passes_through(edges) & less_than(0.0, t)


@inline
def _major_last(x_is_major: int, y_is_major: int, x: Lanes, y: Lanes, z: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Rotate each lane's coordinates as `intersect.axes_ending_in` does."""
    first = blend(x_is_major, y, blend(y_is_major, z, x))
    second = blend(x_is_major, z, blend(y_is_major, x, y))
    major = blend(x_is_major, x, blend(y_is_major, y, z))
    return first, second, major
