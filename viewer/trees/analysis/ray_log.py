"""The steps of one ray through a tree, as the ray inspector shows them, and whether they reach the right answer."""

import math
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.placed import PlacedTriangles
from viewer.trees.records import NO_TRIANGLE, Counts, Event, is_box_test, is_triangle_test, is_visit

_DESCRIPTIONS = {
    Event.BOX_MISS: "misses the box of node {node}",
    Event.BOX_HIT: "meets the box of node {node}",
    Event.NEAR_ONLY: "stays on the near side of node {node}",
    Event.FAR_ONLY: "stays on the far side of node {node}",
    Event.BOTH_SIDES: "crosses the plane of node {node}",
    Event.CELL: "enters node {node}",
    Event.TRIANGLE_MISS: "tests {triangle}: no nearer hit",
    Event.TRIANGLE_HIT: "hits {triangle} at t = {t:.5g}",
    Event.PUSH: "leaves node {node} for later",
    Event.POP: "takes up node {node}",
    Event.SKIP: "skips node {node}, which lies behind the hit",
}


class Verdict(NamedTuple):
    """How a ray's hit compares with the one that brute force finds."""

    right: bool
    text: str
    triangle: int  # the nearest by brute force, or NO_TRIANGLE
    faulty_node: int | None = None  # the node at which the ray left the path to that triangle


class RayLog(NamedTuple):
    """A ray and its steps. The methods that take `taken` give the state after that many steps, by default all."""

    origin: Array
    direction: Array
    reach: float
    any_hit: bool
    steps: Array
    tmin: float = 0.0
    placed: PlacedTriangles | None = None  # the instances, in a two-level tree

    @classmethod
    def of(
        cls,
        tree: Hierarchy,
        origin: Array,
        direction: Array,
        reach: float = math.inf,
        any_hit: bool = False,
        tmin: float = 0.0,
    ) -> "RayLog":
        steps = tree.steps(origin, direction, reach, any_hit, tmin=tmin)
        triangles = tree.soup.triangles
        placed = triangles if isinstance(triangles, PlacedTriangles) else None
        return cls(origin, direction, reach, any_hit, steps, tmin, placed)

    def triangle_name(self, triangle: int) -> str:
        """In a two-level tree, a triangle goes by its instance and its stored number, as it does in a tracer."""
        if self.placed is None or triangle < 0:
            return f"triangle {triangle}"
        return f"instance {self.placed.instance_of(triangle)}, triangle {self.placed.stored_of(triangle)}"

    def counts(self, taken: int | None = None) -> Counts:
        """As a heatmap counts them."""
        steps = self.steps[:taken]
        return Counts(
            nodes=int(is_visit(steps).sum()),
            boxes=int(is_box_test(steps).sum()),
            tests=int(is_triangle_test(steps).sum()),
        )

    def hit(self, taken: int | None = None) -> tuple[int, float]:
        """The nearest triangle so far, and its t."""
        steps = self.steps[:taken]
        hits = steps[steps["event"] == Event.TRIANGLE_HIT]
        if len(hits) == 0:
            return NO_TRIANGLE, math.inf
        return int(hits[-1]["triangle"]), float(hits[-1]["t"])

    def stack(self, taken: int) -> Array:
        """The nodes on the stack, with the top one last."""
        events = self.steps["event"][:taken]
        is_push = events == Event.PUSH
        is_pop = (events == Event.POP) | (events == Event.SKIP)
        stack_size = np.cumsum(is_push.astype(int) - is_pop)
        # A node is still on the stack if the stack has never been smaller since the node was pushed.
        smallest_since = np.minimum.accumulate(stack_size[::-1])[::-1]
        nodes: Array = self.steps["node"][:taken][is_push & (smallest_since >= stack_size)]
        return nodes

    def words(self, step: int) -> str:
        """What the ray does in a step, counting from 0."""
        row = self.steps[step]
        triangle = self.triangle_name(row["triangle"]) if is_triangle_test(row) else ""
        return _DESCRIPTIONS[Event(row["event"])].format(node=row["node"], triangle=triangle, t=row["t"])

    def verdict(self, tree: Hierarchy) -> Verdict:
        # This imports Numba, which the first frame must not wait for.
        from viewer.trees.trace.brute_force import brute_force

        triangles, distances = brute_force(tree.soup, self.origin[None], self.direction[None], tmin=self.tmin)
        true_triangle = int(triangles[0])
        true_t = float(distances[0])
        if true_t > self.reach:
            true_triangle = NO_TRIANGLE
            true_t = math.inf

        triangle, t = self.hit()
        agree_on_hitting = (triangle >= 0) == (true_triangle >= 0)
        if agree_on_hitting and (self.any_hit or math.isclose(t, true_t, rel_tol=1e-9)):
            return Verdict(True, "brute force agrees", true_triangle)

        missed = f"the ray should hit {self.triangle_name(true_triangle)}"
        holders = tree.holders_near(true_triangle, self.origin + self.direction * true_t)
        if not holders:
            return Verdict(False, f"{missed}, which no leaf holds", true_triangle)
        faulty_node = self._first_rejected(tree.path_to(holders[0]))
        return Verdict(False, f"{missed}, and is turned away at node {faulty_node}", true_triangle, faulty_node)

    def _first_rejected(self, path: list[int]) -> int:
        """The first node of a path whose box the ray missed or that it skipped, or else the path's last node."""
        is_rejection = np.isin(self.steps["event"], (Event.BOX_MISS, Event.SKIP))
        rejected = set(self.steps["node"][is_rejection].tolist())
        return next((node for node in path if node in rejected), path[-1])
