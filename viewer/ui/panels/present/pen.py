"""A pen for drawing over the picture. Its ink stays until the step changes, and is never saved."""

from dataclasses import dataclass, field

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls

INK = "ff3d71"
WIDTH = 0.007  # of the picture's height

#: Points are measured from the middle of the picture, in its heights. So they stay on the scene in a resized window.
Stroke = list[tuple[float, float]]


@dataclass
class Pen:
    in_hand: bool = False  # whether a drag draws, instead of moving the camera
    strokes: list[Stroke] = field(default_factory=list)
    visit: int = 0  # the player's count of the steps that it had begun when the strokes were drawn


def toggle(context: UiContext) -> None:
    pen = context.memory(Pen)
    pen.in_hand = not pen.in_hand
    context.player.pause()


def put_away(context: UiContext) -> None:
    pen = context.memory(Pen)
    pen.in_hand = False
    pen.strokes.clear()


def is_in_use(context: UiContext) -> bool:
    pen = context.memory(Pen)
    return pen.in_hand or bool(pen.strokes)


def draw(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """Take the mouse if the pen is in hand, and draw the ink over a picture."""
    pen = context.memory(Pen)
    if pen.visit != context.player.visits:
        pen.visit = context.player.visits
        pen.strokes.clear()
    if pen.in_hand:
        _follow_mouse(pen, corner, size)
    canvas = imgui.get_window_draw_list()
    canvas.push_clip_rect(corner, corner + size, True)
    # The dark edge keeps the ink visible on a scene of its own colour.
    for color, width in ((theme.color("000000", 0.6), 1.5 * WIDTH), (theme.color(INK), WIDTH)):
        for stroke in pen.strokes:
            points = [corner + size * 0.5 + ImVec2(*point) * size.y for point in stroke]
            _draw_stroke(canvas, points, imgui.get_color_u32(color), width * size.y)
    canvas.pop_clip_rect()


def _follow_mouse(pen: Pen, corner: ImVec2, size: ImVec2) -> None:
    """A child window lies over the picture, so the picture itself sees nothing of the mouse."""
    imgui.set_cursor_screen_pos(corner)
    imgui.begin_child("pen", size, 0, imgui.WindowFlags_.no_background | imgui.WindowFlags_.no_scrollbar)
    imgui.invisible_button("##paper", size)
    mouse = imgui.get_mouse_pos()
    offset = (mouse - corner - size * 0.5) / size.y
    point = offset.x, offset.y
    if imgui.is_item_activated():
        pen.strokes.append([point])
    elif controls.held() and pen.strokes and imgui.is_mouse_pos_valid() and pen.strokes[-1][-1] != point:
        pen.strokes[-1].append(point)
    if imgui.is_item_hovered():
        if imgui.is_mouse_clicked(imgui.MouseButton_.right) and pen.strokes:
            pen.strokes.pop()
        imgui.get_window_draw_list().add_circle_filled(mouse, WIDTH * size.y, imgui.get_color_u32(theme.color(INK)))
    imgui.end_child()


def _draw_stroke(canvas: imgui.ImDrawList, points: list[ImVec2], color: int, width: float) -> None:
    canvas.add_polyline(list(points), color, thickness=width, flags=0)
    for end in (points[0], points[-1]):
        canvas.add_circle_filled(end, width / 2, color)
