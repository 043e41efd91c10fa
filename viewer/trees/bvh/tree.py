"""A built BVH, which can be refitted and can say why it split as it did."""

import math
import time
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.building.split_report import Candidate, axis_split
from viewer.trees.bvh.lbvh import MortonGrid
from viewer.trees.bvh.refit import fitted_bounds
from viewer.trees.bvh.replay import CURVE_NAMES, weigh_splits
from viewer.trees.bvh.top_down import RULE_OF_METHOD, SAH, BvhBuilder, PrimRange
from viewer.trees.hits import Hits
from viewer.trees.parameters import Parameters
from viewer.trees.placed import PlacedTriangles
from viewer.trees.records import Split
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import Rays

if TYPE_CHECKING:
    from viewer.trees.uncounted.layout import WideTree

#: Fewer rays than this are traced so soon that leaving out their counts would save nothing.
MIN_UNCOUNTED_RAYS = 4096

RULE_DESCRIPTIONS = {
    "sah": "The cheapest edge of the bins, with each triangle on the side of its centroid",
    "sbvh": "The cheapest edge of the bins; where the sides would overlap, triangles may be cut",
    "median": "Half of the triangles on each side, along the longest spread of their centroids",
    "midpoint": "The middle of the longest spread of the triangles' centroids",
    "morton": "Where the leading bit of the centroids' Morton codes changes",
}
FULL_SWEEP_DESCRIPTION = "With so few triangles, the cheapest of all the splits between neighbouring centroids"


class Bvh(BoxTree):
    @property
    def clips(self) -> bool:  # type: ignore[override]
        return self.method == "sbvh"

    def _intersect_nearest(self, rays: Rays, shape: tuple[int, ...], t_max: Array) -> Hits:
        total = math.prod(shape)
        if total < MIN_UNCOUNTED_RAYS:
            return self._intersect_counting(rays, shape, t_max)
        from viewer.trees.uncounted import search  # the window always counts, and need not load these kernels

        rays = search.with_shared_origin(rays)
        if not search.can_search(rays) or self.wide_copy is None:
            return self._intersect_counting(rays, shape, t_max)

        # The caller may reuse its arrays before it reads a count, so the counts are found from copies.
        triangle, t, kept_rays = search.search_all(self.wide_copy, self.soup, rays, total, t_max, self._most_items)
        kept_t_max = t_max.copy()
        return Hits(
            triangle.reshape(shape),
            t.reshape(shape),
            lambda: self._intersect_counting(kept_rays, shape, kept_t_max).counts,
        )

    @cached_property
    def wide_copy(self) -> "WideTree | None":
        """The tree as the uncounted traversals need it, or None if they cannot serve it."""
        from viewer.trees.uncounted.pack import pack

        return pack(self.traversal_arrays)

    def refitted(self, triangles: ArrayLike | PlacedTriangles) -> "Bvh | None":
        """The same tree with new boxes. None if other triangles are finite than before, since it would miss some."""
        if isinstance(triangles, PlacedTriangles):  # only a tree of two levels follows instances
            return None
        started = time.perf_counter()
        soup = Soup.of(triangles)
        if len(soup.triangles) != len(self.soup.triangles):
            raise SettingError(f"refitting needs the same {len(self.soup.triangles):,} triangles")
        if not np.array_equal(soup.usable, self.soup.usable):
            return None
        bounds = fitted_bounds(soup.triangles, self.children, self.first, self.count, self.items)
        tree = Bvh(soup, bounds, self.children, self.first, self.count, self.items, self.axis)
        # These cached properties depend only on the tree's shape, so they need not be worked out again.
        for name in ("levels", "depth", "parent"):
            if name in vars(self):
                vars(tree)[name] = vars(self)[name]
        return tree.labelled(self.kind, self.method, time.perf_counter() - started)

    def split_of(self, node: int) -> Split | None:
        """The build keeps no record of its choices, so the node's candidates are evaluated again."""
        if self.children[node, 0] < 0 or not self.parameters:
            return None
        if self.method not in RULE_DESCRIPTIONS:  # the nodes were moved after the build, so no split made them
            return None
        builder, task = self._before_split(node, self.parameters)
        weighed = weigh_splits(builder, task, SAH)
        by_cost = RULE_OF_METHOD.get(self.method) == SAH
        if by_cost and np.isfinite(weighed.chosen.position):
            chosen = weighed.chosen
        else:
            chosen = self._split_as_built(node, builder, task)

        # Turn the builder's sums of areas times counts into whole SAH costs.
        half_area = self.areas[node] / 2
        node_cost = self.parameters.node_cost
        with np.errstate(all="ignore"):
            curves = {
                name: curve._replace(costs=node_cost + curve.costs / half_area)
                for name, curve in weighed.curves.items()
            }
            chosen = chosen._replace(cost=node_cost + chosen.cost / half_area)
        rule = FULL_SWEEP_DESCRIPTION if by_cost and weighed.is_full_sweep else RULE_DESCRIPTIONS[self.method]
        return axis_split(self.soup, rule, by_cost, curves, chosen, leaf_cost=task.end - task.start)

    def _split_as_built(self, node: int, builder: BvhBuilder, task: PrimRange) -> Candidate:
        """A split that the SAH did not choose, with its cost worked out from the node's children."""
        axis = int(self.axis[node])
        children = self.children[node]
        left, right = (self._items_below(child) for child in children)
        cost = self.areas[children] @ [len(left), len(right)] / 2
        if self.method in ("median", "midpoint"):
            return weigh_splits(builder, task, RULE_OF_METHOD[self.method]).chosen._replace(cost=cost)
        last_on_left = self._centroids(left, axis).max()
        first_on_right = self._centroids(right, axis).min()
        position = MortonGrid.of(self.soup).plane_between(axis, last_on_left, first_on_right)
        return Candidate(CURVE_NAMES[axis], position, cost)

    def _centroids(self, items: Array, axis: int) -> Array:
        coordinates = self.soup.triangles[items, :, axis]
        centroids: Array = (coordinates.min(axis=1) + coordinates.max(axis=1)) / 2
        return centroids

    def _before_split(self, node: int, parameters: Parameters) -> tuple[BvhBuilder, PrimRange]:
        """The node's references as the builder had them."""
        if not self.clips:
            builder = BvhBuilder.of(self.soup._replace(usable=self._items_below(node)), "sah", parameters)
            return builder, builder.root
        # The tree does not keep the boxes of cut references, so build down to the node again.
        builder = BvhBuilder.of(self.soup, self.method, parameters)
        task = builder.root
        for parent, child in pairwise(self.path_to(node)):
            side = 0 if child == self.children[parent, 0] else 1
            _, task, _ = builder.build_subtree(task, whole=False).pending[side]
        return builder, task

    def _items_below(self, node: int) -> Array:
        """The items of a subtree lie together, from its first leaf's to its last's."""
        first = last = node
        while self.children[first, 0] >= 0:
            first = self.children[first, 0]
        while self.children[last, 1] >= 0:
            last = self.children[last, 1]
        return self.items[self.first[first] : self.first[last] + self.count[last]]
