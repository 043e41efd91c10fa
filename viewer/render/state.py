"""Everything that decides a picture, besides the document.

A setting is declared once, here. Its name is the Python keyword, and with dashes the command-line flag.
"""

import math
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec
from msgspec import Meta, Struct, structs

from viewer.base.errors import SettingError
from viewer.trees.registry import KINDS, choose_method
from viewer.trees.tree import PARAMETER_RANGES, Parameters

Coordinate = Annotated[float, Meta(ge=-1e18, le=1e18)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Natural = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]
Transparency = Literal["auto", "bsp", "object", "triangle", "peel", "none"]
Channel = Literal["shaded", "base", "normals", "roughness", "metal", "uv"]

MAX_SIDE = 16_384


def _about(text: str, form: str = "") -> Meta:
    """What a setting does, and how its value is written on the command line."""
    return Meta(description=text, extra={"form": form})


class Pane(Struct, frozen=True, forbid_unknown_fields=True):
    """How transparency is ordered, and which tree is shown in what way."""

    transparency: Annotated[Transparency, _about("How transparent surfaces are ordered.")] = "auto"
    tree: Annotated[str, _about("The tree for overlays and heatmaps.", "|".join(KINDS))] = "bvh"
    method: Annotated[str | None, _about("How the tree is built.", "NAME")] = None
    scope: Annotated[Literal["scene", "transparent"], _about("The triangles that the tree holds.")] = "scene"
    overlay: Annotated[bool, _about("Draw the tree's boxes or planes.")] = False
    depth: Annotated[tuple[Natural, Natural] | None, _about("The levels in the overlay.", "A:B")] = None
    heatmap: Annotated[Literal["nodes", "tests"] | None, _about("Colour pixels by their ray's work.")] = None

    planes: Annotated[Literal["cost", "axis", "random", "input"], _about("How the ordering BSP chooses planes.")] = (
        "cost"
    )
    sliver: Annotated[
        float,
        Meta(ge=PARAMETER_RANGES["sliver"][0], le=PARAMETER_RANGES["sliver"][1]),
        _about("Spare what crosses a plane by less than this share of the scene.", "SHARE"),
    ] = Parameters().sliver
    bsp_variant: Annotated[Literal["plain", "lazy", "quantised"], _about("Trade exactness or time for size.")] = "plain"
    saved_bsp: Annotated[str | None, _about("Order by a tree that `sapwood tree` saved.", "T.npz")] = None

    compare: Annotated[Transparency | None, _about("Show this order to the right of a wipe.")] = None
    wipe: Annotated[Share, _about("Where the wipe stands.", "0..1")] = 0.5
    difference: Annotated[bool, _about("Mark the pixels that differ from depth peeling.")] = False
    painter: Annotated[Share | None, _about("Paint this much of the scene, with no depth test.", "0..1")] = None
    front_to_back: Annotated[bool, _about("Paint the near polygons first.")] = False
    order_colors: Annotated[bool, _about("Colour polygons by their place in the order.")] = False
    cuts: Annotated[bool, _about("Draw the edges that the BSP's cuts made.")] = False
    probe: Annotated[tuple[Share, Share] | None, _about("List the layers here, from the top left.", "X,Y")] = None

    def __post_init__(self) -> None:
        choose_method(self.tree, self.method)
        if self.depth and self.depth[0] > self.depth[1]:
            raise SettingError("depth must run from the lower level to the higher")

    @property
    def tree_method(self) -> str:
        """Unless one is named, a BSP is built as the one that orders transparency is."""
        return self.method or (self.planes if self.tree == "bsp" else choose_method(self.tree, None))


class ViewState(Struct, frozen=True, forbid_unknown_fields=True):
    camera: Annotated[Natural | None, _about("Look through one of the file's cameras.", "N")] = None
    eye: Annotated[Point | None, _about("Where the camera is.", "X,Y,Z")] = None
    target: Annotated[Point | None, _about("What it looks at.", "X,Y,Z")] = None
    up: Annotated[Point | None, _about("Which way is up.", "X,Y,Z")] = None
    fov: Annotated[Annotated[float, Meta(ge=1e-4, lt=180)] | None, _about("Vertical field of view.", "DEGREES")] = None
    orthographic: Annotated[bool, _about("Parallel projection.")] = False

    frozen_eye: Annotated[Point | None, _about("Order and cull from here, not from the camera.", "X,Y,Z")] = None
    frozen_target: Annotated[Point | None, _about("What the frozen eye looks at.", "X,Y,Z")] = None
    walk: Annotated[Annotated[float, Meta(gt=0, le=1e18)] | None, _about("Walk, with the eye this high.", "HEIGHT")] = (
        None
    )
    touched: Annotated[bool, _about("Light the nodes that the walker's collision query enters.")] = False

    scene: Annotated[str | int | None, _about("Which of the file's scenes.", "NAME|N")] = None
    variant: Annotated[str | int | None, _about("Which material variant.", "NAME|N")] = None
    clip: Annotated[str | int | None, _about("Which animation; by default the first.", "NAME|N|all")] = None
    time: Annotated[Coordinate | None, _about("The moment in the animation; by default the rest pose.", "S")] = None
    selection: Annotated[Natural | None, _about("Highlight a node and all below it.", "N")] = None

    samples: Annotated[int, Meta(ge=1, le=64), _about("Samples a pixel, as far as the driver allows.", "N")] = 4
    tonemap: Annotated[Literal["neutral", "none"], _about("How highlights are brought into range.")] = "neutral"
    exposure: Annotated[float, Meta(ge=-20, le=20), _about("Brighten or darken.", "STOPS")] = 0.0
    background: Annotated[str, Meta(pattern="^#?[0-9a-fA-F]{6}$"), _about("Its colour.", "RRGGBB")] = "272c35"
    environment: Annotated[str | None, _about("Light the scene by an .hdr or .exr panorama.", "FILE")] = None
    lights: Annotated[bool, _about("Use the file's own lights.")] = True
    channel: Annotated[Channel, _about("Show one input of the materials.")] = "shaded"
    wireframe: Annotated[bool, _about("Draw the triangles' edges.")] = False
    legend: Annotated[bool, _about("Draw the scale of an overlay or heatmap.")] = True

    pane: Pane = Pane()

    def __post_init__(self) -> None:
        if self.eye and self.target and math.dist(self.eye, self.target) == 0:
            raise SettingError("eye and target must differ")

    def edit(self, **settings: Any) -> "ViewState":
        """A copy with some settings changed, the pane's among them. The values are checked."""
        if unknown := settings.keys() - SETTINGS.keys():
            raise SettingError(f"there is no view setting {min(unknown)!r}")
        values = {name: _checked(name, value) for name, value in settings.items()}
        for_pane = {name: values.pop(name) for name in Pane.__struct_fields__ if name in values}
        if for_pane.get("tree", self.pane.tree) != self.pane.tree:
            for_pane.setdefault("method", None)
        values["pane"] = Pane(**structs.asdict(self.pane) | for_pane)
        return ViewState(**structs.asdict(self) | values)

    @property
    def studies_order(self) -> bool:
        return bool(self.pane.painter is not None or self.pane.probe or self.frozen_eye)

    def get(self, name: str) -> Any:
        return getattr(self.pane if name in Pane.__struct_fields__ else self, name)


#: The annotated type of every setting, by name.
SETTINGS = {
    name: hint
    for record in (ViewState, Pane)
    for name, hint in get_type_hints(record, include_extras=True).items()
    if name != "pane"
}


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
