"""The tuned traversal of a tree of planes for incoherent rays. Its hits and counts equal those of `reference`.

It is the same algorithm, with one fixed stack for a whole batch of rays, and with counters in place of recorded steps.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.trees.planetree.reference import PlaneArrays, cross_plane, is_inner, slack_for
from viewer.trees.records import ROOT, Hit, HitArrays, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import Ray, intersect_aabb, intersect_leaf, is_valid, ray_of
from viewer.trees.trace.recording import count_work

#: The far side of the plane of `parent`, and the part of the ray that is on it.
_STACK_ENTRY = np.dtype([("parent", np.int32), ("far_child", np.int32), ("t_enter", float), ("t_exit", float)])


def trace_planes(tree: PlaneArrays, stack_capacity: int, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    _trace(tree, np.empty(stack_capacity, _STACK_ENTRY), rays, hits, work)


@kernel
def _trace(tree: PlaneArrays, stack: Array, rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
    for index in range(len(hits.t)):
        ray = ray_of(rays, index)
        hit = Hit(widen(hits.triangle[index]), hits.t[index])
        if is_valid(ray) and not (rays.any_hit and hit.triangle >= 0):
            hit, visits, tests = _traverse(tree, ray, hit, rays.any_hit, stack, work)
            hits.triangle[index] = hit.triangle
            hits.t[index] = hit.t
            hits.nodes[index] += visits
            hits.boxes[index] += visits == 0  # the scene's box is a step only for a ray that misses it
            hits.tests[index] += tests


@inline
def _traverse(
    tree: PlaneArrays, ray: Ray, hit: Hit, any_hit: bool, stack: Array, work: NodeWork | None
) -> tuple[Hit, int, int]:
    """Returns the nearest hit, the number of nodes visited and the number of triangles tested."""
    node = widen(ROOT)
    t_enter, t_exit = intersect_aabb(ray, tree.box, hit.t)
    if t_enter > t_exit:
        return hit, 0, 0
    slack = slack_for(tree, ray)
    stack_size = 0
    visits = 0
    tests = 0

    while True:
        visits += 1
        count_work(work, node, 1, 0)
        if is_inner(tree, node):
            crossing = cross_plane(tree, node, ray, slack)
            if crossing.t_enter_far > t_exit:
                node = crossing.near_child
            elif crossing.t_exit_near < t_enter:
                node = crossing.far_child
            else:
                entry = stack[unsigned(stack_size)]
                entry["parent"] = node
                entry["far_child"] = crossing.far_child
                entry["t_enter"] = max(t_enter, crossing.t_enter_far)
                entry["t_exit"] = t_exit
                stack_size += 1
                node = crossing.near_child
                t_exit = min(t_exit, crossing.t_exit_near)
            continue

        leaf = tree.nodes[unsigned(node)]
        hit, leaf_tests = intersect_leaf(tree, leaf["first"], leaf["count"], ray.sheared, hit, any_hit)
        tests += leaf_tests
        count_work(work, node, 0, leaf_tests)
        if any_hit and hit.triangle >= 0:
            return hit, visits, tests

        # Pop the nearest far side that does not lie behind the hit.
        while True:
            if not stack_size:
                return hit, visits, tests
            stack_size -= 1
            entry = stack[unsigned(stack_size)]
            if entry["t_enter"] <= hit.t:
                break
        node = widen(entry["far_child"])
        t_enter = entry["t_enter"]
        t_exit = entry["t_exit"]

        # Test the polygons that lie in the plane that the ray now crosses.
        parent = tree.nodes[unsigned(entry["parent"])]
        hit, plane_tests = intersect_leaf(tree, parent["first"], parent["count"], ray.sheared, hit, any_hit)
        tests += plane_tests
        count_work(work, widen(entry["parent"]), 0, plane_tests)
        if any_hit and hit.triangle >= 0:
            return hit, visits, tests
