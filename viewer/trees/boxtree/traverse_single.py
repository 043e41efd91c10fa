"""The tuned traversal of a box tree for one ray at a time. Its hits and counts equal those of `reference`.

It is the same algorithm on packed nodes. It serves the rays that the other traversals cannot: incoherent ones in a tree
that is not binary or whose work is counted by node, and all that take more than eight children by distance.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.trees.boxtree.packed_nodes import (
    ROOT_ROW,
    PackedNodes,
    farthest_child,
    item_range,
    mirrored_corners,
    read_links,
)
from viewer.trees.boxtree.slabs import SlabAxis, SlabRay, enters_before, intersect_slabs, make_slab_ray, scaled_t
from viewer.trees.records import Hit, HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import Ray, intersect_leaf, is_valid, ray_of
from viewer.trees.trace.recording import count_work

_STACK_ENTRY = np.dtype([("row", np.uint32), ("t_enter", np.float32)])


def trace_single_rays(tree: PackedNodes, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    _trace(tree, np.empty(tree.stack_capacity, _STACK_ENTRY), rays, hits, work)


@kernel
def _trace(tree: PackedNodes, stack: Array, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    for index in range(len(hits.t)):
        ray = ray_of(rays, index)
        hit = Hit(widen(hits.triangle[index]), hits.t[index])
        if is_valid(ray) and not (rays.any_hit and hit.triangle >= 0):
            hit, visits, boxes, tests = _traverse(tree, ray, hit, rays.any_hit, stack, work)
            hits.triangle[index] = hit.triangle
            hits.t[index] = hit.t
            hits.nodes[index] += visits
            hits.boxes[index] += boxes
            hits.tests[index] += tests


@inline
def _traverse(
    tree: PackedNodes, ray: Ray, hit: Hit, any_hit: bool, stack: Array, work: NodeWork | None
) -> tuple[Hit, int, int, int]:
    """Returns the nearest hit, and the numbers of nodes visited, boxes tested and triangles tested."""
    slab_ray = _mirrored(make_slab_ray(ray))
    t_max = scaled_t(slab_ray, hit.t)
    stack_size = _push_if_hit(tree, ROOT_ROW, slab_ray, t_max, stack, 0)
    visits = 0
    boxes = 1
    tests = 0

    while stack_size:
        stack_size -= 1
        entry = stack[unsigned(stack_size)]
        if not enters_before(entry["t_enter"], t_max):
            continue
        row = widen(entry["row"])
        links = read_links(tree, row)
        visits += 1
        count_work(work, tree.nodes[unsigned(row)], 1, 0)

        if links.is_inner:
            boxes += links.size
            first_pushed = stack_size
            farthest = farthest_child(tree, links, slab_ray.octant)
            for rank in range(tree.width):
                child = farthest ^ rank
                if links.size == tree.width or tree.nodes[unsigned(child)] >= 0:  # it is not padding
                    stack_size = _push_if_hit(tree, child, slab_ray, t_max, stack, stack_size)
            if tree.by_distance:
                _sort_far_to_near(stack, first_pushed, stack_size)

        if links.holds_items:
            first, count = item_range(tree, row)
            hit, leaf_tests = intersect_leaf(tree, first, count, ray.sheared, hit, any_hit)
            tests += leaf_tests
            count_work(work, tree.nodes[unsigned(row)], 0, leaf_tests)
            if any_hit and hit.triangle >= 0:
                break
            t_max = scaled_t(slab_ray, hit.t)
    return hit, visits, boxes, tests


@inline
def _push_if_hit(tree: PackedNodes, row: int, ray: SlabRay, t_max: float, stack: Array, stack_size: int) -> int:
    """Test a box, and push it if the ray meets it. Returns the new size of the stack."""
    near, minus_far = mirrored_corners(tree, row, ray.octant)
    far = -minus_far[0], -minus_far[1], -minus_far[2]
    t_enter, t_exit = intersect_slabs(ray, near, far, t_max)
    # The entry is always written, and kept only for a hit. A branch here would often be mispredicted.
    entry = stack[unsigned(stack_size)]
    entry["row"] = row
    entry["t_enter"] = t_enter
    return stack_size + enters_before(t_enter, t_exit)


@inline
def _sort_far_to_near(stack: Array, start: int, end: int) -> None:
    """An insertion sort of the top entries, of which there are seldom more than three. Ties keep their order."""
    for unsorted in range(start + 1, end):
        row = stack[unsigned(unsorted)]["row"]
        t_enter = stack[unsigned(unsorted)]["t_enter"]
        place = unsorted
        while place > start and stack[unsigned(place - 1)]["t_enter"] < t_enter:
            stack[unsigned(place)] = stack[unsigned(place - 1)]
            place -= 1
        stack[unsigned(place)]["row"] = row
        stack[unsigned(place)]["t_enter"] = t_enter


@inline
def _mirrored(ray: SlabRay) -> SlabRay:
    """The ray in the mirrored space of `packed_nodes.mirrored_corners`."""
    x, y, z = ray.axes
    return SlabRay((_mirrored_axis(x), _mirrored_axis(y), _mirrored_axis(z)), ray.octant, ray.t_scale, ray.t_min)


@inline
def _mirrored_axis(axis: SlabAxis) -> SlabAxis:
    sign = np.copysign(np.float32(1), axis.inv_slope)
    return SlabAxis(sign * axis.near_origin, sign * axis.far_origin, abs(axis.inv_slope))
