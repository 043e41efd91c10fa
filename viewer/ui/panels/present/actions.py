"""What the keys and buttons of the Present workspace do."""

from pathlib import Path

from imgui_bundle import imgui

from viewer.app.tours.recording import playing_keys
from viewer.app.view_to_flags import command_for
from viewer.formats.registry import TOUR_SUFFIX
from viewer.settings.view_state import ViewState
from viewer.ui.actions import select_nothing
from viewer.ui.context import UiContext
from viewer.ui.panels.present import pen
from viewer.ui.panels.present.notes import SpeakerNotes
from viewer.ui.widgets.file_dialog import FileDialog


def toggle_playing(context: UiContext) -> None:
    if context.player.playing:
        context.player.pause()
    else:
        context.player.play()


def set_presenting(context: UiContext, on: bool) -> None:
    if on and not context.player.current:  # a talk that is taken up again further on keeps its clock
        context.memory(SpeakerNotes).restart_clock()
    context.present(on)


def escape(context: UiContext) -> None:
    """Undo one thing at a time, so that a key meant for the pen or a selection does not end the talk."""
    if context.help_shown:
        return  # the help sheet closes itself
    if pen.is_in_use(context):
        pen.put_away(context)
        return
    before = context.session.state
    select_nothing(context.session)
    if context.session.state == before:
        context.present(False)


def view_to_record(context: UiContext) -> ViewState:
    """The view on show, without the thick lines that presenting has turned on."""
    state = context.session.state
    return state.edit(present=context.was_present) if context.presenting else state


def bookmark(context: UiContext, replacing: bool = False) -> None:
    movement = playing_keys(context.session)
    if context.player.animation_speed:
        movement["play"] = context.player.animation_speed
    context.player.record(view_to_record(context), replacing, movement)


def save(context: UiContext) -> None:
    script = context.player.script
    if script.path and script.saves_in_place:
        _save_to(context, script.path)
    else:
        save_as(context)


def save_as(context: UiContext) -> None:
    script = context.player.script
    folder = script.path.parent if script.path and not script.read_only else context.folder
    name = script.path.name if script.path else f"tour{TOUR_SUFFIX}"
    context.dialog = FileDialog(
        "Save the tour", (TOUR_SUFFIX,), folder, lambda path: _save_to(context, path), save_as=name
    )


def copy_command(context: UiContext) -> None:
    session = context.session
    if path := session.document.scene.path:
        imgui.set_clipboard_text(command_for(path, session.state, session.view.frame.size))
        session.notify("The command for this view is on the clipboard.")
    else:
        session.notify("This scene has no file for a command to name.", is_error=True)


def _save_to(context: UiContext, path: Path) -> None:
    with context.player.editing(context.player.current):
        context.player.script.save(path)
        context.session.preferences.add_recent(path)
        context.session.notify(f"Saved {path}")
