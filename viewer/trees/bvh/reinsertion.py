"""Lowers the SAH cost of a finished binary BVH, by taking each subtree out and inserting it where it costs least.

After Bittner, Hapala and Havran, "Fast Insertion-Based Optimization of Bounding Volume Hierarchies" (2013). As in
Meister and Bittner, "Parallel Reinsertion for Bounding Volume Hierarchy Optimization" (2018), a subtree moves whole and
its old place is among the candidates, so no move raises the cost. The leaves stay as they are, and so the cost changes
only with the sum of the inner nodes' surface areas.
"""

from typing import NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, widen
from viewer.trees.boxtree.child_order import sorted_along_axes
from viewer.trees.bvh.tree import Bvh
from viewer.trees.hierarchy import box_areas
from viewer.trees.records import ROOT

#: Passes over all the nodes go on until one lowers the inner nodes' area by less than this share, or up to the limit.
LEAST_GAIN = 0.005
MOST_PASSES = 8
#: A search gives up after this many candidates, which bounds the time where nearly all boxes overlap.
MOST_CANDIDATES = 1024
#: The work can be cancelled after each batch.
NODES_PER_BATCH = 1 << 14
NO_PARENT = -1

#: `growth` is the area that the node's ancestors would gain if the subtree were inserted beside the node.
_CANDIDATE = np.dtype([("node", np.int64), ("growth", float)])


class LinkedNodes(NamedTuple):
    """A binary tree that is being changed. Its root may become any node."""

    bounds: Array
    children: Array
    parent: Array
    root: Array  # a single number


def optimized(bvh: Bvh) -> Bvh:
    tree = LinkedNodes(bvh.bounds.copy(), bvh.children.copy(), bvh.parent.copy(), np.array([ROOT], np.int64))
    is_inner = tree.children[:, 0] >= 0
    stack = np.empty(MOST_CANDIDATES + 2, _CANDIDATE)
    areas = box_areas(tree.bounds)
    for finished_passes in range(MOST_PASSES):
        largest_first = np.argsort(-areas, kind="stable")
        for start in range(0, len(areas), NODES_PER_BATCH):
            progress.report((finished_passes + start / len(areas)) / MOST_PASSES)
            _reinsert_each(tree, largest_first[start : start + NODES_PER_BATCH], stack)
        area_before = areas[is_inner].sum()
        areas = box_areas(tree.bounds)
        if areas[is_inner].sum() >= (1 - LEAST_GAIN) * area_before:
            break
    return _renumbered(tree, bvh)


def _renumbered(tree: LinkedNodes, original: Bvh) -> Bvh:
    """The tree in level order, so that the root is node 0 and parents come before their children again."""
    pairs, axis = sorted_along_axes(tree.children, tree.bounds)
    levels = [tree.root]
    while len(levels[-1]):
        below = pairs[levels[-1]]
        levels.append(below[below >= 0])
    order = np.concatenate(levels)

    new_number = np.empty(len(order), np.int32)
    new_number[order] = np.arange(len(order))
    children = np.where(pairs[order] >= 0, new_number[pairs[order]], np.int32(-1))
    first = original.first[order]
    count = original.count[order]
    return Bvh(original.soup, tree.bounds[order], children, first, count, original.items, axis[order])


@kernel
def _reinsert_each(tree: LinkedNodes, nodes: Array, stack: Array) -> None:
    for node in nodes:
        if tree.parent[node] != NO_PARENT:
            sibling = _remove(tree, node)
            _insert(tree, node, _best_sibling(tree, node, sibling, stack))


@inline
def _remove(tree: LinkedNodes, node: int) -> int:
    """Take a node out together with its parent, whose place the sibling takes. Returns the sibling."""
    parent = widen(tree.parent[node])
    sibling = widen(tree.children[parent, 1] if tree.children[parent, 0] == node else tree.children[parent, 0])
    _replace(tree, parent, sibling)
    _refit_above(tree, sibling)
    return sibling


