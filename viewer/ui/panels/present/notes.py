"""What the speaker's window shows: the step's notes, the picture, the next step, a clock and the list of steps."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.tours.player import Player
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.present import counter, pen
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

LARGE_TEXT = 30.0  # in points
NOTES_TEXT = 22.0
PICTURE_SHARE = 0.42  # of the window's width


@dataclass
class SpeakerNotes:
    wanted: bool = False  # the window's loop opens and closes the speaker's window to match
    started: float = field(default_factory=time.monotonic)  # of the talk

    def toggle(self) -> None:
        self.wanted = not self.wanted

    def restart_clock(self) -> None:
        self.started = time.monotonic()


def minutes_and_seconds(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


def draw(context: UiContext) -> None:
    """Fill the current ImGui context's screen."""
    screen = imgui.get_main_viewport()
    imgui.set_next_window_pos(screen.pos)
    imgui.set_next_window_size(screen.size)
    imgui.begin("Speaker's notes", None, imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_move)
    _draw_header(context)
    imgui.separator()
    imgui.begin_child("picture and steps", ImVec2(PICTURE_SHARE * screen.size.x, 0))
    _draw_picture(context)
    _draw_steps(context.player)
    imgui.end_child()
    imgui.same_line(0, em(1.2))
    imgui.begin_group()
    _draw_notes(context.player)
    imgui.separator_text("Next")
    _draw_next_step(context.player)
    imgui.end_group()
    imgui.end()


def _draw_header(context: UiContext) -> None:
    player = context.player
    speaker = context.memory(SpeakerNotes)
    buttons: tuple[tuple[str, str, Callable[[], None]], ...] = (
        (icons.ICON_FA_CHEVRON_LEFT, "The previous step (Page Up)", lambda: player.advance(-1)),
        (icons.ICON_FA_CHEVRON_RIGHT, "The next step (Page Down)", lambda: player.advance(1)),
        (icons.ICON_FA_ROTATE_LEFT, "Back to the step as it is written (0)", player.restore),
        (icons.ICON_FA_PEN, "Take up the pen, or put it down (F9)", lambda: pen.toggle(context)),
        (icons.ICON_FA_STOPWATCH, "Start the talk's clock again", speaker.restart_clock),
    )
    for icon, about, action in buttons:
        if controls.button(icon, about, ImVec2(em(2.8), em(2))):
            action()
        imgui.same_line()
    imgui.push_font(None, LARGE_TEXT)
    imgui.same_line(0, em(0.6))
    controls.plain(counter.position(player))
    imgui.same_line(0, em(1))
    controls.plain(minutes_and_seconds(time.monotonic() - speaker.started), theme.ACCENT)
    controls.at_right(time.strftime("%H:%M"), theme.DIM)
    imgui.pop_font()


def _draw_picture(context: UiContext) -> None:
    """What the audience sees. The pen draws on it here too."""
    picture = context.session.live.picture
    if not picture:
        return
    room = imgui.get_content_region_avail()
    aspect = picture.texture.width / picture.texture.height
    height = min(room.x / aspect, 0.6 * room.y)
    if height < 1:
        return
    size = ImVec2(height * aspect, height)
    corner = imgui.get_cursor_screen_pos()
    # OpenGL's first row is the bottom one, so the texture coordinates are flipped.
    imgui.image(imgui.ImTextureRef(picture.texture.glo), size, ImVec2(0, 1), ImVec2(1, 0))
    pen.draw(context, corner, size)
    imgui.progress_bar(context.player.progress or 0.0, ImVec2(size.x, em(0.25)), "")


def _draw_steps(player: Player) -> None:
    imgui.begin_child("steps")
    storage = imgui.get_state_storage()
    key = imgui.get_id("visit")
    step_is_new = storage.get_int(key) != player.visits
    storage.set_int(key, player.visits)
    for number in controls.visible_rows(len(player.steps), player.current):
        if step_is_new and number == player.current:
            imgui.set_scroll_here_y()
        if counter.step_row(player, number):
            player.jump(number)
    imgui.end_child()


def _draw_notes(player: Player) -> None:
    # Each step has a child window of its own, so that its notes start at the top however the last were scrolled.
    imgui.begin_child(f"notes {player.current}", ImVec2(0, -em(8)))
    imgui.push_font(None, NOTES_TEXT)
    if player.current is None:
        controls.note("No step is on show.")
    else:
        step = player.steps[player.current]
        controls.note(step.name, theme.ACCENT)
        if not step.notes:
            controls.note("This step has no notes.")
        for paragraph in step.notes.splitlines():
            controls.note(paragraph, theme.TEXT)
    imgui.pop_font()
    imgui.end_child()


def _draw_next_step(player: Player) -> None:
    number = 0 if player.current is None else player.current + 1
    if number >= len(player.steps):
        controls.note("The end of the talk")
        return
    step = player.steps[number]
    imgui.begin_child("next")
    imgui.push_font(None, NOTES_TEXT)
    controls.note(step.name, theme.TEXT)
    imgui.pop_font()
    if step.settings.get("title"):
        for line in str(step.settings.get("caption", "")).splitlines():
            controls.note(line)
    imgui.end_child()
