"""A tree of axis-aligned bounding boxes (AABBs), with any number of children to a node: a BVH or an octree."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.boxtree.child_order import check_child_order
from viewer.trees.boxtree.packed_nodes import MAX_PACKED_ITEMS, PackedNodes, pack_nodes
from viewer.trees.boxtree.packet_order import MAX_SORTED
from viewer.trees.boxtree.reference import BoxArrays, traverse_boxes
from viewer.trees.boxtree.traverse_packet import trace_packets
from viewer.trees.boxtree.traverse_single import trace_single_rays
from viewer.trees.boxtree.traverse_stream import MAX_STACK_CAPACITY, trace_stream
from viewer.trees.io.index_checks import check_structure, require, table
from viewer.trees.records import ChildOrder, Hit, HitArrays, NodeWork
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import INCOHERENT, Rays, Trace
from viewer.trees.trace.recording import run_reference
from viewer.trees.tree import Tree


class BoxTree(Tree):
    """`bounds` has the shape (nodes, 2, 3): each node's low and high corner, relative to the soup's origin.

    `axis` gives, for each node, the axis along which its children are in rising order. Where it is -1, a ray takes the
    children in the order given. An octree has `packed_nodes.OCTANTS` there.
    """

    overlaps = True
    child_order: ChildOrder = "sign"

    def __init__(
        self, soup: Soup, bounds: Array, children: Array, first: Array, count: Array, items: Array, axis: Array
    ) -> None:
        super().__init__(soup, children, first, count, items)
        self.bounds = bounds
        self.axis = axis

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array], width: int = 2) -> Self:
        first = table(tables, "first", np.int32)
        count = table(tables, "count", np.int32)
        items = table(tables, "items", np.int32)
        axis = table(tables, "axis", np.int32)
        bounds = table(tables, "bounds", np.float32, 2, 3)
        children = table(tables, "children", np.int32, width)
        require(len(first) == len(count) == len(axis) == len(bounds) == len(children), "its tables differ in length")
        check_structure(soup, children, first, count, items)
        return cls(soup, bounds, children, first, count, items, axis)

    def tables(self) -> dict[str, Array]:
        shared = {"children": self.children, "first": self.first, "count": self.count, "items": self.items}
        return shared | {"bounds": self.bounds, "axis": self.axis}

    @property
    def boxes(self) -> Array:
        return self.bounds

    def with_child_order(self, order: ChildOrder | None) -> Self:
        if order is None or order == self.child_order:
            return self
        tree = copy.copy(self)
        tree.child_order = check_child_order(order)
        for cached in ("traversal_arrays", "packed_nodes"):
            vars(tree).pop(cached, None)
        return tree

    def children_along_axes(self) -> tuple[Array, Array]:
        """`children` and `axis` as the order by sign needs them. A tree that was not built so has to sort them."""
        return self.children, self.axis

    @cached_property
    def traversal_arrays(self) -> BoxArrays:
        """What a traversal reads, with the children arranged for `child_order`."""
        if self.child_order == "sign":
            children, axis = self.children_along_axes()
        else:
            children = self.children
            axis = np.full(len(children), -1, np.int32)
        by_distance = self.child_order == "distance"
        return BoxArrays(
            self.soup.triangles, self.bounds, children, axis, self.first, self.count, self.items, by_distance
        )

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        return run_reference(traverse_boxes, self.traversal_arrays, ray, hit)

    def tracer(self) -> Trace:
        packed = self.packed_nodes
        suits_packets = packed.width <= MAX_SORTED or not packed.by_distance

        def trace(rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
            """The three traversals give the same results, so this takes the fastest that applies."""
            if rays.row_length != INCOHERENT and suits_packets:
                trace_packets(packed, rays, hits, work)
            elif work is None and self._suits_stream:
                trace_stream(packed, rays, hits)
            else:
                trace_single_rays(packed, rays, hits, work)

        return trace

    @cached_property
    def packed_nodes(self) -> PackedNodes:
        tree = self.traversal_arrays
        return pack_nodes(
            tree.triangles,
            tree.bounds,
            tree.children,
            tree.first,
            tree.item_count,
            tree.items,
            tree.axis,
            tree.by_distance,
        )

    @cached_property
    def _suits_stream(self) -> bool:
        """`trace_stream` needs every node to have two children or none, and only leaves to hold items."""
        if self.children.shape[1] != 2:
            return False
        if self.packed_nodes.stack_capacity > MAX_STACK_CAPACITY or self.count.max() >= MAX_PACKED_ITEMS:
            return False
        has_first, has_second = self.children.T >= 0
        is_full_binary = (has_first == has_second).all()
        inner_nodes_hold_items = (has_first & (self.count > 0)).any()
        return bool(is_full_binary and not inner_nodes_hold_items)
