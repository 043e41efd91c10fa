"""The controls that make a step move: recording a sweep, and the sweeps that the current step has."""

from dataclasses import dataclass
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.tours.player import Player
from viewer.app.tours.recording import Waypoint, first_view, sweeps_between
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.present import actions
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em


@dataclass
class SweepStart:
    """The view that the sweep being made starts from."""

    waypoint: Waypoint | None = None
    path: Path | None = None


def mark(context: UiContext) -> None:
    """The first call marks where a sweep starts. The second adds a step that goes from there to the view on show."""
    session = context.session
    start = context.memory(SweepStart)
    here = Waypoint(actions.view_to_record(context), session.camera)
    path = session.document.scene.path
    if start.waypoint is None:
        context.player.pause()
        start.waypoint = here
        start.path = path
        session.notify("Now move the camera or change any settings, and then choose To here.")
    elif path != start.path:
        start.waypoint = None
        session.notify("A sweep must start and end in the same file.", is_error=True)
    elif sweeps := sweeps_between(start.waypoint, here):
        steps_before = len(context.player.steps)
        context.player.record(first_view(start.waypoint, here), movement={"sweep": sweeps})
        if len(context.player.steps) > steps_before:
            start.waypoint = None
            context.player.restore()  # plays the new step, to show what was made
    else:
        session.notify("Nothing has changed since the start of the sweep.")


def draw_buttons(context: UiContext) -> None:
    start = context.memory(SweepStart)
    if start.waypoint is None:
        about = "Start a step that moves. Then move the camera or change any settings, and choose To here."
        if controls.button("Sweep from here", about, ImVec2(-1, 0)):
            mark(context)
        return
    imgui.push_style_color(imgui.Col_.text, theme.ACCENT)
    if controls.button("To here", "Add a step that goes from the marked view to this one.", ImVec2(-em(5), 0)):
        mark(context)
    imgui.pop_style_color()
    imgui.same_line()
    if controls.button("Cancel##sweep", "Forget the marked view.", ImVec2(-1, 0)):
        start.waypoint = None


def draw_movement(player: Player, number: int) -> None:
    """What moves during a step, each with a button that removes it."""
    step = player.steps[number]
    if not step.moves:
        controls.note("Nothing moves in this step. Make a sweep, or bookmark a view while its animation plays.")
        return
    _draw_still_slider(player, number)
    if step.play and _removable_row("play", f"The animation plays at {step.play:g}x"):
        with player.editing(number):
            player.script.put(number, "play", False)
    sweeps = step.sweeps | ({"orbit": step.orbit} if step.orbit else {})
    for name, values in sweeps.items():
        if _removable_row(name, f"{name}: {_brief(values[0])} to {_brief(values[-1])}"):
            with player.editing(number):
                player.script.remove_sweep(number, name)


def _draw_still_slider(player: Player, number: int) -> None:
    percent = 100 * player.steps[number].still
    clamped = imgui.SliderFlags_.always_clamp
    changed, percent = imgui.slider_float(controls.label("Still at"), percent, 0, 100, "%.0f%%", clamped)
    controls.explain("How far the sweeps have gone in this step's still picture.")
    if changed:
        with player.editing(number):
            player.script.put(number, "still", round(percent / 100, 2))


def _removable_row(key: str, text: str) -> bool:
    removed = imgui.small_button(f"{icons.ICON_FA_XMARK}##{key}")
    controls.explain("Take this movement out of the step.")
    imgui.same_line()
    controls.plain(text)
    return removed


def _brief(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(_brief(part) for part in value)})"
    if isinstance(value, float):
        return f"{value:.3g}"
    return "none" if value is None else str(value)
