"""The one interface that overlays, heatmaps and statistics use for every kind of tree."""

from abc import ABC, abstractmethod
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array, enclosing_box, far_off_origin
from viewer.base.errors import SettingError
from viewer.base.threads import parallel_map

if TYPE_CHECKING:
    from viewer.trees.validation import Fault

RAYS_PER_TASK = 16_384
#: Larger coordinates, like those that are not finite, keep a triangle out of every tree.
MAX_COORDINATE = 1e37


class Parameters(NamedTuple):
    """What steers a builder. Each kind reads those that mean something to it."""

    leaf_size: int = 4
    max_depth: int = 0  # zero leaves it to the builder
    bins: int = 16
    node_cost: float = 1.0  # of one traversal step, where one triangle test costs 1
    sliver: float = 1e-6  # a BSP spares polygons that cross a plane by less than this share of the scene's size
    tries: int = 5  # random orders to take the best of
    max_fragments: int = 40_000_000  # sheets that all cross each other need a cubic number, so a BSP gives up here

    def changed(self, **values: Any) -> "Parameters":
        for name, value in values.items():
            if name not in PARAMETER_RANGES:
                raise SettingError(f"there is no tree parameter {name!r}; choose from {', '.join(PARAMETER_RANGES)}")
            low, high = PARAMETER_RANGES[name]
            if not isinstance(value, int | float | np.number) or not low <= value <= high:
                raise SettingError(f"{name} must lie between {low} and {high}")
        return self._replace(**{name: type(getattr(self, name))(value) for name, value in values.items()})


PARAMETER_RANGES = {
    "leaf_size": (1, 4096),
    "max_depth": (0, 128),
    "bins": (2, 256),
    "node_cost": (0.0, 100.0),
    "sliver": (1e-9, 1e-2),
    "tries": (1, 100),
    "max_fragments": (1, 100_000_000),
}


def as_triangles(given: ArrayLike) -> Array:
    """A float64 copy, checked for shape."""
    triangles = np.array(given, float, order="C")
    if triangles.shape[1:] != (3, 3):
        raise SettingError(f"triangles must have the shape (n, 3, 3), not {triangles.shape}")
    return triangles


class Soup(NamedTuple):
    """Triangles made ready for a builder: float64, and measured from an origin that keeps their digits."""

    triangles: Array
    origin: Array
    usable: Array  # the numbers of the finite ones
    box: Array  # round those

    @classmethod
    def of(cls, given: ArrayLike) -> "Soup":
        triangles = as_triangles(given)
        usable, box = np.arange(len(triangles), dtype=np.int32), enclosing_box(triangles)
        if not (np.abs(box) < MAX_COORDINATE).all():
            usable = usable[(np.abs(triangles) < MAX_COORDINATE).all(axis=(1, 2))]
            box = enclosing_box(triangles[usable])
        origin = far_off_origin(box)
        if origin.any():
            triangles -= origin
        return cls(triangles, origin, usable, box - origin)


class Hits(NamedTuple):
    """One entry a ray."""

    triangle: Array  # the nearest triangle hit, or -1
    t: Array  # the hit is at origin + t * direction; inf for a miss
    nodes: Array  # nodes visited
    tests: Array  # triangles tested


class Outlines(NamedTuple):
    """Convex polygons in world space that picture some nodes."""

    points: Array
    counts: Array  # the corners of each polygon
    nodes: Array  # the node of each polygon
    filled: bool  # surfaces in their own right, and not just the edges of a box


