"""The Mesh workspace."""

from collections.abc import Callable

from imgui_bundle import ImVec2

from viewer.render.state import ViewState
from viewer.ui.bench import Bench
from viewer.ui.parts import Command, Workspace

PANELS: dict[str, Callable[[Bench], None]] = {}
WORKSPACE = Workspace({"Scene": 1}, {"Statistics": 1})


def panel_for(state: ViewState) -> str | None:
    """The panel that explains what a view shows, if one of these does. It is brought to the front."""
    return None


def commands(bench: Bench) -> list[Command]:
    return []


def draw_over_picture(bench: Bench, corner: ImVec2, size: ImVec2) -> bool:
    """Returns whether it has the mouse, which then does not move the camera."""
    return False


def click(bench: Bench, x: float, y: float) -> bool:
    """Returns whether a click on the picture, from 0 to 1 from the top left, was used."""
    return False
