"""What decides the tree behind an exact order."""

from typing import NamedTuple

from viewer.render.pane import Pane
from viewer.trees.tree import Parameters

#: The largest convex set that an ordering tree keeps whole. Nothing searches these leaves, so large is good.
CONVEX_SET = 256
#: Past this many polygons, `auto` gives up on the BSP and peels.
FRAGMENT_BUDGET = 4_000_000


class OrderSettings(NamedTuple):
    planes: str
    parameters: Parameters
    variant: str
    saved: str | None
    cached: bool  # whether slow builds go through the user's cache folder

    @classmethod
    def of(cls, pane: Pane, budgeted: bool, cached: bool) -> "OrderSettings":
        parameters = Parameters(leaf_size=CONVEX_SET, sliver=pane.sliver)
        if budgeted:
            parameters = parameters._replace(max_fragments=FRAGMENT_BUDGET)
        return cls(pane.planes, parameters, pane.bsp_variant, pane.saved_bsp, cached)
