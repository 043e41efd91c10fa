"""What a traversal or a builder can tell about its work. Nothing here imports Numba."""

from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from viewer.base.arrays import Array

ROOT = 0
NO_TRIANGLE = -1

#: The order in which a ray takes the children of a box. By `distance`, the one that it enters first comes first.
#: By `sign`, they are in order along one axis, and the sign of the direction says from which end to start. As
#: `stored`, the order is the same for every ray.
ChildOrder = Literal["distance", "sign", "stored"]


class Event(IntEnum):
    """What a step of a ray was. `is_visit`, `is_box_test` and `is_triangle_test` say which steps are counted."""

    BOX_MISS = 0  # the node's box was tested and missed
    BOX_HIT = 1
    NEAR_ONLY = 2  # the interval ends before the node's plane
    FAR_ONLY = 3  # it starts beyond the plane
    BOTH_SIDES = 4  # it crosses the plane
    CELL = 5  # a leaf or a grid's cell was entered, with no test of its own
    TRIANGLE_MISS = 6
    TRIANGLE_HIT = 7  # the nearest so far
    PUSH = 8  # the node went on the stack
    POP = 9  # it came off, to be taken up
    SKIP = 10  # it came off and was dropped, since the hit lies before it


#: `enter` and `leave` are the interval in hand; for a box, the part of it in the box. `t` is the nearest hit so far,
#: or else the ray's `t_max`. `triangle` is -1 except in a test of one.
STEP = np.dtype(
    [("event", np.int32), ("node", np.int32), ("triangle", np.int32), ("enter", float), ("leave", float), ("t", float)]
)


def is_visit(steps: Array) -> Array:
    """For each of a ray's steps, whether the ray enters a node, be it a leaf or not. `Hits.nodes` counts these.

    A node with a box is entered when it is popped. Any other node has a step of its own, for its plane or its cell.
    """
    events = steps["event"]
    has_box = np.isin(steps["node"], steps["node"][events == Event.BOX_HIT])
    own_step = np.isin(events, (Event.NEAR_ONLY, Event.FAR_ONLY, Event.BOTH_SIDES, Event.CELL))
    return np.asarray(own_step | (has_box & (events == Event.POP)))


def is_box_test(steps: Array) -> Array:
    """For each step, whether `Hits.boxes` counts it."""
    return np.isin(steps["event"], (Event.BOX_MISS, Event.BOX_HIT))


def is_triangle_test(steps: Array) -> Array:
    """For each step, whether `Hits.tests` counts it."""
    return np.isin(steps["event"], (Event.TRIANGLE_MISS, Event.TRIANGLE_HIT))


class Hit(NamedTuple):
    """A ray's nearest hit so far. Until there is one, it is NO_TRIANGLE at the ray's `t_max`."""

    triangle: int
    t: float


class HitArrays(NamedTuple):
    """What a counting traversal reads and writes, with one entry a ray."""

    triangle: Array  # the nearest triangle hit, or -1
    t: Array  # the hit is at origin + t * direction; inf for a miss
    nodes: Array  # nodes visited
    tests: Array  # triangles tested
    boxes: Array  # boxes tested


class Counts(NamedTuple):
    """The work of one ray, or of one pixel's rays."""

    nodes: int  # visited
    boxes: int  # tested
    tests: int  # of triangles

    @property
    def words(self) -> str:
        return f"{self.nodes:,} nodes, {self.boxes:,} boxes, {self.tests:,} triangles"


class NodeWork(NamedTuple):
    """One entry a node, summed over some rays."""

    visits: Array
    tests: Array


class Split(NamedTuple):
    """The planes that a builder weighed for a node, and the one that it took."""

    rule: str  # one line on how it chooses
    cost_name: str  # what `curves` measure; for a rule with no cost, it says that the cost is only for comparison
    position_name: str
    curves: dict[str, tuple[Array, Array]]  # positions and costs, by name: "x", "y", "z", "spatial x", ...
    chosen: tuple[str, float, float]  # curve, position, cost
    leaf_cost: float | None  # of not splitting
    plane: Array | None  # (4,) in world space


class Objects(NamedTuple):
    """How triangles group into things. Object k has the triangles from `starts[k]` to `starts[k + 1]`."""

    starts: Array
    loose: Array  # for each object, whether it is an instance or can move
