"""The Present workspace: presentation mode, bookmarks and tours."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import ImVec2, imgui

from viewer.ui.context import UiContext
from viewer.ui.panels.present import actions, counter, motion, notes, pen, pointer, progress, steps, switches
from viewer.ui.types import CTRL, Command, Workspace

Key = imgui.Key

PANELS: dict[str, Callable[[UiContext], None]] = {"Tour": steps.draw, "Show": switches.draw}
WORKSPACE = Workspace({}, {"Tour": 1, "Show": 0})


def commands(context: UiContext) -> list[Command]:
    player = context.player
    speaker = context.memory(notes.SpeakerNotes)
    sweep_is_begun = context.memory(motion.SweepStart).waypoint is not None
    return [
        Command(
            "Present",
            Key.f5,
            "F5",
            partial(actions.set_presenting, context, not context.presenting),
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
            "Go to a step...",
            CTRL + Key.j,
            "Ctrl+J",
            context.memory(counter.StepChooser).open,
            about="Choose any step, by its number or its title.",
        ),
        Command(
            "Back to the step as written",
            Key._0,
            "0",
            player.restore,
            about="Undo all that you have changed or drawn during this step, and play it again.",
        ),
        Command(
            "Pen",
            Key.f9,
            "F9",
            partial(pen.toggle, context),
            context.memory(pen.Pen).in_hand,
            about="Drag to draw over the picture. A right click takes back a stroke, and Esc wipes them all.",
        ),
        Command(
            "Speaker's notes",
            Key.f7,
            "F7",
            speaker.toggle,
            speaker.wanted,
            about="Open a second window with the step's notes, the next step and a clock.",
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
            "Sweep to here" if sweep_is_begun else "Sweep from here",
            Key.f8,
            "F8",
            partial(motion.mark, context),
            about="Mark two views in turn, to add a step that goes from the first to the second.",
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
    """The keys that a presentation takes over from the menus: Escape backs out, and the arrows change the step."""
    borrowed = []
    if context.presenting or pen.is_in_use(context):
        borrowed.append(Command("", Key.escape, "", partial(actions.escape, context)))
    if context.presenting or (context.player.steps and context.workspace == "Present"):
        ways = {Key.right_arrow: 1, Key.down_arrow: 1, Key.left_arrow: -1, Key.up_arrow: -1}
        borrowed += [Command("", key, "", partial(context.player.advance, way)) for key, way in ways.items()]
    return borrowed


def draw_over_picture(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    pen.draw(context, corner, size)
    if context.presenting and context.player.steps:
        counter.draw(context, corner, size)
    if context.presenting:
        pointer.draw(context)
    progress.draw(context, corner, size)
    context.memory(counter.StepChooser).draw(context.player, corner, size)
