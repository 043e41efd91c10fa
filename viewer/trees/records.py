"""What a traversal or a builder can tell about its work. Nothing here imports Numba."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array

ROOT = 0
NO_TRIANGLE = -1


class Event(IntEnum):
    """What a step of a ray was. Those before `TRIANGLE_MISS` are the visits that `Hits.nodes` counts."""

    BOX_MISS = 0  # the node's box was tested and missed
    BOX_HIT = 1
    NEAR_ONLY = 2  # the interval ends before the node's plane
    FAR_ONLY = 3  # it starts beyond the plane
    BOTH_SIDES = 4  # it crosses the plane
    CELL = 5  # a leaf or a grid's cell was entered, with no test of its own
    TRIANGLE_MISS = 6  # this and the next are the tests that `Hits.tests` counts
    TRIANGLE_HIT = 7  # the nearest so far
    PUSH = 8  # the node went on the stack
    POP = 9  # it came off, to be taken up
    SKIP = 10  # it came off and was dropped, since the hit lies before it


#: `enter` and `leave` are the interval in hand; for a box, the part of it in the box. `t` is the nearest hit so far,
#: or else the ray's `t_max`. `triangle` is -1 except in a test of one.
STEP = np.dtype(
    [("event", np.int32), ("node", np.int32), ("triangle", np.int32), ("enter", float), ("leave", float), ("t", float)]
)


class Hit(NamedTuple):
    """A ray's nearest hit so far. Until there is one, it is NO_TRIANGLE at the ray's `t_max`."""

    triangle: int
    t: float


class Hits(NamedTuple):
    """One entry a ray."""

    triangle: Array  # the nearest triangle hit, or -1
    t: Array  # the hit is at origin + t * direction; inf for a miss
    nodes: Array  # nodes visited
    tests: Array  # triangles tested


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
