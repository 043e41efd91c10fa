"""A ring round the mouse that the back row can see. It goes, and the cursor with it, once the mouse rests."""

import time
from dataclasses import dataclass

from imgui_bundle import imgui

from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.present.pen import Pen

SECONDS = 2.5
RADIUS = 0.028  # of the screen's height


@dataclass
class Pointer:
    moved: float = -SECONDS
    lit: bool = False  # the window keeps drawing until it has gone out


def draw(context: UiContext) -> None:
    io = imgui.get_io()
    pointer = context.memory(Pointer)
    if io.mouse_delta.x or io.mouse_delta.y or imgui.is_any_mouse_down():
        pointer.moved = time.monotonic()
    pointer.lit = time.monotonic() - pointer.moved < SECONDS
    if not pointer.lit:
        imgui.set_mouse_cursor(imgui.MouseCursor_.none)
        context.session.pointer = None  # or a heatmap's tooltip would stay on screen
    elif imgui.is_mouse_pos_valid() and not context.memory(Pen).in_hand:
        canvas = imgui.get_foreground_draw_list()
        radius = RADIUS * io.display_size.y
        canvas.add_circle_filled(io.mouse_pos, radius, imgui.get_color_u32(theme.color("ffd84a", 0.25)))
        for code, width in (("000000", 0.22), ("ffd84a", 0.13)):
            canvas.add_circle(io.mouse_pos, radius, imgui.get_color_u32(theme.color(code)), thickness=width * radius)
