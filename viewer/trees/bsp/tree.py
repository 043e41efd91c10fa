"""A finished BSP tree: its arrays, its saved form, and the queries that the viewer makes of it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.trees.bsp.fragments import POLYGON, Faces, Fragments, describe_faces
from viewer.trees.bsp.painter_order import Arrangement
from viewer.trees.bsp.replay import BuildConfig, replay_split
from viewer.trees.bsp.triangulate import Triangulation, triangulate
from viewer.trees.geometry.polygons import CORNER, points_of
from viewer.trees.io.index_checks import require, table, within
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import Split
from viewer.trees.soup import Soup
from viewer.trees.trace.intersect import ROUNDING


class Bsp(PlaneTree):
    """A tree of planes whose items are convex polygons, cut out of the scene's triangles.

    Node n holds the `count` polygons from `first` in `fragments.polygons`, and `items[p]` is the triangle that polygon
    p came from. An inner node's polygons lie in its plane. A leaf's are a convex set, and its `split` is SOLID or ROOM.
    """

    def __init__(
        self,
        soup: Soup,
        nodes: Array,
        planes: Array,
        fragments: Fragments,
        faces: Faces,
        config: BuildConfig | None = None,
        overshoot: float | None = None,
    ) -> None:
        """`overshoot` is the farthest that a polygon reaches out of its cell, if the builder measured that."""
        items = fragments.polygons["source"].copy()
        if overshoot is None:
            slack = 2 * float(faces.slack[items].max(initial=0))
        else:
            slack = overshoot + ROUNDING * float(np.abs(soup.box).max())
        super().__init__(soup, nodes, planes, items, slack)
        self.fragments = fragments
        self.faces = faces
        self.config = config
        self.overshoot = overshoot

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> "Bsp":
        """Restore a saved tree. Kernels do not check their indices, so they are all checked here."""
        polygons = table(tables, "polygons", POLYGON)
        corners = table(tables, "corners", CORNER)
        plain = PlaneTree.from_tables(soup, {**tables, "items": polygons["source"]})
        require(within(polygons["first"], polygons["count"], len(corners)), "a polygon's corners are out of range")
        require((polygons["count"] >= 3).all() and polygons["count"].sum() == len(corners), "a polygon has no area")
        node_counts = np.bincount(ranges(plain.first, plain.count), minlength=len(polygons))
        require((node_counts == 1).all(), "a polygon is not in exactly one node")
        faces = describe_faces(soup, 0.0)._replace(slack=table(tables, "slack", float))
        require(len(faces.slack) == len(soup.triangles), "its tables differ in length")
        config = BuildConfig.from_table(table(tables, "recipe", np.int64))
        overshoot = float(table(tables, "overshoot", float).max(initial=0)) if "overshoot" in tables else None
        return cls(soup, plain.nodes, plain.planes, Fragments(polygons, corners), faces, config, overshoot)

    def tables(self) -> dict[str, Array]:
        tables = {
            "nodes": self.nodes,
            "planes": self.planes,
            "polygons": self.fragments.polygons,
            "corners": self.fragments.corners,
            "slack": self.faces.slack,
            "recipe": np.array(self.config or (), np.int64),
        }
        if self.overshoot is not None:
            tables["overshoot"] = np.array([self.overshoot])
        return tables

    def split_of(self, node: int) -> Split | None:
        if self.config is None:
            return None
        return replay_split(self, self.faces, self.config, node, coarse=self.overshoot is None)

    @cached_property
    def arrangement(self) -> Arrangement:
        return Arrangement.of(self.nodes, self.planes, self.faces.planes[self.items])

    def back_to_front(self, viewpoint: Array) -> Array:
        """The numbers of the polygons in painter's order, from a homogeneous point."""
        count = len(self.items)
        places = self.arrangement.places(self.local(viewpoint), sizes=np.ones(count, np.int32))
        order = np.empty(count, np.int32)
        order[places] = np.arange(count)
        return order

    def polygon_outlines(self, polygons: Array) -> tuple[Array, Array]:
        """The corners of some polygons in world space, and how many each has."""
        chosen = self.fragments.polygons[polygons]
        corners = points_of(self.fragments.corners)[ranges(chosen["first"], chosen["count"])]
        return corners + self.soup.origin, chosen["count"]

    def triangulate(self) -> Triangulation:
        return triangulate(self.fragments, self.soup.triangles, self.faces)

    def counts(self) -> dict[str, Any]:
        uncut_count = int((self.faces.areas[self.soup.usable] > 0).sum())
        return super().counts() | {"cuts": len(self.items) - uncut_count}
