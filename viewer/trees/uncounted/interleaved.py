"""The nearest hits of rays that have nothing in common. Each ray is tested against a whole node or leaf at once.

On its own, such a ray spends most of its time on cache misses and mispredicted branches. So 64 rays are in flight, each
in a *slot* with its own stack. In a round, every ray takes one step, and then asks for the memory that its next step
needs. The rays at nodes go in one loop and those at leaves in another, so a step has no branch to mispredict. A *mask*
has a bit for each slot.
"""

from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.base.corner_lanes import greatest_of, least_of
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.shuffles import push_sorted
from viewer.base.simd import (
    WIDTH,
    bit_count,
    less_equal,
    less_than,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
)
from viewer.trees.boxtree.slabs import SLAB_MARGIN, enters_before, make_slab_ray, scaled_t
from viewer.trees.records import NO_TRIANGLE, Hit
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import Ray, ShearedRay, intersect_triangle, is_valid, ray_of
from viewer.trees.uncounted.layout import (
    HIGH_ROW,
    LEAF_LINES,
    LINK_ROW,
    NODE_LINES,
    ROOT_LINK,
    WideTree,
    child_link,
    first_row,
    prefetch_lines,
    prefetch_triangle,
    triangle_count,
    triangle_number,
)
from viewer.trees.uncounted.sheared_leaf import UNDERFLOW, Shear, shear_leaf

SLOTS = 64

_STACK_ENTRY = np.dtype([("link", np.uint32), ("t_enter", np.float32)])
_RAY_STATE = np.dtype(
    [
        ("t_enter", np.float32, (WIDTH,)),  # of each child of the node that the ray is at
        # For boxes, as in `slabs.SlabRay`.
        ("near_origin", np.float32, (3,)),
        ("far_origin", np.float32, (3,)),
        ("inv_slope", np.float32, (3,)),
        ("near_row", np.uint8, (3,)),  # the rows of a node that hold the faces by which the ray enters and leaves
        ("far_row", np.uint8, (3,)),
        ("scaled_t_min", np.float32),
        ("scaled_t_max", np.float32),
        # For leaves, as in `Shear`.
        ("axes", np.uint8, (3,)),
        ("rounded_origin", np.float32, (3,)),
        ("z_sign", np.float32),
        ("slope_x", np.float32),
        ("slope_y", np.float32),
        ("origin_size", np.float32),
        # For the exact test, as in `ShearedRay`.
        ("origin", np.float64, (3,)),
        ("shear", np.float64, (3,)),
        ("t_min", np.float64),
        # How far the search has come.
        ("index", np.uint32),  # in the batch
        ("link", np.uint32),  # of the node or the leaf that the ray is at
        ("candidates", np.uint32),  # the lanes of the children that it meets, or of the triangles that it may hit
        ("stack_start", np.uint32),
        ("stack_top", np.uint32),
        ("triangle", np.int32),  # this and `t` are the nearest hit so far
        ("t", np.float64),
    ],
    align=True,
)
#: A NumPy record of the type above.
RayState = Any


def trace_interleaved(tree: WideTree, rays: Rays, triangle: Array, t: Array) -> None:
    """Search each ray up to its `t`, and write its hit. A ray that misses keeps its `t`."""
    stacks = np.empty(SLOTS * tree.stack_capacity, _STACK_ENTRY)
    _trace(tree, np.empty(SLOTS, _RAY_STATE), stacks, rays, triangle, t)


