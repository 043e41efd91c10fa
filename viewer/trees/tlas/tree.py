"""A two-level tree behind the interface of every other tree.

Written out in full, the tree would repeat a bottom tree under each instance of its mesh. Here each bottom tree is there
once, and hangs under one instance, which is called *open*. The other instances are *closed*, and are leaves. So the
views see an ordinary tree whose size follows the meshes and not the world. `opened` gives the same tree with another
instance open, and the same node numbers. Rays enter every instance, open or not.
"""

import copy
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from viewer.base.arrays import BOX_FACES, Array, box_corners, offsets, ranges
from viewer.base.errors import SapwoodError
from viewer.trees.analysis.costs import Costs
from viewer.trees.analysis.depth_first import DepthFirstIndex
from viewer.trees.analysis.faults import Diagnosis, Fault
from viewer.trees.boxtree.child_order import check_child_order
from viewer.trees.boxtree.packet_order import MAX_SORTED
from viewer.trees.hits import Hits
from viewer.trees.io.npz import Header, write_tree
from viewer.trees.placed import transformed_boxes
from viewer.trees.records import ChildOrder, Event, Hit, HitArrays, NodeWork
from viewer.trees.soup import Soup
from viewer.trees.tlas import metrics, validation
from viewer.trees.tlas.index import TwoLevelIndex
from viewer.trees.tlas.levels import Levels, padded
from viewer.trees.tlas.traverse import TwoLevelArrays, trace_two_levels, traverse_two_levels
from viewer.trees.tlas.traverse_packet import PackedLevels, pack_levels, trace_two_level_packets
from viewer.trees.trace.dispatch import INCOHERENT, Rays, Trace
from viewer.trees.trace.recording import run_reference
from viewer.trees.tree import Outlines, Tree

NO_INSTANCE = -1
#: The limit on the nodes times the most children of a node. It matters only where a top leaf has very many instances.
MAX_LINKS = 1 << 28
#: The cached properties that depend on which instances are open.
_OF_OPEN_INSTANCES = ("boxes", "areas", "levels", "depth", "parent", "depth_first")


