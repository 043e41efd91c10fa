"""What `Tree.intersect` returns. Nothing here imports Numba."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array


class RayCounts(NamedTuple):
    nodes: Array
    boxes: Array
    tests: Array


class Hits:
    """Arrays with an entry for each ray. The counts may be found only when one of them is first read.

    Like a named tuple, it is also a sequence of those arrays.
    """

    FIELDS = ("triangle", "t", "nodes", "tests", "boxes", "instance")

    def __init__(self, triangle: Array, t: Array, counts: RayCounts | Callable[[], RayCounts]) -> None:
        #: The nearest triangle hit, or -1.
        self.triangle = triangle
        #: The hit is at origin + t * direction. It is infinite for a miss.
        self.t = t
        self._counts = counts

    def __repr__(self) -> str:
        return f"<Hits: {np.count_nonzero(self.triangle >= 0):,} of {self.triangle.size:,} rays>"

    def __len__(self) -> int:
        return len(self.FIELDS)

    def __getitem__(self, index: int | slice) -> Any:
        names = self.FIELDS[index]
        return getattr(self, names) if isinstance(names, str) else tuple(getattr(self, name) for name in names)

    def __getstate__(self) -> dict[str, Any]:
        """A function cannot be pickled, so the counts are found first."""
        return vars(self) | {"_counts": self.counts}

    @cached_property
    def instance(self) -> Array:
        """In a tree of two levels, the instance that was hit; otherwise -1."""
        return np.broadcast_to(np.int32(-1), self.triangle.shape)

    @property
    def counts(self) -> RayCounts:
        counts = self._counts
        if not isinstance(counts, RayCounts):
            counts = counts()
            self._counts = counts
        return counts

    @property
    def nodes(self) -> Array:
        """The nodes visited."""
        return self.counts.nodes

    @property
    def boxes(self) -> Array:
        """The boxes tested."""
        return self.counts.boxes

    @property
    def tests(self) -> Array:
        """The triangles tested."""
        return self.counts.tests
