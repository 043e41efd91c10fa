"""The settings for building and showing a tree. Those for the builders' parameters are made from their declarations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct

from viewer.base.errors import SettingError
from viewer.settings.fields import Natural, Share, doc, if_it_has_a_suffix
from viewer.trees.analysis.costs import Costs
from viewer.trees.kinds import FILE_KIND, KINDS, choose_method
from viewer.trees.parameters import ABOUT_PARAMETERS, PARAMETER_TYPES

NodeColor = Literal["depth", "node", "object", "triangles", "overlap", "instances", "visits", "time"]
Cost = Annotated[float, Meta(ge=0, le=1000)]

#: The value of `tree` that asks for the tree that came with the file.
OWN_TREE = FILE_KIND
TREES = (*KINDS, OWN_TREE)
#: The builders' parameters that are settings too. None leaves one at the builder's default.
TREE_PARAMETERS = tuple(name for name, about in ABOUT_PARAMETERS.items() if about.is_tree_setting)


def parameter_range(name: str) -> Meta:
    about = ABOUT_PARAMETERS[name]
    return Meta(ge=about.low, le=about.high)


def parameter_doc(name: str) -> Meta:
    about = ABOUT_PARAMETERS[name]
    return doc(about.help, about.form, renumbers=True)


def _parameter_field(name: str) -> tuple[str, Any, None]:
    """The name, type and default of a parameter's setting."""
    in_range: Any = Annotated[PARAMETER_TYPES[name], parameter_range(name)]
    return name, Annotated[in_range | None, parameter_doc(name)], None


class _TreeChoice(Struct, frozen=True, forbid_unknown_fields=True):
    tree: Annotated[
        str, doc("The tree to show; `file` is the one that came with the file.", "|".join(TREES), renumbers=True)
    ] = "bvh"
    method: Annotated[str | None, doc("How the tree is built.", "NAME", renumbers=True)] = None
    scope: Annotated[Literal["scene", "transparent"], doc("The triangles that the tree holds.", renumbers=True)] = (
        "scene"
    )


if TYPE_CHECKING:  # a type checker cannot follow a class that is made at run time
    _BuildSettings = _TreeChoice
else:
    _BuildSettings = defstruct("_BuildSettings", map(_parameter_field, TREE_PARAMETERS), bases=(_TreeChoice,))


class TreeSettings(_BuildSettings, frozen=True):
    """Which tree is built, and what is shown of it."""

    refit: Annotated[bool, doc("Under animation, keep the rest pose's BVH and only move its boxes.", rebuilds=True)] = (
        False
    )

    sah_node_cost: Annotated[Cost, doc("What a step through a node costs, when a tree is measured.", "NUMBER")] = 1.0
    sah_triangle_cost: Annotated[Cost, doc("What a triangle test costs, when a tree is measured.", "NUMBER")] = 1.0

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
    instance: Annotated[
        Natural | None, doc("In a two-level tree, show the bottom tree under this instance.", "N", per_file=True)
    ] = None
    isolate: Annotated[bool, doc("Show only what lies below the selected node.", per_file=True)] = False
    replay: Annotated[Natural | None, doc("Show the build as it makes this split, from 0.", "N", per_file=True)] = None

    versus: Annotated[
        str | None,
        doc(
            "A second tree, shown beside the first.",
            "KIND[:METHOD]|FILE",
            per_file=True,
            rebuilds=True,
            names_file=if_it_has_a_suffix,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.tree != OWN_TREE:
            choose_method(self.tree, self.method)
        if self.versus and self.versus != OWN_TREE and not Path(self.versus).suffix:
            kind, _, method = self.versus.partition(":")
            choose_method(kind, method or None)
        if self.depth and self.depth[0] > self.depth[1]:
            raise SettingError("depth must run from the lower level to the higher")

    @property
    def parameters(self) -> dict[str, Any]:
        """The builder's parameters that have been set, by name."""
        values = {name: getattr(self, name) for name in TREE_PARAMETERS}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def costs(self) -> Costs:
        return Costs(self.sah_node_cost, self.sah_triangle_cost)

    @property
    def orders_transparency(self) -> bool:
        """Whether the chosen tree is of the kind that orders transparent surfaces."""
        return self.tree in KINDS and KINDS[self.tree].orders_transparency
