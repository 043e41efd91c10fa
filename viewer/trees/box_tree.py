"""A tree of boxes with any number of children to a node, and its traversal."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import BOX_FACES, Array, box_corners
from viewer.base.jit import inline, kernel, unsigned
from viewer.trees.checks import check_structure, require, table
from viewer.trees.rays import Hit, Ray, clip_to_box, is_sound, nearer_hit, ray_at
from viewer.trees.tree import Hits, Outlines, Soup, Tree


class _Arrays(NamedTuple):
    triangles: Array
    bounds: Array
    children: Array
    first: Array
    held: Array
    items: Array
    axis: Array


class BoxTree(Tree):
    """`bounds` (m, 2, 3) are measured from the soup's origin. Children are in rising order along `axis`."""

    def __init__(
        self, soup: Soup, bounds: Array, children: Array, first: Array, count: Array, items: Array, axis: Array
    ) -> None:
        super().__init__(soup, children, first, count, items)
        self.bounds = bounds
        self._arrays = _Arrays(soup.triangles, bounds, children, first, count, items, axis)

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> "BoxTree":
        first, count, items, axis = (table(tables, name, np.int32) for name in ("first", "count", "items", "axis"))
        bounds, children = table(tables, "bounds", np.float32, 2, 3), table(tables, "children", np.int32, 2)
        require(len(first) == len(count) == len(axis) == len(bounds) == len(children), "its tables differ in length")
        check_structure(soup, children, first, count, items)
        return cls(soup, bounds, children, first, count, items, axis)

    def tables(self) -> dict[str, Array]:
        shared = {"children": self.children, "first": self.first, "count": self.count, "items": self.items}
        return shared | {"bounds": self.bounds, "axis": self._arrays.axis}

    def outlines(self, nodes: Array) -> Outlines:
        points = box_corners(self.bounds[nodes] + self.soup.origin)[:, BOX_FACES].reshape(-1, 3)
        return Outlines(points, np.full(6 * len(nodes), 4), np.repeat(nodes, 6), filled=False)

    def _trace(self, origins: Array, directions: Array, hits: Hits, start: int, end: int) -> None:
        stack = np.empty(len(self.levels) * self.children.shape[1] + 1, np.int32)
        _trace_many(self._arrays, stack, origins, directions, hits, start, end)


@kernel
def _trace_many(
    tree: _Arrays, stack: Array, origins: Array, directions: Array, hits: Hits, start: int, end: int
) -> None:
    for at in range(start, end):
        hit, hits.nodes[at], hits.tests[at] = _trace_one(tree, ray_at(origins, directions, at), stack)
        hits.triangle[at], hits.t[at] = hit


@inline
def _trace_one(tree: _Arrays, ray: Ray, stack: Array) -> tuple[Hit, int, int]:
    """The nearest hit, the nodes visited and the triangles tested. A node is visited when its box is tested."""
    best, visited, tested = Hit(-1, np.inf), 0, 0
    width = tree.children.shape[1]
    backwards = (ray.reciprocal[0] < 0) | (ray.reciprocal[1] < 0) << 1 | (ray.reciprocal[2] < 0) << 2
    stack[0], height = 0, 1 if is_sound(ray) else 0
    while height:
        height -= 1
        node = unsigned(stack[height])
        visited += 1
        enter, leave = clip_to_box(ray, tree.bounds, node, 0.0, best.t)
        if enter > leave:
            continue
        for item in range(tree.first[node], tree.first[node] + tree.held[node]):
            best = nearer_hit(ray, tree.triangles, tree.items[item], best)
            tested += 1
        # Boxes overlap, so any child may hold the hit. The nearest goes on last, to come off first.
        reverse = backwards >> (tree.axis[node] & 3) & 1
        for place in range(width):
            child = tree.children[node, unsigned(place if reverse else width - 1 - place)]
            stack[height] = child
            height += child >= 0
    return best, visited, tested
