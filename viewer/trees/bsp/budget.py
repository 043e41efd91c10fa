"""Refusing a BSP that needs too many fragments, before the memory for them has been spent.

The size of a tree is forecast by following a few random paths down it, after Knuth, "Estimating the efficiency of
backtrack programs" (1975).
"""

from collections.abc import Callable
from typing import Any, Generic

import numpy as np

from viewer.base import progress
from viewer.base.errors import TooLarge
from viewer.trees.building.parallel import Piece, Task

#: A forecast is made once cuts have multiplied the polygons by this, and they fill this share of the budget.
SWELLING, SHARE_OF_BUDGET = 3, 1 / 64
#: A path votes to refuse if it forecasts this many times the budget. Its forecast is right on average, so by Markov's
#: inequality fewer than half of all paths can vote against a tree that fits, and in practice hardly any do.
MARGIN = 2
#: Paths are followed until one side has such a lead in votes. A mistaken refusal is the worse error.
LEAD_TO_REFUSE, LEAD_TO_GO_ON = 8, 3
MOST_PATHS, LONGEST_PATH = 40, 64


def over_budget(max_fragments: int, verb: str = "grew") -> TooLarge:
    return TooLarge(f"the tree {verb} past its budget of {max_fragments:,} fragments")


class Budget(Generic[Task]):
    """For a build from a root task of `size` polygons. `split` grows one node; without it there are no forecasts."""

    def __init__(
        self, max_fragments: int, root: Task, size: int, split: Callable[[Task], Piece[Task, Any]] | None
    ) -> None:
        self._max_fragments, self._root, self._size, self._split = max_fragments, root, size, split
        self._next_forecast = max(SWELLING * size, SHARE_OF_BUDGET * max_fragments)

    def check(self, fragments: int) -> None:
        """Raise an error if a build that has reached so many fragments cannot end within the budget."""
        if fragments > self._max_fragments:
            raise over_budget(self._max_fragments)
        if self._split and fragments > self._next_forecast:
            self._next_forecast = 4 * fragments
            if self._is_hopeless(self._split, np.random.default_rng(fragments)):
                raise over_budget(self._max_fragments, "would grow")

    def _is_hopeless(self, split: Callable[[Task], Piece[Task, Any]], random: np.random.Generator) -> bool:
        lead = 0
        for _ in range(MOST_PATHS):
            progress.report(None)
            too_large = _forecast(self._root, self._size, split, random) > MARGIN * self._max_fragments
            lead += 1 if too_large else -1
            if lead in (LEAD_TO_REFUSE, -LEAD_TO_GO_ON):
                break
        return lead == LEAD_TO_REFUSE


def _forecast(task: Task, size: int, split: Callable[[Task], Piece[Task, Any]], random: np.random.Generator) -> float:
    """The fragments of a task's whole tree. The cuts at each node of one path stand for those at all nodes like it."""
    fragments, chance = float(size), 1.0
    for _ in range(LONGEST_PATH):
        piece = split(task)
        sizes = np.array([child_size for _, _, child_size in piece.pending])
        if not sizes.any():
            break
        cuts = piece.item_count + sizes.sum() - size
        fragments += cuts / chance
        shares = sizes / sizes.sum()
        child = random.choice(len(sizes), p=shares)
        chance *= shares[child]
        _, task, size = piece.pending[child]
    return fragments
