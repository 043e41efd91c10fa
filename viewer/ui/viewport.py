"""The picture, and what floats over it."""

import time
from functools import partial

from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.ui import theme, tree_actions, wayfinding
from viewer.ui.context import UiContext
from viewer.ui.navigation import Navigation
from viewer.ui.panels.debug import objects
from viewer.ui.panels.inspect import actions as inspecting
from viewer.ui.panels.mesh import workspace as mesh
from viewer.ui.panels.present import side_panel
from viewer.ui.panels.present import workspace as present
from viewer.ui.panels.sketch import pad
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

MESSAGE_SECONDS = 6.0
#: In seconds. An animation loses time over a slower frame, and does not leap.
LONGEST_ANIMATION_STEP = 0.25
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
    """Fill the current ImGui window with the picture, and let the mouse act on it."""
    if pad.is_shown(context) and context.panels_shown:
        pad.draw_toolbar(context)
    corner = imgui.get_cursor_screen_pos()
    size = imgui.get_content_region_avail()
    if min(size.x, size.y) < 1:
        return
    if not pad.is_shown(context):
        wayfinding.draw_axes_buttons(context, corner)
    _draw_wipe_handle(context, corner, size)

    # Input comes first, so that the picture shows its effect. But the gizmo that takes the input must lie on top of the
    # picture, so the two go into separate channels of the draw list.
    draw_list = imgui.get_window_draw_list()
    draw_list.channels_split(2)
    draw_list.channels_set_current(1)
    _handle_mouse(context, corner, size)
    draw_list.channels_set_current(0)
    _draw_picture(context, corner, size)
    draw_list.channels_merge()

    present.draw_over_picture(context, corner, size)
    _draw_probe_marker(context.session, corner, size)
    _draw_heatmap_tooltip(context.session)
    _draw_way_back(context, corner, size)
    _draw_message(context, corner, size)


def _handle_mouse(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    gizmo_has_mouse = not pad.is_shown(context) and mesh.draw_over_picture(context, corner, size)
    if gizmo_has_mouse:
        imgui.dummy(ImVec2(0, 0))  # ImGui wants an item after its cursor has been moved
        return
    imgui.set_cursor_screen_pos(corner)
    imgui.invisible_button("picture", size, _ANY_BUTTON)
    if pad.is_shown(context):
        pad.handle_mouse(context, corner, size)
        return
    context.memory(Navigation).handle(context.session, corner, size, partial(_take_click, context))


def _draw_picture(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    session = context.session
    io = imgui.get_io()
    density = io.display_framebuffer_scale
    pixels = max(round(size.x * density.x), 1), max(round(size.y * density.y), 1)
    scale = context.scale * density.y
    if context.picture_waits:
        session.update_view(pixels, scale)
    else:
        session.update(pixels, scale, min(io.delta_time, LONGEST_ANIMATION_STEP))
    if picture := session.live.picture:
        texture = imgui.ImTextureRef(picture.texture.glo)
        # OpenGL's first row is the bottom one, so the texture coordinates are flipped.
        imgui.get_window_draw_list().add_image(texture, corner, corner + size, ImVec2(0, 1), ImVec2(1, 0))


def _draw_probe_marker(session: Session, corner: ImVec2, size: ImVec2) -> None:
    """A ring round the pixel whose layers are listed. Its dark edge shows on a light scene."""
    if session.state.ordering.probe is None:
        return
    x, y = session.state.ordering.probe
    centre = corner + ImVec2(x * size.x, y * size.y)
    for color, width in ((theme.color("000000"), 0.28), (theme.TEXT, 0.12)):
        imgui.get_window_draw_list().add_circle(centre, em(0.45), imgui.get_color_u32(color), thickness=em(width))


def _draw_heatmap_tooltip(session: Session) -> None:
    """The counts of the ray under the mouse, for each tree that is shown."""
    heatmap = session.view.heatmap
    if not heatmap or not session.pointer or imgui.is_item_active():
        return
    _, x, y = session.view.frame.innermost(*session.pointer)
    counts = [heat.at(x, y) for heat in heatmap.heats]
    nodes = " | ".join(f"{each.nodes:,}" for each in counts)
    boxes = " | ".join(f"{each.boxes:,}" for each in counts)
    tests = " | ".join(f"{each.tests:,}" for each in counts)
    lines = [f"{nodes} nodes visited", f"{boxes} boxes tested", f"{tests} triangles tested"]
    imgui.set_tooltip("\n".join(lines + objects.lines_at(session, *session.pointer)))


def _take_click(context: UiContext, x: float, y: float) -> bool:
    """Returns whether a click on the picture was used. If not, it selects a node of the scene."""
    session = context.session
    state = context.session.state
    if side_panel.click(context, x, y) or inspecting.click(context, x, y) or mesh.click(context, x, y):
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
    controls.explain("Drag to move the line between the two orders.")
    if imgui.is_item_hovered() or imgui.is_item_active():
        imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
    if controls.held():
        session.edit(wipe=min(max((imgui.get_mouse_pos().x - corner.x) / size.x, 0), 1))


def _draw_way_back(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """A tour may look away on purpose, and an audience should not be told."""
    session = context.session
    if context.presenting or context.player.playing or session.opening or session.view.pad:
        return
    if reason := wayfinding.why_out_of_sight(session.view.frame, session.view.ray_generator.aspect):
        # It stands clear of the middle, where the wheel would find it under the cursor and stop zooming.
        imgui.set_next_window_pos(corner + ImVec2(size.x / 2, size.y - em(2)), imgui.Cond_.always, ImVec2(0.5, 1))
        imgui.begin("##way back", None, _FLOATING)
        wayfinding.draw_way_back(context, reason)
        imgui.end()


def _draw_message(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """Errors stay until they are dismissed."""
    session = context.session
    message = session.message
    if not message:
        return
    if not message.is_error and time.monotonic() - message.posted > MESSAGE_SECONDS:
        session.message = None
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
        controls.explain("Close this message.")
    imgui.end()
