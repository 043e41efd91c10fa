"""How a traversal reports its work.

A reference traversal records every step of one ray, for the ray inspector. Its steps define what counts as a visit and
as a test (see `records.is_visit`). A tuned traversal only counts those, for each ray and optionally for each node.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.trees.records import NO_TRIANGLE, STEP, Event, Hit, NodeWork
from viewer.trees.trace.dispatch import Rays
from viewer.trees.trace.intersect import Ray, intersect_triangle, is_valid, ray_of

Layout = TypeVar("Layout")


class RayInterval(NamedTuple):
    """The part of a ray that is inside a node."""

    node: int
    t_enter: float
    t_exit: float


class StepLog(NamedTuple):
    steps: Array  # of `records.STEP`, filled as far as there is room
    length: Array  # a single number: how many steps were taken, including those that there was no room for


def run_reference(
    traverse: Callable[[Layout, Ray, Hit, bool, StepLog], Hit], tree: Layout, rays: Rays, hit: Hit
) -> tuple[Array, Hit]:
    """Run a reference traversal on the first of the rays. Returns its steps and its hit."""
    ray, valid = _first_ray(rays)
    if not valid or (rays.any_hit and hit.triangle >= 0):
        return np.empty(0, STEP), hit

    # The first run only counts the steps, so that the second has room for them all.
    dry_run = StepLog(np.empty(0, STEP), np.zeros(1, np.int64))
    traverse(tree, ray, hit, rays.any_hit, dry_run)
    log = StepLog(np.empty(dry_run.length[0], STEP), np.zeros(1, np.int64))
    return log.steps, traverse(tree, ray, hit, rays.any_hit, log)


@kernel
def _first_ray(rays: Rays) -> tuple[Ray, bool]:
    ray = ray_of(rays, 0)
    return ray, is_valid(ray)


@inline
def record_step(log: StepLog, event: Event, interval: RayInterval, hit: Hit, triangle: int = NO_TRIANGLE) -> None:
    if log.length[0] < len(log.steps):
        step = log.steps[log.length[0]]
        step["event"] = event.value
        step["node"] = interval.node
        step["triangle"] = triangle
        step["enter"] = interval.t_enter
        step["leave"] = interval.t_exit
        step["t"] = hit.t
    log.length[0] += 1


@inline
def intersect_items(
    tree: Any, first: int, count: int, interval: RayInterval, ray: Ray, hit: Hit, any_hit: bool, log: StepLog
) -> Hit:
    """Test the `tree.triangles` that a run of `tree.items` lists, and record each test. Returns the nearest hit."""
    for item in range(first, first + count):
        triangle = widen(tree.items[item])
        previous = hit
        hit = intersect_triangle(ray.sheared, tree.triangles, triangle, hit)
        event = Event.TRIANGLE_MISS if hit.triangle == previous.triangle else Event.TRIANGLE_HIT
        record_step(log, event, interval, hit, triangle)
        if any_hit and hit.triangle >= 0:
            break
    return hit


@inline
def count_work(work: NodeWork | None, node: int, visits: int, tests: int) -> None:
    """Add to a node's totals. Numba compiles a kernel apart for `work=None`, and this then costs nothing."""
    if work is not None:
        work.visits[unsigned(node)] += visits
        work.tests[unsigned(node)] += tests
