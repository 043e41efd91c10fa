"""The one interface that overlays, heatmaps and statistics use for every kind of tree.

`Hierarchy` has a tree's nodes and traces rays. `Tree` adds what kind it is, and how it is drawn, judged and saved.
"""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import BOX_FACES, Array, box_corners
from viewer.trees.analysis.costs import Costs
from viewer.trees.analysis.faults import Diagnosis, Fault
from viewer.trees.hierarchy import Hierarchy
from viewer.trees.io.npz import Header, write_tree
from viewer.trees.kinds import IMPORTED, Kind, Source, kind_of
from viewer.trees.parameters import Parameters
from viewer.trees.placed import PlacedTriangles
from viewer.trees.records import Split

#: About as many cells of a grid or an octree as make a readable overlay.
READABLE_CELLS = 500


class Outlines(NamedTuple):
    """Convex polygons in world space that picture some nodes."""

    points: Array
    counts: Array  # the corners of each polygon
    nodes: Array  # the node of each polygon
    filled: bool  # surfaces in their own right, and not just the edges of a box


class Tree(Hierarchy):
    """A spatial tree over triangles. `kind` and `method` are names to show and to save; code asks for its traits."""

    kind = ""
    method = ""
    build_seconds = 0.0
    parameters: Parameters | None = None  # as the builder was given them
    #: The meshes and instances of a tree of two levels. Its soup then computes triangles as they are asked for.
    placed: PlacedTriangles | None = None
    #: The node of each instance.
    instance_nodes: Array = np.empty(0, np.int64)

    def __repr__(self) -> str:
        return f"<Tree {self.kind}: {self.figures['nodes']:,} nodes over {len(self.soup.triangles):,} triangles>"

    @staticmethod
    def from_arrays(**arrays: ArrayLike) -> "Tree":
        """A tree that was built elsewhere. It may be broken: `validate` says how. docs/debugging.md lists the keys."""
        tree: Tree = IMPORTED.load_module().import_tree(arrays)
        return tree

    def labelled(self, kind: str, method: str, build_seconds: float, parameters: Parameters | None = None) -> Self:
        """Record how the tree was made, and return it."""
        self.kind = kind
        self.method = method
        self.build_seconds = build_seconds
        self.parameters = parameters
        return self

    def indexed(self) -> Self:
        """Find the depths, parents and figures now, so that no frame has to, and return the tree."""
        _ = self.depth, self.parent, self.figures
        return self

    @property
    def traits(self) -> Kind:
        """Its row in the table of kinds."""
        return kind_of(self.kind, self.method)

    @property
    def source(self) -> Source:
        return self.traits.source

    @property
    def can_refit(self) -> bool:
        return self.traits.can_refit

    @property
    def can_replay(self) -> bool:
        return self.traits.can_replay

    @property
    def title(self) -> str:
        return self.traits.title

    @property
    def full_title(self) -> str:
        """The title with the method, if it was built by one, as in "BVH (sah)"."""
        return f"{self.title} ({self.method})" if self.source is Source.BUILT else self.title

    @property
    def readable_levels(self) -> tuple[int, int] | None:
        """The levels that picture the tree best, where its top few would not."""
        return None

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

    def refitted(self, triangles: ArrayLike | PlacedTriangles) -> "Tree | None":
        """The same nodes round the same triangles in new places, or None if the tree cannot be refitted."""
        return None

    def opened(self, instance: int | None) -> Self:
        """The same nodes, with the bottom tree of an instance's mesh shown under that instance."""
        return self

    def instance_at(self, node: int) -> int | None:
        """The instance that a node stands for, or in which it is shown."""
        return None

    def instance_of(self, triangle: int) -> int | None:
        if self.placed is None or not 0 <= triangle < len(self.placed):
            return None
        return int(self.placed.instance_of(triangle))

    def role_of(self, node: int) -> str:
        """In a tree of two levels, which level a node is in and its number there, as in "top node 3"."""
        return ""

    @cached_property
    def instance_overlap(self) -> Array:
        """For the node of each instance, how many other instances its box overlaps. It is zero for other nodes."""
        return np.zeros(len(self.children))

    def unfolded(self, steps: Array) -> tuple[Self, Array]:
        """A tree and steps for drawing a ray. A node that it meets in several instances gets a number for each."""
        return self, steps

    def charging_instances(self) -> Self:
        """The same tree, but `intersect` counts the work inside an instance at that instance's node."""
        return self

    def far_to_near(self, nodes: Array, viewpoint: Array) -> Array:
        """The order in which to blend the nodes' filled outlines, seen from a homogeneous point."""
        return np.arange(len(nodes))

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz that `load_tree` reads."""
        header = Header(self.kind, self.method, self.build_seconds, self.parameters)
        write_tree(Path(path), header, self.triangles, self.tables())

    def validate(self) -> list[Fault]:
        """What is wrong with the tree; nothing if it is sound."""
        from viewer.trees.analysis.validation import find_faults  # the first frame must not wait for Numba

        return find_faults(self)

    def diagnose(self) -> Diagnosis:
        """The faults of `validate`, a few findings that sum them up, and remarks on what is wasteful."""
        from viewer.trees.analysis.diagnosis import diagnose  # the first frame must not wait for Numba

        leaf_size = self.parameters.leaf_size if self.parameters else 0
        return diagnose(self, self.validate(), self.source is Source.IMPORTED, leaf_size)

    def stats(self, sah_node_cost: float = 1.0, sah_triangle_cost: float = 1.0) -> dict[str, Any]:
        """The figures, and measures of quality that take longer. The arguments weigh the SAH cost and the EPO."""
        from viewer.trees.analysis.metrics import quality  # the first frame must not wait for Numba

        return self.figures | quality(self, Costs(sah_node_cost, sah_triangle_cost))

    @cached_property
    def figures(self) -> dict[str, Any]:
        """`counts`, computed once."""
        return self.counts()

    def counts(self) -> dict[str, Any]:
        """The figures that are quick to find. A kind of tree may add its own."""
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
