"""Makes the links and items of a tree from elsewhere safe to follow, whatever its nodes' shapes are.

Links and indices that would lead a kernel astray are cut, and noted as faults. Nodes keep their numbers.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.base.jit import kernel
from viewer.trees.analysis.faults import Fault, listed, merged
from viewer.trees.analysis.unreachable import lost_nodes

#: What became of a link from a node to a child. All but the first sort are cut.
KEPT, OUT_OF_RANGE, CYCLE, SHARED = range(4)
#: Spatial splits stay far below this many references a triangle. Past it, counts are wrong, and the largest are cut.
REFERENCES_A_TRIANGLE = 32
SPARE_REFERENCES = 1 << 20
#: Telling cycles from shared nodes may take this many steps up the tree in all. After that, all count as shared.
MOST_CLIMBS = 1 << 27
_NOT_REACHED = -2


class _Holdings(NamedTuple):
    """The items that the nodes hold once all that is unsafe is cut, and the faults for what was cut."""

    first: Array
    counts: Array
    items: Array
    out_of_range: list[Fault]
    oversized: list[Fault]


class SafeLinks(NamedTuple):
    """The arrays of a `Hierarchy`, and what was found in making them."""

    children: Array
    first: Array
    counts: Array
    items: Array
    reached: Array  # for each node, whether the root reaches it
    faults: list[Fault]
    remarks: list[Fault]

    def figures(self) -> dict[str, int]:
        """Only the nodes that the root reaches are counted."""
        is_leaf = self.reached & (self.children < 0).all(axis=1)
        return {"nodes": int(self.reached.sum()), "leaves": int(is_leaf.sum())}


def safe_links(given: Mapping[str, Array]) -> SafeLinks:
    """`given` is what `imported_schema.checked_tables` returns."""
    links = given["children"]
    fates, reached = _follow_links(links)
    children = np.where((fates == KEPT) & reached[:, None], links, -1).astype(np.int32)
    held = _holdings(given, reached)

    lost = lost_nodes(given, reached, _held_triangles(held, len(given["triangles"])))
    unused = np.setdiff1d(np.flatnonzero(~reached), lost)
    faults = _structural_faults(links, fates, lost, held)
    remarks = listed(
        unused, lambda node: Fault("unused node", f"node {node} is not part of the tree, and is not counted", node)
    )
    return SafeLinks(children, held.first, held.counts, held.items, reached, faults, remarks)


def _structural_faults(links: Array, fates: Array, lost: Array, held: _Holdings) -> list[Fault]:
    def of_links(fate: int, kind: str, what: str) -> list[Fault]:
        return listed(
            np.argwhere(fates == fate),
            lambda at: Fault(kind, f"node {at[0]} has the child {links[at[0], at[1]]}, {what}", at[0]),
        )

    return [
        *merged(of_links(OUT_OF_RANGE, "index out of range", f"and there are {len(links):,} nodes"), held.out_of_range),
        *of_links(CYCLE, "cycle", "which leads back to it"),
        *of_links(SHARED, "shared node", "which has a parent already"),
        *listed(lost, lambda node: Fault("unreachable node", f"no path leads from the root to node {node}", node)),
        *held.oversized,
    ]


def _holdings(given: Mapping[str, Array], reached: Array) -> _Holdings:
    first = given["first"]
    items = given["items"]
    triangle_count = len(given["triangles"])
    count = np.where(reached & ~_only_bookkeeping(given), given["count"], 0)

    # Cut each node's slice down to the items that there are.
    astray = (count < 0) | ((count > 0) & ((first < 0) | (first + count > len(items))))
    bad_slices = listed(
        np.flatnonzero(astray),
        lambda node: Fault(
            "index out of range",
            f"node {node} holds {given['count'][node]} items from {given['first'][node]}, and there are {len(items):,}",
            node,
        ),
    )
    ends = (first + count.clip(0)).clip(0, len(items))
    first = first.clip(0, len(items))

    # Cut the largest slices, if there are absurdly many references in all.
    most = _most_to_hold(ends - first, REFERENCES_A_TRIANGLE * triangle_count + SPARE_REFERENCES)
    oversized = listed(
        np.flatnonzero(ends - first > most),
        lambda node: Fault("oversized leaf", f"node {node} holds {count[node]:,} items; {most:,} are used", node),
    )
    ends = np.minimum(ends, first + most)

    # Drop the items that are not the number of a triangle.
    sound = (items >= 0) & (items < triangle_count)
    sound_before = offsets(sound)
    kept = sound_before[ends] - sound_before[first]

    def bad_triangle(node: int) -> Fault:
        number = items[first[node] + np.argmin(sound[first[node] : ends[node]])]
        return Fault(
            "index out of range", f"node {node} holds triangle {number}, and there are {triangle_count:,}", node
        )

    out_of_range = merged(bad_slices, listed(np.flatnonzero(kept < ends - first), bad_triangle))
    return _Holdings(
        sound_before[first].astype(np.int32),
        kept.astype(np.int32),
        items[sound].astype(np.int32),
        out_of_range,
        oversized,
    )


def _held_triangles(held: _Holdings, total: int) -> Array:
    """For each triangle, whether a node holds it."""
    return np.bincount(held.items[ranges(held.first, held.counts)], minlength=total) > 0


def _only_bookkeeping(given: Mapping[str, Array]) -> Array:
    """Inner nodes whose slice covers a child's. Many builders leave there the range that they went on to split."""
    first = given["first"]
    ends = first + given["count"]
    covers = np.zeros(len(first), bool)
    for column in given["children"].T:
        child = column.clip(0, len(first) - 1)
        has_items = (child == column) & (first[child] < ends[child])
        covers |= has_items & (first <= first[child]) & (ends[child] <= ends)
    return covers


def _most_to_hold(counts: Array, budget: int) -> int:
    """The largest limit on a node's items that keeps their sum within a budget, to a factor of two."""
    most = int(counts.max())
    while most > 1 and np.minimum(counts, most).sum() > budget:
        most //= 2
    return most


@kernel
def _follow_links(links: Array) -> tuple[Array, Array]:
    """Returns what becomes of each link, and whether the root reaches each node.

    The search is breadth first, so that of two links to one node, the one nearer the root is kept.
    """
    node_count, width = links.shape
    fates = np.zeros(links.shape, np.int8)  # KEPT
    parent = np.full(node_count, _NOT_REACHED, np.int64)
    parent[0] = -1
    queue = np.zeros(node_count, np.int64)  # it starts with the root in it
    head = 0
    tail = 1
    climbs_left = MOST_CLIMBS
    while head < tail:
        node = queue[head]
        head += 1
        for slot in range(width):
            child = links[node, slot]
            if child == -1:
                continue
            if child < 0 or child >= node_count:
                fates[node, slot] = OUT_OF_RANGE
            elif parent[child] == _NOT_REACHED:
                parent[child] = node
                queue[tail] = child
                tail += 1
            else:
                # The child has been reached before. The link closes a cycle if that child is an ancestor.
                ancestor = node
                while ancestor > 0 and ancestor != child and climbs_left:
                    ancestor = parent[ancestor]
                    climbs_left -= 1
                fates[node, slot] = CYCLE if ancestor == child or child == 0 else SHARED
    return fates, parent != _NOT_REACHED
