"""The settings for the ray inspector and for heatmaps."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.settings.fields import Coordinate, Natural, doc

Rays = Literal["camera", "shadow", "occlusion"]
Ray = tuple[Coordinate, Coordinate, Coordinate, Coordinate, Coordinate, Coordinate]


class RaySettings(Struct, frozen=True, forbid_unknown_fields=True):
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
    heat_difference: Annotated[bool, doc("Show one heatmap less the other, in place of both.")] = False

    def __post_init__(self) -> None:
        if self.ray and not any(self.ray[3:]):
            raise SettingError("a ray needs a direction")
