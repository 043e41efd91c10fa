"""The one interface that overlays, heatmaps and statistics use for every kind of tree."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import BOX_FACES, Array, box_corners
from viewer.base.errors import SettingError
from viewer.trees.parameters import PARAMETER_RANGES, Parameters
from viewer.trees.records import NO_TRIANGLE, Hit, Hits, NodeWork, Split
from viewer.trees.soup import Soup, as_triangles
from viewer.trees.trace.dispatch import Rays, Trace, make_rays, make_t_max, trace_all

if TYPE_CHECKING:
    from viewer.trees.analysis.faults import Fault

__all__ = [
    "PARAMETER_RANGES",
    "READABLE_CELLS",
    "Hits",
    "Outlines",
    "Parameters",
    "Soup",
    "Tree",
    "as_triangles",
    "box_areas",
]

#: About as many cells of a grid or an octree as make a readable overlay.
READABLE_CELLS = 500


class Outlines(NamedTuple):
    """Convex polygons in world space that picture some nodes."""

    points: Array
    counts: Array  # the corners of each polygon
    nodes: Array  # the node of each polygon
    filled: bool  # surfaces in their own right, and not just the edges of a box


def box_areas(boxes: Array) -> Array:
    with np.errstate(all="ignore"):
        x, y, z = np.subtract(boxes[:, 1], boxes[:, 0], dtype=float).T
        areas: Array = 2 * (x * (y + z) + y * z)
    return areas


class Tree(ABC):
    """Node 0 is the root. Node n has `children[n]`, -1 for none, and holds `items[first[n] : first[n] + count[n]]`.

    Items are numbers of triangles. Inner nodes may hold some, and a triangle may be held more than once.
    """

    kind = method = ""
    build_seconds = 0.0
    parameters: Parameters | None = None  # as the builder was given them
    #: Whether by design a leaf's region may hold only part of a triangle, the rest being in other leaves.
    clips = False
    #: Whether the regions of siblings can overlap.
    overlaps = False
    #: How far an item may reach beyond its node's region.
    slack = 0.0
    #: What had to be cut out of an imported tree to make it safe.
    cut_faults: "Sequence[Fault]" = ()
    #: What is odd about an imported tree and does no harm, such as a node left unused for alignment.
    remarks: "Sequence[Fault]" = ()

    def __init__(self, soup: Soup, children: Array, first: Array, count: Array, items: Array) -> None:
        self.soup, self.children, self.first, self.count, self.items = soup, children, first, count, items

    def __repr__(self) -> str:
        return f"<Tree {self.kind}: {self.figures['nodes']:,} nodes over {len(self.soup.triangles):,} triangles>"

    @property
    @abstractmethod
    def boxes(self) -> Array:
        """Each node's box (m, 2, 3), or one round its cell, measured from the soup's origin."""

    @abstractmethod
    def tracer(self) -> Trace:
        """The tuned traversal, with whatever it needs made ready, to be called from several threads."""

    @abstractmethod
    def trace_reference(self, ray: Rays, hit: Hit) -> tuple[Array, Hit]:
        """Run the reference traversal on one ray, in front of a hit. Returns its steps and the nearest hit."""

    @abstractmethod
    def tables(self) -> dict[str, Array]:
        """What a saved file holds besides the triangles. The class's `from_tables` takes them back."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz that `load_tree` reads."""
        from viewer.trees.io.npz import save_tree

        save_tree(self, Path(path))

    @staticmethod
    def from_arrays(
        *,
        triangles: ArrayLike,
        bounds: ArrayLike,
        children: ArrayLike,
        first: ArrayLike,
        count: ArrayLike,
        items: ArrayLike,
    ) -> "Tree":
        """A box tree that was built elsewhere. It may be broken: `validate` says how."""
        from viewer.trees.io.imported import ImportedTree

        return ImportedTree(
            {
                "triangles": triangles,
                "bounds": bounds,
                "children": children,
                "first": first,
                "count": count,
                "items": items,
            }
        )

    def validate(self) -> "list[Fault]":
        """What is wrong with the tree; nothing if it is sound."""
        from viewer.trees.analysis.validation import find_faults

        return find_faults(self)

    def cell_outlines(self, nodes: Array) -> Outlines:
        """The faces of each node's region, counter-clockwise from outside."""
        points = box_corners(self.boxes[nodes] + self.soup.origin)[:, BOX_FACES].reshape(-1, 3)
        return Outlines(points, np.full(6 * len(nodes), 4), np.repeat(nodes, 6), filled=False)

    def outlines(self, nodes: Array) -> Outlines:
        """What stands for each node in an overlay: its box, or its splitting plane within its cell."""
        return self.cell_outlines(nodes)

    def split_of(self, node: int) -> Split | None:
        """What the builder weighed at a node. None for a leaf, and where it had no choice or left no record."""
        return None

    def refitted(self, triangles: ArrayLike) -> "Tree | None":
        """The same nodes round the same triangles in new places, for the kinds that allow it."""
        return None

    def far_to_near(self, nodes: Array, viewpoint: Array) -> Array:
        """The order in which to blend the nodes' filled outlines, seen from a homogeneous point."""
        return np.arange(len(nodes))

    @property
    def triangles(self) -> Array:
        triangles: Array = self.soup.triangles + self.soup.origin
        return triangles

    @property
    def title(self) -> str:
        from viewer.trees.registry import KINDS

        if self.kind in KINDS:
            return KINDS[self.kind].title
        return "Doom's BSP" if self.method == "doom" else "Imported tree"

    @property
    def readable_levels(self) -> tuple[int, int] | None:
        """The levels that picture the tree best, where its top few would not."""
        return None

    @cached_property
    def areas(self) -> Array:
        """The surface area of each node's region; zero for a node that is there only to be shown."""
        return box_areas(self.boxes)

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes at each depth."""
        levels = [np.zeros(1, np.int32)]
        while (below := self.children[levels[-1]]).max() >= 0:
            levels.append(below[below >= 0])
        return levels

    @cached_property
    def depth(self) -> Array:
        depth = np.zeros(len(self.children), np.int32)
        depth[np.concatenate(self.levels)] = np.repeat(np.arange(len(self.levels)), [len(at) for at in self.levels])
        return depth

    @cached_property
    def parent(self) -> Array:
        parent = np.full(len(self.children) + 1, -1, np.int32)  # the spare entry takes the writes for "no child"
        parent[self.children] = np.arange(len(self.children), dtype=np.int32)[:, None]
        return parent[:-1]

    def path_to(self, node: int) -> list[int]:
        """The nodes from the root down to this one; for an unreachable node, from as far up as they go."""
        path = [int(node)]
        while path[-1] > 0 and self.parent[path[-1]] >= 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def labelled(self, kind: str, method: str, build_seconds: float, parameters: Parameters | None = None) -> Self:
        self.kind, self.method, self.build_seconds, self.parameters = kind, method, build_seconds, parameters
        return self

    def indexed(self) -> Self:
        """Find the levels and parents now, so that no frame has to."""
        _ = self.depth, self.parent, self.figures
        return self

    def intersect(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        reach: ArrayLike = np.inf,
        any_hit: bool = False,
        work: NodeWork | None = None,
    ) -> Hits:
        """The nearest hit at 0 < t < reach of each ray, on either side of a triangle. Shapes (..., 3) broadcast.

        `reach` is one number, or one for each ray. With `any_hit` a ray stops at the first hit that it finds. Each
        node's visits and tests are added to `work`.
        """
        if work and not len(work.visits) == len(work.tests) == len(self.children):
            raise SettingError(f"work needs one entry for each of the {len(self.children):,} nodes")
        rays, shape = make_rays(self.soup, origins, directions, any_hit)
        t_max = make_t_max(reach, shape)
        hits = trace_all(self.tracer(), rays, int(np.prod(shape)), t_max, work, self._most_items)
        return Hits(*(column.reshape(shape) for column in hits))

    def steps(self, origin: ArrayLike, direction: ArrayLike, reach: ArrayLike = np.inf, any_hit: bool = False) -> Array:
        """All that one ray does in `intersect`, as an array of `records.STEP`."""
        ray, shape = make_rays(self.soup, origin, direction, any_hit)
        if np.prod(shape) != 1:
            raise SettingError("steps need exactly one ray")
        t_max = make_t_max(reach, shape).item()
        steps, _ = self.trace_reference(ray, Hit(NO_TRIANGLE, t_max))
        return steps

    @cached_property
    def _most_items(self) -> int:
        return int(self.count.max())

    @property
    def memory_bytes(self) -> int:
        """Of the structure as it is saved, without the triangles."""
        return sum(table.nbytes for table in self.tables().values())

    def stats(self) -> dict[str, Any]:
        """The figures, and measures of quality that take longer."""
        from viewer.trees.analysis.metrics import quality

        return self.figures | quality(self)

    @cached_property
    def figures(self) -> dict[str, Any]:
        """`counts`, computed once."""
        return self.counts()

    def counts(self) -> dict[str, Any]:
        leaves = (self.children < 0).all(axis=1)
        return {
            "kind": self.kind,
            "method": self.method,
            "triangles": len(self.soup.triangles),
            "nodes": len(self.children),
            "leaves": int(leaves.sum()),
            "depth": len(self.levels) - 1,
            "references": int(self.count.sum()),
            "largest_leaf": int(self.count[leaves].max()),
            "build_seconds": self.build_seconds,
        }
