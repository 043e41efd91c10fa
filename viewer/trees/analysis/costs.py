"""The two constants of the surface area heuristic (SAH), by which a tree's work is weighed."""

from typing import NamedTuple


class Costs(NamedTuple):
    """They are for measuring, and are the same for every tree that is compared. A builder has its own `node_cost`."""

    node: float = 1.0  # of a step through an inner node
    triangle: float = 1.0  # of a triangle test


EQUAL_COSTS = Costs()