@kernel
def _trace(tree: WideTree, states: Array, stacks: Array, rays: Rays, triangle: Array, t: Array) -> None:
    next_ray = 0
    active = 0
    at_node = 0
    at_leaf = 0
    at_triangle = 0
    while active or next_ray < len(t):
        # Fill the free slots from the batch.
        while ~active and next_ray < len(t):
            ray = ray_of(rays, next_ray)
            triangle[next_ray] = NO_TRIANGLE
            if is_valid(ray):
                slot = lowest_bit(~active)
                _start(states[slot], ray, next_ray, t[next_ray], stacks, slot * tree.stack_capacity)
                active |= 1 << slot
                at_node |= 1 << slot
            next_ray += 1

        # Each ray takes the step that is due. `mask &= mask - 1` clears the lowest bit.
        due = at_triangle
        at_triangle = 0
        while due:
            slot = lowest_bit(due)
            _test_candidate(tree, states[slot], stacks)
            at_triangle |= (states[slot]["candidates"] != 0) << slot
            due &= due - 1
        while at_leaf:
            slot = lowest_bit(at_leaf)
            _find_candidates(tree, states[slot])
            at_triangle |= (states[slot]["candidates"] != 0) << slot
            at_leaf &= at_leaf - 1
        at_fork = 0
        while at_node:
            slot = lowest_bit(at_node)
            at_fork |= _meet_children(tree, states[slot], stacks) << slot
            at_node &= at_node - 1
        while at_fork:
            _push_children(tree, states[lowest_bit(at_fork)], stacks)
            at_fork &= at_fork - 1

        due = at_triangle
        while due:
            prefetch_triangle(tree, _first_candidate(tree, states[lowest_bit(due)]))
            due &= due - 1

        # The others move on to the next entry of their stacks.
        moving = active & ~at_triangle
        finished = 0
        due = moving
        while due:
            slot = lowest_bit(due)
            link = _pop(states[slot], stacks)
            prefetch_lines(tree, link, 0, NODE_LINES)
            at_leaf |= (triangle_count(link) != 0) << slot
            finished |= (link == ROOT_LINK) << slot
            due &= due - 1
        at_node = moving ^ at_leaf ^ finished

        due = at_leaf
        while due:
            prefetch_lines(tree, states[lowest_bit(due)]["link"], NODE_LINES, LEAF_LINES)
            due &= due - 1

        active ^= finished
        while finished:
            state = states[lowest_bit(finished)]
            triangle[state["index"]] = state["triangle"]
            t[state["index"]] = state["t"]
            finished &= finished - 1


@inline
def _start(state: RayState, ray: Ray, index: int, t_max: float, stacks: Array, stack_bottom: int) -> None:
    """Put a ray in a slot, at the root."""
    slab_ray = make_slab_ray(ray)
    for axis in range(3):
        slab = slab_ray.axes[axis]
        is_negative = slab_ray.octant >> axis & 1
        state.near_origin[axis] = slab.near_origin
        state.far_origin[axis] = slab.far_origin
        state.inv_slope[axis] = slab.inv_slope
        state.near_row[axis] = axis + HIGH_ROW * is_negative
        state.far_row[axis] = axis + HIGH_ROW * (1 - is_negative)
        state.axes[axis] = ray.sheared.axes[axis]
        state.rounded_origin[axis] = ray.sheared.origin[axis]
        state.origin[axis] = ray.sheared.origin[axis]
        state.shear[axis] = ray.sheared.shear[axis]
    state.scaled_t_min = abs(slab_ray.t_min)  # `push_sorted` must not meet a minus zero
    state.scaled_t_max = scaled_t(slab_ray, t_max)
    state.t_min = ray.sheared.t_min

    shear_x, shear_y, inv_major = ray.sheared.shear
    z_sign = np.copysign(1.0, inv_major)
    state.z_sign = z_sign
    state.slope_x = shear_x * z_sign
    state.slope_y = shear_y * z_sign
    state.origin_size = max(abs(ray.origin[0]), abs(ray.origin[1]), abs(ray.origin[2]))

    state.index = index
    state.link = ROOT_LINK
    state.triangle = NO_TRIANGLE
    state.t = t_max
    # The root is nobody's child, so its link can mark the bottom of the stack.
    stacks[stack_bottom]["link"] = ROOT_LINK
    state.stack_start = stack_bottom + 1
    state.stack_top = stack_bottom + 1


@inline
def _meet_children(tree: WideTree, state: RayState, stacks: Array) -> bool:
    """This is `slabs.intersect_slabs` for the eight children of a ray's node. Returns whether it meets several.

    If it meets just one, that is pushed here, with no need to sort.
    """
    row = first_row(state.link)
    t_enter = splat(state.scaled_t_min)
    t_exit = splat(state.scaled_t_max)
    for axis in range(3):
        t_near = (load(tree.rows, row + state.near_row[axis]) - state.near_origin[axis]) * state.inv_slope[axis]
        t_far = (load(tree.rows, row + state.far_row[axis]) - state.far_origin[axis]) * state.inv_slope[axis]
        t_enter = maximum(t_near, t_enter)
        t_exit = minimum(t_far, t_exit)
    met = less_equal(t_enter, t_exit * SLAB_MARGIN)
    store(state.t_enter, 0, t_enter)
    state.candidates = met

    # The entry is always written, and kept only if it is wanted. It is popped at once, so it needs no distance.
    stacks[state.stack_top]["link"] = child_link(tree, state.link, lowest_bit(met | 1 << WIDTH))
    state.stack_top += bit_count(met) == 1
    return bit_count(met) > 1


