"""The Present workspace: presentation mode, bookmarks and tours."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import ImVec2, imgui

from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.present import actions, pointer, steps, switches
from viewer.ui.types import CTRL, Command, Workspace
from viewer.ui.widgets.controls import em

Key = imgui.Key

PANELS: dict[str, Callable[[UiContext], None]] = {"Tour": steps.draw, "Show": switches.draw}
WORKSPACE = Workspace({}, {"Tour": 1, "Show": 0})


def commands(context: UiContext) -> list[Command]:
    player = context.player
    return [
        Command(
            "Present",
            Key.f5,
            "F5",
            partial(context.present, not context.presenting),
            context.presenting,
            about="Fill the screen with the picture, for an audience.",
        ),
        Command(
            "Full screen",
            Key.f11,
            "F11",
            partial(setattr, context, "full_screen", not context.full_screen),
            context.full_screen,
            about="Fill the screen with the window.",
        ),
        Command("Next step", Key.page_down, "PgDn", partial(player.advance, 1), about="Go to the tour's next step."),
        Command(
            "Previous step", Key.page_up, "PgUp", partial(player.advance, -1), about="Go to the tour's previous step."
        ),
        Command(
            "Play the tour",
            Key.f6,
            "F6",
            partial(actions.toggle_playing, context),
            player.playing,
            about="Go through the steps unattended.",
        ),
        Command(
            "Bookmark this view",
            CTRL + Key.b,
            "Ctrl+B",
            partial(actions.bookmark, context),
            about="Add this view to the tour as a step.",
        ),
        Command(
            "Save the tour", CTRL + Key.s, "Ctrl+S", partial(actions.save, context), about="Write the tour to its file."
        ),
        Command(
            "Save the tour as...", 0, "", partial(actions.save_as, context), about="Write the tour to another file."
        ),
        Command(
            "Close the tour",
            0,
            "",
            partial(player.open, None),
            about="Leave the tour. Steps that are not saved are kept as a draft.",
        ),
        Command(
            "Copy as command",
            CTRL + Key.c,
            "Ctrl+C",
            partial(actions.copy_command, context),
            about="Copy a command line that renders this view.",
        ),
    ]


def borrowed_keys(context: UiContext) -> list[Command]:
    """The keys that a presentation takes over from the menus: Escape ends it, and the arrows change the step."""
    borrowed = []
    if context.presenting:
        borrowed.append(Command("", Key.escape, "", partial(context.present, False)))
    if context.presenting or (context.player.steps and context.workspace == "Present"):
        ways = {Key.right_arrow: 1, Key.down_arrow: 1, Key.left_arrow: -1, Key.up_arrow: -1}
        borrowed += [Command("", key, "", partial(context.player.advance, way)) for key, way in ways.items()]
    return borrowed


def draw_over_picture(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    if context.presenting:
        pointer.draw(context)
    if context.player.preparing and not context.panels_shown:
        done = next((job.fraction for job in context.session.ui_jobs.in_progress if job.fraction is not None), 1.0)
        far_corner = corner + ImVec2(size.x * max(done, 0.02), em(0.3))
        imgui.get_window_draw_list().add_rect_filled(corner, far_corner, imgui.get_color_u32(theme.ACCENT))
