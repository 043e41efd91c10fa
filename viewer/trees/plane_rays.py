"""A ray's way through a tree of planes: near side, the node's own polygons, far side, until a hit precedes the rest."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned
from viewer.trees.polygons import dot, height, plane_at
from viewer.trees.queries import Log, Rays
from viewer.trees.rays import Hit, Ray, clip_to_box, is_sound, ray_at, slack_for
from viewer.trees.recording import Stretch, note, try_triangles
from viewer.trees.records import Event, Hits

_DEFERRED = np.dtype([("node", np.int32), ("far", np.int32), ("enter", float), ("leave", float)])


class PlaneRows(NamedTuple):
    triangles: Array
    nodes: Array
    planes: Array
    items: Array
    box: Array
    slack: float
    stack_size: int


def trace_planes(tree: PlaneRows, rays: Rays, hits: Hits, log: Log | None) -> None:
    _trace_many(tree, np.empty(tree.stack_size, _DEFERRED), rays, hits, log)


@kernel
def _trace_many(tree: PlaneRows, stack: Array, rays: Rays, hits: Hits, log: Log | None) -> None:
    for at in range(len(hits.t)):
        ray, best = ray_at(rays.origins, rays.directions, at), Hit(hits.triangle[at] + 0, hits.t[at])
        if is_sound(ray) and not (rays.any_hit and best.triangle >= 0):
            best, visited, tested = _trace_one(tree, ray, best, rays.any_hit, stack, log)
            hits.triangle[at], hits.t[at] = best
            hits.nodes[at] += visited
            hits.tests[at] += tested


@inline
def _trace_one(
    tree: PlaneRows, ray: Ray, best: Hit, any_hit: bool, stack: Array, log: Log | None
) -> tuple[Hit, int, int]:
    slack = tree.slack + slack_for(ray)
    enter, leave = clip_to_box(ray, tree.box, 0, 0.0, best.t)
    if not enter <= leave:
        note(log, Event.BOX_MISS, Stretch(0, enter, leave), -1, best.t)
        return best, 1, 0
    at = deferred = visited = tested = 0
    while True:
        node, here = tree.nodes[unsigned(at)], Stretch(at, enter, leave)
        visited += 1
        if node["split"] >= 0:
            plane = plane_at(tree.planes, node["split"])
            rate, rise = dot(plane, ray.direction), height(plane, ray.origin)
            reaches, clears = _crossing(rise, rate, slack)
            near = node["child"] + (rise > 0 if rate == 0 else rate < 0)
            far = 2 * node["child"] + 1 - near
            if reaches > leave:
                note(log, Event.NEAR_ONLY, here, -1, best.t)
                at = near
            elif clears < enter:
                note(log, Event.FAR_ONLY, here, -1, best.t)
                at = far
            else:
                note(log, Event.BOTH_SIDES, here, -1, best.t)
                top = stack[unsigned(deferred)]
                top["node"], top["far"], top["enter"], top["leave"] = at, far, max(enter, reaches), leave
                note(log, Event.PUSH, Stretch(far, top["enter"], leave), -1, best.t)
                at, leave, deferred = near, min(leave, clears), deferred + 1
            continue
        note(log, Event.CELL, here, -1, best.t)
        best, tests = try_triangles(tree, node["first"], node["count"], ray.aim, best, any_hit, here, log)
        tested += tests
        while True:
            if not deferred or (any_hit and best.triangle >= 0):
                return best, visited, tested
            deferred -= 1
            top = stack[unsigned(deferred)]
            at, enter, leave = top["far"] + 0, top["enter"], top["leave"]
            note(log, Event.SKIP if enter > best.t else Event.POP, Stretch(at, enter, leave), -1, best.t)
            if enter <= best.t:
                node, here = tree.nodes[unsigned(top["node"])], Stretch(top["node"] + 0, enter, leave)
                best, tests = try_triangles(tree, node["first"], node["count"], ray.aim, best, any_hit, here, log)
                tested += tests
                if not (any_hit and best.triangle >= 0):
                    break


@inline
def _crossing(rise: float, rate: float, slack: float) -> tuple[float, float]:
    """When a ray comes within `slack` of a plane, and when it is clear of it on the other side."""
    if rate == 0:
        return -np.inf if abs(rise) <= slack else np.inf, np.inf
    per_unit = 1 / rate
    return -rise * per_unit - slack * abs(per_unit), -rise * per_unit + slack * abs(per_unit)