@inline
def _insert(tree: LinkedNodes, node: int, sibling: int) -> None:
    """Put a removed node back, beside a new sibling. The parent that was removed with it joins the two."""
    parent = widen(tree.parent[node])
    _replace(tree, sibling, parent)
    tree.children[parent, 0] = sibling
    tree.children[parent, 1] = node
    tree.parent[sibling] = parent
    _fit(tree, parent)
    _refit_above(tree, parent)


@inline
def _best_sibling(tree: LinkedNodes, node: int, old_sibling: int, stack: Array) -> int:
    """Search by branch and bound for the place where a removed node adds the least area."""
    best = old_sibling
    least_cost = _insertion_cost(tree, node, old_sibling)
    own_area = _joint_area(tree, node, node)

    stack[0]["node"] = tree.root[0]
    stack[0]["growth"] = 0.0
    stack_size = 1
    for _ in range(MOST_CANDIDATES):
        if not stack_size:
            break
        stack_size -= 1
        candidate = stack[stack_size]["node"]
        cost = stack[stack_size]["growth"] + _joint_area(tree, candidate, node)
        if cost < least_cost:
            best = candidate
            least_cost = cost

        # Further down, the candidate grows too, and the new parent is at least as large as the node itself.
        growth = cost - _joint_area(tree, candidate, candidate)
        if tree.children[candidate, 0] >= 0 and growth + own_area < least_cost:
            for side in range(2):
                stack[stack_size]["node"] = tree.children[candidate, side]
                stack[stack_size]["growth"] = growth
                stack_size += 1
    return best


@inline
def _insertion_cost(tree: LinkedNodes, node: int, sibling: int) -> float:
    """The area of the new parent, plus what its ancestors gain."""
    cost = _joint_area(tree, sibling, node)
    ancestor = widen(tree.parent[sibling])
    while ancestor != NO_PARENT:
        growth = _joint_area(tree, ancestor, node) - _joint_area(tree, ancestor, ancestor)
        if growth == 0:
            break
        cost += growth
        ancestor = widen(tree.parent[ancestor])
    return cost


@inline
def _joint_area(tree: LinkedNodes, a: int, b: int) -> float:
    """Half the surface area of the box round two nodes."""
    x = _joint_extent(tree.bounds, a, b, 0)
    y = _joint_extent(tree.bounds, a, b, 1)
    z = _joint_extent(tree.bounds, a, b, 2)
    return x * (y + z) + y * z


@inline
def _joint_extent(bounds: Array, a: int, b: int, axis: int) -> float:
    low = min(bounds[a, 0, axis], bounds[b, 0, axis])
    high = max(bounds[a, 1, axis], bounds[b, 1, axis])
    return float(np.float64(high) - np.float64(low))


@inline
def _replace(tree: LinkedNodes, old: int, new: int) -> None:
    """Hang `new` where `old` hangs."""
    parent = tree.parent[old]
    tree.parent[new] = parent
    if parent == NO_PARENT:
        tree.root[0] = new
    else:
        side = 0 if tree.children[parent, 0] == old else 1
        tree.children[parent, side] = new


@inline
def _refit_above(tree: LinkedNodes, node: int) -> None:
    """Fit the boxes of a node's ancestors, up to the first that does not change."""
    ancestor = widen(tree.parent[node])
    while ancestor != NO_PARENT and _fit(tree, ancestor):
        ancestor = widen(tree.parent[ancestor])


@inline
def _fit(tree: LinkedNodes, node: int) -> bool:
    """Give an inner node the box round its children. Returns whether that is a change."""
    left = tree.children[node, 0]
    right = tree.children[node, 1]
    changed = False
    for axis in range(3):
        low = min(tree.bounds[left, 0, axis], tree.bounds[right, 0, axis])
        high = max(tree.bounds[left, 1, axis], tree.bounds[right, 1, axis])
        changed |= (low != tree.bounds[node, 0, axis]) | (high != tree.bounds[node, 1, axis])
        tree.bounds[node, 0, axis] = low
        tree.bounds[node, 1, axis] = high
    return changed
