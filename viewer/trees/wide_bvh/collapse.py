"""Makes a wide BVH by collapsing a binary one, from the top down.

After Wald, Benthin and Boulos, "Getting Rid of Packets" (2008). A wide node starts with the two children of a binary
node. While it has room, its inner child of the largest surface area is replaced by that child's own two children.
"""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.trees.boxtree.child_order import sorted_along_axes
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.bvh import build as binary_bvh
from viewer.trees.parameters import Parameters
from viewer.trees.records import ROOT
from viewer.trees.soup import Soup


class WideBvh(BoxTree):
    child_order = "distance"  # no single axis puts four or eight boxes in order

    @property
    def clips(self) -> bool:  # type: ignore[override]
        return self.method == "sbvh"

    def children_along_axes(self) -> tuple[Array, Array]:
        return sorted_along_axes(self.children, self.bounds)


def build_wide(soup: Soup, method: str, parameters: Parameters, width: int) -> WideBvh:
    binary = binary_bvh.build(soup, method, parameters)
    kept, children = _collapse(binary.children, binary.areas, width)
    no_axis = np.full(len(kept), -1, np.int32)
    return WideBvh(soup, binary.bounds[kept], children, binary.first[kept], binary.count[kept], binary.items, no_axis)


@kernel
def _collapse(pairs: Array, areas: Array, width: int) -> tuple[Array, Array]:
    """Returns the binary node that each wide node stands for, and the wide nodes' children. They are in level order."""
    kept = np.empty(len(pairs), np.int32)
    children = np.full((len(pairs), width), -1, np.int32)
    slots = np.empty(width, np.int32)
    kept[ROOT] = ROOT
    node_count = 1
    node = 0
    while node < node_count:
        if pairs[kept[node], 0] >= 0:
            child_count = _fill_slots(pairs, areas, kept[node], slots)
            for slot in range(child_count):
                kept[node_count] = slots[slot]
                children[node, slot] = node_count
                node_count += 1
        node += 1
    return kept[:node_count], children[:node_count].copy()


@inline
def _fill_slots(pairs: Array, areas: Array, node: int, slots: Array) -> int:
    """Choose the descendants of a binary node that become its children, from left to right. Returns their number."""
    slots[0] = pairs[node, 0]
    slots[1] = pairs[node, 1]
    filled = 2
    while filled < len(slots):
        largest = -1
        for slot in range(filled):
            is_inner = pairs[slots[slot], 0] >= 0
            if is_inner and (largest < 0 or areas[slots[slot]] > areas[slots[largest]]):
                largest = slot
        if largest < 0:
            break

        opened = slots[largest]
        for slot in range(filled, largest + 1, -1):
            slots[slot] = slots[slot - 1]
        slots[largest] = pairs[opened, 0]
        slots[largest + 1] = pairs[opened, 1]
        filled += 1
    return filled
