"""The controls that panels are made of. Those that take a setting's name read and edit it, and explain it on hover.

Names from files go through `plain`, never into a label, where ImGui would read `##` as markup.
"""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from imgui_bundle import ImVec2, ImVec4, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.base.errors import printable
from viewer.settings.view_state import DECLARATIONS
from viewer.ui import theme
from viewer.ui.widgets.sliders import slider_float, slider_int

Value = TypeVar("Value")

LABEL_WIDTH = 6.6  # in em
LONGEST_NAME = 300
TOOLTIP_WIDTH = 26.0  # in em


def em(size: float) -> float:
    return imgui.get_font_size() * size


def legible(text: str) -> str:
    """Text as it should be drawn, with the fonts that it needs loaded."""
    if not text.isascii():
        # Macs store file names with accents and Hangul taken apart, and ImGui does not put them together.
        text = unicodedata.normalize("NFC", text)
        theme.load_fonts_for(text)
    return printable(text)


def plain(text: str, color: ImVec4 = theme.TEXT, wrap: bool = False) -> None:
    imgui.push_style_color(imgui.Col_.text, color)
    imgui.push_text_wrap_pos(0.0 if wrap else -1.0)
    imgui.text_unformatted(legible(text if wrap else text[:LONGEST_NAME]))
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def note(text: str, color: ImVec4 = theme.DIM) -> None:
    plain(text, color, wrap=True)


def explain(text: str | None) -> None:
    """A tooltip for the last control."""
    if text and imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(em(TOOLTIP_WIDTH))
        imgui.text_unformatted("\n".join(map(legible, text.splitlines())))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def at_right(text: str, color: ImVec4 = theme.TEXT) -> None:
    """Text at the right end of the last item's line."""
    imgui.same_line()
    spare = imgui.get_content_region_avail().x - imgui.calc_text_size(legible(text)).x
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))
    plain(text, color)


def button(text: str, about: str, size: ImVec2 | None = None) -> bool:
    clicked = imgui.button(text, size)
    explain(about)
    return clicked


def text_field(name: str, hint: str, text: str, flags: int = 0) -> tuple[bool, str]:
    """One line of text to type, in any script."""
    theme.load_fonts_for(text)
    return imgui.input_text_with_hint(name, hint, text, flags)


def label(text: str) -> str:
    """Starts a row with its name on the left. Returns an id for the control that fills the rest."""
    start = imgui.get_cursor_pos_x()
    imgui.align_text_to_frame_padding()
    plain(text, theme.DIM)
    imgui.same_line(start + em(LABEL_WIDTH))
    imgui.set_next_item_width(-1)
    return f"##{text}"


def figures(rows: Mapping[str, object]) -> None:
    """Names on the left and values on the right."""
    for name, value in rows.items():
        plain(name, theme.DIM)
        at_right(f"{value:,}" if isinstance(value, int) else str(value))


def table(name: str, rows: Sequence[Sequence[str]]) -> None:
    """The first row and the first column are headings. The rest is set to the right."""
    if not imgui.begin_table(name, len(rows[0]), imgui.TableFlags_.sizing_stretch_prop):
        return
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            imgui.table_next_column()
            if column:
                spare = imgui.get_content_region_avail().x - imgui.calc_text_size(text).x
                imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))
            plain(text, theme.TEXT if column and number else theme.DIM)
    imgui.end_table()


def row_of_text(
    key: object, text: str, selected: bool = False, flags: int = 0, color: ImVec4 = theme.TEXT, about: str = ""
) -> bool:
    """A selectable row that shows any text as it is."""
    start = imgui.get_cursor_pos_x()
    width = max(imgui.calc_text_size(legible(text[:LONGEST_NAME])).x, imgui.get_content_region_avail().x)
    clicked, _ = imgui.selectable(f"##{key}", selected, flags, ImVec2(width, 0))
    explain(about)
    imgui.same_line()
    imgui.set_cursor_pos_x(start)
    plain(text, color)
    return clicked


