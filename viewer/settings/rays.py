"""The settings for the ray inspector and for heatmaps."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.settings.fields import Coordinate, Natural, doc
from viewer.trees.records import ChildOrder

Rays = Literal["camera", "shadow", "occlusion"]
Ray = tuple[Coordinate, Coordinate, Coordinate, Coordinate, Coordinate, Coordinate]
Distance = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1, le=2**31)]


def _flatten(ray: Any) -> Any:
    """A ray may be given as an origin and a direction, and also as a batch of one ray."""
    return np.ravel(ray)


def _unbatch(reach: Any) -> Any:
    """The reach of a batch of one ray is an array of one number."""
    return reach.squeeze() if isinstance(reach, np.ndarray) else reach


class RaySettings(Struct, frozen=True, forbid_unknown_fields=True):
    child_order: Annotated[
        ChildOrder | None,
        doc("Which child of a box a ray takes first: the nearest, the first along its direction, or the first stored."),
    ] = None

    # The ray inspector
    ray: Annotated[
        Ray | None,
        doc("Follow this ray through the tree.", "X,Y,Z,DX,DY,DZ", per_file=True, reshape=_flatten),
    ] = None
    reach: Annotated[
        Distance | None,
        doc("Make it a shadow ray: any hit up to this t will do.", "T", per_file=True, reshape=_unbatch),
    ] = None
    step: Annotated[Natural | None, doc("How many of its steps to take; by default all.", "N", per_file=True)] = None

    # Heatmaps
    heatmap: Annotated[
        Literal["nodes", "boxes", "tests"] | None,
        doc("Colour pixels by the nodes that their ray visits, or the boxes or triangles that it tests."),
    ] = None
    rays: Annotated[Rays, doc("The rays whose work is counted.")] = "camera"
    heat_max: Annotated[Count | None, doc("Lock the top of the heatmap's scale.", "N")] = None
    heat_difference: Annotated[bool, doc("Show one heatmap less the other, in place of both.")] = False

    def __post_init__(self) -> None:
        if self.ray and not any(self.ray[3:]):
            raise SettingError("a ray needs a direction")
