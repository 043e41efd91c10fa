"""What every traversal calls to record its work. With None for a log, none of it is compiled."""

from typing import Any, NamedTuple

from viewer.base.jit import inline, unsigned
from viewer.trees.queries import Log
from viewer.trees.rays import Aim, Hit, nearer_hit
from viewer.trees.records import Event


class Stretch(NamedTuple):
    """Where a ray is: a node, and the part of the ray that is in hand."""

    node: int
    enter: float
    leave: float


@inline
def add_work(log: Log | None, node: int, visits: int, tests: int) -> None:
    if log is not None and len(log.visits):
        log.visits[unsigned(log.first_node + node)] += visits
        log.tests[unsigned(log.first_node + node)] += tests


@inline
def note(log: Log | None, event: Event, stretch: Stretch, triangle: int, t: float) -> None:
    if log is not None:
        add_work(log, stretch.node, event < Event.TRIANGLE_MISS, triangle >= 0)
        if log.length[0] < len(log.steps):
            step = log.steps[log.length[0]]
            step["event"], step["node"], step["triangle"] = event.value, log.first_node + stretch.node, triangle
            step["enter"], step["leave"], step["t"] = stretch.enter, stretch.leave, t
        log.length[0] += 1


@inline
def try_triangles(
    tree: Any, first: int, count: int, aim: Aim, best: Hit, any_hit: bool, stretch: Stretch, log: Log | None
) -> tuple[Hit, int]:
    """Test a run of a tree's `items` among its `triangles`. Returns the best hit and the number of tests."""
    for item in range(count):
        triangle, before = tree.items[unsigned(first + item)], best.triangle
        best = nearer_hit(aim, tree.triangles, triangle, best)
        note(log, Event.TRIANGLE_MISS if best.triangle == before else Event.TRIANGLE_HIT, stretch, triangle + 0, best.t)
        if any_hit and best.triangle >= 0:
            return best, item + 1
    return best, count + 0
