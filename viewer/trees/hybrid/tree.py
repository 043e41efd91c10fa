"""A built hybrid: a BVH over the loose objects and a tree of planes over the static ones, shown as one tree."""

from functools import cached_property
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import NO_TRIANGLE, ROOT, STEP, Event, Hit, HitArrays, NodeWork, Split
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import Rays, Trace
from viewer.trees.tree import Outlines, Tree

#: In a saved tree, this comes before the names of the BVH's tables.
LOOSE_PREFIX = "loose_"


class Hybrid(Tree):
    """The root only joins the two trees. The BVH's nodes follow it, if there is a BVH, and then the static tree's."""

    clips = True  # it has no `overlaps` to measure: the boxes round its BSP's cells would swamp those of its BVH

    def __init__(self, soup: Soup, loose: Tree | None, static: PlaneTree, coarse_levels: int) -> None:
        self.loose = loose
        self.static = static
        self.coarse_levels = coarse_levels
        self.slack = static.slack
        self.subtrees: list[Tree] = [loose, static] if loose else [static]
        #: The number that each subtree's root has in the joined tree.
        self.roots = [1, 1 + len(loose.children)] if loose else [1]

        children = [np.array([self.roots if loose else [1, -1]])]
        first = [np.array([0])]
        count = [np.array([0])]
        items = []
        item_count = 0
        for root, subtree in zip(self.roots, self.subtrees, strict=True):
            children.append(np.where(subtree.children >= 0, subtree.children + root, -1))
            first.append(subtree.first + item_count)
            count.append(subtree.count)
            items.append(subtree.items)
            item_count += len(subtree.items)
        super().__init__(soup, *(np.concatenate(column, dtype=np.int32) for column in (children, first, count, items)))

    def tables(self) -> dict[str, Array]:
        tables = self.static.tables() | {
            "slack": np.array([self.static.slack]),
            "coarse_levels": np.array([self.coarse_levels], np.int32),
        }
        if self.loose:
            tables |= {LOOSE_PREFIX + name: table for name, table in self.loose.tables().items()}
        return tables

    @cached_property
    def boxes(self) -> Array:
        boxes = np.concatenate([self.soup.box[None], *(subtree.boxes for subtree in self.subtrees)])
        boxes[ROOT, 0] = boxes[self.roots, 0].min(axis=0)
        boxes[ROOT, 1] = boxes[self.roots, 1].max(axis=0)
        return boxes

    @cached_property
    def areas(self) -> Array:
        return np.concatenate([self.static.areas[:1], *(subtree.areas for subtree in self.subtrees)])

    @property
    def readable_levels(self) -> tuple[int, int]:
        """The levels of the coarse cells, but no fewer than three and no more than six."""
        deepest = min(max(self.coarse_levels, 3), 6)
        return 1, min(deepest, len(self.levels) - 1)

    def counts(self) -> dict[str, Any]:
        return super().counts() | {"loose_triangles": len(self.loose.items) if self.loose else 0}

    def cell_outlines(self, nodes: Array) -> Outlines:
        return self._with_boxes(nodes, self.static.cell_outlines(self._static_among(nodes)))

    def outlines(self, nodes: Array) -> Outlines:
        """Planes are not filled here. Each is given in both windings, so that its edges appear twice, as a box's do."""
        planes = self.static.outlines(self._static_among(nodes))
        two_sided = Outlines(
            np.concatenate([planes.points, planes.points[::-1]]),
            np.concatenate([planes.counts, planes.counts[::-1]]),
            np.concatenate([planes.nodes, planes.nodes[::-1]]),
            filled=False,
        )
        return self._with_boxes(nodes, two_sided)

    def split_of(self, node: int) -> Split | None:
        """Only the splits of the BVH can be replayed."""
        if not (self.loose and 0 < node < self.roots[1] and self.parameters):
            return None
        return self.loose.labelled("bvh", "sah", 0.0, self.parameters).split_of(node - 1)

    def tracer(self) -> Trace:
        tracers = [subtree.tracer() for subtree in self.subtrees]

        def trace(rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
            hits.nodes[:] += 1  # every ray visits the root
            if work:
                work.visits[ROOT] += len(hits.t)
            for root, trace_subtree in zip(self.roots, tracers, strict=True):
                subtree_work = NodeWork(work.visits[root:], work.tests[root:]) if work else None
                trace_subtree(rays, hits, subtree_work)

        return trace

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        """The loose objects come first, and a hit on one of them shortens the search of the static ones."""
        steps = [np.array([(Event.CELL, ROOT, NO_TRIANGLE, ray.t_min[0], hit.t, hit.t)], STEP)]
        for root, subtree in zip(self.roots, self.subtrees, strict=True):
            subtree_steps, hit = subtree.trace_reference(ray, hit)
            subtree_steps["node"] += root
            steps.append(subtree_steps)
        return np.concatenate(steps), hit

    def _static_among(self, nodes: Array) -> Array:
        """Those of the nodes that are in the static tree, numbered as that tree numbers them."""
        chosen: Array = nodes[nodes >= self.roots[-1]] - self.roots[-1]
        return chosen

    def _with_boxes(self, nodes: Array, static: Outlines) -> Outlines:
        """The static tree's outlines, together with the boxes of the other nodes."""
        static_root = self.roots[-1]
        boxes = super().cell_outlines(nodes[nodes < static_root])
        return Outlines(
            np.concatenate([boxes.points, static.points]),
            np.concatenate([boxes.counts, static.counts]),
            np.concatenate([boxes.nodes, static.nodes + static_root]),
            filled=False,
        )
