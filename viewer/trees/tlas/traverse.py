"""The traversal of a two-level tree: ordered depth-first search of the top tree, and of a bottom tree at each instance.

A ray enters an instance by being transformed into its object space. Its direction is not normalised again, so a t means
the same point in both spaces. Entering an instance counts as a visit to the instance's node.

This code defines a ray's counts. The ray inspector runs it, and so does `Tree.intersect` for incoherent rays.
`traverse_packet` is the tuned version for coherent ones, and tests hold its hits and counts equal to these.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, widen
from viewer.trees.boxtree.reference import BoxArrays, intersect_box
from viewer.trees.boxtree.slabs import SlabRay, enters_before, make_slab_ray, scaled_t
from viewer.trees.records import NO_TRIANGLE, ROOT, STEP, Event, Hit, HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import Ray, intersect_triangle, is_valid, load_ray, ray_of
from viewer.trees.trace.recording import RayInterval, StepLog, count_work, record_step

#: A box that the ray meets, and that waits on the stack.
WAITING = np.dtype([("node", np.int32), ("scaled_t_enter", np.float32), ("t_enter", float), ("t_exit", float)])
#: The places in `Scratch.counts`.
VISITS, BOX_TESTS, TRIANGLE_TESTS = range(3)
NO_NODE = -1


class TwoLevelArrays(NamedTuple):
    #: The nodes of both levels. Top nodes are in world space and hold instances, and bottom nodes are in object space.
    nodes: BoxArrays
    stack_capacity: int
    first_instance_node: int
    #: Whether the work inside an instance is counted at the instance's node, and not at the bottom nodes.
    charges_instances: bool

    # These have a row for each instance.
    roots: Array
    translations: Array
    inverse_axes: Array  # NaN for a singular transform, so that no ray enters
    first_triangles: Array  # as `PlacedTriangles.starts`
    first_members: Array

    members: Array  # as in `PlacedTriangles`
    stored_origin: Array  # the point of object space that the bottom nodes are measured from


class Scratch(NamedTuple):
    """Memory that one ray after another uses."""

    stack: Array  # of WAITING
    counts: Array
    origin: Array  # (1, 3), of the ray in object space
    direction: Array


@kernel
def traverse_two_levels(tree: TwoLevelArrays, ray: Ray, hit: Hit, any_hit: bool, log: StepLog) -> Hit:
    """Follow one ray, and record its steps."""
    return _traverse_top(tree, ray, hit, any_hit, _make_scratch(tree), log, None)


@kernel
def trace_two_levels(tree: TwoLevelArrays, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    """Follow a batch of rays, and count their work."""
    scratch = _make_scratch(tree)
    no_log = StepLog(np.empty(0, STEP), np.zeros(1, np.int64))
    for index in range(len(hits.t)):
        ray = ray_of(rays, index)
        if not is_valid(ray):
            continue
        scratch.counts[:] = 0
        hit = Hit(widen(hits.triangle[index]), hits.t[index])
        hit = _traverse_top(tree, ray, hit, rays.any_hit, scratch, no_log, work)
        hits.triangle[index] = hit.triangle
        hits.t[index] = hit.t
        hits.nodes[index] += scratch.counts[VISITS]
        hits.boxes[index] += scratch.counts[BOX_TESTS]
        hits.tests[index] += scratch.counts[TRIANGLE_TESTS]


@kernel
def _make_scratch(tree: TwoLevelArrays) -> Scratch:
    return Scratch(np.empty(tree.stack_capacity, WAITING), np.zeros(3, np.int64), np.empty((1, 3)), np.empty((1, 3)))


@inline
def _traverse_top(
    tree: TwoLevelArrays, ray: Ray, hit: Hit, any_hit: bool, scratch: Scratch, log: StepLog, work: NodeWork | None
) -> Hit:
    nodes = tree.nodes
    slab_ray = make_slab_ray(ray)
    size = _push_root(nodes, ROOT, slab_ray, hit, scratch, 0, log)
    while size > 0 and not (any_hit and hit.triangle >= 0):
        size -= 1
        interval = _pop(scratch, size, slab_ray, hit, log)
        node = interval.node
        if node == NO_NODE:
            continue
        count_work(work, node, 1, 0)
        size = _push_children(nodes, node, slab_ray, hit, scratch, size, log)

        for item in range(nodes.first[node], nodes.first[node] + nodes.item_count[node]):
            instance = widen(nodes.items[item])
            instance_node = tree.first_instance_node + instance
            record_step(log, Event.CELL, RayInterval(instance_node, interval.t_enter, interval.t_exit), hit)
            scratch.counts[VISITS] += 1
            count_work(work, instance_node, 1, 0)

            object_ray = _into_object_space(tree, instance, ray, scratch)
            if is_valid(object_ray):
                hit = _traverse_bottom(tree, instance, object_ray, hit, any_hit, scratch, size, log, work)
            if any_hit and hit.triangle >= 0:
                break
    return hit


@inline
def _traverse_bottom(
    tree: TwoLevelArrays,
    instance: int,
    ray: Ray,
    hit: Hit,
    any_hit: bool,
    scratch: Scratch,
    base: int,
    log: StepLog,
    work: NodeWork | None,
) -> Hit:
    """The top nodes that still wait lie on the stack below `base`."""
    nodes = tree.nodes
    slab_ray = make_slab_ray(ray)
    size = _push_root(nodes, widen(tree.roots[instance]), slab_ray, hit, scratch, base, log)
    while size > base and not (any_hit and hit.triangle >= 0):
        size -= 1
        interval = _pop(scratch, size, slab_ray, hit, log)
        node = interval.node
        if node == NO_NODE:
            continue
        charged = tree.first_instance_node + instance if tree.charges_instances else node
        count_work(work, charged, 1, 0)
        size = _push_children(nodes, node, slab_ray, hit, scratch, size, log)

        for item in range(nodes.first[node], nodes.first[node] + nodes.item_count[node]):
            scratch.counts[TRIANGLE_TESTS] += 1
            count_work(work, charged, 0, 1)
            hit = _test_triangle(tree, instance, widen(nodes.items[item]), ray, interval, hit, log)
            if any_hit and hit.triangle >= 0:
                break
    return hit


@inline
def _into_object_space(tree: TwoLevelArrays, instance: int, ray: Ray, scratch: Scratch) -> Ray:
    for axis in range(3):
        origin = 0.0
        direction = 0.0
        for source in range(3):
            weight = tree.inverse_axes[instance, source, axis]
            origin += (ray.origin[source] - tree.translations[instance, source]) * weight
            direction += ray.direction[source] * weight
        scratch.origin[0, axis] = origin - tree.stored_origin[axis]
        scratch.direction[0, axis] = direction
    return load_ray(scratch.origin, scratch.direction, 0, ray.sheared.t_min)


@inline
def _push_root(nodes: BoxArrays, root: int, ray: SlabRay, hit: Hit, scratch: Scratch, size: int, log: StepLog) -> int:
    """Returns the new size of the stack, as the other functions that push do."""
    new_size = _push_if_met(nodes, root, ray, hit, scratch, size, size, log)
    _record_pushes(scratch, size, new_size, hit, log)
    return new_size


@inline
def _push_children(
    nodes: BoxArrays, node: int, ray: SlabRay, hit: Hit, scratch: Scratch, size: int, log: StepLog
) -> int:
    """Push the children that the ray meets, so that the one to be taken first ends up on top."""
    width = nodes.children.shape[1]
    axis = nodes.axis[node]
    runs_down_axis = 0 <= axis < 3 and ray.octant >> axis & 1 == 1
    new_size = size
    for rank in range(width):
        child = nodes.children[node, rank if runs_down_axis else width - 1 - rank]
        if child >= 0:
            new_size = _push_if_met(nodes, widen(child), ray, hit, scratch, size, new_size, log)
    _record_pushes(scratch, size, new_size, hit, log)
    return new_size


@inline
def _push_if_met(
    nodes: BoxArrays, node: int, ray: SlabRay, hit: Hit, scratch: Scratch, siblings_start: int, size: int, log: StepLog
) -> int:
    scratch.counts[BOX_TESTS] += 1
    box = intersect_box(nodes, node, ray, hit, log)
    if not box.is_hit:
        return size

    # In the order by distance, the box goes under those of its siblings that the ray enters sooner.
    stack = scratch.stack
    place = size
    while nodes.by_distance and place > siblings_start and stack[place - 1]["scaled_t_enter"] < box.scaled_t_enter:
        stack[place] = stack[place - 1]
        place -= 1
    stack[place]["node"] = node
    stack[place]["scaled_t_enter"] = box.scaled_t_enter
    stack[place]["t_enter"] = box.interval.t_enter
    stack[place]["t_exit"] = box.interval.t_exit
    return size + 1


@inline
def _record_pushes(scratch: Scratch, start: int, end: int, hit: Hit, log: StepLog) -> None:
    for place in range(start, end):
        record_step(log, Event.PUSH, _interval_at(scratch, place), hit)


@inline
def _pop(scratch: Scratch, place: int, ray: SlabRay, hit: Hit, log: StepLog) -> RayInterval:
    """Visit the box on top of the stack. The node is NO_NODE if a hit has been found in front of it meanwhile."""
    interval = _interval_at(scratch, place)
    if not enters_before(scratch.stack[place]["scaled_t_enter"], scaled_t(ray, hit.t)):
        record_step(log, Event.SKIP, interval, hit)
        return RayInterval(widen(NO_NODE), interval.t_enter, interval.t_exit)
    record_step(log, Event.POP, interval, hit)
    scratch.counts[VISITS] += 1
    return interval


@inline
def _interval_at(scratch: Scratch, place: int) -> RayInterval:
    waiting = scratch.stack[place]
    return RayInterval(widen(waiting["node"]), waiting["t_enter"], waiting["t_exit"])


@inline
def _test_triangle(
    tree: TwoLevelArrays, instance: int, stored: int, ray: Ray, interval: RayInterval, hit: Hit, log: StepLog
) -> Hit:
    """The nearer of `hit` and the hit on an instance's copy of a stored triangle. A tie goes to the lower number."""
    t = intersect_triangle(ray.sheared, tree.nodes.triangles, stored, Hit(NO_TRIANGLE, np.inf)).t
    may_be_nearer = t <= hit.t and t < np.inf
    # Finding the copy's number takes a search, which a miss needs only if it is recorded.
    triangle = placed_number(tree, instance, stored) if may_be_nearer or len(log.steps) else widen(NO_TRIANGLE)
    if may_be_nearer and (t < hit.t or triangle < hit.triangle):
        hit = Hit(triangle, t)
        record_step(log, Event.TRIANGLE_HIT, interval, hit, triangle)
    else:
        record_step(log, Event.TRIANGLE_MISS, interval, hit, triangle)
    return hit


@inline
def placed_number(tree: TwoLevelArrays, instance: int, stored: int) -> int:
    """Binary search for a stored triangle among the members of the instance's mesh."""
    first_member = tree.first_members[instance]
    low = 0
    high = tree.first_triangles[instance + 1] - tree.first_triangles[instance]

    # The members of a mesh are nearly always consecutive, and then there is no need to search.
    guess = stored - tree.members[first_member]
    if 0 <= guess < high and tree.members[first_member + guess] == stored:
        return widen(tree.first_triangles[instance] + guess)

    while low < high:
        middle = (low + high) // 2
        if tree.members[first_member + middle] < stored:
            low = middle + 1
        else:
            high = middle
    return widen(tree.first_triangles[instance] + low)
