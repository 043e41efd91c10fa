"""The settings for the order of transparent surfaces, and for the views that explain it."""

from typing import Annotated, Literal

from msgspec import Struct

from viewer.settings.fields import Share, always, doc
from viewer.settings.tree import parameter_range
from viewer.trees.parameters import Parameters

Transparency = Literal["auto", "bsp", "pixel", "object", "triangle", "peel", "none"]
PlaneChoice = Literal["cost", "axis", "random", "input"]
BspVariant = Literal["plain", "lazy", "quantised"]


class TransparencySettings(Struct, frozen=True, forbid_unknown_fields=True):
    # The order, and the BSP that gives it
    transparency: Annotated[Transparency, doc("How transparent surfaces are ordered.", rebuilds=True)] = "auto"
    planes: Annotated[PlaneChoice, doc("How the ordering BSP chooses planes.", rebuilds=True)] = "cost"
    sliver: Annotated[
        float,
        parameter_range("sliver"),
        doc(
            "Do not cut what crosses a plane by less than this share of the scene. Near fine detail the limit is less.",
            "SHARE",
            rebuilds=True,
        ),
    ] = Parameters().sliver
    bsp_variant: Annotated[BspVariant, doc("Trade exactness or time for size.", rebuilds=True)] = "plain"
    saved_bsp: Annotated[
        str | None,
        doc("Order by a tree that `sapwood tree` saved.", "T.npz", per_file=True, rebuilds=True, names_file=always),
    ] = None

    # Comparing two orders
    compare: Annotated[Transparency | None, doc("Show this order to the right of a wipe.", rebuilds=True)] = None
    wipe: Annotated[Share, always, doc("Where the wipe stands.", "0..1")] = 0.5
    difference: Annotated[bool, doc("Mark the pixels that differ from depth peeling.")] = False
    layers: Annotated[bool, doc("Colour each pixel by its number of transparent layers.")] = False

    # The painter's algorithm, shown at work
    painter: Annotated[
        Share | None,
        doc("Paint this much of the scene, with no depth test.", "0..1", per_file=True),
    ] = None
    front_to_back: Annotated[bool, doc("Paint the near polygons first.")] = False
    order_colors: Annotated[bool, doc("Colour polygons by their place in the order.")] = False
    cuts: Annotated[bool, doc("Draw the edges that the BSP's cuts made.")] = False
    probe: Annotated[
        tuple[Share, Share] | None,
        doc("List the layers here, from the top left.", "X,Y", per_file=True),
    ] = None
