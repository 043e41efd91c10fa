"""The settings for building and showing a tree."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.settings.fields import Natural, Share, doc
from viewer.trees.registry import KINDS, choose_method
from viewer.trees.tree import PARAMETER_RANGES

NodeColor = Literal["depth", "node", "triangles", "overlap", "visits", "time"]

OWN_TREE = "file"
TREES = (*KINDS, OWN_TREE)
#: The builders' parameters that are settings too. None leaves one at the builder's default.
TREE_PARAMETERS = ("leaf_size", "max_depth", "bins", "node_cost", "overlap", "density", "cells")


def _parameter(name: str) -> Meta:
    low, high = PARAMETER_RANGES[name]
    return Meta(ge=low, le=high)


class TreeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Which tree is built, and what is shown of it."""

    tree: Annotated[str, doc("The tree to show; `file` is the one that came with the file.", "|".join(TREES))] = "bvh"
    method: Annotated[str | None, doc("How the tree is built.", "NAME")] = None
    scope: Annotated[Literal["scene", "transparent"], doc("The triangles that the tree holds.")] = "scene"
    leaf_size: Annotated[Annotated[int, _parameter("leaf_size")] | None, doc("Triangles to a leaf.", "N")] = None
    max_depth: Annotated[Annotated[int, _parameter("max_depth")] | None, doc("Where splitting stops.", "N")] = None
    bins: Annotated[Annotated[int, _parameter("bins")] | None, doc("Candidate planes on each axis.", "N")] = None
    node_cost: Annotated[
        Annotated[float, _parameter("node_cost")] | None, doc("A step's cost, where a triangle test's is 1.", "NUMBER")
    ] = None
    overlap: Annotated[
        Annotated[float, _parameter("overlap")] | None,
        doc("An SBVH splits space where children share this much of the root.", "SHARE"),
    ] = None
    density: Annotated[
        Annotated[float, _parameter("density")] | None, doc("A grid's cells for each triangle.", "NUMBER")
    ] = None
    cells: Annotated[
        Annotated[int, _parameter("cells")] | None, doc("A hybrid's coarse cells along its longest side.", "N")
    ] = None
    refit: Annotated[bool, doc("Under animation, keep the rest pose's BVH and only move its boxes.")] = False

    overlay: Annotated[bool, doc("Draw the tree's boxes or planes.")] = False
    depth: Annotated[tuple[Natural, Natural] | None, doc("The levels in the overlay.", "A:B", per_file=True)] = None
    color: Annotated[NodeColor, doc("What a node's colour tells.")] = "depth"
    fade: Annotated[Share, doc("How far the deeper levels fade.", "0..1")] = 0.2
    leaf_colors: Annotated[bool, doc("Colour each triangle by its leaf.")] = False
    section: Annotated[Literal["x", "y", "z", "-x", "-y", "-z"] | None, doc("Cut away this side of the scene.")] = None
    section_at: Annotated[Share, doc("Where along its axis the cut stands.", "0..1")] = 0.5
    inset: Annotated[Literal["map", "diagram", "both", "cost"] | None, doc("A second view, in the corner.")] = None

    node: Annotated[Natural | None, doc("Select a node of the tree.", "N", per_file=True)] = None
    triangle: Annotated[Natural | None, doc("Mark a triangle and the leaves that hold it.", "N", per_file=True)] = None
    isolate: Annotated[bool, doc("Show only what lies below the selected node.", per_file=True)] = False
    replay: Annotated[Natural | None, doc("Show the build as it makes this split, from 0.", "N", per_file=True)] = None

    versus: Annotated[
        str | None, doc("A second tree, shown beside the first.", "KIND[:METHOD]|FILE", per_file=True)
    ] = None

    def __post_init__(self) -> None:
        if self.tree != OWN_TREE:
            choose_method(self.tree, self.method)
        if self.versus and self.versus != OWN_TREE and not Path(self.versus).suffix:
            kind, _, method = self.versus.partition(":")
            choose_method(kind, method or None)
        if self.depth and self.depth[0] > self.depth[1]:
            raise SettingError("depth must run from the lower level to the higher")
