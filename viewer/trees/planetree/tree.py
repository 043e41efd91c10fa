"""A tree that halves space at every inner node. A kd-tree is one whose planes follow the axes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.trees.building.parallel import NODE, JoinedTree, child_pairs, joined_rows
from viewer.trees.geometry.polygons import PLANE, Plane, measured_from
from viewer.trees.hierarchy import box_areas
from viewer.trees.io.index_checks import check_structure, require, table
from viewer.trees.planetree.cell_areas import cell_areas
from viewer.trees.planetree.cells import cell_boxes, cell_faces, plane_sections
from viewer.trees.planetree.reference import PlaneArrays, traverse_planes
from viewer.trees.planetree.traverse_packet import trace_plane_packets
from viewer.trees.planetree.traverse_single import trace_planes
from viewer.trees.records import Hit, HitArrays, NodeWork
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import INCOHERENT, Rays, Trace
from viewer.trees.trace.intersect import ROUNDING
from viewer.trees.trace.recording import run_reference
from viewer.trees.tree import Outlines, Tree


class PlaneTree(Tree):
    """An inner node's `split` is a row of `planes`. Its first child is behind the plane and its second in front.

    Its own items lie in the plane. Items may reach `slack` beyond their side of it.
    """

    clips = True

    def __init__(self, soup: Soup, nodes: Array, planes: Array, items: Array, slack: float) -> None:
        super().__init__(soup, child_pairs(nodes), nodes["first"], nodes["count"], items)
        self.nodes = nodes
        self.planes = planes
        self.slack = slack

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> "PlaneTree":
        nodes = table(tables, "nodes", NODE)
        planes = table(tables, "planes", PLANE)
        items = table(tables, "items", np.int32)
        check_structure(soup, child_pairs(nodes), nodes["first"], nodes["count"], items)
        require(((nodes["split"] >= 0) == (nodes["child"] >= 0)).all(), "a node has a plane or children, but not both")
        require(nodes["split"].max() < len(planes), "a plane is out of range")
        return PlaneTree(soup, nodes, planes, items, slack=0.0)

    def tables(self) -> dict[str, Array]:
        return {"nodes": self.nodes, "planes": self.planes, "items": self.items}

    def local(self, viewpoint: Array) -> Plane:
        """A homogeneous point, measured from the soup's origin as the planes are."""
        return measured_from(self.soup.origin, viewpoint)

    @cached_property
    def boxes(self) -> Array:
        return cell_boxes(self.nodes, self.planes, self.soup.box, self.slack)

    @cached_property
    def areas(self) -> Array:
        normals = self.planes.view(float).reshape(-1, 4)[:, :3]
        all_axis_aligned = np.count_nonzero(normals) == len(normals)
        if all_axis_aligned:
            return box_areas(self.boxes)
        return cell_areas(self.nodes, self.planes, self.soup.box, len(self.levels))

    def cell_outlines(self, nodes: Array) -> Outlines:
        chosen = np.asarray(nodes, np.int32)
        points, counts, owners = cell_faces(
            self.nodes, self.planes, self.parent, self.soup.box, chosen, len(self.levels)
        )
        return Outlines(points + self.soup.origin, counts, owners, filled=False)

    def outlines(self, nodes: Array) -> Outlines:
        inner = nodes[self.nodes["split"][nodes] >= 0].astype(np.int32)
        points, counts, owners = plane_sections(
            self.nodes, self.planes, self.parent, self.soup.box, inner, len(self.levels)
        )
        return Outlines(points + self.soup.origin, counts, owners, filled=True)

    def far_to_near(self, nodes: Array, viewpoint: Array) -> Array:
        # Each plane stays within its cell, so painter's order holds for the planes themselves. Going up from a node,
        # every ancestor halves its place in that order, and moves it to the half that its side is drawn in.
        eye = self.local(viewpoint)
        place = np.full(len(nodes), 0.5)
        current = nodes
        while (current > 0).any():
            above = np.maximum(self.parent[current], 0)
            planes = self.planes[self.nodes["split"][above]].view(float).reshape(-1, 4)
            eye_in_front = planes @ eye > 0
            is_front_child = current != self.nodes["child"][above]
            is_near = is_front_child == eye_in_front
            place = np.where(current > 0, (place + is_near) / 2, place)
            current = above
        return np.argsort(place, kind="stable")

    def tracer(self) -> Trace:
        arrays = self._traversal_arrays()
        levels = len(self.levels)

        def trace(rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
            if rays.row_length == INCOHERENT:
                trace_planes(arrays, levels, rays, hits, work)
            else:
                trace_plane_packets(arrays, levels, rays, hits, work)

        return trace

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        return run_reference(traverse_planes, self._traversal_arrays(), ray, hit)

    def _traversal_arrays(self) -> PlaneArrays:
        slack = self.slack + ROUNDING * float(np.abs(self.soup.box).max())
        box = self.soup.box + [[-slack], [slack]]
        return PlaneArrays(self.soup.triangles, self.nodes, self.planes, self.items, box, slack)


def joined_planes(grown: JoinedTree[Any], tables: list[Array]) -> Array:
    """One table of planes from those of the pieces, with the nodes renumbered to match."""
    owner_start = np.zeros(len(grown.nodes), np.int32)
    for place, start in zip(grown.places, offsets([len(planes) for planes in tables])[:-1], strict=True):
        owner_start[place] = start
    grown.nodes["split"] += np.where(grown.nodes["split"] >= 0, owner_start, 0)
    return joined_rows(tables)
