"""An octree: a cube, split into eight wherever it holds too many triangles. Empty octants are left out."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.boxtree.packed_nodes import OCTANTS
from viewer.trees.boxtree.tree import BoxTree
from viewer.trees.geometry.aabb import HIGH, enclosing_lanes, low_and_high, triangle_boxes
from viewer.trees.kd.top_down import IN_OCTANTS, Growth
from viewer.trees.planetree.cells import cell_boxes
from viewer.trees.tree import READABLE_CELLS, Parameters, Soup

#: Float32 can halve a cube no more often than this and keep some digits for the triangles.
MAX_LEVELS = 20


class Octree(BoxTree):
    clips, overlaps = True, False

    @cached_property
    def readable_levels(self) -> tuple[int, int]:
        totals = np.cumsum([len(level) for level in self.levels])
        return 0, int(totals.searchsorted(READABLE_CELLS, "right")) - 1


def restore(soup: Soup, tables: Mapping[str, Array]) -> Octree:
    return Octree.from_tables(soup, tables, width=8)


def build(soup: Soup, method: str, parameters: Parameters) -> Octree:
    """Grown as a kd-tree that halves x, y and z in turn, of which every third level is kept."""
    boxes = triangle_boxes(soup)
    levels = min(parameters.max_depth or len(boxes).bit_length() // 2 + 3, MAX_LEVELS)
    cube = _cube_round(enclosing_lanes(boxes))
    growth = Growth.of(soup.triangles, boxes, soup.usable, IN_OCTANTS, parameters._replace(max_depth=3 * levels), cube)
    nodes, planes, items = growth.grown()
    child, occupied = np.append(nodes["child"], -1), np.append((nodes["child"] >= 0) | (nodes["count"] > 0), False)
    kept, children, total = [np.zeros(1, np.int32)], [], 1
    while len(kept[-1]):
        inner = child[kept[-1]] >= 0
        octants = kept[-1][inner, None]
        for _ in range(3):  # the spare entries answer for -1
            lower = child[octants]
            octants = np.hstack([lower, lower + (lower >= 0)])
        present = occupied[octants]
        children.append(np.full((len(inner), 8), -1, np.int32))
        children[-1][inner] = np.where(present, total - 1 + np.cumsum(present).reshape(-1, 8), -1)
        kept.append(octants[present])
        total += len(kept[-1])
    order = np.concatenate(kept)
    bounds = cell_boxes(nodes, planes, low_and_high(cube)[0].astype(float))[order].astype(np.float32)
    first, count, axis = nodes["first"][order], nodes["count"][order], np.full(total, OCTANTS, np.int32)
    return Octree(soup, bounds, np.concatenate(children), first, count, items, axis)


def _cube_round(box: Array) -> Array:
    """It shares the box's low corner, so a scene on a floor fills the bottom cells and not the middle ones."""
    low, high = low_and_high(box)[0]
    cube = box.copy()
    cube[0, HIGH : HIGH + 3] = -np.maximum(low + (high - low).max(), high)
    return cube
