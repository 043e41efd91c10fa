"""The reference traversal of a tree of planes: a kd-tree or a BSP tree. It visits the cells from front to back.

After Havran, "Heuristic Ray Shooting Algorithms" (2000), and the kd-tree of Pharr, Jakob and Humphreys, "Physically
Based Rendering" (pbrt). As in a BSP tree, an inner node may also hold the polygons that lie in its plane.

This code defines a ray's counts, and records the steps that the ray inspector shows. `traverse_single` and
`traverse_packet` are the tuned versions, and tests hold their hits and counts equal to these.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.trees.geometry.polygons import dot, plane_at, signed_distance
from viewer.trees.records import ROOT, Event, Hit
from viewer.trees.trace.intersect import ROUNDING, Ray, intersect_aabb
from viewer.trees.trace.recording import RayInterval, StepLog, intersect_items, record_step


class PlaneArrays(NamedTuple):
    """The arrays of a `PlaneTree`, which describes them."""

    triangles: Array
    nodes: Array
    planes: Array
    items: Array
    box: Array  # round the scene, with the slack added
    slack: float  # how far a triangle may reach beyond its side of a plane


class Crossing(NamedTuple):
    """How a ray crosses a node's plane. The plane is thickened by the slack, so the two sides overlap a little."""

    near_child: int
    far_child: int
    t_enter_far: float
    t_exit_near: float


@kernel
def traverse_planes(tree: PlaneArrays, ray: Ray, hit: Hit, any_hit: bool, log: StepLog) -> Hit:
    t_enter, t_exit = intersect_aabb(ray, tree.box, hit.t)
    here = RayInterval(ROOT, t_enter, t_exit)
    if t_enter > t_exit:
        record_step(log, Event.BOX_MISS, here, hit)
        return hit
    slack = slack_for(tree, ray)
    stack = []

    while True:
        # Go down to the nearest leaf. Where the ray crosses a plane, the far side waits on the stack.
        while is_inner(tree, here.node):
            crossing = cross_plane(tree, here.node, ray, slack)
            near = RayInterval(crossing.near_child, here.t_enter, min(here.t_exit, crossing.t_exit_near))
            far = RayInterval(crossing.far_child, max(here.t_enter, crossing.t_enter_far), here.t_exit)
            if crossing.t_enter_far > here.t_exit:
                record_step(log, Event.NEAR_ONLY, here, hit)
                here = near
            elif crossing.t_exit_near < here.t_enter:
                record_step(log, Event.FAR_ONLY, here, hit)
                here = far
            else:
                record_step(log, Event.BOTH_SIDES, here, hit)
                stack.append((here.node, far))
                record_step(log, Event.PUSH, far, hit)
                here = near

        record_step(log, Event.CELL, here, hit)
        hit = intersect_node(tree, here, ray, hit, any_hit, log)
        if any_hit and hit.triangle >= 0:
            return hit

        # Pop the nearest far side that does not lie behind the hit.
        while True:
            if not stack:
                return hit
            parent, here = stack.pop()
            if here.t_enter <= hit.t:
                break
            record_step(log, Event.SKIP, here, hit)
        record_step(log, Event.POP, here, hit)

        # On its way there the ray crosses the parent's plane, so test the polygons that lie in it.
        hit = intersect_node(tree, RayInterval(parent, here.t_enter, here.t_exit), ray, hit, any_hit, log)
        if any_hit and hit.triangle >= 0:
            return hit


@inline
def intersect_node(tree: PlaneArrays, interval: RayInterval, ray: Ray, hit: Hit, any_hit: bool, log: StepLog) -> Hit:
    """Test the triangles that the interval's node holds."""
    node = tree.nodes[interval.node]
    return intersect_items(tree, node["first"], node["count"], interval, ray, hit, any_hit, log)


@inline
def is_inner(tree: PlaneArrays, node: int) -> bool:
    return bool(tree.nodes[unsigned(node)]["split"] >= 0)


@inline
def slack_for(tree: PlaneArrays, ray: Ray) -> float:
    """The tree's slack, plus the rounding error of the distance from the ray's origin to a plane."""
    x, y, z = ray.origin
    return tree.slack + ROUNDING * (abs(x) + abs(y) + abs(z))


@inline
def cross_plane(tree: PlaneArrays, node: int, ray: Ray, slack: float) -> Crossing:
    inner = tree.nodes[unsigned(node)]
    plane = plane_at(tree.planes, inner["split"])
    distance = signed_distance(plane, ray.origin)  # positive in front of the plane
    speed = dot(plane, ray.direction)  # how much the distance grows for each unit of t

    # The near side is the one that the ray comes from. The front child follows the back child, so adding a boolean
    # picks one without a branch.
    front_is_near = distance > 0 if speed == 0 else speed < 0
    near_child = inner["child"] + front_is_near
    far_child = inner["child"] + 1 - front_is_near

    if speed == 0:
        # A parallel ray stays on the side where it starts. Within the slack, it is on both sides all the way.
        t_enter_far = -np.inf if abs(distance) <= slack else np.inf
        return Crossing(near_child, far_child, t_enter_far, np.inf)
    inv_speed = 1 / speed
    t_plane = -distance * inv_speed
    t_slack = slack * abs(inv_speed)
    return Crossing(near_child, far_child, t_plane - t_slack, t_plane + t_slack)
