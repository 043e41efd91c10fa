"""The view state: everything that decides a picture, apart from the open file.

Each setting is declared once, here or in one of the groups. Its name is the Python keyword and the key in a tour, and
with dashes it is the command-line flag.
"""

import math
import os
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta, Struct, structs

from viewer.base.errors import SettingError
from viewer.scene.model import Choice
from viewer.settings.fields import Coordinate, Natural, Point, Share, always, declaration_of, doc
from viewer.settings.inspection import InspectionSettings
from viewer.settings.mesh import MeshSettings
from viewer.settings.presentation import PresentationSettings
from viewer.settings.rays import RaySettings
from viewer.settings.sketch import SketchSettings
from viewer.settings.transparency import TransparencySettings
from viewer.settings.tree import OWN_TREE, TREE_PARAMETERS, TreeSettings
from viewer.trees.kinds import choose_method

Channel = Literal["shaded", "base", "normals", "roughness", "metal", "uv"]
FieldOfView = Annotated[float, Meta(ge=1e-4, lt=180)]
Height = Annotated[float, Meta(gt=0, le=1e18)]
NameOrNumber = str | int

#: The most pixels along either edge of a picture.
MAX_SIDE = 16_384


class ViewState(Struct, frozen=True, forbid_unknown_fields=True):
    """A value that never changes; `edit` makes a copy with other settings."""

    # The camera
    camera: Annotated[Natural | None, doc("Look through one of the file's cameras.", "N", per_file=True)] = None
    eye: Annotated[Point | None, doc("Where the camera is.", "X,Y,Z", per_file=True)] = None
    target: Annotated[Point | None, doc("What it looks at.", "X,Y,Z", per_file=True)] = None
    up: Annotated[Point | None, doc("Which way is up.", "X,Y,Z", per_file=True)] = None
    fov: Annotated[FieldOfView | None, doc("Vertical field of view.", "DEGREES", per_file=True)] = None
    orthographic: Annotated[bool, doc("Parallel projection.")] = False

    # The frozen eye, and walking
    frozen_eye: Annotated[
        Point | None,
        doc("Order and cull from here, not from the camera.", "X,Y,Z", per_file=True),
    ] = None
    frozen_target: Annotated[Point | None, doc("What the frozen eye looks at.", "X,Y,Z", per_file=True)] = None
    walk: Annotated[Height | None, doc("Walk, with the eye this high.", "HEIGHT", per_file=True)] = None
    touched: Annotated[bool, doc("Light the nodes that the walker's collision query enters.")] = False

    # A level's visibility
    pvs: Annotated[bool, doc("Draw only what the level says may be seen from the eye's leaf.", per_file=True)] = False
    leaves: Annotated[bool, doc("Show the level's solid and empty leaves, in a slice.", per_file=True)] = False

    # What is shown of the file
    scene: Annotated[
        NameOrNumber | None,
        doc("Which of the file's scenes.", "NAME|N", per_file=True, rebuilds=True),
    ] = None
    map: Annotated[str | None, doc("Which of the file's maps; by default the first.", "NAME", per_file=True)] = None
    variant: Annotated[
        NameOrNumber | None,
        doc("Which material variant.", "NAME|N", per_file=True, rebuilds=True),
    ] = None
    clip: Annotated[
        NameOrNumber | None,
        doc("Which animation; by default the first.", "NAME|N|all", per_file=True, rebuilds=True),
    ] = None
    time: Annotated[
        Coordinate | None,
        doc("The time in the animation; by default the rest pose.", "S", per_file=True, rebuilds=True),
    ] = None
    selection: Annotated[Natural | None, doc("Highlight a node and all below it.", "N", per_file=True)] = None

    # Shading
    samples: Annotated[int, Meta(ge=1, le=64), doc("Samples a pixel, as far as the driver allows.", "N")] = 4
    tonemap: Annotated[Literal["neutral", "none"], doc("How highlights are brought into range.")] = "neutral"
    exposure: Annotated[float, Meta(ge=-20, le=20), doc("Brighten or darken.", "STOPS")] = 0.0
    background: Annotated[str, Meta(pattern="^#?[0-9a-fA-F]{6}$"), doc("Its colour.", "RRGGBB")] = "272c35"
    environment: Annotated[
        str | None,
        doc("Light the scene by an .hdr or .exr panorama.", "FILE", rebuilds=True, names_file=always),
    ] = None
    environment_turn: Annotated[
        float,
        Meta(ge=-360, le=360),
        doc("Turn the environment and its light about the vertical.", "DEGREES"),
    ] = 0.0
    show_environment: Annotated[bool, doc("Show the environment behind the scene, in place of the colour.")] = False
    environment_blur: Annotated[Share, doc("How blurred that background is, from 0 to 1.", "SHARE")] = 0.4
    lights: Annotated[bool, doc("Use the file's own lights.")] = True
    shadows: Annotated[bool, doc("Cast shadows from the lights, on the scene and on the ground.")] = False
    ambient_occlusion: Annotated[bool, doc("Darken corners and creases, which less light reaches.")] = False
    channel: Annotated[Channel, doc("Show one input of the materials.")] = "shaded"
    wireframe: Annotated[bool, doc("Draw the triangles' edges.")] = False
    grid: Annotated[bool, doc("Draw a grid on the ground, and say how large its squares are.")] = False
    axes: Annotated[bool, doc("Show the directions of the X, Y and Z axes in a corner.")] = False
    legend: Annotated[bool, doc("Draw the scale of an overlay or heatmap.")] = True

    # The groups, whose settings share one space of names with those above
    inspection: InspectionSettings = InspectionSettings()
    trees: TreeSettings = TreeSettings()
    tracing: RaySettings = RaySettings()
    ordering: TransparencySettings = TransparencySettings()
    mesh: MeshSettings = MeshSettings()
    sketching: SketchSettings = SketchSettings()
    presentation: PresentationSettings = PresentationSettings()

    def __post_init__(self) -> None:
        if self.eye and self.target and math.dist(self.eye, self.target) == 0:
            raise SettingError("eye and target must differ")

    def edit(self, **settings: Any) -> "ViewState":
        """A copy with some settings changed, the groups' among them. The values are checked."""
        if unknown := settings.keys() - SETTINGS.keys():
            raise SettingError(f"there is no view setting {min(unknown)!r}")
        values = {name: _checked(name, value) for name, value in settings.items()}
        changed = {name for name, value in values.items() if value != self.get(name)}

        if "tree" in changed:
            # The method and parameters belonged to the old kind of tree, so those not given go back to their defaults.
            values = dict.fromkeys(("method", *TREE_PARAMETERS)) | values
        if "rays" in changed or values.get("ray"):
            values.setdefault("ray_row", None)
        if changed & RENUMBERING:
            values.setdefault("node", None)
        if "selection" in values:
            # A new selection replaces the whole of the old one.
            values = {"selected_primitive": None, "selected_material": None} | values

        for group, record in GROUPS.items():
            in_group = {name: values.pop(name) for name in record.__struct_fields__ if name in values}
            if in_group:
                values[group] = record(**structs.asdict(getattr(self, group)) | in_group)
        return ViewState(**structs.asdict(self) | values)

    @property
    def choice(self) -> Choice:
        """What is shown of the file."""
        return Choice(self.scene, self.variant, self.clip, self.inspection.visibility)

    @property
    def explains_order(self) -> bool:
        """Whether the painter's order, a pixel's layers or a frozen eye is shown."""
        return bool(self.ordering.painter is not None or self.ordering.probe or self.frozen_eye)

    @property
    def tree_method(self) -> str:
        """How the tree on show is built. A BSP follows the one that orders transparency, unless a method is named."""
        if self.trees.tree == OWN_TREE:
            return ""
        if self.trees.method:
            return self.trees.method
        if self.trees.orders_transparency:
            return self.ordering.planes
        return choose_method(self.trees.tree, None)

    @property
    def shows_tree(self) -> bool:
        """Whether anything in the picture needs a tree."""
        trees = self.trees
        if trees.overlay or trees.leaf_colors or trees.inset not in (None, "map"):
            return True
        tree_features = trees.node, trees.triangle, trees.replay, trees.versus
        ray_features = self.tracing.ray, self.tracing.heatmap, self.tracing.ray_file
        return any(feature is not None for feature in tree_features + ray_features)

    @property
    def side_by_side(self) -> bool:
        """Whether two trees each get half of the picture."""
        return bool(self.trees.versus) and not (self.tracing.heat_difference and self.tracing.heatmap)

    def get(self, name: str) -> Any:
        """The value of a setting, whichever group it is in."""
        holder = getattr(self, _GROUP_OF[name]) if name in _GROUP_OF else self
        return getattr(holder, name)

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as `edit` takes them."""
        return {name: value for name in SETTINGS if (value := self.get(name)) != DEFAULTS[name]}

    def for_another_file(self) -> "ViewState":
        """A copy without the settings that point into the open file."""
        tree = DEFAULTS["tree"] if self.trees.tree == OWN_TREE else self.trees.tree
        return self.edit(tree=tree, rays=self.tracing.generated_rays, **{name: DEFAULTS[name] for name in PER_FILE})


#: The fields of `ViewState` that hold a group of settings.
GROUPS: dict[str, type[Struct]] = {
    "inspection": InspectionSettings,
    "trees": TreeSettings,
    "tracing": RaySettings,
    "ordering": TransparencySettings,
    "mesh": MeshSettings,
    "sketching": SketchSettings,
    "presentation": PresentationSettings,
}
_GROUP_OF = {name: group for group, record in GROUPS.items() for name in record.__struct_fields__}
#: The annotated type of every setting, by name.
SETTINGS = {
    name: hint
    for record in (ViewState, *GROUPS.values())
    for name, hint in get_type_hints(record, include_extras=True).items()
    if name not in GROUPS
}
DEFAULTS = {name: ViewState().get(name) for name in SETTINGS}
DECLARATIONS = {name: declaration_of(hint) for name, hint in SETTINGS.items()}

# The settings that are declared with each trait. `doc` explains the traits.
PER_FILE = tuple(name for name, declared in DECLARATIONS.items() if declared.per_file)
REBUILDING = tuple(name for name, declared in DECLARATIONS.items() if declared.rebuilds)
RENUMBERING = frozenset(name for name, declared in DECLARATIONS.items() if declared.renumbers)


def choices(name: str) -> tuple[str, ...]:
    """The words that a setting can take, if it is one of a few."""
    allowed = get_args(SETTINGS[name])[0]
    # The type is either a `Literal`, or a union of a `Literal` and None, which has the words one level further down.
    words = []
    for member in get_args(allowed):
        words += [word for word in (member, *get_args(member)) if isinstance(word, str)]
    return tuple(words)


def form(name: str) -> str:
    """How a setting's value is written after its flag."""
    return DECLARATIONS[name].form or "|".join(choices(name))