class Tree(ABC):
    """Node 0 is the root. Node n has `children[n]`, -1 for none, and holds `items[first[n] : first[n] + count[n]]`.

    Items are numbers of triangles. Inner nodes may hold some, and a triangle may be held more than once.
    """

    kind = method = ""
    build_seconds = 0.0

    def __init__(self, soup: Soup, children: Array, first: Array, count: Array, items: Array) -> None:
        self.soup, self.children, self.first, self.count, self.items = soup, children, first, count, items

    def __repr__(self) -> str:
        return f"<Tree {self.kind}: {len(self.children):,} nodes over {len(self.soup.triangles):,} triangles>"

    @abstractmethod
    def outlines(self, nodes: Array) -> Outlines:
        """What stands for each node in an overlay: its box, or its splitting plane within its cell."""

    @abstractmethod
    def _trace(self, origins: Array, directions: Array, hits: Hits, start: int, end: int, row_length: int) -> None:
        """Fill in a range of the hits. Origins are measured from the soup's; a single row serves every ray.

        Rays that are `row_length` apart are likely to be neighbours.
        """

    @abstractmethod
    def tables(self) -> dict[str, Array]:
        """What a saved file holds besides the triangles. The class's `from_tables` takes them back."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz that `load_tree` reads."""
        from viewer.trees.saved import save_tree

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
        from viewer.trees.foreign import ForeignTree

        return ForeignTree.of(
            triangles=triangles, bounds=bounds, children=children, first=first, count=count, items=items
        )

    def validate(self) -> "list[Fault]":
        """What is wrong with the tree; nothing if it is sound."""
        from viewer.trees.validation import find_faults

        return find_faults(self)

    def far_to_near(self, nodes: Array, viewpoint: Array) -> Array:
        """The order in which to blend the nodes' filled outlines, seen from a homogeneous point."""
        return np.arange(len(nodes))

    @property
    def triangles(self) -> Array:
        triangles: Array = self.soup.triangles + self.soup.origin
        return triangles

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

    def labelled(self, kind: str, method: str, build_seconds: float) -> Self:
        self.kind, self.method, self.build_seconds = kind, method, build_seconds
        return self

    def indexed(self) -> Self:
        """Find the levels and parents now, so that no frame has to."""
        _ = self.depth, self.parent, self.figures
        return self

    def intersect(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        """The nearest hit at t > 0 of each ray, on either side of a triangle. Shapes (..., 3) broadcast."""
        starts, ways = np.asarray(origins, float), np.asarray(directions, float)
        try:
            shape = np.broadcast_shapes(starts.shape, ways.shape)[:-1]
            starts, ways = (_rows(each, shape) for each in (starts, ways))
        except ValueError:
            raise SettingError(f"rays need matching shapes (..., 3), not {starts.shape} and {ways.shape}") from None
        if self.soup.origin.any():
            starts = starts - self.soup.origin
        total = int(np.prod(shape))
        hits = Hits(*(np.empty(total, dtype) for dtype in (np.int32, float, np.int32, np.int32)))
        _ = self.levels  # every task needs them, so find them once, here
        row = _row_length(ways if len(ways) > 1 else starts)
        step = 8 * row * max(RAYS_PER_TASK // (8 * row), 1)
        parallel_map(
            lambda start: self._trace(starts, ways, hits, start, min(start + step, total), row), range(0, total, step)
        )
        return Hits(*(column.reshape(shape) for column in hits))

    @cached_property
    def figures(self) -> dict[str, Any]:
        """`stats`, computed once."""
        return self.stats()

    def stats(self) -> dict[str, Any]:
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


def _rows(vectors: Array, shape: tuple[int, ...]) -> Array:
    """One row for each ray, or a single row that they all share, in the one layout that kernels are compiled for."""
    if vectors.shape[-1:] != (3,):
        raise ValueError
    spread = vectors if vectors.size == 3 or vectors.shape[:-1] == shape else np.broadcast_to(vectors, (*shape, 3))
    return np.require(spread, float, ["C", "W"]).reshape(-1, 3)


def _row_length(vectors: Array) -> int:
    """The width of the picture, if these run across one row by row and then jump back. It affects only speed."""
    with np.errstate(all="ignore"):
        steps = np.abs(np.diff(vectors[:RAYS_PER_TASK], axis=0)) @ np.ones(3)
        jumps = np.flatnonzero(steps > 7 * steps[:1])
    return int(jumps[0]) + 1 if len(jumps) > 1 and jumps[0] >= 8 and jumps[1] == 2 * jumps[0] + 1 else 8
