"""Everything that decides a picture, besides the document.

A setting is declared once, here. Its name is the Python keyword, and with dashes the command-line flag.
"""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec
from msgspec import Meta, Struct, structs

from viewer.base.errors import SettingError
from viewer.render.mesh_settings import MeshSettings
from viewer.render.settings import Coordinate, Natural, Point, Share, doc
from viewer.render.talk_settings import TalkSettings
from viewer.trees.registry import KINDS, choose_method
from viewer.trees.tree import PARAMETER_RANGES, Parameters

Transparency = Literal["auto", "bsp", "object", "triangle", "peel", "none"]
Channel = Literal["shaded", "base", "normals", "roughness", "metal", "uv"]

NodeColor = Literal["depth", "node", "triangles", "overlap", "visits", "time"]
Rays = Literal["camera", "shadow", "occlusion"]
Ray = tuple[Coordinate, Coordinate, Coordinate, Coordinate, Coordinate, Coordinate]

OWN_TREE = "file"
TREES = (*KINDS, OWN_TREE)
#: The builders' parameters that are settings too. None leaves one at the builder's default.
TREE_PARAMETERS = ("leaf_size", "max_depth", "bins", "node_cost", "overlap", "density", "cells")
MAX_SIDE = 16_384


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


class ViewState(Struct, frozen=True, forbid_unknown_fields=True):
    camera: Annotated[Natural | None, doc("Look through one of the file's cameras.", "N", per_file=True)] = None
    eye: Annotated[Point | None, doc("Where the camera is.", "X,Y,Z", per_file=True)] = None
    target: Annotated[Point | None, doc("What it looks at.", "X,Y,Z", per_file=True)] = None
    up: Annotated[Point | None, doc("Which way is up.", "X,Y,Z", per_file=True)] = None
    fov: Annotated[
        Annotated[float, Meta(ge=1e-4, lt=180)] | None, doc("Vertical field of view.", "DEGREES", per_file=True)
    ] = None
    orthographic: Annotated[bool, doc("Parallel projection.")] = False

    frozen_eye: Annotated[
        Point | None, doc("Order and cull from here, not from the camera.", "X,Y,Z", per_file=True)
    ] = None
    frozen_target: Annotated[Point | None, doc("What the frozen eye looks at.", "X,Y,Z", per_file=True)] = None
    walk: Annotated[
        Annotated[float, Meta(gt=0, le=1e18)] | None, doc("Walk, with the eye this high.", "HEIGHT", per_file=True)
    ] = None
    touched: Annotated[bool, doc("Light the nodes that the walker's collision query enters.")] = False

    scene: Annotated[str | int | None, doc("Which of the file's scenes.", "NAME|N", per_file=True)] = None
    map: Annotated[str | None, doc("Which of a WAD's maps; by default the first.", "NAME", per_file=True)] = None
    variant: Annotated[str | int | None, doc("Which material variant.", "NAME|N", per_file=True)] = None
    clip: Annotated[str | int | None, doc("Which animation; by default the first.", "NAME|N|all", per_file=True)] = None
    time: Annotated[
        Coordinate | None, doc("The moment in the animation; by default the rest pose.", "S", per_file=True)
    ] = None
    selection: Annotated[Natural | None, doc("Highlight a node and all below it.", "N", per_file=True)] = None

    samples: Annotated[int, Meta(ge=1, le=64), doc("Samples a pixel, as far as the driver allows.", "N")] = 4
    tonemap: Annotated[Literal["neutral", "none"], doc("How highlights are brought into range.")] = "neutral"
    exposure: Annotated[float, Meta(ge=-20, le=20), doc("Brighten or darken.", "STOPS")] = 0.0
    background: Annotated[str, Meta(pattern="^#?[0-9a-fA-F]{6}$"), doc("Its colour.", "RRGGBB")] = "272c35"
    environment: Annotated[str | None, doc("Light the scene by an .hdr or .exr panorama.", "FILE")] = None
    lights: Annotated[bool, doc("Use the file's own lights.")] = True
    channel: Annotated[Channel, doc("Show one input of the materials.")] = "shaded"
    wireframe: Annotated[bool, doc("Draw the triangles' edges.")] = False
    legend: Annotated[bool, doc("Draw the scale of an overlay or heatmap.")] = True

    pane: Pane = Pane()
    mesh: MeshSettings = MeshSettings()
    talk: TalkSettings = TalkSettings()

    def __post_init__(self) -> None:
        if self.eye and self.target and math.dist(self.eye, self.target) == 0:
            raise SettingError("eye and target must differ")

    def edit(self, **settings: Any) -> "ViewState":
        """A copy with some settings changed, the groups' among them. The values are checked."""
        if unknown := settings.keys() - SETTINGS.keys():
            raise SettingError(f"there is no view setting {min(unknown)!r}")
        values = {name: _checked(name, value) for name, value in settings.items()}
        if values.get("tree", self.pane.tree) != self.pane.tree:
            values = dict.fromkeys(("method", *TREE_PARAMETERS)) | values
        if any(values.get(name, self.get(name)) != self.get(name) for name in _DECIDE_NODES):
            values.setdefault("node", None)
        for group, record in GROUPS.items():
            if own := {name: values.pop(name) for name in record.__struct_fields__ if name in values}:
                values[group] = record(**structs.asdict(getattr(self, group)) | own)
        return ViewState(**structs.asdict(self) | values)

    @property
    def studies_order(self) -> bool:
        return bool(self.pane.painter is not None or self.pane.probe or self.frozen_eye)

    def get(self, name: str) -> Any:
        return getattr(getattr(self, _GROUP_OF[name]) if name in _GROUP_OF else self, name)

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as `edit` takes them."""
        return {name: value for name in SETTINGS if (value := self.get(name)) != DEFAULTS[name]}

    def for_another_file(self) -> "ViewState":
        tree = DEFAULTS["tree"] if self.pane.tree == OWN_TREE else self.pane.tree
        return self.edit(tree=tree, **{name: DEFAULTS[name] for name in PER_FILE})


#: Settings are kept in groups, and share one space of names.
GROUPS: dict[str, type[Struct]] = {"pane": Pane, "mesh": MeshSettings, "talk": TalkSettings}
_GROUP_OF = {name: group for group, record in GROUPS.items() for name in record.__struct_fields__}
#: When one of these changes, the number of a node no longer means the same.
_DECIDE_NODES = ("tree", "method", "scope", *TREE_PARAMETERS)
#: The annotated type of every setting, by name.
SETTINGS = {
    name: hint
    for record in (ViewState, *GROUPS.values())
    for name, hint in get_type_hints(record, include_extras=True).items()
    if name not in GROUPS
}
DEFAULTS = {name: ViewState().get(name) for name in SETTINGS}
PER_FILE = tuple(name for name, hint in SETTINGS.items() if get_args(hint)[-1].extra["per_file"])


def about(name: str) -> Meta:
    meta: Meta = get_args(SETTINGS[name])[-1]
    return meta


def choices(name: str) -> tuple[str, ...]:
    """The words that a setting can take, if it is one of a few."""
    hint = get_args(SETTINGS[name])[0]
    return tuple(word for part in get_args(hint) for word in (part, *get_args(part)) if isinstance(word, str))


def checked_size(size: Any) -> tuple[int, int]:
    side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
    try:
        return msgspec.convert(_plain(size), tuple[side, side], strict=False)
    except msgspec.ValidationError:
        raise SettingError(f"size must be a width and a height from 1 to {MAX_SIDE}") from None


def _checked(name: str, value: Any) -> Any:
    try:
        return msgspec.convert(_plain(value), SETTINGS[name], strict=False)
    except (msgspec.ValidationError, TypeError) as error:
        problem = f"choose from {', '.join(choices(name))}" if choices(name) else str(error)
        raise SettingError(f"{name} cannot be {value!r}: {problem}") from None


def _plain(value: Any) -> Any:
    """NumPy values as lists and numbers, and paths as text."""
    return msgspec.to_builtins(value, enc_hook=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))
