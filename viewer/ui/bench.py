"""What the panels share: the session, and the state of the window round it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, cast

from viewer.app.opening import DEMO, SCENE_SUFFIXES
from viewer.app.session import Session
from viewer.formats import panorama
from viewer.ui.file_dialog import FileDialog

Memory = TypeVar("Memory")


@dataclass(eq=False)
class Bench:
    session: Session
    workspace: str
    scale: float = 1.0  # window units to a point
    panels_shown: bool = True
    help_shown: bool = False
    layout_is_stale: bool = False
    quitting: bool = False
    #: As the last key went down. ImGui knows only how the frame ended, and loses a quick chord in a slow frame.
    ctrl_held: bool = False
    dialog: FileDialog | None = None
    _memories: dict[object, object] = field(default_factory=dict)

    def memory(self, kind: Callable[[], Memory]) -> Memory:
        """A panel's own state, such as what is unfolded. It is no part of the view."""
        if kind not in self._memories:
            self._memories[kind] = kind()
        return cast(Memory, self._memories[kind])

    def choose_scene(self) -> None:
        self.choose_file("Open a scene", SCENE_SUFFIXES, self.session.open)

    def choose_lighting(self) -> None:
        self.choose_file("Light by a panorama", panorama.SUFFIXES, lambda path: self.session.edit(environment=path))

    def choose_file(self, title: str, suffixes: tuple[str, ...], chosen: Callable[[Path], None]) -> None:
        path = self.session.document.scene.path
        self.dialog = FileDialog(title, suffixes, path.parent if path and path != DEMO else Path(), chosen)
