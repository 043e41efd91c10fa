"""Sliders whose handle runs along their lower edge. ImGui's own would cover the value that is written on them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme


def slider_float(name: str, value: float, low: float, high: float, form: str, flags: int = 0) -> tuple[bool, float]:
    with _without_handle():
        changed, value = imgui.slider_float(name, value, low, high, form, flags)
    _draw_handle(_share(value, low, high, flags))
    return changed, value


def slider_int(name: str, value: int, low: int, high: int, form: str = "%d", flags: int = 0) -> tuple[bool, int]:
    with _without_handle():
        changed, value = imgui.slider_int(name, value, low, high, form, flags)
    _draw_handle(_share(value, low, high, flags))
    return changed, value


@contextmanager
def _without_handle() -> Iterator[None]:
    imgui.push_style_color(imgui.Col_.slider_grab, 0)
    imgui.push_style_color(imgui.Col_.slider_grab_active, 0)
    yield
    imgui.pop_style_color(2)


def _share(value: float, low: float, high: float, flags: int) -> float:
    """How far along the slider a value lies, from 0 to 1."""
    if value <= low:
        return 0.0
    if value >= high:
        return 1.0
    if not flags & imgui.SliderFlags_.logarithmic:
        return (value - low) / (high - low)
    start = low if low > 0 else min(0.1, value / 2)  # a logarithmic scale cannot start at zero
    return math.log(value / start) / math.log(high / start)


def _draw_handle(share: float) -> None:
    """A bar under the text of the last item, which ends in a bright tip."""
    low = imgui.get_item_rect_min()
    high = imgui.get_item_rect_max()
    thickness = (high.y - low.y) / 7
    tip_width = 3 * thickness
    tip_left = low.x + share * (high.x - low.x - tip_width)
    top = high.y - thickness
    end = ImVec2(tip_left + tip_width, high.y)
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled(ImVec2(low.x, top), end, imgui.get_color_u32(imgui.Col_.slider_grab), thickness)
    canvas.add_rect_filled(ImVec2(tip_left, top), end, imgui.get_color_u32(theme.ACCENT), thickness)
