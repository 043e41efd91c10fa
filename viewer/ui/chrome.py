"""The menu bar, the status bar and the help sheet."""

from pathlib import Path

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.navigation import GESTURES
from viewer.ui.types import Command
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.ui.workspaces import WORKSPACES

Section = tuple[str, dict[str, str]]
HELP_ROWS = 28  # in a column


def draw_menu_bar(context: UiContext, menus: dict[str, list[Command]]) -> None:
    if not imgui.begin_main_menu_bar():
        return
    for title, commands in menus.items():
        if imgui.begin_menu(title):
            for command in commands:
                if imgui.menu_item(command.title, command.keys, command.checked)[0]:
                    command.run()
                controls.explain(command.about)
                if command.run == context.choose_scene:
                    _draw_recent(context)
            imgui.end_menu()
    width = em(6) * len(WORKSPACES)
    imgui.set_cursor_pos_x(max((imgui.get_window_width() - width) / 2, imgui.get_cursor_pos_x() + em(3)))
    imgui.push_style_color(imgui.Col_.button, theme.color("000000", 0))
    imgui.push_id("workspaces")  # a workspace may have the name of a menu
    controls.segmented(context.workspace, {name: name for name in WORKSPACES}, context.switch_to, width)
    controls.explain("Each workspace has the panels for one kind of task. The keys 1 to 4 switch between them.")
    imgui.pop_id()
    imgui.pop_style_color()
    imgui.end_main_menu_bar()


def _draw_recent(context: UiContext) -> None:
    recent = context.session.preferences.recent
    if imgui.begin_menu("Open recent", bool(recent)):
        for number, name in enumerate(recent):
            if controls.row_of_text(number, name, about="Open this file again."):
                context.open(Path(name))
        imgui.end_menu()


def draw_status_bar(context: UiContext) -> None:
    session = context.session
    flags = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.menu_bar
    shown = imgui.internal.begin_viewport_side_bar(
        "##status", imgui.get_main_viewport(), imgui.Dir.down, imgui.get_frame_height(), flags
    )
    if shown and imgui.begin_menu_bar():
        draw_list = session.view.frame.pose.draw_list
        if pad := session.view.pad:
            controls.plain("Sketch pad")
            controls.plain(f"{len(pad.sketch.walls)} walls", theme.DIM)
        else:
            controls.plain(session.document.scene.name)
            controls.plain(f"{draw_list.triangle_count:,} triangles", theme.DIM)
        for job in [job for job in session.in_progress if job.label][:2]:
            imgui.set_cursor_pos(imgui.get_cursor_pos() + ImVec2(em(1), em(0.55)))
            imgui.progress_bar(-imgui.get_time() if job.fraction is None else job.fraction, ImVec2(em(7), em(0.4)), "")
            controls.plain(job.label, theme.ACCENT)
        if session.opening or context.player.preparing:
            if imgui.menu_item("Cancel", "", False)[0]:
                context.player.cancel()
                session.cancel_opening()
            controls.explain("Stop opening it, and keep what is open now.")
        hint = "Ctrl+P: search     F1: mouse and keys"
        imgui.set_cursor_pos_x(
            max(imgui.get_window_width() - imgui.calc_text_size(hint).x - em(1), imgui.get_cursor_pos_x())
        )
        controls.plain(hint, theme.DIM)
        imgui.end_menu_bar()
    imgui.end()


def draw_help(context: UiContext, menus: dict[str, list[Command]]) -> None:
    imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), imgui.Cond_.appearing, ImVec2(0.5, 0.5))
    flags = imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_collapse
    imgui.push_style_color(imgui.Col_.window_bg, imgui.get_style_color_vec4(imgui.Col_.popup_bg))
    _, still_open = imgui.begin("Mouse and keys", True, flags | imgui.WindowFlags_.no_saved_settings)
    imgui.pop_style_color()
    context.help_shown = bool(still_open) and not imgui.is_key_pressed(imgui.Key.escape)
    sections = [("In the picture", GESTURES)]
    sections += [(title, {each.keys: each.title for each in group if each.keys}) for title, group in menus.items()]
    for column in _in_columns(sections):
        keys_width = max(imgui.calc_text_size(keys).x for _, rows in column for keys in rows) + em(1.2)
        imgui.begin_group()
        for title, rows in column:
            controls.plain(title.upper(), theme.DIM)
            for keys, meaning in rows.items():
                controls.plain(keys, theme.ACCENT)
                imgui.same_line(keys_width)
                controls.plain(meaning)
            imgui.dummy(ImVec2(0, em(0.3)))
        imgui.end_group()
        imgui.same_line(0, em(2.5))
    imgui.end()


def _in_columns(sections: list[Section]) -> list[list[Section]]:
    columns: list[list[Section]] = [[]]
    for section in sections:
        if sum(len(rows) + 1 for _, rows in (*columns[-1], section)) > HELP_ROWS and columns[-1]:
            columns.append([])
        columns[-1].append(section)
    return columns
