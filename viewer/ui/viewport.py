"""The picture, and what floats over it."""

import time
from functools import partial

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.navigation import Navigation
from viewer.ui.panels import mesh, present
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

MESSAGE_SECONDS = 6.0
_ANY_BUTTON = (
    imgui.ButtonFlags_.mouse_button_left
    | imgui.ButtonFlags_.mouse_button_right
    | imgui.ButtonFlags_.mouse_button_middle
)
_FLOATING = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.always_auto_resize
    | imgui.WindowFlags_.no_saved_settings
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_move
)


def draw(context: UiContext) -> None:
    """Fills the current window."""
    session, io = context.session, imgui.get_io()
    corner, size, density = (
        imgui.get_cursor_screen_pos(),
        imgui.get_content_region_avail(),
        io.display_framebuffer_scale,
    )
    if min(size.x, size.y) < 1:
        return
    _draw_wipe_handle(context, corner, size)
    canvas = imgui.get_window_draw_list()
    canvas.channels_split(2)  # the picture is drawn last, and lies underneath
    canvas.channels_set_current(1)
    if mesh.draw_over_picture(context, corner, size):
        imgui.dummy(ImVec2(0, 0))
    else:
        imgui.set_cursor_screen_pos(corner)
        imgui.invisible_button("picture", size, _ANY_BUTTON)
        context.memory(Navigation).handle(session, corner, size, partial(_take_click, context))
    canvas.channels_set_current(0)
    pixels = max(round(size.x * density.x), 1), max(round(size.y * density.y), 1)
    if context.picture_waits:
        session.update_view(pixels, context.scale * density.y)
    else:
        session.update(pixels, context.scale * density.y, min(io.delta_time, 0.25))
    if picture := session.live.picture:
        texture = imgui.ImTextureRef(picture.texture.glo)
        canvas.add_image(texture, corner, corner + size, ImVec2(0, 1), ImVec2(1, 0))
    canvas.channels_merge()
    present.draw_over_picture(context, corner, size)
    if probe := session.state.ordering.probe:
        for color, width in ((theme.color("000000"), 0.28), (theme.TEXT, 0.12)):
            centre = corner + ImVec2(probe[0] * size.x, probe[1] * size.y)
            imgui.get_window_draw_list().add_circle(centre, em(0.45), imgui.get_color_u32(color), thickness=em(width))
    if session.view.heatmap and session.pointer and not imgui.is_item_active():
        _, x, y = session.view.frame.innermost(*session.pointer)
        nodes, tests = (
            " | ".join(map("{:,}".format, both))
            for both in zip(*(heat.at(x, y) for heat in session.view.heatmap.heats), strict=True)
        )
        imgui.set_tooltip(f"{nodes} nodes visited\n{tests} triangles tested")
    _draw_message(context, corner, size)


def _take_click(context: UiContext, x: float, y: float) -> bool:
    """Returns whether a click on the picture was used. If not, it selects a node of the scene."""
    session, state = context.session, context.session.state
    if mesh.click(context, x, y):
        return True
    if context.selects_in_trees or state.tracing.heatmap or state.tracing.ray:
        return tree_actions.click(session, x, y)
    session.edit(node=None, triangle=None, isolate=False)
    return False


def _draw_wipe_handle(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """It comes before the picture's own button, so it has first call on the mouse."""
    session = context.session
    if not session.view.frame.wipe_labels:
        return
    imgui.set_cursor_screen_pos(corner + ImVec2(session.state.ordering.wipe * size.x - em(0.5), 0))
    imgui.invisible_button("wipe", ImVec2(em(1), size.y))
    if imgui.is_item_hovered() or imgui.is_item_active():
        imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
    if controls.held():
        session.edit(wipe=min(max((imgui.get_mouse_pos().x - corner.x) / size.x, 0), 1))


def _draw_message(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """Errors stay until they are dismissed."""
    session, message = context.session, context.session.message
    if message and not message.is_error and time.monotonic() - message.posted > MESSAGE_SECONDS:
        session.message = message = None
    if not message:
        return
    imgui.set_next_window_pos(corner + ImVec2(size.x / 2, em(1)), imgui.Cond_.always, ImVec2(0.5, 0))
    imgui.begin("##message", None, _FLOATING)
    if not imgui.is_popup_open("", imgui.PopupFlags_.any_popup):  # it would hide part of a menu, and take its clicks
        imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
    imgui.push_text_wrap_pos(max(min(size.x - em(9), em(46)), em(10)))
    imgui.push_style_color(imgui.Col_.text, theme.ERROR if message.is_error else theme.TEXT)
    imgui.text_unformatted(controls.legible(message.text))
    imgui.pop_style_color()
    imgui.pop_text_wrap_pos()
    if message.is_error:
        imgui.same_line()
        if imgui.small_button("Dismiss"):
            session.message = None
    imgui.end()
