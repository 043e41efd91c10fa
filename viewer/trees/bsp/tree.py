"""A built BSP."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array, ranges
from viewer.trees.bsp.fragments import POLYGON, Faces, Fragments, describe_faces
from viewer.trees.bsp.painter_order import Arrangement
from viewer.trees.bsp.triangulate import Triangulation, triangulate
from viewer.trees.geometry.polygons import CORNER, points_of
from viewer.trees.io.index_checks import require, table, within
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import Split
from viewer.trees.trace.intersect import ROUNDING
from viewer.trees.tree import PARAMETER_RANGES, Soup

MAX_EFFORT = 16


class BuildConfig(NamedTuple):
    """All that the builder's choices depended on, besides the triangles and their slack."""

    strategy: int
    effort: int
    leaf_size: int
    seed: int

    @classmethod
    def from_table(cls, row: Array) -> "BuildConfig | None":
        """A tree that was not built here has an empty row."""
        if not len(row):
            return None
        low, high = (0, 1, 1, 0), (3, MAX_EFFORT, PARAMETER_RANGES["leaf_size"][1], PARAMETER_RANGES["tries"][1])
        require(len(row) == len(low) and ((low <= row) & (row <= high)).all(), "its recipe is out of range")
        return cls(*row.tolist())


class Bsp(PlaneTree):
    """Item k is the source of `fragments.polygons[k]`. A leaf is a convex set, and its `split` says of which kind."""

    def __init__(
        self,
        soup: Soup,
        nodes: Array,
        planes: Array,
        fragments: Fragments,
        faces: Faces,
        recipe: BuildConfig | None = None,
        overshoot: float | None = None,
    ) -> None:
        """`overshoot` is the farthest that a polygon reaches out of its cell, if the builder measured that."""
        items = fragments.polygons["source"].copy()
        if overshoot is None:
            slack = 2 * float(faces.slack[items].max(initial=0))
        else:
            slack = overshoot + ROUNDING * float(np.abs(soup.box).max())
        super().__init__(soup, nodes, planes, items, slack)
        self.fragments, self.faces, self.recipe, self.overshoot = fragments, faces, recipe, overshoot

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
        recipe = BuildConfig.from_table(table(tables, "recipe", np.int64))
        overshoot = float(table(tables, "overshoot", float).max(initial=0)) if "overshoot" in tables else None
        return cls(soup, plain.nodes, plain.planes, Fragments(polygons, corners), faces, recipe, overshoot)

    def tables(self) -> dict[str, Array]:
        about = {"slack": self.faces.slack, "recipe": np.array(self.recipe or (), np.int64)}
        if self.overshoot is not None:
            about["overshoot"] = np.array([self.overshoot])
        return {"nodes": self.nodes, "planes": self.planes} | self.fragments._asdict() | about

    def split_of(self, node: int) -> Split | None:
        from viewer.trees.bsp.replay import replay_split

        return replay_split(self, self.recipe, node) if self.recipe else None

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

    def counts(self) -> dict[str, Any]:
        whole = int((self.faces.areas[self.soup.usable] > 0).sum())
        return super().counts() | {"cuts": len(self.items) - whole}
