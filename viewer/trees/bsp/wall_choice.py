"""Which wall splits a cell of a plan. The builder asks this in place of its own search when it builds over `walls`."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, widen
from viewer.base.simd import splat
from viewer.trees.bsp.classify import NO_FACE, Group, polygon_of
from viewer.trees.bsp.fragments import Faces
from viewer.trees.bsp.partition import SideCounts, mark_sides
from viewer.trees.bsp.select_plane import BY_COST, split_cost
from viewer.trees.geometry.polygons import plane_at

NO_WALL = -1


class WallRules(NamedTuple):
    apply: bool = False
    chosen: Array = np.empty(0, np.int64)  # the walls that were chosen by hand, in order


@helper
def choose_wall(group: Group, faces: Faces, chosen: Array, strategy: int, sides: Array) -> int:
    """The wall that splits a group, or NO_WALL to leave that to the builder. `sides` is scratch space."""
    for wall in chosen:
        for member in range(group.size):
            if _wall_of(group, member) == wall:
                return widen(wall)
    if group.size == 1:
        return _wall_of(group, 0)  # left to itself, the builder would keep the last wall in a leaf
    if strategy != BY_COST:
        return NO_WALL

    # The builder's search also tries tilted planes, which a plan cannot show. So only the walls are candidates.
    cheapest = NO_WALL
    least_cost = np.inf
    for member in range(group.size):
        wall = _wall_of(group, member)
        counts = mark_sides(group, faces, plane_at(faces.planes, wall), faces.slack[wall], widen(NO_FACE), sides)
        cost = cost_of(counts)
        if cost < least_cost:
            cheapest = wall
            least_cost = cost
    return cheapest


@inline
def cost_of(counts: SideCounts) -> float:
    return float(split_cost(splat(counts.behind), splat(counts.in_front), splat(counts.cuts))[0])


@inline
def _wall_of(group: Group, member: int) -> int:
    return widen(polygon_of(group, member)["source"])
