"""Layers, as engines have them: coarse cells, a BSP over each cell's static geometry, and a BVH over the rest.

The walls of the coarse cells are the top planes of one tree, so a ray meets the cells in order, as it does any others.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.trees.bsp import build as bsp
from viewer.trees.bsp.fragments import Faces
from viewer.trees.building.parallel import LEAF, NODE, Piece
from viewer.trees.bvh import build as bvh
from viewer.trees.geometry.polygons import PLANE
from viewer.trees.io.index_checks import require, table
from viewer.trees.planetree.tree import PlaneTree
from viewer.trees.records import NO_TRIANGLE, ROOT, STEP, Event, Hit, Hits, NodeWork, Split
from viewer.trees.trace.dispatch import Rays, Trace
from viewer.trees.tree import Outlines, Parameters, Soup, Tree

#: An octant is split again only if it has more than this share of the static triangles.
CROWDED = 1 / 32
_ONE_PLANE = np.array([(0, 1, 0, 0), (LEAF, -1, 0, 0), (LEAF, -1, 0, 0)], NODE)


class Hybrid(Tree):
    """The root only joins two trees, whose nodes follow it: the BVH over loose objects, if any, and the static one."""

    clips = True  # it has no `overlaps` to measure: the boxes round its BSP's cells would swamp those of its BVH

    def __init__(self, soup: Soup, loose: Tree | None, static: PlaneTree, coarse_levels: int) -> None:
        self.loose, self.static, self.coarse_levels = loose, static, coarse_levels
        self.slack = static.slack
        self.parts: list[Tree] = [loose, static] if loose else [static]
        self.roots = list(accumulate((len(part.children) for part in self.parts[:-1]), initial=1))
        placed = list(zip(self.parts, self.roots, offsets([len(part.items) for part in self.parts]), strict=False))
        children = [[(*self.roots, -1)[:2]], *(part.children + root * (part.children >= 0) for part, root, _ in placed)]
        first = [[0], *(part.first + start for part, _, start in placed)]
        count = [[0], *(part.count for part in self.parts)]
        items = [part.items for part in self.parts]
        columns: list[Any] = [children, first, count, items]
        super().__init__(soup, *(np.concatenate(column, dtype=np.int32) for column in columns))

    def tables(self) -> dict[str, Array]:
        loose = {f"loose_{name}": each for name, each in self.loose.tables().items()} if self.loose else {}
        extra = {"slack": np.array([self.static.slack]), "coarse_levels": np.array([self.coarse_levels], np.int32)}
        return self.static.tables() | extra | loose

    @cached_property
    def boxes(self) -> Array:
        boxes = np.concatenate([self.soup.box[None], *(part.boxes for part in self.parts)])
        boxes[0] = boxes[self.roots, 0].min(axis=0), boxes[self.roots, 1].max(axis=0)
        return boxes

    @cached_property
    def areas(self) -> Array:
        return np.concatenate([self.static.areas[:1], *(part.areas for part in self.parts)])

    @property
    def readable_levels(self) -> tuple[int, int]:
        return 1, min(max(self.coarse_levels, 3), 6, len(self.levels) - 1)

    def counts(self) -> dict[str, Any]:
        return super().counts() | {"loose_triangles": len(self.loose.items) if self.loose else 0}

    def cell_outlines(self, nodes: Array) -> Outlines:
        return self._with_boxes(nodes, self.static.cell_outlines(self._static_among(nodes)))

    def outlines(self, nodes: Array) -> Outlines:
        """Planes are not filled here. Each is given from both sides, as the edges of a box are."""
        points, counts, owners, _ = self.static.outlines(self._static_among(nodes))
        both = np.concatenate([points, points[::-1]]), np.append(counts, counts[::-1]), np.append(owners, owners[::-1])
        return self._with_boxes(nodes, Outlines(*both, filled=False))

    def split_of(self, node: int) -> Split | None:
        if not (self.loose and 0 < node < self.roots[1] and self.parameters):
            return None
        return self.loose.labelled("bvh", "sah", 0.0, self.parameters).split_of(node - 1)

    def tracer(self) -> Trace:
        tracers = [part.tracer() for part in self.parts]

        def trace(rays: Rays, hits: Hits, work: NodeWork | None) -> None:
            hits.nodes[:] += 1  # every ray visits the root
            if work:
                work.visits[ROOT] += len(hits.t)
            for root, trace_part in zip(self.roots, tracers, strict=True):
                part_work = NodeWork(work.visits[root:], work.tests[root:]) if work else None
                trace_part(rays, hits, part_work)

        return trace

    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        """The loose objects come first, and a hit on one of them shortens the search of the static ones."""
        steps = [np.array([(Event.CELL, ROOT, NO_TRIANGLE, 0, hit.t, hit.t)], STEP)]
        for root, part in zip(self.roots, self.parts, strict=True):
            part_steps, hit = part.trace_reference(ray, hit)
            part_steps["node"] += root
            steps.append(part_steps)
        return np.concatenate(steps), hit

    def _static_among(self, nodes: Array) -> Array:
        chosen: Array = nodes[nodes >= self.roots[-1]] - self.roots[-1]
        return chosen

    def _with_boxes(self, nodes: Array, static: Outlines) -> Outlines:
        boxes = super().cell_outlines(nodes[nodes < self.roots[-1]])
        pairs = zip(boxes[:3], (static.points, static.counts, static.nodes + self.roots[-1]), strict=True)
        points, counts, owners = map(np.concatenate, pairs)
        return Outlines(points, counts, owners, filled=False)


def restore(soup: Soup, tables: Mapping[str, Array]) -> Hybrid:
    static, own = (
        PlaneTree.from_tables(soup, tables),
        {name[6:]: tables[name] for name in tables if name[:6] == "loose_"},
    )
    slack, levels = table(tables, "slack", float), table(tables, "coarse_levels", np.int32)
    require(len(slack) == len(levels) == 1, "its tables differ in length")
    static.slack = float(slack[0])
    return Hybrid(soup, bvh.restore(soup, own) if own else None, static, int(levels[0]))


def build(soup: Soup, method: str, parameters: Parameters) -> Hybrid:
    is_loose = soup.objects.loose[soup.owners()] if soup.objects else np.zeros(len(soup.usable), bool)
    loose = bvh.build(soup._replace(usable=soup.usable[is_loose]), "sah", parameters) if is_loose.any() else None
    still = soup._replace(usable=soup.usable[~is_loose])
    coarse = Coarse.of(still, method, parameters.cells)
    blocks, levels = {0: Block((0, 0, 0), coarse.shape, 0)}, {0}

    def step(task: bsp.Task, faces: Faces, rules: bsp.Rules, whole: bool) -> Piece[bsp.Task, bsp.Tables]:
        block = blocks.pop(task.seed, None)
        if not (block and (wall := coarse.wall_in(block, task.size))):
            return bsp.grow_piece(task, faces, rules, whole)
        plane, *sides = wall
        piece = bsp.grow_piece(task, faces, rules._replace(guide_nodes=_ONE_PLANE, guide_planes=plane), False)
        blocks.update({half.seed: sides[node - 1] for node, half, _ in piece.pending})
        levels.add(block.depth + 1)
        return piece

    cut = bsp.build(still, "cost", parameters, step)
    return Hybrid(soup, loose, PlaneTree(soup, cut.nodes, cut.planes, cut.items, cut.slack), max(levels))


class Block(NamedTuple):
    """The coarse cells from `low` up to `high`."""

    low: tuple[int, ...]
    high: tuple[int, ...]
    depth: int


class Coarse(NamedTuple):
    """A grid splits every block that has triangles, down to single cells. An octree splits those that are crowded."""

    box: Array
    shape: tuple[int, ...]
    crowd: float | None

    @classmethod
    def of(cls, soup: Soup, method: str, cells: int) -> "Coarse":
        size = soup.box[1] - soup.box[0]
        if method == "octree":
            side = 1 << (cells - 1).bit_length()
            return cls(soup.box, tuple(np.where(size > 0, side, 1).tolist()), CROWDED * len(soup.usable))
        return cls(soup.box, tuple(np.maximum(np.rint(cells * size / (size.max() or 1)), 1).astype(int).tolist()), None)

    def wall_in(self, block: Block, polygons: int) -> tuple[Array, Block, Block] | None:
        """A plane, and the blocks behind it and in front."""
        spans = np.subtract(block.high, block.low)
        axis, is_octant = int(spans.argmax()), len(set(spans[np.greater(self.shape, 1)])) == 1
        if spans[axis] == 1 or not polygons or (self.crowd is not None and is_octant and polygons <= self.crowd):
            return None
        wall = block.low[axis] + int(spans[axis]) // 2
        position = np.interp(wall, (0, self.shape[axis]), self.box[:, axis])
        low, high = ((*ends[:axis], wall, *ends[axis + 1 :]) for ends in block[:2])
        plane = np.array([(*np.eye(3)[axis], -position)], PLANE)
        return plane, Block(block.low, high, block.depth + 1), Block(low, block.high, block.depth + 1)
