"""The command palette: one searchable list of every command and every view setting, made from their declarations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.base.errors import SapwoodError
from viewer.settings.parsing import parse_value
from viewer.settings.view_state import DECLARATIONS, DEFAULTS, choices, form
from viewer.ui import actions, theme
from viewer.ui.types import Command
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

POPUP = "Command palette"
WIDTH = 38.0  # in em
ROWS_SHOWN = 12


class Entry(NamedTuple):
    title: str
    about: str
    detail: str  # a command's keys, or a setting's present value
    run: Callable[[], object] | None = None
    asks_for: str | None = None  # the setting whose value has to be typed next


@dataclass
class Palette:
    query: str = ""
    row: int = 0
    asking_for: str | None = None  # the setting whose value is being typed
    problem: str = ""  # with that value
    _opening: bool = False

    def open(self) -> None:
        self._start(None)
        self._opening = True

    def draw(self, session: Session, menus: dict[str, list[Command]]) -> None:
        if self._opening:
            imgui.open_popup(POPUP)
            self._opening = False
        if not imgui.is_popup_open(POPUP):
            return
        screen = imgui.get_main_viewport()
        imgui.set_next_window_pos(screen.pos + ImVec2(screen.size.x / 2, em(3)), imgui.Cond_.always, ImVec2(0.5, 0))
        imgui.set_next_window_size(ImVec2(min(em(WIDTH), screen.size.x), 0))
        if not imgui.begin_popup(POPUP):
            return
        if self.asking_for:
            self._draw_value_field(session, self.asking_for)
        else:
            self._draw_search(list(entries(session, menus)))
        if imgui.is_key_pressed(imgui.Key.escape):
            imgui.close_current_popup()
        imgui.end_popup()

    def _start(self, asking_for: str | None) -> None:
        self.query = ""
        self.row = 0
        self.asking_for = asking_for
        self.problem = ""

    def _draw_field(self, name: str, hint: str) -> bool:
        """It keeps the keyboard for as long as the palette is open. Returns whether Enter was pressed."""
        if not imgui.is_any_item_active() and not imgui.is_mouse_down(imgui.MouseButton_.left):
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        changed, self.query = controls.text_field(name, hint, self.query)
        if changed:
            self.row = 0
        return any(imgui.is_key_pressed(key, False) for key in (imgui.Key.enter, imgui.Key.keypad_enter))

    def _draw_search(self, everything: list[Entry]) -> None:
        entered = self._draw_field("##search", "Search commands and settings")
        found = search(everything, self.query)
        if not found:
            controls.note("Nothing matches.")
            return
        step = imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow)
        self.row = (self.row + step) % len(found)
        clicked = self._draw_rows(found, scroll_to_row=bool(step) or imgui.is_item_edited())
        imgui.separator()
        controls.note(found[self.row].about)

        chosen = found[self.row] if entered else clicked
        if chosen and chosen.run:
            imgui.close_current_popup()
            chosen.run()
        elif chosen:
            self._start(chosen.asks_for)

    def _draw_rows(self, found: list[Entry], scroll_to_row: bool) -> Entry | None:
        """Returns the entry that was clicked."""
        clicked = None
        height = imgui.get_text_line_height_with_spacing() * min(len(found), ROWS_SHOWN)
        imgui.begin_child("entries", ImVec2(0, height))
        for number in controls.visible_rows(len(found), keep=self.row):
            entry = found[number]
            start = imgui.get_cursor_pos()
            if imgui.selectable(f"##{number}", number == self.row)[0]:
                clicked = entry
            controls.explain(entry.about)
            if scroll_to_row and number == self.row:
                imgui.set_scroll_here_y()
            imgui.set_cursor_pos(start)
            controls.plain(entry.title)
            controls.at_right(entry.detail, theme.DIM)
        imgui.end_child()
        return clicked

    def _draw_value_field(self, session: Session, name: str) -> None:
        entered = self._draw_field("##value", f"{_title(name)}: {form(name)}")
        controls.note(f"{DECLARATIONS[name].text} Leave it empty for the default.")
        if self.problem:
            controls.note(self.problem, theme.ERROR)
        if not entered:
            return
        text = self.query.strip()
        try:
            _set(session, name, parse_value(name, text) if text else DEFAULTS[name])
        except SapwoodError as error:
            self.problem = str(error)
        else:
            imgui.close_current_popup()


def entries(session: Session, menus: dict[str, list[Command]]) -> Iterator[Entry]:
    for menu, commands in menus.items():
        for command in commands:
            yield Entry(f"{menu}: {command.title}", command.about, command.keys, command.run)
    for name in DECLARATIONS:
        yield from _setting_entries(session, name)


def search(everything: list[Entry], query: str) -> list[Entry]:
    """The entries that have all the words. Those with more of them in their titles come first."""
    words = query.casefold().replace("-", " ").replace("_", " ").split()

    def has_all_words(entry: Entry) -> bool:
        text = f"{entry.title} {entry.about}".casefold()
        return all(word in text for word in words)

    def words_not_in_title(entry: Entry) -> int:
        return sum(word not in entry.title.casefold() for word in words)

    return sorted(filter(has_all_words, everything), key=words_not_in_title)


def _setting_entries(session: Session, name: str) -> Iterator[Entry]:
    """A switch has one entry that flips it, a choice has one for each word, and the rest ask for a value."""
    title = _title(name)
    about = DECLARATIONS[name].text
    current = session.state.get(name)

    def set_to(value: object) -> Callable[[], None]:
        return partial(session.edit, **{name: value})

    if isinstance(current, bool):
        yield Entry(title, about, "on" if current else "off", set_to(not current))
    elif words := choices(name):
        for word in (*words, None) if DEFAULTS[name] is None else words:
            yield Entry(f"{title}: {word or 'off'}", about, "chosen" if word == current else "", set_to(word))
    else:
        yield Entry(f"{title}...", about, _abbreviated(current), asks_for=name)


def _set(session: Session, name: str, value: Any) -> None:
    """Raises an error for a value that is not allowed, or that makes no sense for the open scene."""
    if name == "map":  # it is the one setting that decides what is read from the file
        actions.choose_map(session, value)
        return
    session.document.view(session.state.edit(**{name: value}), session.view.frame.size)
    session.edit(**{name: value})


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _abbreviated(value: object) -> str:
    """Enough of a value to recognise it by."""
    if isinstance(value, tuple):
        return ",".join(map(_abbreviated, value[:6]))[:40]
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)[-40:]
