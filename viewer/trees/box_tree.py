"""A tree of boxes with any number of children to a node, and its traversal."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import BOX_FACES, Array, box_corners
from viewer.base.jit import inline, kernel, unsigned
from viewer.base.simd import WIDTH, lowest_bit
from viewer.trees.checks import check_structure, require, table
from viewer.trees.packets import Packet, fill_packet, new_packet, shorten, visit_box, visits
from viewer.trees.rays import Hit, nearer_hit, ray_at
from viewer.trees.tree import Hits, Outlines, Soup, Tree

_WAITING = np.dtype([("node", np.int64), ("rays", np.int64)])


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

    def _trace(self, origins: Array, directions: Array, hits: Hits, start: int, end: int, row_length: int) -> None:
        stack = np.empty(len(self.levels) * self.children.shape[1] + 1, _WAITING)
        _trace_tiles(self._arrays, new_packet(), stack, origins, directions, hits, start, end, row_length)


@kernel
def _trace_tiles(
    tree: _Arrays,
    packet: Packet,
    stack: Array,
    origins: Array,
    directions: Array,
    hits: Hits,
    start: int,
    end: int,
    row_length: int,
) -> None:
    """Neighbours on screen visit much the same nodes, so each packet is a square of rays."""
    for band in range(start, end, WIDTH * row_length):
        for left in range(0, row_length, WIDTH):
            count = 0
            for row in range(band, min(band + WIDTH * row_length, end), row_length):
                for ray in range(row + left, min(row + min(left + WIDTH, row_length), end)):
                    packet.numbers[count], count = ray, count + 1
                    hits.triangle[ray], hits.t[ray], hits.tests[ray] = -1, np.inf, 0
            fill_packet(packet, origins, directions, count)
            for octant in range(8):
                if packet.octants[octant]:
                    _traverse(tree, packet, octant, stack, origins, directions, hits)
            for slot in range(count):
                hits.nodes[packet.numbers[slot]] = visits(packet, slot)


@inline
def _traverse(
    tree: _Arrays, packet: Packet, octant: int, stack: Array, origins: Array, directions: Array, hits: Hits
) -> None:
    """Take the rays of one octant through the tree. A ray visits a node when it is tested against the node's box."""
    width, height = tree.children.shape[1], 1
    stack[0]["node"], stack[0]["rays"] = 0, packet.octants[octant]
    while height:
        height -= 1
        node = unsigned(stack[unsigned(height)]["node"])
        rays = visit_box(packet, stack[unsigned(height)]["rays"], octant, tree.bounds, node)
        if not rays:
            continue
        if tree.held[node]:
            _test_items(tree, node, packet, rays, origins, directions, hits)
        # Boxes overlap, so any child may hold the hit. The nearest goes on last, to come off first.
        backwards = octant >> (tree.axis[node] & 3) & 1
        for place in range(width):
            child = tree.children[node, unsigned(place if backwards else width - 1 - place)]
            stack[unsigned(height)]["node"], stack[unsigned(height)]["rays"] = child, rays
            height += child >= 0


@inline
def _test_items(
    tree: _Arrays, node: int, packet: Packet, rays: int, origins: Array, directions: Array, hits: Hits
) -> None:
    while rays:
        slot = lowest_bit(rays)
        at, rays = unsigned(packet.numbers[slot]), rays ^ 1 << slot
        ray, best = ray_at(origins, directions, at), Hit(hits.triangle[at] + 0, hits.t[at])
        for item in range(unsigned(tree.first[node]), unsigned(tree.first[node] + tree.held[node])):
            best = nearer_hit(ray, tree.triangles, tree.items[item], best)
        hits.triangle[at], hits.t[at] = best
        hits.tests[at] += tree.held[node]
        shorten(packet, slot, best.t)
