"""The settings for the ray inspector and for heatmaps."""

from typing import Annotated, Any, Literal, cast, get_args

import numpy as np
from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.settings.fields import Coordinate, Natural, doc, if_it_has_a_suffix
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
    rays: Annotated[
        str,
        doc(
            "The rays whose work is counted, or a file of your own tracer's rays to check.",
            "camera|shadow|occlusion|FILE",
            names_file=if_it_has_a_suffix,
        ),
    ] = "camera"
    heat_max: Annotated[Count | None, doc("Lock the top of the heatmap's scale.", "N")] = None
    heat_difference: Annotated[bool, doc("Show one heatmap less the other, in place of both.")] = False

    # A file of rays
    ray_row: Annotated[Natural | None, doc("Follow this ray of the file, counting from 0.", "N", per_file=True)] = None
    ray_sample: Annotated[int, Meta(ge=0, le=100_000), doc("How many of the file's rays to draw.", "N")] = 400

    @property
    def ray_file(self) -> str | None:
        return self.rays if if_it_has_a_suffix(self.rays) else None

    @property
    def generated_rays(self) -> Rays:
        """Those that Sapwood casts itself for a heatmap."""
        return "camera" if self.ray_file else cast(Rays, self.rays)

    @property
    def inspects_ray(self) -> bool:
        return self.ray is not None or self.ray_row is not None

    def __post_init__(self) -> None:
        if not self.ray_file and self.rays not in get_args(Rays):
            raise SettingError(f"rays cannot be {self.rays!r}: choose from {', '.join(get_args(Rays))}, or name a file")
        if self.ray and not any(self.ray[3:]):
            raise SettingError("a ray needs a direction")
