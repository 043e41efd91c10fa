"""A built BSP."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.trees.bsp.fragments import POLYGON, Faces, Fragments, describe_faces
from viewer.trees.bsp.order import Arrangement
from viewer.trees.bsp.triangulate import Triangulation, triangulate
from viewer.trees.checks import require, table, within
from viewer.trees.plane_tree import PlaneTree
from viewer.trees.polygons import CORNER, points_of
from viewer.trees.tree import Soup


class Bsp(PlaneTree):
    """Item k is the source of `fragments.polygons[k]`. A leaf is a convex set, and its `split` says of which kind."""

    def __init__(self, soup: Soup, nodes: Array, planes: Array, fragments: Fragments, faces: Faces) -> None:
        items = fragments.polygons["source"].copy()
        super().__init__(soup, nodes, planes, items, 2 * float(faces.slack[items].max(initial=0)))
        self.fragments, self.faces = fragments, faces

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> "Bsp":
        polygons, corners = table(tables, "polygons", POLYGON), table(tables, "corners", CORNER)
        plain = PlaneTree.from_tables(soup, {**tables, "items": polygons["source"]})
        require(within(polygons["first"], polygons["count"], len(corners)), "a polygon's corners are out of range")
        require((polygons["count"] >= 3).all() and polygons["count"].sum() == len(corners), "a polygon has no area")
        holding = np.bincount(ranges(plain.first, plain.count), minlength=len(polygons))
        require((holding == 1).all(), "a polygon is not in exactly one node")
        faces = describe_faces(soup, 0.0)._replace(slack=table(tables, "slack", float))
        require(len(faces.slack) == len(soup.triangles), "its tables differ in length")
        return cls(soup, plain.nodes, plain.planes, Fragments(polygons, corners), faces)

    def tables(self) -> dict[str, Array]:
        return {"nodes": self.nodes, "planes": self.planes, "slack": self.faces.slack} | self.fragments._asdict()

    @cached_property
    def arrangement(self) -> Arrangement:
        return Arrangement.of(self.nodes, self.planes, self.faces.planes[self.items])

    def back_to_front(self, viewpoint: Array) -> Array:
        """The numbers of the polygons in painter's order, from a homogeneous point."""
        order = np.empty(len(self.items), np.int32)
        order[self.arrangement.places(self.local(viewpoint), np.ones(len(order), np.int32))] = np.arange(len(order))
        return order

    def polygon_outlines(self, polygons: Array) -> tuple[Array, Array]:
        """The corners of some polygons in world space, and how many each has."""
        chosen = self.fragments.polygons[polygons]
        corners = points_of(self.fragments.corners)[ranges(chosen["first"], chosen["count"])]
        return corners + self.soup.origin, chosen["count"]

    def triangulate(self) -> Triangulation:
        return triangulate(self.fragments, self.soup.triangles, self.faces)

    def stats(self) -> dict[str, Any]:
        whole = int((self.faces.areas[self.soup.usable] > 0).sum())
        return super().stats() | {"cuts": len(self.items) - whole}
