"""The settings for the order of transparent surfaces, and for the views that explain it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from viewer.settings.fields import Share, doc
from viewer.trees.parameters import PARAMETER_RANGES, Parameters

Transparency = Literal["auto", "bsp", "pixel", "object", "triangle", "peel", "none"]


class TransparencySettings(Struct, frozen=True, forbid_unknown_fields=True):
    transparency: Annotated[Transparency, doc("How transparent surfaces are ordered.")] = "auto"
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
