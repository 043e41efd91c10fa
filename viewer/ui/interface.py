"""One frame of the whole interface, for the window and for headless pictures of it."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
from imgui_bundle import imgui

from viewer.ui import chrome, commands, exporting, theme, workspaces
from viewer.ui.camera_history import CameraHistory
from viewer.ui.context import UiContext
from viewer.ui.input_queue import DOUBLE_CLICK_SECONDS, NO_TIME, InputQueue
from viewer.ui.navigation import Navigation
from viewer.ui.palette import Palette
from viewer.ui.panels.present import workspace as present
from viewer.ui.panels.sketch import pad
from viewer.ui.types import Command

#: In seconds. A tour loses time over a slower frame, and does not leap.
LONGEST_FRAME = 0.25
BACKGROUND = (0.075, 0.082, 0.098, 1.0)


@contextmanager
def imgui_context(layout: str = "") -> Iterator[None]:
    """Needs a current OpenGL context."""
    context = imgui.create_context()
    imgui.set_current_context(context)  # ImGui does that by itself only for its first context
    io = imgui.get_io()
    io.set_ini_filename(None)
    io.config_flags |= imgui.ConfigFlags_.docking_enable
    io.config_windows_move_from_title_bar_only = True
    io.config_input_trickle_event_queue = False  # `InputQueue` spreads events over frames
    imgui.load_ini_settings_from_memory(layout)
    theme.load_fonts()
    imgui.backends.opengl3_init("#version 330")
    try:
        yield
    finally:
        theme.forget_fonts()
        imgui.backends.opengl3_shutdown()
        imgui.destroy_context(context)


def respond(context: UiContext, queue: InputQueue, target: moderngl.Framebuffer, now: float) -> None:
    """Act on every waiting event in turn, and draw the outcome.

    ImGui sees one state of the mouse and keys in a frame. So a backlog of input is played through frames that take no
    time and are never drawn, and only the last frame renders the picture.
    """
    io = imgui.get_io()
    seconds = queue.limit_seconds(io.delta_time)
    queue.feed()
    while queue:
        io.delta_time = NO_TIME
        context.picture_waits = True
        _build_frame(context)
        queue.feed()
    io.delta_time = seconds
    # A click that comes during a slow frame cannot be timed, so such a frame waits to see if a second click follows.
    frames_are_slow = context.session.last_frame_seconds > DOUBLE_CLICK_SECONDS
    context.picture_waits = frames_are_slow and queue.awaits_second_click(now)
    draw_interface(context, target)


def draw_interface(context: UiContext, target: moderngl.Framebuffer) -> None:
    _build_frame(context)
    target.use()
    target.clear(*BACKGROUND)
    imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())


def _build_frame(context: UiContext) -> None:
    """Run the commands and lay out the panels, which leaves ImGui with lists of triangles to draw."""
    if imgui.get_frame_count() == 0 or imgui.get_style().font_scale_dpi != context.scale:
        theme.apply_style(context.scale)
    imgui.backends.opengl3_new_frame()
    imgui.new_frame()
    menus = commands.menus(context)
    commands.run_pressed(_key_bindings(context, menus))
    context.player.update(min(imgui.get_io().delta_time, LONGEST_FRAME))
    exporting.follow_exports(context)
    if context.panels_shown:
        chrome.draw_menu_bar(context, menus)
        chrome.draw_status_bar(context)
    workspaces.draw(context)
    if context.help_shown:
        chrome.draw_help(context, menus)
    if context.dialog and not context.dialog.draw():
        context.dialog = None
    context.memory(Palette).draw(context.session, menus)
    gesture = "tour" if context.player.playing or context.player.animating else context.memory(Navigation).gesture
    context.memory(CameraHistory).watch(context.session, gesture)
    context.session.ui_jobs.dispatch()
    imgui.render()


def _key_bindings(context: UiContext, menus: dict[str, list[Command]]) -> list[Command]:
    """The commands that keys run now. A presentation takes over some keys from the menus."""
    borrowed = present.borrowed_keys(context) + pad.borrowed_keys(context)
    taken = {command.chord for command in borrowed}
    usual = [command for menu in menus.values() for command in menu if command.chord not in taken]
    return borrowed + usual
