"""A slider with two ends, which ImGui lacks."""

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme
from viewer.ui.widgets import controls


def range_slider(name: str, span: tuple[int, int], last: int) -> tuple[int, int]:
    """A span of whole numbers from 0 to `last`. A press takes hold of the nearer end."""
    low, high = (min(end, last) for end in span)
    corner = imgui.get_cursor_screen_pos()
    size = ImVec2(max(imgui.get_content_region_avail().x, 1), imgui.get_frame_height())
    step = size.x / (last + 1)
    storage = imgui.get_state_storage()
    end_held = imgui.get_id(f"{name} end")
    imgui.invisible_button(name, size)
    pointed = (imgui.get_mouse_pos().x - corner.x) / step
    if imgui.is_item_activated():
        storage.set_bool(end_held, pointed > (low + high + 1) / 2)
    if controls.held():
        value = min(max(int(pointed), 0), last)
        span = low, high = (min(low, value), value) if storage.get_bool(end_held) else (value, max(high, value))

    canvas = imgui.get_window_draw_list()
    rounding = imgui.get_style().frame_rounding
    track = imgui.Col_.frame_bg_hovered if imgui.is_item_hovered() else imgui.Col_.frame_bg
    canvas.add_rect_filled(corner, corner + size, imgui.get_color_u32(track), rounding)
    # The grips lie on the lower edge, where they cannot cover the text.
    thickness = size.y / 7
    start = corner + ImVec2(low * step, 0)
    end = corner + ImVec2((high + 1) * step, size.y)
    canvas.add_rect_filled(start, end, imgui.get_color_u32(imgui.Col_.header), rounding)
    grip = ImVec2(3 * thickness, thickness)
    for left in (ImVec2(start.x, end.y - thickness), end - grip):
        canvas.add_rect_filled(left, left + grip, imgui.get_color_u32(theme.ACCENT), rounding)
    text = f"depth {low} to {high}"
    canvas.add_text(corner + (size - imgui.calc_text_size(text)) * 0.5, imgui.get_color_u32(theme.TEXT), text)
    return span
