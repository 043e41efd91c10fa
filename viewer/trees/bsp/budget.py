"""Refusing a BSP that needs too many fragments, before the memory for them has been spent.

The size of a tree is forecast by following a few random paths down it, after Knuth, "Estimating the efficiency of
backtrack programs" (1975).
"""

from collections.abc import Callable

import numpy as np

from viewer.base import progress
from viewer.base.errors import TooLarge
from viewer.trees.bsp.top_down import Tables, Task
from viewer.trees.building.parallel import Subtree

#: A forecast is made once cuts have multiplied the polygons by this, and they fill this share of the budget.
SWELLING = 3
SHARE_OF_BUDGET = 1 / 64
#: A path votes to refuse if it forecasts this many times the budget. Its forecast is right on average, so by Markov's
#: inequality fewer than half of all paths can vote against a tree that fits, and in practice hardly any do.
MARGIN = 2
#: Paths are followed until one side has such a lead in votes. A mistaken refusal is the worse error.
LEAD_TO_REFUSE = 8
LEAD_TO_GO_ON = 3
MOST_PATHS = 40
LONGEST_PATH = 64

#: Builds only the root of a task's subtree.
SplitOnce = Callable[[Task], Subtree[Task, Tables]]


def over_budget(max_fragments: int, verb: str = "grew") -> TooLarge:
    return TooLarge(f"the tree {verb} past its budget of {max_fragments:,} fragments")


class Budget:
    """Watches the size of one build. Without `split` it makes no forecasts, and only enforces the limit."""

    def __init__(self, max_fragments: int, root: Task, split: SplitOnce | None) -> None:
        self._max_fragments = max_fragments
        self._root = root
        self._split = split
        self._next_forecast = max(SWELLING * root.size, SHARE_OF_BUDGET * max_fragments)

    def check(self, fragments: int) -> None:
        """Raise an error if a build that has reached so many fragments cannot end within the budget."""
        if fragments > self._max_fragments:
            raise over_budget(self._max_fragments)
        if self._split and fragments > self._next_forecast:
            self._next_forecast = 4 * fragments
            if self._is_hopeless(self._split, np.random.default_rng(fragments)):
                raise over_budget(self._max_fragments, "would grow")

    def _is_hopeless(self, split: SplitOnce, random: np.random.Generator) -> bool:
        lead = 0
        for _ in range(MOST_PATHS):
            progress.report(None)
            too_large = _forecast(self._root, split, random) > MARGIN * self._max_fragments
            lead += 1 if too_large else -1
            if lead in (LEAD_TO_REFUSE, -LEAD_TO_GO_ON):
                break
        return lead == LEAD_TO_REFUSE


def _forecast(task: Task, split: SplitOnce, random: np.random.Generator) -> float:
    """Estimate the fragments of a task's whole tree from one random path down it.

    Dividing a node's cuts by the probability of reaching it makes them stand for the cuts at all nodes of its depth.
    """
    fragments = float(task.size)
    probability = 1.0
    for _ in range(LONGEST_PATH):
        subtree = split(task)
        children = [child for _, child, _ in subtree.pending]
        sizes = np.array([child.size for child in children])
        if not sizes.any():
            break
        cuts = subtree.item_count + sizes.sum() - task.size
        fragments += cuts / probability

        shares = sizes / sizes.sum()
        side = random.choice(len(sizes), p=shares)
        probability *= shares[side]
        task = children[side]
    return fragments