class TwoLevelTree(Tree):
    overlaps = True
    _charges_instances = False

    def __init__(self, two_levels: Levels) -> None:
        self.two_levels = two_levels
        self.placed = placed = two_levels.placed
        self.child_order = two_levels.top.child_order
        self.instance_nodes = two_levels.first_instance_node + np.arange(len(placed.mesh_of))
        #: The results of validation and measuring, which the copies that `opened` makes have in common.
        self._analysed: dict[object, Any] = {}

        # The soup's triangles are computed row by row as they are asked for, and are never all listed.
        top_soup = two_levels.top.soup
        self._local = placed.measured_from(top_soup.origin)
        soup = Soup(cast(Array, self._local), top_soup.origin, cast(Array, range(len(placed))), top_soup.box)
        super().__init__(soup, *self._open(NO_INSTANCE))

    def _open(self, wanted: int) -> tuple[Array, Array, Array, Array]:
        """Open one instance, and the first of every other mesh. Returns the children, first, count and items."""
        placed, top, forest = self.two_levels
        roots = self.two_levels.instance_roots
        dfs = forest.tree.depth_first
        children = self._closed_children()

        # A root may be an inner node of another bottom tree. It is taken from there only when it is asked for.
        _, opened = np.unique(placed.mesh_of, return_index=True)
        above_roots = forest.tree.parent[roots]
        is_nested = (above_roots >= 1) & (above_roots <= forest.size)
        opened = opened[~is_nested[opened]]
        if wanted != NO_INSTANCE:
            opened = np.append(opened[roots[opened] != roots[wanted]], wanted)
            children[children == roots[wanted]] = -1
        children[self.instance_nodes[opened], 0] = roots[opened]

        # The instance that each node is shown in.
        self._shown_in = np.full(len(children), NO_INSTANCE)
        subtree_sizes = dfs.size[roots[opened]]
        bottom_nodes = dfs.order[ranges(dfs.place[roots[opened]], subtree_sizes)]
        self._shown_in[bottom_nodes] = np.repeat(opened, subtree_sizes)
        self._shown_in[self.instance_nodes] = np.arange(len(roots))
        #: For each node that `cell_outlines` takes, the node itself. `unfolded` adds copies of bottom nodes.
        self._copy_of = np.arange(len(children))

        no_items = np.zeros(len(roots), np.int32)
        count = self.two_levels.by_node(np.zeros_like(top.count), forest.tree.count, no_items)
        count[self._shown_in == NO_INSTANCE] = 0
        holders = np.flatnonzero(count)
        stored = forest.tree.items[ranges(forest.tree.first[holders], count[holders])]
        items = placed.number_of(np.repeat(self._shown_in[holders], count[holders]), stored)
        return children, offsets(count)[:-1].astype(np.int32), count, items.astype(np.int32)

    def _closed_children(self) -> Array:
        """The links of both levels, with each instance's node below the first top node that holds the instance."""
        placed, top, forest = self.two_levels
        instances, places = np.unique(top.depth_first.references, return_index=True)
        in_order = np.argsort(places)
        instances = instances[in_order]
        holders = top.depth_first.holders[places[in_order]]

        # The instances of a holder lie together in depth-first order, and take the slots after its children.
        _, run_starts, run_of = np.unique(holders, return_index=True, return_inverse=True)
        slots_taken = np.where(top.depth_first.is_leaf[holders], 0, top.children.shape[1])
        slots = slots_taken + np.arange(len(holders)) - run_starts[run_of]
        width = max(top.children.shape[1], forest.tree.children.shape[1], int(slots.max(initial=0)) + 1)
        if width * (self.two_levels.first_instance_node + len(placed.mesh_of)) > MAX_LINKS:
            raise SapwoodError(f"a top node holds {width:,} instances, which is too many for a tree of this size")

        top_children = padded(self.two_levels.of_top(top.children), width)
        top_children[holders, slots] = self.instance_nodes[instances]
        leaves = np.full((len(placed.mesh_of), width), -1, np.int32)
        return self.two_levels.by_node(top_children, padded(forest.tree.children, width), leaves)

    def opened(self, instance: int | None) -> Self:
        if instance is None or not 0 <= instance < len(self.instance_nodes):
            return self
        if self._shown_in[self.two_levels.instance_roots[instance]] == instance:
            return self
        tree = self._copy_without(*_OF_OPEN_INSTANCES)
        tree.children, tree.first, tree.count, tree.items = tree._open(instance)
        return tree

    def _copy_without(self, *cached: str) -> Self:
        tree = copy.copy(self)
        for name in cached:
            vars(tree).pop(name, None)
        return tree

    def instance_at(self, node: int) -> int | None:
        if not 0 <= node < len(self.children) or self._shown_in[node] == NO_INSTANCE:
            return None
        return int(self._shown_in[node])

    def role_of(self, node: int) -> str:
        placed, _, forest = self.two_levels
        instance = self.instance_at(node)
        if node >= self.two_levels.first_instance_node:
            return placed.label(node - self.two_levels.first_instance_node)
        if forest.is_joint(node):
            return f"top node {max(node - forest.size, 0)}"
        role = f"bottom node {node % forest.size}"
        return role if instance is None else f"{role} in {placed.label(instance)}"

    @cached_property
    def depth_first(self) -> DepthFirstIndex:
        return TwoLevelIndex(self, self.two_levels.placed, self.instance_nodes)

    @property
    def triangles(self) -> Array:
        return self.two_levels.placed.listed()

    @cached_property
    def boxes(self) -> Array:
        """A bottom node's box is turned with its open instance, so this is the AABB round that."""
        _, top, forest = self.two_levels
        boxes = self.two_levels.by_node(top.bounds, forest.tree.bounds, self._local.boxes)
        shown = 1 + np.flatnonzero(self._shown_in[1 : forest.size + 1] != NO_INSTANCE)
        matrices = self._local.matrices[self._shown_in[shown]]
        boxes[shown] = transformed_boxes(boxes[shown] + forest.tree.soup.origin, matrices)
        return boxes

    def cell_outlines(self, nodes: Array) -> Outlines:
        """A bottom node is drawn as the oriented box that it is in its instance."""
        placed, _, forest = self.two_levels
        instances = self._shown_in[nodes]
        originals = self._copy_of[nodes]
        corners = box_corners(self.boxes[originals] + self.soup.origin)
        is_bottom = (originals >= 1) & (originals <= forest.size) & (instances != NO_INSTANCE)
        matrices = placed.matrices[instances[is_bottom]]
        in_object_space = box_corners(forest.tree.bounds[originals[is_bottom]] + forest.tree.soup.origin)
        with np.errstate(all="ignore"):
            corners[is_bottom] = in_object_space @ matrices[:, :3] + matrices[:, 3:]
        points = corners[:, BOX_FACES].reshape(-1, 3)
        return Outlines(points, np.full(6 * len(nodes), 4), np.repeat(nodes, 6), filled=False)

    def unfolded(self, steps: Array) -> tuple[Self, Array]:
        # A step at a bottom node belongs to the instance that the ray entered last.
        nodes = steps["node"]
        entries = np.where(steps["event"] == Event.CELL, np.arange(len(steps)), 0)
        instances = nodes[np.maximum.accumulate(entries)] - self.two_levels.first_instance_node
        at_bottom = np.flatnonzero((nodes >= 1) & (nodes <= self.two_levels.forest.size))

        tree = copy.copy(self)
        tree._shown_in = np.concatenate([self._shown_in, instances[at_bottom]])
        tree._copy_of = np.concatenate([self._copy_of, nodes[at_bottom]])
        steps = steps.copy()
        steps["node"][at_bottom] = len(self._copy_of) + np.arange(len(at_bottom))
        return tree, steps

    @cached_property
    def sibling_overlap(self) -> Array:
        """Those of a bottom tree are measured in object space."""
        _, top, forest = self.two_levels
        no_siblings = np.zeros(len(self.instance_nodes))
        return self.two_levels.by_node(top.sibling_overlap, forest.tree.sibling_overlap, no_siblings)

    @cached_property
    def instance_overlap(self) -> Array:
        overlap = np.zeros(len(self.children))
        overlap[self.instance_nodes] = metrics.overlapping_instances(self.two_levels.placed)
        return overlap

    def with_child_order(self, order: ChildOrder | None) -> Self:
        if order is None or order == self.child_order:
            return self
        tree = self._copy_without("_arrays", "_packed")
        tree.child_order = check_child_order(order)
        return tree

    def charging_instances(self) -> Self:
        tree = self._copy_without("_arrays")
        tree._charges_instances = True
        return tree

    @cached_property
    def _arrays(self) -> TwoLevelArrays:
        return self.two_levels.traversal_arrays(self.child_order, self._charges_instances)

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        return run_reference(traverse_two_levels, self._arrays, ray, hit)

    def tracer(self) -> Trace:
        arrays = self._arrays
        packed = self._packed
        suits_packets = max(packed.top.width, packed.forest.width) <= MAX_SORTED or not packed.top.by_distance

        def trace(rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
            if rays.row_length != INCOHERENT and suits_packets and work is None:
                trace_two_level_packets(arrays, packed, rays, hits)
            else:
                trace_two_levels(arrays, rays, hits, work)

        return trace

    @cached_property
    def _packed(self) -> PackedLevels:
        top = self.two_levels.top.with_child_order(self.child_order)
        forest = self.two_levels.forest.tree.with_child_order(self.child_order)
        return pack_levels(top.packed_nodes, forest.packed_nodes, self.two_levels.instance_roots)

    def _intersect_counting(
        self, rays: Rays, shape: tuple[int, ...], t_max: Array, work: NodeWork | None = None
    ) -> Hits:
        hits = super()._intersect_counting(rays, shape, t_max, work)
        hits.instance = self.two_levels.placed.instance_of(hits.triangle).astype(np.int32)
        return hits

    def validate(self) -> list[Fault]:
        return list(self.diagnose().faults)

    def diagnose(self) -> Diagnosis:
        if "diagnosis" not in self._analysed:
            self._analysed["diagnosis"] = validation.diagnose(self, self.two_levels)
        return cast(Diagnosis, self._analysed["diagnosis"])

    def counts(self) -> dict[str, Any]:
        """Nodes, leaves and references are counted as they are stored, so a bottom tree counts once."""
        counts = metrics.counts(self.two_levels)
        return {"kind": self.kind, "method": self.method, **counts, "build_seconds": self.build_seconds}

    def stats(self, sah_node_cost: float = 1.0, sah_triangle_cost: float = 1.0) -> dict[str, Any]:
        costs = Costs(sah_node_cost, sah_triangle_cost)
        if costs not in self._analysed:
            self._analysed[costs] = metrics.quality(self.two_levels, costs) | {"memory_bytes": self.memory_bytes}
        return self.figures | cast(dict[str, Any], self._analysed[costs])

    def save(self, path: str | PathLike[str]) -> None:
        header = Header(self.kind, self.method, self.build_seconds, self.parameters)
        write_tree(Path(path), header, self.two_levels.placed.stored, self.tables())
