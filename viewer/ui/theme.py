"""Fonts, colours and spacing."""

from imgui_bundle import ImVec2, ImVec4, imgui

from viewer.base.text import font_file, font_for
from viewer.rendering.hud.colormaps import from_hex

FONT_SIZE = 15.0

#: The font files that have been added to each ImGui context.
_merged: dict[object, set[str]] = {}


def color(code: str, alpha: float = 1.0) -> ImVec4:
    red, green, blue = from_hex(code).tolist()
    return ImVec4(red, green, blue, alpha)


TEXT, DIM, ACCENT, GOOD, WARNING, ERROR = map(color, ("e4e7ec", "929aa8", "e9b35c", "74d69a", "f0c05a", "ff8078"))
_PANEL, _BAR, _FIELD, _HOVER, _PRESSED, _CHOSEN = map(
    color, ("1a1d23", "131519", "2a2f39", "363d4a", "434b5b", "5a4828")
)
_C = imgui.Col_
_COLORS = [
    (TEXT, [_C.text]),
    (DIM, [_C.text_disabled]),
    (_PANEL, [_C.window_bg, _C.tab_selected, _C.tab_dimmed_selected, _C.scrollbar_bg]),
    (_BAR, [_C.menu_bar_bg, _C.title_bg, _C.title_bg_active, _C.tab, _C.tab_dimmed, _C.docking_empty_bg]),
    (_FIELD, [_C.frame_bg, _C.button, _C.separator, _C.border, _C.table_header_bg, _C.table_border_light]),
    (_HOVER, [_C.frame_bg_hovered, _C.button_hovered, _C.header_hovered, _C.tab_hovered, _C.scrollbar_grab]),
    (_PRESSED, [_C.frame_bg_active, _C.button_active, _C.header_active, _C.resize_grip]),
    (_CHOSEN, [_C.header, _C.text_selected_bg, _C.docking_preview]),
    (ACCENT, [_C.check_mark, _C.slider_grab_active, _C.plot_lines, _C.plot_histogram, _C.nav_cursor]),
    (ACCENT, [_C.separator_hovered, _C.separator_active, _C.resize_grip_hovered, _C.resize_grip_active]),
    (color("e9b35c", 0.55), [_C.slider_grab]),
    (color("20242b"), [_C.popup_bg]),
    (color("000000", 0.0), [_C.tab_selected_overline, _C.tab_dimmed_selected_overline]),
    (color("000000", 0.5), [_C.modal_window_dim_bg]),
    (_FIELD, [_C.checkbox_selected_bg]),
]


def load_fonts() -> None:
    _merged[imgui.get_current_context()] = set()
    imgui.get_io().fonts.add_font_from_file_ttf(str(font_file("Roboto/Roboto-Regular.ttf")), FONT_SIZE)
    _merge(str(font_file("Font_Awesome_6_Free-Solid-900.otf")), FONT_SIZE * 0.85)


def forget_fonts() -> None:
    """Call it before the current ImGui context is destroyed."""
    del _merged[imgui.get_current_context()]


def load_fonts_for(text: str, preferred: str | None = None) -> None:
    """Add the system fonts that some text needs. They are large, so the window starts without them."""
    for character in text:
        if character.isascii() or imgui.get_font().is_glyph_in_font(ord(character)):
            continue
        file = font_for(character, False, preferred)
        merged = _merged[imgui.get_current_context()]
        if file and file not in merged:
            merged.add(file)
            _merge(file, FONT_SIZE)


def _merge(file: str, size: float) -> None:
    config = imgui.ImFontConfig()
    config.merge_mode = True
    imgui.get_io().fonts.add_font_from_file_ttf(file, size, config)


def apply_style(scale: float) -> None:
    """`scale` is window units to a point: above one on a dense screen that the system does not scale for us."""
    style = imgui.get_style()

    def pair(x: float, y: float) -> ImVec2:
        return ImVec2(round(x * scale), round(y * scale))

    style.font_size_base = FONT_SIZE
    style.font_scale_dpi = scale
    style.window_padding = pair(12, 10)
    style.frame_padding = pair(8, 4)
    style.cell_padding = pair(4, 2)
    style.item_spacing = pair(8, 6)
    style.item_inner_spacing = pair(6, 4)
    style.indent_spacing = 14 * scale
    style.scrollbar_size = 11 * scale
    style.grab_min_size = 10 * scale
    style.frame_rounding = style.grab_rounding = style.tab_rounding = 4 * scale
    style.popup_rounding = style.window_rounding = 6 * scale
    style.window_border_size = 0
    style.tab_bar_border_size = 0
    style.separator_text_border_size = 1
    style.separator_text_padding = pair(0, 4)
    style.window_menu_button_position = imgui.Dir.none
    for value, names in _COLORS:
        for name in names:
            style.set_color_(name, value)
