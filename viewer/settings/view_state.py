"""Everything that decides a picture, besides the document.

A setting is declared once, here. Its name is the Python keyword, and with dashes the command-line flag.
"""

import math
import os
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta, Struct, structs

from viewer.base.errors import SettingError
from viewer.settings.fields import Coordinate, Natural, Point, doc
from viewer.settings.mesh import MeshSettings
from viewer.settings.presentation import PresentationSettings
from viewer.settings.rays import RaySettings
from viewer.settings.transparency import TransparencySettings
from viewer.settings.tree import OWN_TREE, TREE_PARAMETERS, TreeSettings
from viewer.trees.registry import choose_method

Channel = Literal["shaded", "base", "normals", "roughness", "metal", "uv"]
MAX_SIDE = 16_384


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

    trees: TreeSettings = TreeSettings()
    tracing: RaySettings = RaySettings()
    ordering: TransparencySettings = TransparencySettings()
    mesh: MeshSettings = MeshSettings()
    talk: PresentationSettings = PresentationSettings()

    def __post_init__(self) -> None:
        if self.eye and self.target and math.dist(self.eye, self.target) == 0:
            raise SettingError("eye and target must differ")

    def edit(self, **settings: Any) -> "ViewState":
        """A copy with some settings changed, the groups' among them. The values are checked."""
        if unknown := settings.keys() - SETTINGS.keys():
            raise SettingError(f"there is no view setting {min(unknown)!r}")
        values = {name: _checked(name, value) for name, value in settings.items()}
        if values.get("tree", self.trees.tree) != self.trees.tree:
            values = dict.fromkeys(("method", *TREE_PARAMETERS)) | values
        if any(values.get(name, self.get(name)) != self.get(name) for name in _DECIDE_NODES):
            values.setdefault("node", None)
        for group, record in GROUPS.items():
            if own := {name: values.pop(name) for name in record.__struct_fields__ if name in values}:
                values[group] = record(**structs.asdict(getattr(self, group)) | own)
        return ViewState(**structs.asdict(self) | values)

    @property
    def explains_order(self) -> bool:
        return bool(self.ordering.painter is not None or self.ordering.probe or self.frozen_eye)

    @property
    def tree_method(self) -> str:
        """Unless one is named, a BSP is built as the one that orders transparency is."""
        if self.trees.tree == OWN_TREE:
            return ""
        if self.trees.method:
            return self.trees.method
        return self.ordering.planes if self.trees.tree == "bsp" else choose_method(self.trees.tree, None)

    @property
    def shows_tree(self) -> bool:
        trees, tracing = self.trees, self.tracing
        marks = trees.node, trees.triangle, trees.replay, trees.inset, trees.versus, tracing.ray, tracing.heatmap
        return trees.overlay or trees.leaf_colors or any(each is not None for each in marks)

    @property
    def side_by_side(self) -> bool:
        """Whether two trees each get half of the picture."""
        return bool(self.trees.versus) and not (self.tracing.heat_difference and self.tracing.heatmap)

    def get(self, name: str) -> Any:
        return getattr(getattr(self, _GROUP_OF[name]) if name in _GROUP_OF else self, name)

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as `edit` takes them."""
        return {name: value for name in SETTINGS if (value := self.get(name)) != DEFAULTS[name]}

    def for_another_file(self) -> "ViewState":
        tree = DEFAULTS["tree"] if self.trees.tree == OWN_TREE else self.trees.tree
        return self.edit(tree=tree, **{name: DEFAULTS[name] for name in PER_FILE})


#: Settings are kept in groups, and share one space of names.
GROUPS: dict[str, type[Struct]] = {
    "trees": TreeSettings,
    "tracing": RaySettings,
    "ordering": TransparencySettings,
    "mesh": MeshSettings,
    "talk": PresentationSettings,
}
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
    except (msgspec.ValidationError, TypeError):
        raise SettingError(f"size must be a width and a height from 1 to {MAX_SIDE}") from None


def _checked(name: str, value: Any) -> Any:
    try:
        return msgspec.convert(_plain(_reshaped(name, value)), SETTINGS[name], strict=False)
    except (msgspec.ValidationError, TypeError, ValueError) as error:
        problem = f"choose from {', '.join(choices(name))}" if choices(name) else str(error)
        shown = value.tolist() if isinstance(value, np.ndarray) and value.size <= 16 else value
        raise SettingError(f"{name} cannot be {shown!r}: {problem}") from None


def _reshaped(name: str, value: Any) -> Any:
    """A ray may be an origin and a direction, and either it or its reach may come as a batch of one."""
    if name == "ray" and value is not None:
        return np.ravel(value)
    if name == "reach" and isinstance(value, np.ndarray):
        return value.squeeze()
    return value


def _plain(value: Any) -> Any:
    """NumPy values as lists and numbers, and paths as text."""
    return msgspec.to_builtins(value, enc_hook=_builtin)


def _builtin(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a number, a list or text")
