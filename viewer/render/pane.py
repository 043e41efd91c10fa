"""The settings for transparency and for trees."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.render.settings import Coordinate, Natural, Share, doc
from viewer.trees.registry import KINDS, choose_method
from viewer.trees.tree import PARAMETER_RANGES, Parameters

Transparency = Literal["auto", "bsp", "object", "triangle", "peel", "none"]

NodeColor = Literal["depth", "node", "triangles", "overlap", "visits", "time"]
Rays = Literal["camera", "shadow", "occlusion"]
Ray = tuple[Coordinate, Coordinate, Coordinate, Coordinate, Coordinate, Coordinate]

OWN_TREE = "file"
TREES = (*KINDS, OWN_TREE)
#: The builders' parameters that are settings too. None leaves one at the builder's default.
TREE_PARAMETERS = ("leaf_size", "max_depth", "bins", "node_cost", "overlap", "density", "cells")


def _parameter(name: str) -> Meta:
    low, high = PARAMETER_RANGES[name]
    return Meta(ge=low, le=high)


class Pane(Struct, frozen=True, forbid_unknown_fields=True):
    """How transparency is ordered, and which tree is shown in what way."""

    transparency: Annotated[Transparency, doc("How transparent surfaces are ordered.")] = "auto"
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

    ray: Annotated[Ray | None, doc("Follow this ray through the tree.", "X,Y,Z,DX,DY,DZ", per_file=True)] = None
    reach: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        doc("Make it a shadow ray: any hit up to this t will do.", "T", per_file=True),
    ] = None
    step: Annotated[Natural | None, doc("How many of its steps to take; by default all.", "N", per_file=True)] = None

    heatmap: Annotated[Literal["nodes", "tests"] | None, doc("Colour pixels by their ray's work.")] = None
    rays: Annotated[Rays, doc("The rays whose work is counted.")] = "camera"
    heat_max: Annotated[
        Annotated[int, Meta(ge=1, le=2**31)] | None, doc("Lock the top of the heatmap's scale.", "N")
    ] = None
    versus: Annotated[
        str | None, doc("A second tree, shown beside the first.", "KIND[:METHOD]|FILE", per_file=True)
    ] = None
    heat_difference: Annotated[bool, doc("Show one heatmap less the other, in place of both.")] = False

    planes: Annotated[Literal["cost", "axis", "random", "input"], doc("How the ordering BSP chooses planes.")] = "cost"
    sliver: Annotated[
        float,
        Meta(ge=PARAMETER_RANGES["sliver"][0], le=PARAMETER_RANGES["sliver"][1]),
        doc("Spare what crosses a plane by less than this share of the scene.", "SHARE"),
    ] = Parameters().sliver
    bsp_variant: Annotated[Literal["plain", "lazy", "quantised"], doc("Trade exactness or time for size.")] = "plain"
    saved_bsp: Annotated[str | None, doc("Order by a tree that `sapwood tree` saved.", "T.npz", per_file=True)] = None

    compare: Annotated[Transparency | None, doc("Show this order to the right of a wipe.")] = None
    wipe: Annotated[Share, doc("Where the wipe stands.", "0..1")] = 0.5
    difference: Annotated[bool, doc("Mark the pixels that differ from depth peeling.")] = False
    painter: Annotated[
        Share | None, doc("Paint this much of the scene, with no depth test.", "0..1", per_file=True)
    ] = None
    front_to_back: Annotated[bool, doc("Paint the near polygons first.")] = False
    order_colors: Annotated[bool, doc("Colour polygons by their place in the order.")] = False
    cuts: Annotated[bool, doc("Draw the edges that the BSP's cuts made.")] = False
    probe: Annotated[
        tuple[Share, Share] | None, doc("List the layers here, from the top left.", "X,Y", per_file=True)
    ] = None

    def __post_init__(self) -> None:
        if self.tree != OWN_TREE:
            choose_method(self.tree, self.method)
        if self.versus and self.versus != OWN_TREE and not Path(self.versus).suffix:
            kind, _, method = self.versus.partition(":")
            choose_method(kind, method or None)
        if self.ray and not any(self.ray[3:]):
            raise SettingError("a ray needs a direction")
        if self.depth and self.depth[0] > self.depth[1]:
            raise SettingError("depth must run from the lower level to the higher")

    @property
    def tree_method(self) -> str:
        """Unless one is named, a BSP is built as the one that orders transparency is."""
        if self.tree == OWN_TREE:
            return ""
        return self.method or (self.planes if self.tree == "bsp" else choose_method(self.tree, None))

    @property
    def shows_tree(self) -> bool:
        marks = self.node, self.triangle, self.replay, self.ray, self.heatmap, self.inset, self.versus
        return self.overlay or self.leaf_colors or any(each is not None for each in marks)

    @property
    def side_by_side(self) -> bool:
        return bool(self.versus) and not (self.heat_difference and self.heatmap)
