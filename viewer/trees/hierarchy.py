"""The nodes of a tree as flat arrays, and the rays that are traced through them.

This is the part of `Tree` that `analysis` needs in order to measure and validate a tree of any kind.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.trees.analysis.faults import Fault
from viewer.trees.hits import Hits, RayCounts
from viewer.trees.records import NO_TRIANGLE, ROOT, ChildOrder, Hit, NodeWork
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import Rays, Trace, local_rays, make_rays, make_t_max, trace_all

if TYPE_CHECKING:
    from viewer.trees.analysis.depth_first import DepthFirstIndex


def box_areas(boxes: Array) -> Array:
    """The surface areas of boxes of the shape (n, 2, 3)."""
    with np.errstate(all="ignore"):
        x, y, z = np.subtract(boxes[:, 1], boxes[:, 0], dtype=float).T
        areas: Array = 2 * (x * (y + z) + y * z)
    return areas


class Hierarchy(ABC):
    """Node 0 is the root. Node n has `children[n]`, -1 for none, and holds `items[first[n] : first[n] + count[n]]`.

    Items are numbers of triangles. Inner nodes may hold some, and a triangle may be held more than once.
    """

    #: Whether by design a leaf's region may hold only part of a triangle, the rest being in other leaves.
    clips = False
    #: Whether the regions of siblings can overlap.
    overlaps = False
    #: How far an item may reach beyond its node's region.
    slack = 0.0
    #: The order in which rays take the children of a box. It is None in a tree whose planes or cells decide that.
    child_order: ChildOrder | None = None
    #: What had to be cut out of an imported tree to make it safe.
    cut_faults: Sequence[Fault] = ()
    #: What is odd about an imported tree and does no harm, such as a node left unused for alignment.
    remarks: Sequence[Fault] = ()

    def __init__(self, soup: Soup, children: Array, first: Array, count: Array, items: Array) -> None:
        self.soup = soup
        self.children = children
        self.first = first
        self.count = count
        self.items = items

    @property
    @abstractmethod
    def boxes(self) -> Array:
        """Each node's box (m, 2, 3), or one round its cell, measured from the soup's origin."""

    @abstractmethod
    def tracer(self) -> Trace:
        """The tuned traversal, with whatever it needs made ready, to be called from several threads."""

    @abstractmethod
    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        """Run the reference traversal on one ray, in front of a hit. Returns its steps and the nearest hit."""

    @abstractmethod
    def tables(self) -> dict[str, Array]:
        """What a saved file holds besides the triangles. The class's `from_tables` takes them back."""

    @property
    def triangles(self) -> Array:
        """The triangles in world space."""
        triangles: Array = self.soup.triangles + self.soup.origin
        return triangles

    @property
    def memory_bytes(self) -> int:
        """The size of the structure as it is saved, without the triangles."""
        return sum(table.nbytes for table in self.tables().values())

    @cached_property
    def areas(self) -> Array:
        """The surface area of each node's region; zero for a node that is there only to be shown."""
        return box_areas(self.boxes)

    @cached_property
    def sibling_overlap(self) -> Array:
        """For each node, the surface area that pairs of its children's boxes share, as a share of its own."""
        from viewer.trees.analysis.overlap import shared_areas  # the first frame must not wait for Numba

        if not self.overlaps:
            return np.zeros(len(self.children))
        with np.errstate(all="ignore"):
            return np.asarray(np.nan_to_num(shared_areas(self.boxes, self.children) / self.areas, posinf=0))

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes at each depth."""
        levels = []
        nodes = np.array([ROOT], np.int32)
        while len(nodes):
            levels.append(nodes)
            children = self.children[nodes]
            nodes = children[children >= 0]
        return levels

    @cached_property
    def depth(self) -> Array:
        """The depth of each node, which is 0 for the root."""
        depth = np.zeros(len(self.children), np.int32)
        level_sizes = [len(level) for level in self.levels]
        depth[np.concatenate(self.levels)] = np.repeat(np.arange(len(self.levels)), level_sizes)
        return depth

    @cached_property
    def parent(self) -> Array:
        """The parent of each node, or -1."""
        parent = np.full(len(self.children) + 1, -1, np.int32)  # the spare entry takes the writes for "no child"
        parent[self.children] = np.arange(len(self.children), dtype=np.int32)[:, None]
        return parent[:-1]

    @cached_property
    def depth_first(self) -> "DepthFirstIndex":
        """The index that answers questions about whole subtrees."""
        from viewer.trees.analysis.depth_first import DepthFirstIndex  # the first frame must not wait for Numba

        return DepthFirstIndex(self.children, self.first, self.count, self.items, self.levels)

    def with_child_order(self, order: ChildOrder | None) -> Self:
        """The same tree, with rays taking its children in this order. It is the tree itself where that is no change."""
        return self

    def children_of(self, node: int) -> list[int]:
        return [child for child in self.children[node].tolist() if child >= 0]

    def path_to(self, node: int) -> list[int]:
        """The nodes from the root down to this one; for an unreachable node, from as far up as they go."""
        path = [int(node)]
        while path[-1] > 0 and self.parent[path[-1]] >= 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def holders_near(self, triangle: int, point: Array) -> list[int]:
        """The nodes that hold a triangle. The one whose box is nearest to a point in world space comes first."""
        holders = self.depth_first.holders_of(triangle)
        local = point - self.soup.origin
        boxes = np.nan_to_num(self.boxes[holders])
        distances = np.maximum(boxes[:, 0] - local, local - boxes[:, 1]).max(axis=1)
        return list(holders[np.argsort(distances, kind="stable")].tolist())

    def intersect(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        reach: ArrayLike = np.inf,
        any_hit: bool = False,
        work: NodeWork | None = None,
        tmin: ArrayLike = 0.0,
        counts: bool = False,
    ) -> Hits:
        """The nearest hit at tmin < t < reach of each ray, on either side of a triangle. Shapes (..., 3) broadcast.

        `tmin` and `reach` are each one number, or one for each ray. With `any_hit` a ray stops at the first hit that
        it finds. Each node's visits and tests are added to `work`.

        Some trees find hits faster without counting, and then trace the rays again if a count is read. With `counts`,
        the rays are traced once and counted.
        """
        if work and not len(work.visits) == len(work.tests) == len(self.children):
            raise SettingError(f"work needs one entry for each of the {len(self.children):,} nodes")
        rays, shape = make_rays(self.soup, origins, directions, any_hit, tmin)
        t_max = make_t_max(reach, shape)
        if counts or any_hit or work:
            return self._intersect_counting(rays, shape, t_max, work)
        return self._intersect_nearest(rays, shape, t_max)

    def _intersect_nearest(self, rays: Rays, shape: tuple[int, ...], t_max: Array) -> Hits:
        """A kind of tree overrides this if it has a faster way that leaves the counts until later."""
        return self._intersect_counting(rays, shape, t_max)

    def _intersect_counting(
        self, rays: Rays, shape: tuple[int, ...], t_max: Array, work: NodeWork | None = None
    ) -> Hits:
        found = trace_all(self.tracer(), self.soup, rays, math.prod(shape), t_max, work, self._most_items)
        counts = RayCounts(found.nodes.reshape(shape), found.boxes.reshape(shape), found.tests.reshape(shape))
        return Hits(found.triangle.reshape(shape), found.t.reshape(shape), counts)

    def steps(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        reach: ArrayLike = np.inf,
        any_hit: bool = False,
        tmin: ArrayLike = 0.0,
    ) -> Array:
        """All that one ray does in `intersect`, as an array of `records.STEP`."""
        ray, shape = make_rays(self.soup, origin, direction, any_hit, tmin)
        if np.prod(shape) != 1:
            raise SettingError("steps need exactly one ray")
        t_max = make_t_max(reach, shape).item()
        steps, _ = self.trace_reference(local_rays(self.soup, ray), Hit(NO_TRIANGLE, t_max))
        return steps

    @cached_property
    def _most_items(self) -> int:
        return int(self.count.max())
