"""A kd-tree or a BSP that was built elsewhere, and may be broken.

A `PlaneTree` needs siblings to be adjacent and parents to come first, and an imported tree must keep its own numbers.
So the tree has a renumbered twin, which traces the rays and finds the cells, and it translates the twin's answers.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.analysis.faults import Fault, listed
from viewer.trees.analysis.plane_sides import wrong_sides
from viewer.trees.building.parallel import LEAF, NODE
from viewer.trees.geometry.polygons import PLANE
from viewer.trees.io.imported_links import safe_links
from viewer.trees.io.imported_schema import checked_tables, tables_to_save, without_unused_memory
from viewer.trees.kinds import FILE_KIND
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import ROOT, Hit, HitArrays, NodeWork
from viewer.trees.soup import MAX_COORDINATE, Soup
from viewer.trees.trace.dispatch import Rays, Trace
from viewer.trees.tree import Outlines, Tree

#: A plane that was computed in float32 may be off by this share of the scene's coordinates.
PLANE_ROUNDING = 4 * float(np.finfo(np.float32).eps)


class ImportedPlaneTree(Tree):
    kind = FILE_KIND
    method = "imported"
    clips = True

    def __init__(self, tables: Mapping[str, Any]) -> None:
        """`tables` has the keys of `Tree.from_arrays`."""
        given = checked_tables(tables)
        soup = Soup.of(given["triangles"])
        links = safe_links(given)
        super().__init__(soup, links.children, links.first, links.counts, links.items)
        self._given = without_unused_memory(given, links.reached)
        self._links = links
        self.slack = _slack(given, soup)

        in_level_order = np.concatenate(self.levels)
        inner = in_level_order[(self.children[in_level_order] >= 0).any(axis=1)]
        planes, is_sound = _local_planes(given, inner, soup)
        self.cut_faults = links.faults + listed(inner[~is_sound], self._bad_plane)
        self.remarks = links.remarks

        # In the twin, the children of the kth inner node are 2k + 1 and 2k + 2. A missing child becomes an empty leaf.
        originals = np.append(ROOT, self.children[inner])
        exists = originals >= 0
        #: For each of the twin's nodes, its number here. An empty leaf that was added has its parent's.
        self._number_here = np.where(exists, originals, np.append(ROOT, inner.repeat(2)))
        #: For each node here, its number in the twin, or -1 if the root does not reach it.
        self._number_in_twin = np.full(len(self.children), -1, np.int32)
        self._number_in_twin[originals[exists]] = np.flatnonzero(exists)

        nodes = np.zeros(len(originals), NODE)
        nodes["split"] = LEAF
        nodes["child"] = -1
        nodes["split"][self._number_in_twin[inner]] = np.arange(len(inner))
        nodes["child"][self._number_in_twin[inner]] = 2 * np.arange(len(inner)) + 1
        nodes["first"][exists] = self.first[originals[exists]]
        nodes["count"][exists] = self.count[originals[exists]]
        self._twin = PlaneTree(soup, nodes, planes.view(PLANE).ravel(), self.items, self.slack)

    def validate(self) -> list[Fault]:
        faults = super().validate()
        if "planes" not in self._given:  # the cells of a kd-tree are boxes, so those checks were exact
            return faults
        is_inner = (self.children >= 0).any(axis=1)
        planes = np.zeros(len(self.children), PLANE)
        planes[is_inner] = self._twin.planes[self._twin.nodes["split"][self._number_in_twin[is_inner]]]
        causes = len(self.cut_faults)
        return [*faults[:causes], *wrong_sides(self, planes), *faults[causes:]]

    def counts(self) -> dict[str, Any]:
        return super().counts() | self._links.figures()

    @property
    def memory_bytes(self) -> int:
        return int(self._given["memory_bytes"])

    def tables(self) -> dict[str, Array]:
        return tables_to_save(self._given)

    @cached_property
    def boxes(self) -> Array:
        """A node that the root does not reach has no cell, and is given the root's."""
        boxes: Array = self._twin.boxes[np.maximum(self._number_in_twin, ROOT)]
        return boxes

    @cached_property
    def areas(self) -> Array:
        return np.where(self._links.reached, self._twin.areas[self._number_in_twin], 0.0)

    def cell_outlines(self, nodes: Array) -> Outlines:
        outlines = self._twin.cell_outlines(self._reached_in_twin(nodes))
        return outlines._replace(nodes=self._number_here[outlines.nodes])

    def outlines(self, nodes: Array) -> Outlines:
        outlines = self._twin.outlines(self._reached_in_twin(nodes))
        return outlines._replace(nodes=self._number_here[outlines.nodes])

    def far_to_near(self, nodes: Array, viewpoint: Array) -> Array:
        return self._twin.far_to_near(self._number_in_twin[nodes], viewpoint)

    def tracer(self) -> Trace:
        trace_twin = self._twin.tracer()

        def trace(rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
            if work is None:
                trace_twin(rays, hits, None)
                return
            twin_work = NodeWork(*np.zeros((2, len(self._number_here)), np.int64))
            trace_twin(rays, hits, twin_work)
            np.add.at(work.visits, self._number_here, twin_work.visits)
            np.add.at(work.tests, self._number_here, twin_work.tests)

        return trace

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        steps, hit = self._twin.trace_reference(ray, hit)
        steps["node"] = self._number_here[steps["node"]]
        return steps, hit

    def _reached_in_twin(self, nodes: Array) -> Array:
        numbers = self._number_in_twin[nodes]
        return np.asarray(numbers[numbers >= 0])

    def _bad_plane(self, node: int) -> Fault:
        if "planes" in self._given:
            plane = ", ".join(f"{number:g}" for number in self._given["planes"][node])
            what = f"the plane ({plane})"
        else:
            what = f"the axis {self._given['axis'][node]} and the split {self._given['split'][node]:g}"
        return Fault("bad plane", f"node {node} has {what}; rays go to its first child", node)


def _slack(given: Mapping[str, Array], soup: Soup) -> float:
    """How far a triangle may reach beyond its side of a plane, through the rounding of that plane to float32."""
    numbers = given["planes"] if "planes" in given else given["split"]
    with np.errstate(all="ignore"):
        in_float32 = np.array_equal(numbers, numbers.astype(np.float32), equal_nan=True)
    box = soup.box + soup.origin if in_float32 else soup.box
    return PLANE_ROUNDING * float(np.abs(box).max())


def _local_planes(given: Mapping[str, Array], nodes: Array, soup: Soup) -> tuple[Array, Array]:
    """The planes of some nodes, with unit normals and measured from the soup's origin, and whether each is sound.

    One that is not is replaced by a plane that has the whole scene behind it.
    """
    if "planes" in given:
        planes = given["planes"][nodes]
    else:
        normals = given["axis"][nodes, None] == np.arange(3)
        planes = np.column_stack([normals, -given["split"][nodes]])
    with np.errstate(all="ignore"):
        planes = planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        planes[:, 3] += planes[:, :3] @ soup.origin
    is_sound = (np.abs(planes) < MAX_COORDINATE).all(axis=1) & planes[:, :3].any(axis=1)
    beyond_the_scene = 2 * np.abs(soup.box).max() + 1
    planes[~is_sound] = 1, 0, 0, -beyond_the_scene
    return np.ascontiguousarray(planes), is_sound
