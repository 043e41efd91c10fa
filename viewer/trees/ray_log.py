"""One ray's way through a tree, step by step, and whether it came to the right answer."""

import math
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.records import Event
from viewer.trees.tree import Tree

_WORDS = {
    Event.BOX_MISS: "misses the box of node {node}",
    Event.BOX_HIT: "meets the box of node {node}",
    Event.NEAR_ONLY: "stays on the near side of node {node}",
    Event.FAR_ONLY: "stays on the far side of node {node}",
    Event.BOTH_SIDES: "crosses the plane of node {node}",
    Event.CELL: "enters node {node}",
    Event.TRIANGLE_MISS: "tests triangle {triangle}: no nearer hit",
    Event.TRIANGLE_HIT: "hits triangle {triangle} at t = {t:.5g}",
    Event.PUSH: "leaves node {node} for later",
    Event.POP: "takes up node {node}",
    Event.SKIP: "skips node {node}, which lies behind the hit",
}


class Verdict(NamedTuple):
    right: bool
    text: str
    triangle: int  # the nearest by brute force, or -1
    guilty: int | None = None  # the node at which the way to that triangle was lost


class RayLog(NamedTuple):
    """A moment is a number of steps taken, from 0 to all of them."""

    origin: Array
    direction: Array
    reach: float
    any_hit: bool
    steps: Array

    @classmethod
    def of(
        cls, tree: Tree, origin: Array, direction: Array, reach: float = math.inf, any_hit: bool = False
    ) -> "RayLog":
        return cls(origin, direction, reach, any_hit, tree.steps(origin, direction, reach, any_hit))

    def counts(self, taken: int | None = None) -> tuple[int, int]:
        """Nodes visited and triangles tested, as a heatmap counts them."""
        events = self.steps["event"][:taken]
        visits = int((events < Event.TRIANGLE_MISS).sum())
        return visits, int((events <= Event.TRIANGLE_HIT).sum()) - visits

    def hit(self, taken: int | None = None) -> tuple[int, float]:
        """The nearest triangle so far, and its t."""
        found = self.steps[:taken][self.steps["event"][:taken] == Event.TRIANGLE_HIT]
        return (int(found[-1]["triangle"]), float(found[-1]["t"])) if len(found) else (-1, math.inf)

    def stack(self, taken: int) -> Array:
        """The nodes that wait, the next one last."""
        events = self.steps["event"][:taken]
        heights = np.cumsum((events == Event.PUSH).astype(int) - (events > Event.PUSH))
        never_lower = np.minimum.accumulate(heights[::-1])[::-1] >= heights
        nodes: Array = self.steps["node"][:taken][(events == Event.PUSH) & never_lower]
        return nodes

    def words(self, step: int) -> str:
        """What the ray does in a step, counting from 0."""
        row = self.steps[step]
        return _WORDS[Event(row["event"])].format(node=row["node"], triangle=row["triangle"], t=row["t"])

    def verdict(self, tree: Tree) -> Verdict:
        from viewer.trees.brute import brute_force
        from viewer.trees.census import holders_near

        triangles, ts = brute_force(tree.soup, self.origin[None], self.direction[None])
        nearest, t = (int(triangles[0]), float(ts[0])) if ts[0] <= self.reach else (-1, math.inf)
        struck, struck_t = self.hit()
        if (struck >= 0) == (nearest >= 0) and (self.any_hit or math.isclose(struck_t, t, rel_tol=1e-9)):
            return Verdict(True, "brute force agrees", nearest)
        missed = f"the ray should hit triangle {nearest}"
        if not (holders := holders_near(tree, nearest, self.origin + self.direction * t)):
            return Verdict(False, f"{missed}, which no leaf holds", nearest)
        turned_away = set(self.steps["node"][np.isin(self.steps["event"], (Event.BOX_MISS, Event.SKIP))].tolist())
        guilty = next((node for node in tree.path_to(holders[0]) if node in turned_away), holders[0])
        return Verdict(False, f"{missed}, and is turned away at node {guilty}", nearest, guilty)
