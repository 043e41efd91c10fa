"""Ways of choosing planes, and sliver thresholds, tried on the same triangles."""

from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.base.errors import TooLarge
from viewer.trees import registry
from viewer.trees.tree import Parameters

SLIVERS = (1e-5, 1e-4, 1e-3)
#: A poor choice of planes can cut without end, so a trial is given up at this many polygons for each triangle.
PATIENCE = 40


class Trial(NamedTuple):
    """The figures are None where the trial was given up."""

    method: str
    sliver: float
    nodes: int | None = None
    cuts: int | None = None
    depth: int | None = None
    seconds: float | None = None


def compare_builds(triangles: Array, leaf_size: int) -> list[Trial]:
    exact, methods = Parameters().sliver, registry.KINDS["bsp"].methods
    settings = [*((method, exact) for method in methods), *((methods[0], sliver) for sliver in SLIVERS)]
    return [_trial(triangles, method, sliver, leaf_size) for method, sliver in settings]


def _trial(triangles: Array, method: str, sliver: float, leaf_size: int) -> Trial:
    budget = min(PATIENCE * len(triangles) + 100_000, Parameters().max_fragments)
    try:
        stats = registry.build(
            "bsp", triangles, method, sliver=sliver, leaf_size=leaf_size, max_fragments=budget
        ).figures
    except TooLarge:
        return Trial(method, sliver)
    return Trial(method, sliver, stats["nodes"], stats["cuts"], stats["depth"], stats["build_seconds"])
