"""What the window is put together from."""

from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

#: Add it to a key. Python 3.11.2 fails on `|` with ImGui's keys.
CTRL = int(imgui.Key.mod_ctrl)


class Command(NamedTuple):
    title: str
    chord: int
    keys: str  # the chord as people write it
    run: Callable[[], object]
    checked: bool = False
    repeats: bool = False
    about: str = ""  # for its tooltip and the command palette


class Workspace(NamedTuple):
    """Columns list their panels from the top, each with its share of the height; with none, as a tab of the last."""

    left: dict[str, float]
    right: dict[str, float]
    bottom: tuple[str, ...] = ()  # tabs under the picture
