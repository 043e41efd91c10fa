"""A box tree that was built elsewhere, and may be broken.

Links and indices that would lead a kernel astray are cut, and noted as faults. Boxes stay as they are, wrong or not, so
that rays go wrong here as they do in the builder's own tracer. Nodes keep their numbers.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets, ranges
from viewer.base.jit import kernel
from viewer.trees.analysis.faults import Fault, listed, merged
from viewer.trees.analysis.unreachable import lost_nodes
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.io.imported_schema import checked_tables
from viewer.trees.kinds import FILE_KIND
from viewer.trees.soup import Soup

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


class ImportedTree(BoxTree):
    kind = FILE_KIND
    method = "imported"

    def __init__(self, tables: Mapping[str, Any]) -> None:
        """`tables` has the keys of `Tree.from_arrays`."""
        given = checked_tables(tables)
        soup = Soup.of(given["triangles"])
        links = given["children"]
        fates, reached = _follow_links(links)
        children = np.where((fates == KEPT) & reached[:, None], links, -1).astype(np.int32)
        held = _holdings(given, reached)
        with np.errstate(all="ignore"):
            bounds = _rounded_outwards(given["bounds"] - soup.origin)
            axis = _sort_children(children, bounds)
            self.slack = _rounding_at(soup.origin, given["bounds"][reached])
        super().__init__(soup, bounds, children, held.first, held.counts, held.items, axis)
        self._given = given
        self._reached = reached

        lost = lost_nodes(given, reached, _held_triangles(held, len(soup.triangles)))
        unused = np.setdiff1d(np.flatnonzero(~reached), lost)
        self.cut_faults = _structural_faults(links, fates, lost, held)
        self.remarks = listed(
            unused, lambda node: Fault("unused node", f"node {node} is not part of the tree, and is not counted", node)
        )

    def counts(self) -> dict[str, Any]:
        """Only the nodes that the root reaches are counted."""
        is_leaf = self._reached & (self.children < 0).all(axis=1)
        return super().counts() | {"nodes": int(self._reached.sum()), "leaves": int(is_leaf.sum())}

    @property
    def memory_bytes(self) -> int:
        bytes_a_node = sum(self._given[name][0].nbytes for name in ("bounds", "children", "first", "count"))
        return int(bytes_a_node * self._reached.sum() + self._given["items"].nbytes)

    def tables(self) -> dict[str, Array]:
        """As they were given, so that saving mends nothing."""
        return {name: table for name, table in self._given.items() if name != "triangles"}


def _rounding_at(origin: Array, bounds: Array) -> float:
    """What rounding may have taken off float32 boxes far from zero. Measuring them from `origin` would hide it."""
    in_float32 = np.array_equal(bounds, bounds.astype(np.float32), equal_nan=True)
    return float(np.finfo(np.float32).eps * np.abs(origin).max()) if in_float32 else 0.0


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


def _rounded_outwards(bounds: Array) -> Array:
    """The boxes as float32, none of them smaller than before."""
    single = bounds.astype(np.float32)
    outwards = np.array([[-np.inf], [np.inf]], np.float32)
    moved_inwards = (single - bounds) * outwards < 0
    return np.where(moved_inwards, np.nextafter(single, outwards), single)


def _sort_children(children: Array, bounds: Array) -> Array:
    """Put each node's children in order along the axis on which they spread most. Returns those axes."""
    inner = np.flatnonzero((children >= 0).any(axis=1))
    axes = np.zeros(len(children), np.int32)
    below = children[inner]
    centres = np.nan_to_num(bounds[:, 0] + bounds[:, 1])[below]  # doubled, which does not change their order
    centres[below < 0] = np.nan
    spread = np.fmax.reduce(centres, axis=1) - np.fmin.reduce(centres, axis=1)
    axes[inner] = np.argmax(spread, axis=1)
    along = np.take_along_axis(centres, axes[inner, None, None], axis=2)[..., 0]
    children[inner] = np.take_along_axis(below, np.argsort(along, axis=1, kind="stable"), axis=1)
    return axes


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
