"""What can be wrong with a tree."""

from collections.abc import Callable
from typing import Any, NamedTuple

from viewer.base.arrays import Array

#: One slip in a builder can break every node, and the first few of a kind say it all.
LISTED_OF_A_KIND = 100


class Fault(NamedTuple):
    kind: str
    message: str
    node: int | None = None
    triangle: int | None = None
    ray: tuple[float, ...] | None = None  # origin and direction
    alike: int = 1  # how many faults of this kind were found, listed or not


def listed(found: Array, describe: Callable[[Any], Fault]) -> list[Fault]:
    """A fault for each of the first rows."""
    return [describe(row)._replace(alike=len(found)) for row in found[:LISTED_OF_A_KIND].tolist()]
