"""A tree that halves space at every inner node, and its traversal. A kd-tree is one whose planes follow the axes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.base.jit import inline, kernel, unsigned
from viewer.trees.cells import plane_sections
from viewer.trees.checks import check_structure, require, table
from viewer.trees.growth import NODE, Grown, child_pairs, joined_rows
from viewer.trees.polygons import PLANE, Plane, dot, height, measured_from, plane_at
from viewer.trees.rays import Hit, Ray, clip_to_box, is_sound, nearer_hit, ray_at
from viewer.trees.tree import Hits, Outlines, Soup, Tree

_DEFERRED = np.dtype([("node", np.int64), ("enter", float), ("leave", float)])
#: More than the rounding of a point's height over a plane, as a share of the coordinates' size.
ROUNDING = 1e-14


class _Arrays(NamedTuple):
    triangles: Array
    nodes: Array
    planes: Array
    items: Array
    box: Array
    slack: float


class PlaneTree(Tree):
    """An inner node's `split` is a row of `planes`. Its first child is behind the plane and its second in front.

    Its own items lie in the plane. Items may reach `slack` beyond their side of it.
    """

    def __init__(self, soup: Soup, nodes: Array, planes: Array, items: Array, slack: float) -> None:
        super().__init__(soup, child_pairs(nodes), nodes["first"], nodes["count"], items)
        self.nodes, self.planes, self.slack = nodes, planes, slack
        margin = slack + ROUNDING * float(np.abs(soup.box).max())
        self._arrays = _Arrays(soup.triangles, nodes, planes, items, soup.box[None] + [[-margin], [margin]], margin)

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> "PlaneTree":
        nodes, planes, items = (
            table(tables, "nodes", NODE),
            table(tables, "planes", PLANE),
            table(tables, "items", np.int32),
        )
        check_structure(soup, child_pairs(nodes), nodes["first"], nodes["count"], items)
        require(((nodes["split"] >= 0) == (nodes["child"] >= 0)).all(), "a node has a plane or children, but not both")
        require(nodes["split"].max() < len(planes), "a plane is out of range")
        return PlaneTree(soup, nodes, planes, items, slack=0.0)

    def tables(self) -> dict[str, Array]:
        return {"nodes": self.nodes, "planes": self.planes, "items": self.items}

    def local(self, viewpoint: Array) -> Plane:
        """A homogeneous point, measured as the planes are."""
        return measured_from(self.soup.origin, viewpoint)

    def outlines(self, nodes: Array) -> Outlines:
        inner = nodes[self.nodes["split"][nodes] >= 0].astype(np.int32)
        points, counts = plane_sections(self.nodes, self.planes, self.parent, self.soup.box, inner, len(self.levels))
        return Outlines(points + self.soup.origin, counts[counts > 0], inner[counts > 0], filled=True)

    def far_to_near(self, nodes: Array, viewpoint: Array) -> Array:
        # Each plane stays within its cell, so painter's order holds for the planes themselves. Going up from a node,
        # every ancestor halves its place in that order, and moves it to the half that its side is drawn in.
        place, at = np.full(len(nodes), 0.5), nodes
        while (climbing := at > 0).any():
            above = np.maximum(self.parent[at], 0)
            eye_in_front = (
                self.planes[self.nodes["split"][above]].view(float).reshape(-1, 4) @ self.local(viewpoint) > 0
            )
            near = (at != self.nodes["child"][above]) == eye_in_front
            place, at = np.where(climbing, (place + near) / 2, place), above
        return np.argsort(place, kind="stable")

    def _trace(self, origins: Array, directions: Array, hits: Hits, start: int, end: int, row_length: int) -> None:
        _trace_many(self._arrays, np.empty(len(self.levels) + 1, _DEFERRED), origins, directions, hits, start, end)


def joined_planes(grown: Grown[Any], tables: list[Array]) -> Array:
    """One table of planes from those of the pieces, with the nodes renumbered to match."""
    owner_start = np.zeros(len(grown.nodes), np.int32)
    for place, start in zip(grown.places, offsets([len(planes) for planes in tables])[:-1], strict=True):
        owner_start[place] = start
    grown.nodes["split"] += np.where(grown.nodes["split"] >= 0, owner_start, 0)
    return joined_rows(tables)


@kernel
def _trace_many(
    tree: _Arrays, stack: Array, origins: Array, directions: Array, hits: Hits, start: int, end: int
) -> None:
    for at in range(start, end):
        hit, hits.nodes[at], hits.tests[at] = _trace_one(tree, ray_at(origins, directions, at), stack)
        hits.triangle[at], hits.t[at] = hit


@inline
def _trace_one(tree: _Arrays, ray: Ray, stack: Array) -> tuple[Hit, int, int]:
    """Near side, then the node's own polygons, then the far side, until a hit lies before all that is left."""
    best, visited, tested = Hit(-1, np.inf), 0, 0
    slack = tree.slack + ROUNDING * (abs(ray.origin[0]) + abs(ray.origin[1]) + abs(ray.origin[2]))
    enter, leave = clip_to_box(ray, tree.box, 0, 0.0, np.inf)
    if not (enter <= leave and is_sound(ray)):
        return best, visited, tested
    at, deferred = 0, 0
    while True:
        node = tree.nodes[unsigned(at)]
        visited += 1
        if node["split"] >= 0:
            plane = plane_at(tree.planes, node["split"])
            rate, rise = dot(plane, ray.direction), height(plane, ray.origin)
            reaches, clears = _crossing(rise, rate, slack)
            near = node["child"] + (rise > 0 if rate == 0 else rate < 0)
            if reaches > leave:
                at = near
                continue
            if clears < enter:
                at = 2 * node["child"] + 1 - near
                continue
            stack[deferred]["node"], stack[deferred]["enter"], stack[deferred]["leave"] = at, max(enter, reaches), leave
            at, leave, deferred = near, min(leave, clears), deferred + 1
            continue
        best, tested = _test_items(tree, at, ray, best), tested + node["count"]
        while deferred and stack[deferred - 1]["enter"] > best.t:
            deferred -= 1
        if not deferred:
            return best, visited, tested
        deferred -= 1
        at, enter, leave = stack[deferred]["node"], stack[deferred]["enter"], stack[deferred]["leave"]
        node = tree.nodes[unsigned(at)]
        best, tested = _test_items(tree, at, ray, best), tested + node["count"]
        plane = plane_at(tree.planes, node["split"])
        rate = dot(plane, ray.direction)
        at = node["child"] + (height(plane, ray.origin) <= 0 if rate == 0 else rate > 0)


@inline
def _crossing(rise: float, rate: float, slack: float) -> tuple[float, float]:
    """When a ray comes within `slack` of a plane, and when it is clear of it on the other side."""
    if rate == 0:
        return -np.inf if abs(rise) <= slack else np.inf, np.inf
    per_unit = 1 / rate
    return -rise * per_unit - slack * abs(per_unit), -rise * per_unit + slack * abs(per_unit)


@inline
def _test_items(tree: _Arrays, at: int, ray: Ray, best: Hit) -> Hit:
    first = tree.nodes[at]["first"]
    for item in range(first, first + tree.nodes[at]["count"]):
        best = nearer_hit(ray, tree.triangles, tree.items[item], best)
    return best
