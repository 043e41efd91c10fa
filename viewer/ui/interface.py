"""One frame of the whole interface, for the window and for headless pictures of it."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
from imgui_bundle import imgui

from viewer.ui import chrome, commands, talk, theme, workspaces
from viewer.ui.bench import Bench
from viewer.ui.input_queue import DOUBLE_CLICK_SECONDS, NO_TIME, InputQueue
from viewer.ui.parts import Command

#: In seconds. A tour loses time over a slower frame, and does not leap.
LONGEST_FRAME = 0.25


@contextmanager
def imgui_context(layout: str = "") -> Iterator[None]:
    """Needs a current OpenGL context."""
    context = imgui.create_context()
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
        imgui.backends.opengl3_shutdown()
        imgui.destroy_context(context)


def respond(bench: Bench, queue: InputQueue, target: moderngl.Framebuffer, now: float) -> None:
    """Act on every waiting event in turn, and draw the outcome."""
    io = imgui.get_io()
    seconds = queue.limit_seconds(io.delta_time)
    queue.feed()
    while queue:
        io.delta_time = NO_TIME
        bench.picture_waits = True
        _build_frame(bench)
        queue.feed()
    io.delta_time = seconds
    # A click that comes during a slow frame cannot be timed, so such a frame waits to see if a second click follows.
    bench.picture_waits = bench.session.last_frame_seconds > DOUBLE_CLICK_SECONDS and queue.awaits_second_click(now)
    draw_interface(bench, target)


def draw_interface(bench: Bench, target: moderngl.Framebuffer) -> None:
    _build_frame(bench)
    target.use()
    target.clear(0.075, 0.082, 0.098, 1.0)
    imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())


def _build_frame(bench: Bench) -> None:
    if imgui.get_frame_count() == 0 or imgui.get_style().font_scale_dpi != bench.scale:
        theme.apply_style(bench.scale)
    imgui.backends.opengl3_new_frame()
    imgui.new_frame()
    menus = commands.menus(bench)
    commands.run_pressed(bench, _with_borrowed_keys(bench, menus))
    bench.player.update(min(imgui.get_io().delta_time, LONGEST_FRAME))
    if bench.panels_shown:
        chrome.draw_menu_bar(bench, menus)
        chrome.draw_status_bar(bench)
    workspaces.draw(bench)
    if bench.help_shown:
        chrome.draw_help(bench, menus)
    if bench.dialog and not bench.dialog.draw():
        bench.dialog = None
    bench.session.aside.dispatch()
    imgui.render()


def _with_borrowed_keys(bench: Bench, menus: dict[str, list[Command]]) -> dict[str, list[Command]]:
    borrowed = talk.borrowed_keys(bench)
    chords = {command.chord for command in borrowed}
    return {"": borrowed + [command for group in menus.values() for command in group if command.chord not in chords]}
