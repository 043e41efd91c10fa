"""What the panels share: the session, and the state of the window round it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar, cast
from weakref import ref

from viewer.app.document import Document
from viewer.app.handouts.unpacking import unpacked_folder
from viewer.app.session import Session
from viewer.app.tours.player import Player
from viewer.formats.registry import ARCHIVE_SUFFIX, DEMO, Content, is_tour, suffixes_of
from viewer.settings.tree import TreeSettings
from viewer.settings.view_state import ViewState
from viewer.ui.tree_actions import NO_TREE_SELECTION
from viewer.ui.widgets.file_dialog import FileDialog

Memory = TypeVar("Memory")


class _SavedSelection(NamedTuple):
    """A selection in a tree. It means nothing once the file or the tree's settings have changed."""

    document: ref[Document]
    cleared: TreeSettings  # the tree's settings just after the selection was cleared
    selected: ViewState  # the state just before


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
    _saved_selection: _SavedSelection | None = None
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
        is_users = path and DEMO.parent not in path.parents and unpacked_folder() not in path.parents
        return path.parent if path and is_users else Path()

    @property
    def selects_in_trees(self) -> bool:
        """Whether what is selected here is a tree's node. The other workspaces have no panel to show one in."""
        return self.workspace in ("Debug", "Present")

    def switch_to(self, workspace: str) -> None:
        """A selection in the tree dims the scene, so it is put aside until a workspace that shows it comes back."""
        was_in_trees = self.selects_in_trees
        self.workspace = workspace
        if self.selects_in_trees:
            self._restore_tree_selection()
        elif was_in_trees:
            self._save_tree_selection()

    def _save_tree_selection(self) -> None:
        session = self.session
        selected = session.state
        session.edit(**NO_TREE_SELECTION)
        self._saved_selection = _SavedSelection(ref(session.document), session.state.trees, selected)

    def _restore_tree_selection(self) -> None:
        session = self.session
        saved = self._saved_selection
        self._saved_selection = None
        if saved and saved.document() is session.document and saved.cleared == session.state.trees:
            session.edit(**{name: saved.selected.get(name) for name in NO_TREE_SELECTION})

    def present(self, on: bool) -> None:
        """Enter or leave presentation mode, in which the picture fills the screen."""
        if on == self.presenting:
            return
        self.presenting = on
        self.full_screen = on
        self.panels_shown = not on
        if on:
            self.was_present = self.session.state.presentation.present
            self.help_shown = False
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
        suffixes = (*suffixes_of(Content.SCENE, Content.TREE, Content.TOUR), ARCHIVE_SUFFIX)
        self.choose_file("Open a scene or a tour", suffixes, self.open)

    def choose_lighting(self) -> None:
        def light_by(path: Path) -> None:
            self.session.edit(environment=path)

        self.choose_file("Light by a panorama", suffixes_of(Content.PANORAMA), light_by)

    def choose_file(self, title: str, suffixes: tuple[str, ...], chosen: Callable[[Path], None]) -> None:
        self.dialog = FileDialog(title, suffixes, self.folder, chosen)