@inline
def _push_children(tree: WideTree, state: RayState, stacks: Array) -> None:
    links = load(tree.rows, first_row(state.link) + LINK_ROW)
    push_sorted(stacks, state.stack_top, widen(state.candidates), load(state.t_enter, 0), links)
    state.stack_top += bit_count(widen(state.candidates))


@inline
def _pop(state: RayState, stacks: Array) -> int:
    """Move a ray to its nearest waiting node or leaf, and return the link."""
    state.stack_top -= 1
    state.link = stacks[state.stack_top]["link"]
    return widen(state.link)


@inline
def _find_candidates(tree: WideTree, state: RayState) -> None:
    """Rule out the triangles of a leaf that a ray surely misses. A NaN fails each comparison, and rules out nothing."""
    axes = widen(state.axes[0]), widen(state.axes[1]), widen(state.axes[2])
    origin = state.rounded_origin[0], state.rounded_origin[1], state.rounded_origin[2]
    shear = Shear(axes, origin, state.z_sign, state.slope_x, state.slope_y, state.origin_size)
    a, b, c, low, high, error = shear_leaf(tree, state.link, shear)

    u = c[0] * b[1] - c[1] * b[0]
    v = a[0] * c[1] - a[1] * c[0]
    w = b[0] * a[1] - b[1] * a[0]
    longest_edge = (high[0] - low[0]) + (high[1] - low[1])
    tolerance = multiply_add(longest_edge + error, error, UNDERFLOW)
    lowest = least_of(u, v, w)
    highest = greatest_of(u, v, w)
    is_beside = less_than(tolerance, highest) & less_than(lowest, -tolerance)

    # The hit's depth is interpolated, so it is as uncertain as the edge functions are beside their sum.
    inv_sum = 1.0 / (u + v + w)
    above_lowest = multiply_add(u, a[2] - low[2], multiply_add(v, b[2] - low[2], w * (c[2] - low[2])))
    depth = multiply_add(above_lowest, inv_sum, low[2])
    depth_error = multiply_add(tolerance * 4.0 * (high[2] - low[2]), magnitude(inv_sum), error * 2.0)
    is_before_start = less_than(depth + depth_error, state.scaled_t_min)
    is_behind_hit = less_than(state.scaled_t_max, depth - depth_error)

    occupied = (1 << triangle_count(state.link)) - 1
    state.candidates = occupied & ~(is_beside | is_before_start | is_behind_hit)


@inline
def _first_candidate(tree: WideTree, state: RayState) -> int:
    return triangle_number(tree, state.link, lowest_bit(widen(state.candidates)))


@inline
def _test_candidate(tree: WideTree, state: RayState, stacks: Array) -> None:
    """Give a ray's first candidate the exact test."""
    axes = widen(state.axes[0]), widen(state.axes[1]), widen(state.axes[2])
    origin = state.origin[0], state.origin[1], state.origin[2]
    shear = state.shear[0], state.shear[1], state.shear[2]
    ray = ShearedRay(axes, origin, shear, state.t_min)
    hit = intersect_triangle(ray, tree.triangles, _first_candidate(tree, state), Hit(widen(state.triangle), state.t))
    state.candidates &= state.candidates - 1
    if hit.triangle != state.triangle:
        state.triangle = hit.triangle
        state.t = hit.t
        state.scaled_t_max = hit.t / abs(shear[2])
        _drop_hidden_entries(state, stacks)


@inline
def _drop_hidden_entries(state: RayState, stacks: Array) -> None:
    """Remove what lies behind a new hit from a ray's stack, so that no pop needs to check."""
    t_max = state.scaled_t_max
    kept = state.stack_start
    for place in range(state.stack_start, state.stack_top):
        link = stacks[place]["link"]
        t_enter = stacks[place]["t_enter"]
        stacks[kept]["link"] = link
        stacks[kept]["t_enter"] = t_enter
        kept = unsigned(kept + enters_before(t_enter, t_max))
    state.stack_top = kept
