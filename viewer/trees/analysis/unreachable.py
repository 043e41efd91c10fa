"""Tells apart the two sorts of node that the root does not reach: those that are lost, and those never used.

Builders leave node 1 unused so that siblings share a cache line, and dump node pools with room to spare. Such nodes may
hold zeros, garbage or stale copies, so their contents prove nothing. What marks a lost subtree is that the rest of the
tree lacks some of its triangles.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from viewer.base.arrays import Array, offsets


def lost_nodes(given: Mapping[str, Array], reached: Array, is_held: Array) -> Array:
    """The nodes of lost subtrees. The top of each comes first, since it is the one whose link is missing.

    `given` are an imported tree's tables, and `is_held` says of each triangle whether a reachable node holds it.
    """
    holders = _holders_of_missing_triangles(given, np.flatnonzero(~reached), is_held)
    if not len(holders):
        return holders

    children_of, parents_of = _links_among_unreachable(given["children"], reached)
    ancestors = _closure(set(holders.tolist()), parents_of)
    # After spatial splits, some leaves of a lost subtree hold only triangles that other leaves have too.
    lost = _closure(ancestors, children_of)
    return np.array(sorted(lost, key=lambda node: (node in parents_of, node)))


def _holders_of_missing_triangles(given: Mapping[str, Array], nodes: Array, is_held: Array) -> Array:
    """Those of some nodes whose slice of items is in range, and has a triangle that no reachable node holds."""
    items = given["items"]
    is_missing = np.isin(items, np.flatnonzero(~is_held))
    missing_before = offsets(is_missing)

    first = given["first"][nodes]
    end = first + given["count"][nodes]
    in_range = (first >= 0) & (first < end) & (end <= len(items))
    holders: Array = nodes[in_range][missing_before[end[in_range]] > missing_before[first[in_range]]]
    return holders


def _links_among_unreachable(links: Array, reached: Array) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """Each node's children, and each node's parents.

    A node with a link to anywhere else is taken for garbage and left out. A zeroed node, for one, links to the root.
    """
    unreachable = np.flatnonzero(~reached)
    believable = np.isin(links[unreachable], np.append(unreachable, -1)).all(axis=1)
    nodes = unreachable[believable]

    children_of, parents_of = defaultdict(list), defaultdict(list)
    for node, children in zip(nodes.tolist(), links[nodes].tolist(), strict=True):
        for child in children:
            if child >= 0:
                children_of[node].append(child)
                parents_of[child].append(node)
    return dict(children_of), dict(parents_of)


def _closure(nodes: set[int], neighbours: dict[int, list[int]]) -> set[int]:
    """The nodes, and all that can be reached from them."""
    found, waiting = set(nodes), list(nodes)
    while waiting:
        for neighbour in neighbours.get(waiting.pop(), ()):
            if neighbour not in found:
                found.add(neighbour)
                waiting.append(neighbour)
    return found
