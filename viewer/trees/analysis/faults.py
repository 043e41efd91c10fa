"""What can be wrong with a tree."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from viewer.base.arrays import Array

#: One slip in a builder can break every node, and the first few of a kind say it all.
LISTED_OF_A_KIND = 100
#: The kinds of remark that make a tree slow. The others do no harm at all.
WASTE_KINDS = ("loose boxes", "empty leaf", "huge leaf", "high cost")


class Fault(NamedTuple):
    kind: str
    message: str
    node: int | None = None
    triangle: int | None = None
    ray: tuple[float, ...] | None = None  # origin and direction
    alike: int = 1  # how many faults of this kind were found, listed or not
    axis: str | None = None  # "x", "y" or "z", for a box that is wrong on one side
    side: str | None = None  # "-" or "+"
    amount: float | None = None  # by how much, in the scene's units
    blame: int | None = None  # the highest node that is wrong on that side


class Diagnosis(NamedTuple):
    """All that is known to be wrong with a tree."""

    findings: list[Fault]  # a few, each of which sums up many faults
    faults: list[Fault]
    remarks: list[Fault]  # what is odd or wasteful, but gives no wrong hit


def listed(found: Array, describe: Callable[[Any], Fault]) -> list[Fault]:
    """A fault for each of the first rows."""
    return [describe(row)._replace(alike=len(found)) for row in found[:LISTED_OF_A_KIND].tolist()]


def merged(*lists: list[Fault]) -> list[Fault]:
    """One list from several that `listed` made for the same kind."""
    alike = sum(faults[0].alike for faults in lists if faults)
    every = [fault._replace(alike=alike) for faults in lists for fault in faults]
    return every[:LISTED_OF_A_KIND]


def count_found(faults: Iterable[Fault]) -> int:
    """How many faults were found in all, listed or not."""
    return sum({fault.kind: fault.alike for fault in faults}.values())
