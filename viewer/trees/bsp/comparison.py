"""Building a BSP of the same triangles with each way of choosing planes, and with several sliver thresholds."""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.errors import TooLarge
from viewer.trees import registry
from viewer.trees.kinds import KINDS
from viewer.trees.parameters import Parameters

SLIVERS = (1e-5, 1e-4, 1e-3)
#: A poor choice of planes can cut without end, so a trial is given up at this many polygons for each triangle.
MAX_FRAGMENTS_PER_TRIANGLE = 40


class Trial(NamedTuple):
    """The figures are None where the trial was given up."""

    method: str
    sliver: float
    nodes: int | None = None
    cuts: int | None = None
    depth: int | None = None
    seconds: float | None = None


def compare_builds(triangles: Array, leaf_size: int) -> list[Trial]:
    """Every method at the default sliver threshold, and then the default method at larger thresholds."""
    methods = KINDS["bsp"].methods
    trials = [_trial(triangles, method, Parameters().sliver, leaf_size) for method in methods]
    trials += [_trial(triangles, methods[0], sliver, leaf_size) for sliver in SLIVERS]
    return trials


def _trial(triangles: Array, method: str, sliver: float, leaf_size: int) -> Trial:
    budget = min(MAX_FRAGMENTS_PER_TRIANGLE * len(triangles) + 100_000, Parameters().max_fragments)
    try:
        tree = registry.build("bsp", triangles, method, sliver=sliver, leaf_size=leaf_size, max_fragments=budget)
    except TooLarge:
        return Trial(method, sliver)
    stats = tree.figures
    return Trial(method, sliver, stats["nodes"], stats["cuts"], stats["depth"], stats["build_seconds"])
