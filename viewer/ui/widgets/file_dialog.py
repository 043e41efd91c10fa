"""A file chooser of our own: the system's needs extra programs on Linux."""

import os
from collections.abc import Callable
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.base.errors import printable
from viewer.ui import theme
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em


class FileDialog:
    def __init__(
        self, title: str, suffixes: tuple[str, ...], folder: Path, chosen: Callable[[Path], None], save_as: str = ""
    ) -> None:
        """With a name to `save_as`, it chooses a file to write."""
        self._title = title
        self._suffixes = suffixes
        self._chosen = chosen
        self._done = False
        self._wants_focus = True
        self._typed = ""
        self._problem = ""  # why the folder cannot be listed
        self._entries: list[tuple[bool, Path]] = []  # whether each is a file; folders come first
        self._save_as = save_as
        self._to_replace: Path | None = None  # it exists, so it has to be chosen twice
        self._enter(folder)

    @property
    def _verb(self) -> str:
        if self._to_replace:
            return "Replace"
        return "Save" if self._save_as else "Open"

    def draw(self) -> bool:
        """Returns whether it is still open."""
        imgui.open_popup(self._title)
        screen = imgui.get_main_viewport()
        imgui.set_next_window_pos(screen.get_center(), imgui.Cond_.always, ImVec2(0.5, 0.5))
        imgui.set_next_window_size(
            ImVec2(min(em(44), screen.size.x), min(em(32), screen.size.y)), imgui.Cond_.appearing
        )
        if imgui.begin_popup_modal(self._title, None, imgui.WindowFlags_.no_saved_settings)[0]:
            self._draw_contents()
            if self._done:
                imgui.close_current_popup()
            imgui.end_popup()
        return not self._done

    def _draw_contents(self) -> None:
        for icon, about, folder in (
            (icons.ICON_FA_ARROW_UP, "Go up one folder.", self._folder.parent),
            (icons.ICON_FA_HOUSE, "Go to your home folder.", Path.home()),
        ):
            if controls.button(icon, about):
                self._enter(folder)
            imgui.same_line()
        imgui.align_text_to_frame_padding()
        controls.plain(str(self._folder), theme.DIM)
        if self._to_replace:
            controls.plain(f"{self._to_replace.name} exists already.", theme.WARNING)

        imgui.begin_child("entries", ImVec2(0, -imgui.get_frame_height_with_spacing()), imgui.ChildFlags_.borders)
        entries = self._entries
        if not entries:
            controls.note(self._problem or f"No {' or '.join(self._suffixes)} files here.")
        for row in controls.visible_rows(len(entries)):
            is_file, path = entries[row]
            text = f"{icons.ICON_FA_CUBE if is_file else icons.ICON_FA_FOLDER}   {path.name}"
            flags = imgui.SelectableFlags_.allow_double_click | imgui.SelectableFlags_.no_auto_close_popups
            if controls.row_of_text(row, text, path.name == self._typed, flags, about="Double-click to choose it."):
                self._typed = printable(path.name)
                self._wants_focus = True  # so that Enter takes the file
                if imgui.is_mouse_double_clicked(0):
                    self._choose(path)
        imgui.end_child()

        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            self._wants_focus = False
        imgui.set_next_item_width(-em(11.2))
        on_enter = imgui.InputTextFlags_.enter_returns_true
        entered, self._typed = controls.text_field("##name", "Type or paste a name or a path", self._typed, on_enter)
        controls.explain("The name of a file in this folder, or a whole path.")
        imgui.same_line()
        if imgui.is_item_edited():
            self._to_replace = None
        clicked = controls.button(self._verb, "Use the file that is named here. (Enter)", ImVec2(em(5), 0))
        if (clicked or entered) and self._typed:
            self._choose(self._folder / os.path.expanduser(self._typed.strip('"')))  # noqa: PTH111 (Path's raises on ~nobody)
        imgui.same_line()
        if controls.button("Cancel", "Choose nothing. (Esc)", ImVec2(em(5), 0)) or imgui.is_key_pressed(
            imgui.Key.escape
        ):
            self._done = True

    def _choose(self, path: Path) -> None:
        if os.path.isdir(path):  # noqa: PTH112 (Path's raises where it has no permission)
            self._enter(path)
        elif self._save_as and path.suffix.lower() not in self._suffixes:
            self._choose(path.with_name(path.name + self._suffixes[0]))
        elif self._save_as and os.path.lexists(path) and path != self._to_replace:
            self._to_replace = path
            self._wants_focus = True
        else:
            self._chosen(path)
            self._done = True

    def _enter(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._typed = self._save_as
        self._problem = ""
        self._wants_focus = True
        self._to_replace = None
        try:
            with os.scandir(self._folder) as listing:
                found = [(not entry.is_dir(), Path(entry)) for entry in listing if not entry.name.startswith(".")]
        except OSError as error:
            found = []
            self._problem = error.strerror or "This folder cannot be read."
        wanted = [(is_file, path) for is_file, path in found if not is_file or path.suffix.lower() in self._suffixes]
        self._entries = sorted(wanted, key=lambda entry: (entry[0], entry[1].name.casefold()))
