"""What the panels share: the session, and the state of the window round it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar, cast
from weakref import ref

from viewer.app.document import Document
from viewer.app.session import Session
from viewer.app.tours.player import Player
from viewer.app.tours.tour import SUFFIX, is_tour
from viewer.formats import panorama
from viewer.formats.registry import DEMO, SCENE_SUFFIXES
from viewer.settings.tree import TreeSettings
from viewer.settings.view_state import ViewState
from viewer.ui.tree_actions import NO_TREE_SELECTION
from viewer.ui.widgets.file_dialog import FileDialog

Memory = TypeVar("Memory")


class _PutAside(NamedTuple):
    """A selection in a tree. It means nothing once the file or the tree's settings have changed."""

    document: ref[Document]
    cleared: TreeSettings
    selected: ViewState


@dataclass(eq=False)
class UiContext:
    session: Session
    workspace: str
    scale: float = 1.0  # window units to a point
    panels_shown: bool = True
    help_shown: bool = False
    layout_is_stale: bool = False
    quitting: bool = False
    picture_waits: bool = False  # input comes first, so this frame keeps the picture that it has
    dialog: FileDialog | None = None
    presenting: bool = False
    full_screen: bool = False  # wanted; the window's loop makes it so
    was_present: bool = False  # the `present` setting, before presenting turned it on
    _put_aside: _PutAside | None = None
    _memories: dict[object, object] = field(default_factory=dict)

    def memory(self, kind: Callable[[], Memory]) -> Memory:
        """A panel's own state, such as what is unfolded. It is no part of the view."""
        if kind not in self._memories:
            self._memories[kind] = kind()
        return cast(Memory, self._memories[kind])

    @cached_property
    def player(self) -> Player:
        return Player(self.session)

    @property
    def folder(self) -> Path:
        """Where to start looking for a file."""
        path = self.session.document.scene.path
        return path.parent if path and DEMO.parent not in path.parents else Path()

    @property
    def selects_in_trees(self) -> bool:
        """Whether what is selected here is a tree's node. The other workspaces have no panel to show one in."""
        return self.workspace in ("Debug", "Present")

    def switch_to(self, workspace: str) -> None:
        """A selection in the tree dims the scene, so it is put aside until a workspace that shows it comes back."""
        session, was_in_trees = self.session, self.selects_in_trees
        self.workspace = workspace
        if was_in_trees and not self.selects_in_trees:
            selected = session.state
            session.edit(**NO_TREE_SELECTION)
            self._put_aside = _PutAside(ref(session.document), session.state.trees, selected)
        elif self.selects_in_trees and (aside := self._put_aside):
            self._put_aside = None
            if aside.document() is session.document and aside.cleared == session.state.trees:
                session.edit(**{name: aside.selected.get(name) for name in NO_TREE_SELECTION})

    def present(self, on: bool) -> None:
        if on == self.presenting:
            return
        self.presenting, self.full_screen, self.panels_shown = on, on, not on
        if on:
            self.was_present, self.help_shown = self.session.state.talk.present, False
            self.player.pause()
            self.player.override(present=True)
            self.player.prepare()
        else:
            self.player.override(present=self.was_present)
            del self.player.overrides["present"]

    def open(self, path: Path, first: bool = False) -> None:
        """A tour, or whatever else a session opens."""
        if is_tour(path):
            self.workspace = "Present"
            self.player.open(path, first)
        else:
            self.session.open(path, first)

    def choose_scene(self) -> None:
        self.choose_file("Open a scene or a tour", (*SCENE_SUFFIXES, SUFFIX), self.open)

    def choose_lighting(self) -> None:
        self.choose_file("Light by a panorama", panorama.SUFFIXES, lambda path: self.session.edit(environment=path))

    def choose_file(self, title: str, suffixes: tuple[str, ...], chosen: Callable[[Path], None]) -> None:
        self.dialog = FileDialog(title, suffixes, self.folder, chosen)
