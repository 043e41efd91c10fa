"""What decides the tree behind an exact order."""

from typing import NamedTuple

from viewer.settings.view_state import ViewState
from viewer.trees.parameters import Parameters

#: The largest convex set that an ordering tree keeps whole. Nothing searches these leaves, so large is good.
CONVEX_SET = 256
#: Past this many polygons, the painter's algorithm gives up on a BSP of the whole scene.
FRAGMENT_BUDGET = 4_000_000


class OrderSettings(NamedTuple):
    planes: str
    parameters: Parameters
    variant: str
    saved: str | None
    cached: bool  # whether slow builds go through the user's cache folder

    @classmethod
    def of(cls, state: ViewState, budgeted: bool, cached: bool) -> "OrderSettings":
        parameters = Parameters(leaf_size=CONVEX_SET, sliver=state.ordering.sliver)
        if budgeted:
            parameters = parameters._replace(max_fragments=FRAGMENT_BUDGET)
        return cls(state.ordering.planes, parameters, state.ordering.bsp_variant, state.ordering.saved_bsp, cached)
