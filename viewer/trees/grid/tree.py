"""A grid as a `Tree`. Every cell is a leaf; the nodes above, which gather eight each, are there only to be shown."""

from collections.abc import Mapping
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.trees.grid.lattice import Lattice
from viewer.trees.grid.reference import GridArrays, traverse_grid
from viewer.trees.grid.traverse_packet import trace_grid_packets
from viewer.trees.grid.traverse_single import trace_grid
from viewer.trees.hierarchy import box_areas
from viewer.trees.io.index_checks import require, table, within
from viewer.trees.records import Hit, HitArrays, NodeWork
from viewer.trees.soup import Soup
from viewer.trees.trace.dispatch import INCOHERENT, Rays, Trace
from viewer.trees.trace.recording import run_reference
from viewer.trees.tree import READABLE_CELLS, Outlines, Tree

MAX_CELLS = 1 << 24


class Grid(Tree):
    """Nodes are numbered level by level, and row by row within a level."""

    clips = True

    def __init__(self, soup: Soup, lattice: Lattice, starts: Array, items: Array) -> None:
        self.lattice, self.starts, self._shapes = lattice, starts, [tuple(lattice.shape)]
        while max(self._shapes[0]) > 1:
            self._shapes.insert(0, tuple((side + 1) // 2 for side in self._shapes[0]))
        self._firsts = offsets([prod(shape) for shape in self._shapes]).tolist()
        children = np.full((self._firsts[-1], 8), -1, np.int32)
        for level, below in enumerate(self._shapes[1:]):
            numbers = np.arange(*self._firsts[level + 1 : level + 3], dtype=np.int32).reshape(below)
            children[self._level(level)] = _in_eights(numbers, -1)
        first, count = np.zeros((2, len(children)), np.int32)
        first[self._level(-2)], count[self._level(-2)] = starts[:-1], np.diff(starts)
        super().__init__(soup, children, first, count, items)

    @classmethod
    def from_tables(cls, soup: Soup, tables: Mapping[str, Array]) -> "Grid":
        shape, starts, items = (table(tables, name, np.int32) for name in ("shape", "starts", "items"))
        require(len(shape) == 3 and shape.min() > 0 and prod(shape.tolist()) <= MAX_CELLS, "its shape is impossible")
        lattice = Lattice.of(soup.box, tuple(shape.tolist()))
        require(len(starts) == prod(lattice.shape) + 1, "its tables differ in length")
        require(within(starts[:-1], np.diff(starts.astype(np.int64)), len(items)), "a cell's items are out of range")
        require(within(items, 1, len(soup.triangles)), "a triangle is out of range")
        return cls(soup, lattice, starts, items)

    def tables(self) -> dict[str, Array]:
        return {"shape": np.array(self.lattice.shape, np.int32), "starts": self.starts, "items": self.items}

    def counts(self) -> dict[str, Any]:
        return super().counts() | {"cells": " × ".join(map(str, self.lattice.shape))}

    @cached_property
    def levels(self) -> list[Array]:
        return [np.arange(*self._firsts[level : level + 2], dtype=np.int32) for level in range(len(self._shapes))]

    @cached_property
    def boxes(self) -> Array:
        boxes = np.empty((len(self.children), 2, 3))
        for level, shape in enumerate(self._shapes):
            own, cells = boxes[self._level(level)].reshape(*shape, 2, 3), 2 ** (len(self._shapes) - 1 - level)
            for axis, blocks in enumerate(np.ix_(*map(np.arange, shape))):
                walls = np.minimum((blocks[..., None] + (0, 1)) * cells, self.lattice.shape[axis])
                own[..., axis] = self.lattice.low[axis] + walls * self.lattice.cell_size[axis]
        return boxes

    @cached_property
    def areas(self) -> Array:
        areas = np.zeros(len(self.children))
        cell = np.array([(0, 0, 0), self.lattice.cell_size])
        areas[self._level(-2)] = box_areas(cell[None])
        areas[:1] = box_areas(self._box[None])
        return areas

    @cached_property
    def occupied(self) -> Array:
        """Whether each node has a triangle below it."""
        occupied = self.count > 0
        for level in reversed(range(len(self._shapes) - 1)):
            below = occupied[self._level(level + 1)].reshape(self._shapes[level + 1])
            occupied[self._level(level)] = _in_eights(below, False).any(axis=1)
        return occupied

    @cached_property
    def readable_levels(self) -> tuple[int, int]:
        level = sum(self.occupied[self._level(level)].sum() <= READABLE_CELLS for level in range(len(self._shapes))) - 1
        return int(level), int(level)

    def outlines(self, nodes: Array) -> Outlines:
        """Empty cells are left out, or nothing would be seen but lines."""
        return self.cell_outlines(nodes[self.occupied[nodes]])

    def tracer(self) -> Trace:
        arrays = self._traversal_arrays()

        def trace(rays: Rays, hits: HitArrays, work: NodeWork | None) -> None:
            if rays.row_length == INCOHERENT:
                trace_grid(arrays, rays, hits, work)
            else:
                trace_grid_packets(arrays, rays, hits, work)

        return trace

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        return run_reference(traverse_grid, self._traversal_arrays(), ray, hit)

    def _traversal_arrays(self) -> GridArrays:
        return GridArrays(self.soup.triangles, self.starts, self.items, self.lattice, self._box, self._firsts[-2])

    @property
    def _box(self) -> Array:
        low = np.array(self.lattice.low)
        return np.array([low, low + np.multiply(self.lattice.cell_size, self.lattice.shape)])

    def _level(self, level: int) -> slice:
        """The nodes of a level. -2 is the cells."""
        return slice(self._firsts[level], self._firsts[level + 1])


def _in_eights(cells: Array, padding: int) -> Array:
    """A row for each block of 2 × 2 × 2."""
    even = np.pad(cells, [(0, side % 2) for side in cells.shape], constant_values=padding)
    x, y, z = (side // 2 for side in even.shape)
    return even.reshape(x, 2, y, 2, z, 2).transpose(0, 2, 4, 5, 3, 1).reshape(-1, 8)
