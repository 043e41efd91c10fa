"""The step counter in the corner of a presentation, and the list that jumps to any step."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.app.tours.player import Player
from viewer.app.tours.tour import Step
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em

COUNTER_HEIGHT = 0.022  # of the picture's height
ROWS_SHOWN = 14


@dataclass
class StepChooser:
    """Lists the steps, and narrows them down by a number or by words of a title."""

    _wanted: bool = False
    _typed: str = ""

    def open(self) -> None:
        self._wanted = True
        self._typed = ""

    def draw(self, player: Player, corner: ImVec2, size: ImVec2) -> None:
        if self._wanted:
            self._wanted = False
            player.pause()
            imgui.open_popup("go to a step")
        imgui.set_next_window_pos(corner + ImVec2(size.x / 2, size.y / 8), imgui.Cond_.always, ImVec2(0.5, 0))
        if not imgui.begin_popup("go to a step"):
            return
        chosen = self._draw_choices(player)
        if chosen is not None:
            player.jump(chosen)
        if chosen is not None or imgui.is_key_pressed(imgui.Key.escape):
            imgui.close_current_popup()
        imgui.end_popup()

    def _draw_choices(self, player: Player) -> int | None:
        """Returns the step that was chosen in this frame."""
        if not imgui.is_any_item_active() and not imgui.is_any_mouse_down():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(em(26))
        _, self._typed = controls.text_field("##step", "A step's number, or words of its title", self._typed)
        controls.explain("Enter goes to the first step in the list.")
        numbers = matching_steps(player.steps, self._typed)
        entered = imgui.is_key_pressed(imgui.Key.enter) or imgui.is_key_pressed(imgui.Key.keypad_enter)
        chosen = numbers[0] if entered and numbers and self._typed else None

        rows = min(max(len(numbers), 1), ROWS_SHOWN)
        imgui.begin_child("steps", ImVec2(em(26), rows * imgui.get_text_line_height_with_spacing()))
        if not numbers:
            controls.note("There is no such step.")
        for row in controls.visible_rows(len(numbers)):
            if step_row(player, numbers[row]):
                chosen = numbers[row]
        imgui.end_child()
        return chosen


def matching_steps(steps: list[Step], typed: str) -> list[int]:
    """Their numbers, from 0. A number that was typed counts from 1, and its step comes first."""
    words = typed.casefold().split()
    by_number = [number for number in range(len(steps)) if words == [str(number + 1)]]
    by_name = [number for number, step in enumerate(steps) if all(word in step.name.casefold() for word in words)]
    return list(dict.fromkeys(by_number + by_name))


def step_row(player: Player, number: int) -> bool:
    """A step in a list. Returns whether it was clicked."""
    text = f"{number + 1:>2}   {player.steps[number].name}"
    return controls.row_of_text(number, text, number == player.current, about="Go to this step.")


def position(player: Player) -> str:
    shown = "-" if player.current is None else player.current + 1
    return f"{shown} / {len(player.steps)}"


def draw(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """The counter, with a line under it that fills while the step's sweeps run."""
    player = context.player
    text = position(player)
    imgui.push_font(None, max(COUNTER_HEIGHT * size.y / context.scale, theme.FONT_SIZE))
    extent = imgui.calc_text_size(text) + ImVec2(em(1), em(0.4))
    place = corner + size - extent - ImVec2(em(0.3), em(0.3))
    imgui.set_cursor_screen_pos(place)
    imgui.begin_child("counter", extent, 0, imgui.WindowFlags_.no_background | imgui.WindowFlags_.no_scrollbar)
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled(place, place + extent, imgui.get_color_u32(imgui.Col_.window_bg, 0.8), em(0.25))
    canvas.add_text(place + ImVec2(em(0.5), em(0.15)), imgui.get_color_u32(theme.TEXT), text)
    if player.progress is not None:
        foot = place + ImVec2(0, extent.y - em(0.15))
        canvas.add_rect_filled(
            foot, foot + ImVec2(player.progress * extent.x, em(0.15)), imgui.get_color_u32(theme.ACCENT)
        )
    if imgui.invisible_button("##counter", extent):
        context.memory(StepChooser).open()
    controls.explain("Go to any step (Ctrl+J)")
    imgui.end_child()
    imgui.pop_font()