def pick_one(name: str, current: Value, options: Sequence[tuple[Value, str]], choose: Callable[[Value], Any]) -> None:
    """A drop-down list. `name` is an id, as `label` gives."""
    canvas = imgui.get_window_draw_list()
    corner = imgui.get_cursor_screen_pos()
    far_corner = corner + ImVec2(imgui.calc_item_width() - imgui.get_frame_height(), imgui.get_frame_height())
    if imgui.begin_combo(name, ""):
        for number, (value, text) in enumerate(options):
            if row_of_text(number, text, value == current):
                choose(value)
        imgui.end_combo()
    shown = legible(next((text for value, text in options if value == current), str(current))[:LONGEST_NAME])
    canvas.push_clip_rect(corner, far_corner, True)
    canvas.add_text(corner + imgui.get_style().frame_padding, imgui.get_color_u32(imgui.Col_.text), shown)
    canvas.pop_clip_rect()


def segmented(current: Value, options: Mapping[Value, str], choose: Callable[[Value], Any], width: float = 0) -> None:
    """A row of buttons, of which one is lit. An `explain` after it serves them all."""
    gap = em(0.15)
    each = ((width or imgui.get_content_region_avail().x) - gap * (len(options) - 1)) / len(options)
    imgui.begin_group()
    imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
    for number, (value, text) in enumerate(options.items()):
        if number:
            imgui.same_line(0, gap)
        lit = [imgui.Col_.button, imgui.Col_.button_hovered] if value == current else []
        for part in lit:
            imgui.push_style_color(part, imgui.get_style_color_vec4(imgui.Col_.header))
        if imgui.button(text, ImVec2(each, 0)) and value != current:
            choose(value)
        imgui.pop_style_color(len(lit))
    imgui.pop_style_var()
    imgui.end_group()


def checkbox(session: Session, text: str, setting: str) -> None:
    changed, value = imgui.checkbox(text, session.state.get(setting))
    explain(DECLARATIONS[setting].text)
    if changed:
        session.edit(**{setting: value})


def dropdown(session: Session, text: str, setting: str, options: Mapping[Any, str], about: str = "") -> None:
    pick_one(
        label(text), session.state.get(setting), list(options.items()), lambda value: session.edit(**{setting: value})
    )
    explain(about or DECLARATIONS[setting].text)


def buttons(session: Session, setting: str, options: Mapping[Any, str]) -> None:
    imgui.push_id(setting)
    segmented(session.state.get(setting), options, lambda value: session.edit(**{setting: value}))
    explain(DECLARATIONS[setting].text)
    imgui.pop_id()


def slider(session: Session, text: str, setting: str, low: float, high: float, form: str) -> None:
    changed, value = slider_float(label(text), session.state.get(setting), low, high, form)
    explain(DECLARATIONS[setting].text)
    if changed:
        session.edit(**{setting: value})


def stepper(
    at: int, last: int, form: str, keys: str, step: Callable[[int], Any], go: Callable[[int], Any], flags: int = 0
) -> None:
    """Back, on, and a slider. `keys` do as the two buttons do."""
    imgui.push_item_flag(imgui.ItemFlags_.button_repeat, True)
    for icon, by, hint in (
        (icons.ICON_FA_BACKWARD_STEP, -1, f"Back ({keys[0]})"),
        (icons.ICON_FA_FORWARD_STEP, 1, f"On ({keys[1]})"),
    ):
        if imgui.button(icon, ImVec2(em(2), 0)):
            step(by)
        explain(hint)
        imgui.same_line()
    imgui.pop_item_flag()
    imgui.set_next_item_width(-1)
    moved, place = slider_int("##step", at, 0, last, form, imgui.SliderFlags_.always_clamp | flags)
    explain("Drag to go to any step.")
    if moved:
        go(place)


def folded(text: str = "Advanced") -> bool:
    """A heading that starts closed. Returns whether what follows should be drawn."""
    imgui.push_style_color(imgui.Col_.text, theme.DIM)
    is_open = imgui.tree_node_ex(
        text, imgui.TreeNodeFlags_.no_tree_push_on_open | imgui.TreeNodeFlags_.span_avail_width
    )
    explain("Fold this away." if is_open else "Unfold this.")
    imgui.pop_style_color()
    return is_open


def visible_rows(count: int, keep: int | None = None) -> Iterator[int]:
    """The rows of a long list that are on screen, and one more that is wanted even if it is not."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    if keep is not None:
        clipper.include_item_by_index(keep)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def held() -> bool:
    """Whether the last item is being dragged. In a slow frame the last move comes with the release, so that counts."""
    return imgui.is_item_active() or imgui.is_item_deactivated()
