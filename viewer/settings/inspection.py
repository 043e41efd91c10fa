"""The settings for inspecting a scene: what is selected, what is hidden, and what is measured."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from viewer.scene.visibility import Subset, Visibility
from viewer.settings.fields import Natural, Point, doc

Numbers = tuple[Natural, ...]
Primitives = tuple[tuple[Natural, Natural], ...]


def _numbers(text: str) -> Meta:
    """Describe a list of nodes or materials to show or hide. Python code may pass a single number."""
    return doc(text, "N,N,...", per_file=True, renumbers=True, reshape=_listed)


def _primitives(text: str) -> Meta:
    return doc(text, "NODE,PRIMITIVE;...", per_file=True, renumbers=True)


def _listed(value: Any) -> Any:
    return [value] if np.isscalar(value) else value


class InspectionSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # The selection. Its node is `ViewState.selection`.
    selected_primitive: Annotated[
        Natural | None,
        doc("Narrow the selection to one primitive of the node's mesh.", "N", per_file=True),
    ] = None
    selected_material: Annotated[
        Natural | None,
        doc("Highlight all that has this material, in place of a node.", "N", per_file=True),
    ] = None

    # What is shown
    hide: Annotated[Numbers, _numbers("Hide these nodes and all below them.")] = ()
    hide_primitives: Annotated[Primitives, _primitives("Hide these primitives.")] = ()
    hide_materials: Annotated[Numbers, _numbers("Hide all that has these materials.")] = ()
    only: Annotated[Numbers, _numbers("Show only these nodes and all below them.")] = ()
    only_primitives: Annotated[Primitives, _primitives("Show only these primitives.")] = ()
    only_materials: Annotated[Numbers, _numbers("Show only what has these materials.")] = ()
    unhide: Annotated[Numbers, _numbers("Show these nodes although the file marks them as invisible.")] = ()

    # Textures
    texture: Annotated[Natural | None, doc("Show one of the textures over the picture.", "N", per_file=True)] = None
    uvs: Annotated[bool, doc("Draw over that texture the triangles that use it.")] = True

    # Measuring
    measure: Annotated[
        tuple[Point, ...],
        Meta(max_length=2),
        doc("Draw the distance between two points.", "X,Y,Z;...", per_file=True),
    ] = ()

    @property
    def visibility(self) -> Visibility:
        hide = Subset(self.hide, self.hide_primitives, self.hide_materials)
        only = Subset(self.only, self.only_primitives, self.only_materials)
        return Visibility(hide, only, self.unhide)


#: The settings that hide and show things.
VISIBILITY_SETTINGS = (
    "hide",
    "hide_primitives",
    "hide_materials",
    "only",
    "only_primitives",
    "only_materials",
    "unhide",
)