def names_file(name: str, value: object) -> bool:
    """Whether this value of a setting is a path. A name that is not a setting's names no file."""
    if name not in DECLARATIONS or not isinstance(value, str):
        return False
    is_path = DECLARATIONS[name].names_file
    return is_path is not None and is_path(value)


def checked_size(size: Any) -> tuple[int, int]:
    side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
    try:
        return msgspec.convert(_plain(size), tuple[side, side], strict=False)
    except (msgspec.ValidationError, TypeError):
        raise SettingError(f"size must be a width and a height from 1 to {MAX_SIDE}") from None


def _checked(name: str, value: Any) -> Any:
    """The value in the setting's own type, or a `SettingError` that says what is wrong with it."""
    reshape = DECLARATIONS[name].reshape
    try:
        shaped = reshape(value) if reshape and value is not None else value
        return msgspec.convert(_plain(shaped), SETTINGS[name], strict=False)
    except (msgspec.ValidationError, TypeError, ValueError) as error:
        problem = f"choose from {', '.join(choices(name))}" if choices(name) else str(error)
        shown = value.tolist() if isinstance(value, np.ndarray) and value.size <= 16 else value
        raise SettingError(f"{name} cannot be {shown!r}: {problem}") from None


def _plain(value: Any) -> Any:
    """NumPy values as lists and numbers, and paths as text."""
    return msgspec.to_builtins(value, enc_hook=_builtin)


def _builtin(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a number, a list or text")
