"""The Present workspace."""

from collections.abc import Callable

from imgui_bundle import ImVec2

from viewer.ui.bench import Bench
from viewer.ui.panels import show
from viewer.ui.parts import Command, Workspace

PANELS: dict[str, Callable[[Bench], None]] = {"Show": show.draw}
WORKSPACE = Workspace({}, {"Show": 1})


def commands(bench: Bench) -> list[Command]:
    return []


def draw_over_picture(bench: Bench, corner: ImVec2, size: ImVec2) -> None:
    pass
